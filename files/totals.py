"""Telling a last row of totals from a result."""

import re
from collections.abc import Callable

from files.columns import ColumnMap
from files.problems import BadFile
from files.tables import Record

TOTAL = re.compile(r"((grand|sub|overall)[ -]?)?(totals?|sum)( \(\w+\))?:?|totale|totaal|summe|gesamt|合計|合计", re.I)


def is_totals(last: Record, columns: ColumnMap, sums_the_rest: Callable[[], bool]) -> bool:
    """Whether a file's last row holds totals. `sums_the_rest` compares its points with those of the rows above."""
    player = last.cells[columns.fields["player_id"]] if "player_id" in columns.fields else ""
    match = last.cells[columns.fields["match_id"]] if "match_id" in columns.fields else ""
    if player == "":
        return any(map(_says_total, last.cells)) or (match == "" and sums_the_rest())
    if not _says_total(player):
        return False
    # A team may well be called Total, so the word alone does not settle it.
    lacks_match = match == "" and ("match_id" in columns.fields or "match_id" in columns.missing)
    if lacks_match or _says_total(match) or sums_the_rest():
        return True
    if match == "":
        fix = "remove it, or move it up if it is a result"
        raise BadFile.at(last.line, f"the last row is named like totals, but is not the sum of the others; {fix}")
    return False


def _says_total(cell: object) -> bool:
    return isinstance(cell, str) and TOTAL.fullmatch(cell) is not None
