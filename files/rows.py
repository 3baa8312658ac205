"""From a record's cells to a result, as a report would have it."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from boards.definitions.board import Board
from boards.reports.bodies import MatchResult, to_json
from boards.text import quoted
from files.formats import read_columns
from files.numbers import Numbers, from_sheet
from files.problems import BadCell, BadFile
from files.tables import REQUIRED, Header, Mark, Source, column_name
from files.text import decode_json
from files.times import Times

Reader = Callable[[Any], object]

# What a spreadsheet leaves in place of a value: the error of a formula, or a long id cut down to 7.65612E+16.
WRECKAGE = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)|\d[.,]\d+E\+\d\d")
REMEMBERED_CELLS = 4096  # Points and times repeat down a column, and looking one up is far quicker than reading it.


class MatchFields(NamedTuple):
    match_id: str
    season: str | None
    occurred_at: datetime | None


class _Layout(NamedTuple):
    """The position, name and reader of each column that means something."""

    fields: list[tuple[int, str, Reader]]
    breakers: list[tuple[int, str, Reader]]


class Rows:
    def __init__(self, source: Source, board: Board, season: str | None) -> None:
        self._source = source
        self._board = board
        self._season = season
        self._times = Times(board.zone, source.date_order, self._all_times)
        self._breakers = {column_name(breaker.name): breaker.name for breaker in board.breakers}
        self._decimals = dict.fromkeys(self._breakers, 0) | {"points": board.decimals}
        self._readers: dict[str, Reader] = {
            **dict.fromkeys(("player_id", "avatar", "country", "group", "team_id"), _text),
            "name": _name,
            "team_name": _name,
            "match_id": _label,
            "season": self._read_season,
            "occurred_at": _remembering(self._times.read),
            "metadata": lambda cell: msgspec.Raw(to_json(_object(cell))),
            "tie_breakers": lambda cell: {name: _whole(value) for name, value in _object(cell).items()},
            "report.board": self._check_board,
        }
        self._columns: dict[str, None] = {}
        self._layout = functools.lru_cache(maxsize=256)(self._lay_out)
        self._numbers = functools.cache(lambda mark: Numbers(source.decimal_mark, mark, self._all_numbers))
        self._number_reader = functools.cache(self._make_number_reader)

    def read(self, line: int, header: Header, cells: Sequence[Any]) -> tuple[MatchFields, MatchResult]:
        layout = self._layout(header)
        values: dict[str, Any] = {}
        try:
            for at, name, read in layout.fields:
                if cells[at] != "":
                    values[name] = read(cells[at])
            if layout.breakers:
                breakers = values.setdefault("tie_breakers", {})
                for at, name, read in layout.breakers:
                    if cells[at] != "" and (value := read(cells[at])):
                        breakers[name] = value
        except BadCell as error:
            shown = getattr(cells[at], "value", cells[at])  # A sheet's error cell has its text there.
            raise BadFile.at(line, f"{name} {quoted(shown)} {error}") from None
        for name in REQUIRED:
            if name not in values:
                raise BadFile.at(line, f"{name} is missing; fill it in, or remove the row if it is not a result")
        values.pop("report.board", None)
        match = MatchFields(values.pop("match_id"), values.pop("season", self._season), values.pop("occurred_at", None))
        return match, MatchResult(**values)

    def notes(self) -> list[str]:
        """What the user should know about the way the file was read."""
        known = {"points", *self._readers, *self._breakers}
        ignored = [name for name in self._columns if name and name not in known]
        absent = [name for name in self._breakers if not {name, "tie_breakers"} & self._columns.keys()]
        notes = [f"ignoring the columns {', '.join(ignored)}"] if ignored else []
        if absent:
            notes.append(f"no column for the tie-breakers {', '.join(absent)}, which count as 0")
        if self._times.used_zone:
            notes.append(f"reading times without a zone in the board's, {self._board.timezone}")
        return notes

    def _lay_out(self, header: Header) -> _Layout:
        layout = _Layout([], [])
        for at, name in enumerate(header.names):
            self._columns[name] = None
            if name == "points":
                layout.fields.append((at, name, self._number_reader(name, header.usual_mark)))
            elif name in self._readers:
                layout.fields.append((at, name, self._readers[name]))
            elif name in self._breakers:
                layout.breakers.append((at, self._breakers[name], self._number_reader(name, header.usual_mark)))
            else:
                continue
            if header.names.index(name) != at:
                raise BadFile.at(header.line, f"two columns are named {name}; rename or remove one")
        return layout

    def _make_number_reader(self, name: str, usual_mark: Mark) -> Reader:
        numbers, decimals = self._numbers(usual_mark), self._decimals[name]
        finish = _simplest if name == "points" else _whole
        return _remembering(lambda cell: finish(numbers.read(cell, decimals)))

    def _all_numbers(self) -> Iterator[tuple[object, int]]:
        return ((cell, self._decimals[name]) for name, cell in read_columns(self._source, self._decimals))

    def _all_times(self) -> Iterator[object]:
        return (cell for _, cell in read_columns(self._source, {"occurred_at"}))

    def _read_season(self, cell: object) -> str:
        season = _label(cell)
        if isinstance(cell, date) and cell.day == 1 and self._board.windows[0] == "monthly":
            season = season[: len("2026-10")]  # A spreadsheet turns a typed month into its first day.
        if self._season not in (None, season):
            raise BadCell(f"is not the one chosen for the whole file, {quoted(self._season)}")
        return season

    def _check_board(self, cell: object) -> None:
        if cell != self._board.name:
            raise BadCell(f"is not {self._board.name}; import one board at a time")


def _remembering(read: Reader) -> Reader:
    remembered = functools.lru_cache(maxsize=REMEMBERED_CELLS)(read)
    return lambda cell: remembered(cell) if type(cell) is str else read(cell)


def _text(cell: object) -> str:
    if type(cell) is str:
        if WRECKAGE.fullmatch(cell):
            raise BadCell("was left by a spreadsheet in place of the real value; enter that as text")
        return cell
    if isinstance(cell, float):
        return f"{from_sheet(cell):f}"
    if type(cell) in (int, Decimal):
        return str(cell)
    raise BadCell("is not text; in a spreadsheet, format the column as text and enter it again")


def _name(cell: object) -> str:
    """A name that was wrapped inside its cell is shown on one line."""
    name = _text(cell)
    return name if name.isprintable() else re.sub(r" *[\t\r\n]\s*", " ", name)


def _label(cell: object) -> str:
    """Matches and seasons are often named after a date."""
    return cell.isoformat() if isinstance(cell, date) else _text(cell)


def _object(cell: object) -> dict[str, Any]:
    try:
        value = decode_json(cell) if isinstance(cell, str) else cell
    except (msgspec.DecodeError, RecursionError, ArithmeticError):
        value = None
    if not isinstance(value, dict):
        raise BadCell("is not a JSON object")
    return value


def _simplest(number: Decimal) -> int | Decimal:
    # The size comes first: expanding 1e999999 would take seconds. The board's rules refuse what stays that large.
    small = number.is_finite() and number.adjusted() < 20
    return int(number) if small and number == number.to_integral_value() else number


def _whole(cell: object) -> int:
    number = _simplest(cell) if isinstance(cell, Decimal) else cell
    if type(number) is not int:
        raise BadCell("must be whole, and of at most 19 digits, to break ties")
    return number
