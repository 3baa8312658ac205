"""What every format is read into: records of cells under a header."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

HEADER_WITHIN_LINES = 200  # Far more than any title block, and a wrong file is turned down at once.

Mark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class Source:
    """A file, and what its user has said about the way it is written."""

    path: Path
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    decimal_mark: Mark | None = None
    date_order: DateOrder | None = None


@dataclass(frozen=True, eq=False)
class Header:
    """The headings of a table as they are written, and the decimal mark that usually goes with its separator."""

    line: int
    headings: tuple[str, ...]
    usual_mark: Mark = "."
    is_json: bool = False  # whether the headings are the keys of an object

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The headings in the form in which they are compared."""
        return tuple(map(column_name, self.headings))


class Record(NamedTuple):
    """One row of a file, with a cell for each heading. An empty cell is the empty string."""

    line: int
    header: Header
    cells: Sequence[Any]


def heading_of(cell: object) -> str:
    """A header's cell as text. In a spreadsheet, a match's column may be headed by a number or a date."""
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return " ".join(str(cell).lstrip("\ufeff").split())


def column_name(heading: str) -> str:
    """A heading without regard to case, and with `_` for each space."""
    return "_".join(heading.lower().split())
