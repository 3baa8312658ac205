"""A leaderboard's rows as CSV that a spreadsheet or a vision mixer can open safely."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import msgspec

from boards.definitions.board import Board

LEADING_COLUMNS = ("rank", "player_id", "name", "score")
PROFILE_COLUMNS = ("country", "group", "team_id", "avatar", "metadata")

# Text that a spreadsheet would run, in plain or full-width signs. Text that is already such a formula behind
# apostrophes matches too, so that taking one apostrophe off always gives the original back.
FORMULA = re.compile("'* *[=+\\-@\t\r\uff1d\uff0b\uff0d\uff20]")


class MatchScore(msgspec.Struct):
    """What a player has from one match of a tournament."""

    match_id: str
    points: Decimal | None
    counted: bool
    provisional: bool = False


class ViewRow(msgspec.Struct):
    """A row of a view. What a game sent as JSON stays text, because its numbers may fit no numeric type."""

    rank: int
    player_id: str
    name: str
    score: Decimal
    tie_breakers: list[int | None] = []
    country: str = ""
    group: str = ""
    team_id: str = ""
    avatar: str = ""
    metadata: msgspec.Raw = msgspec.Raw()
    stats: dict[str, int | None] = {}
    details: msgspec.Raw = msgspec.Raw()
    zone: str | None = None
    tier: str | None = None
    cohort: int | None = None
    played: int | None = None
    previous_rank: int | None = None
    match_point: bool = False
    champion: bool = False
    matches: list[MatchScore] = []


decode_rows = msgspec.json.Decoder(list[ViewRow]).decode


class Column(NamedTuple):
    """A heading, and the function that takes its value from a row."""

    heading: str
    value: Callable[[ViewRow], object]


class Sheet:
    """The columns of one table.

    Those that a board has at all come in a fixed order, so a mixer's bindings hold. Only the last ones depend on the
    rows: `details` on a board whose rules do not suggest any, and the matches.
    """

    def __init__(self, board: Board, rows: Iterable[ViewRow]) -> None:
        """`rows` are all that will be written."""
        has_details = bool(board.stats or board.points or board.zones or board.is_tournament)
        match_ids: dict[str, None] = {}
        for row in rows:
            has_details = has_details or len(row.details) > 0
            for match in row.matches:
                match_ids[match.match_id] = None
        self._columns = _fields(*LEADING_COLUMNS)
        for index, breaker in enumerate(board.breakers):
            self._columns.append(Column(breaker.name, partial(_tie_breaker, index)))
        self._columns += _fields(*PROFILE_COLUMNS)
        self._add(_feature_columns(board, has_details))
        if match_ids:
            self._add(_match_columns(board, match_ids))

    def header(self) -> bytes:
        return _write([[column.heading for column in self._columns]])

    def lines(self, rows: Iterable[ViewRow]) -> bytes:
        return _write(map(self._line, rows))

    def _line(self, row: ViewRow) -> list[object]:
        return [column.value(row) for column in self._columns]

    def _add(self, columns: list[Column]) -> None:
        """Add columns under headings of their own. One that is taken, as by a tie-breaker, gets a `_` after it."""
        taken = {column.heading for column in self._columns}
        for heading, value in columns:
            while heading in taken:
                heading += "_"
            taken.add(heading)
            self._columns.append(Column(heading, value))


def to_csv(board: Board, body: bytes) -> bytes:
    """Turn the JSON body of a `top` view into CSV."""
    rows = decode_rows(body)
    sheet = Sheet(board, rows)
    return sheet.header() + sheet.lines(rows)


def disarm(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def original_text(cell: str) -> str:
    """Undo `disarm`."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell


def _fields(*names: str) -> list[Column]:
    return [Column(name, attrgetter(name)) for name in names]


def _feature_columns(board: Board, has_details: bool) -> list[Column]:
    """The columns that only some boards have."""
    columns = []
    for stat in board.other_stats:
        columns.append(Column(stat.name, partial(_stat, stat.name)))
    if has_details:
        columns += _fields("details")
    if board.zones:
        columns += _fields("zone")
    if board.is_tournament:
        columns += _fields("played", "previous_rank")
    if board.match_point is not None:
        columns += _fields("match_point", "champion")
    if board.league:
        columns += _fields("tier", "cohort")
    return columns


def _match_columns(board: Board, match_ids: Iterable[str]) -> list[Column]:
    """A match's cell is a plain number, so what a page would show on it has columns of its own."""
    columns = [Column("provisional", _is_provisional)]
    if board.count_best is not None or board.discard is not None:
        columns.append(Column("discarded", _discarded))
    for match_id in match_ids:
        columns.append(Column(match_id, partial(_match_points, match_id)))
    return columns


def _tie_breaker(index: int, row: ViewRow) -> int | None:
    # While a board is ranked again under new rules, its old rows may have fewer.
    return row.tie_breakers[index] if index < len(row.tie_breakers) else None


def _stat(name: str, row: ViewRow) -> int | None:
    return row.stats.get(name)


def _is_provisional(row: ViewRow) -> bool:
    return any(match.provisional for match in row.matches)


def _discarded(row: ViewRow) -> str:
    return ", ".join(match.match_id for match in row.matches if match.points is not None and not match.counted)


def _match_points(match_id: str, row: ViewRow) -> Decimal | None:
    for match in row.matches:
        if match.match_id == match_id:
            return match.points
    return None


def _write(lines: Iterable[list[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for line in lines:
        writer.writerow(map(_cell, line))
    return text.getvalue().encode()


def _cell(value: object) -> object:
    """What to write for a value. The csv module writes None as an empty cell."""
    if isinstance(value, str):
        return disarm(value)
    if isinstance(value, bool):
        return "true" if value else None
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, msgspec.Raw):
        return bytes(value).decode()
    return value
