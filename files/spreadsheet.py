"""Rows as CSV that a spreadsheet or a vision mixer can open safely."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from boards.definitions.board import TieBreaker
from boards.reports.bodies import to_json

PROFILE_COLUMNS = ("country", "group", "team_id", "avatar", "metadata")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\uff1d", "\uff0b", "\uff0d", "\uff20")  # and their full-width forms


class Sheet:
    """The columns are fixed by the board alone, so a mixer's bindings hold whatever the rows contain."""

    def __init__(self, tie_breakers: Sequence[str]) -> None:
        """`tie_breakers` as configured, such as "-deaths" or "kills:max"."""
        self._breakers = [TieBreaker.parse(rule).name for rule in tie_breakers]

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
    csv.writer(text).writerows(map(_cell, line) for line in lines)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    if isinstance(value, Decimal):
        return f"{value:f}"
    return to_json(value).decode() if isinstance(value, dict) else value
