"""A leaderboard's rows as CSV that a spreadsheet or a vision mixer can open safely."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from boards.definitions.board import Board
from boards.reports.bodies import to_json
from boards.scoring.stats import Stat

LEADING_COLUMNS = ("rank", "player_id", "name", "score")
PROFILE_COLUMNS = ("country", "group", "team_id", "avatar", "metadata")

# Text that a spreadsheet would run, in plain or full-width signs. Text that is already such a formula behind
# apostrophes matches too, so that taking one apostrophe off always gives the original back.
FORMULA = re.compile("'* *[=+\\-@\t\r\uff1d\uff0b\uff0d\uff20]")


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


decode_rows = msgspec.json.Decoder(list[ViewRow]).decode


def to_csv(board: Board, body: bytes, *, header: bool = True) -> bytes:
    """Turn the JSON body of a `top` view into CSV.

    The columns are fixed by the board alone, so a mixer's bindings hold whatever the rows contain.
    """
    lines: list[list[object]] = []
    if header:
        breakers = [breaker.name for breaker in board.breakers]
        lines.append([*LEADING_COLUMNS, *breakers, *PROFILE_COLUMNS])
    for row in decode_rows(body):
        profile = [row.country, row.group, row.team_id, row.avatar, row.metadata]
        lines.append([row.rank, row.player_id, row.name, row.score, *row.tie_breakers, *profile])
    return _write(lines).encode()


def disarm(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def original_text(cell: str) -> str:
    """Undo `disarm`."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell


class Sheet:
    """The columns are fixed by the board alone, so a mixer's bindings hold whatever the rows contain."""

    def __init__(self, tie_breakers: Sequence[str]) -> None:
        """`tie_breakers` as configured, such as "-deaths" or "kills:max"."""
        self._breakers = [Stat.parse(rule).name for rule in tie_breakers]

    def header(self) -> str:
        return _write([["rank", "player_id", "name", "score", *self._breakers, *PROFILE_COLUMNS]])

    def lines(self, rows: Iterable[Mapping[str, Any]]) -> str:
        """`rows` as the API gives them, with each score an int or a Decimal."""
        return _write(
            [row["rank"], row["player_id"], row["name"], row["score"], *row.get("tie_breakers", ())]
            + [row.get(column, "") for column in PROFILE_COLUMNS]
            for row in rows
        )


def _write(lines: Iterable[list[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    for line in lines:
        writer.writerow(map(_cell, line))
    return text.getvalue()


def _cell(value: object) -> object:
    """What to write for a value. The csv module writes None as an empty cell."""
    if isinstance(value, str):
        return disarm(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, msgspec.Raw):
        return bytes(value).decode()
    return to_json(value).decode() if isinstance(value, dict) else value
