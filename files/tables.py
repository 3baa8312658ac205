"""What every format is read into: records of named cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from files.problems import BadFile

REQUIRED = ("match_id", "player_id", "points")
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
    """Column names, and the decimal mark that usually goes with the file's separator."""

    line: int
    names: tuple[str, ...]
    usual_mark: Mark = "."


# The line on which a row starts, its header, and its cells: one for each name.
Record = tuple[int, Header, Sequence[Any]]


def column_name(cell: object) -> str:
    return "_".join(str(cell).lstrip("\ufeff").lower().split())


def find_header(candidates: Iterable[Header]) -> Header:
    """The first candidate that has the required columns. Failing that, the error describes the nearest."""
    nearest, lacking = None, list(REQUIRED)
    for header in candidates:
        missing = [name for name in REQUIRED if name not in header.names]
        if not missing:
            return header
        if len(missing) < len(lacking):
            nearest, lacking = header, missing
    if nearest is None:
        raise BadFile.at(None, f"no header row names the columns {', '.join(REQUIRED)}")
    found = ", ".join(filter(None, nearest.names))
    raise BadFile.at(nearest.line, f"the header lacks {' and '.join(lacking)}; it has {found}")


def records_under(header: Header, rows: Iterable[tuple[int, list[Any]]]) -> Iterator[Record]:
    """The rows that hold something, other than the header again, as in files that were joined."""
    points = header.names.index("points")
    for line, cells in rows:
        if cells[points] == "" and all(cell == "" for cell in cells):
            continue
        if cells[points] in ("points", "Points", "POINTS") and set(REQUIRED) <= set(map(column_name, cells)):
            if tuple(map(column_name, cells)) != header.names:
                raise BadFile.at(line, "a second header has other columns than the first; import each table alone")
            continue
        yield line, header, cells
