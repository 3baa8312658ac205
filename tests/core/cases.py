"""Boards and records for tests of the core, which need no server."""

from datetime import UTC, datetime, timedelta

from boards.definitions.leaderboards import leaderboard_of
from boards.definitions.parsing import parse_boards
from boards.records import Adjustment, Result

START = datetime(2025, 1, 1, tzinfo=UTC)


def moment(second):
    return START + timedelta(seconds=second)


def ms(second):
    return int(moment(second).timestamp() * 1000)


def boards_with(**keys):
    return parse_boards({"cup": {"windows": ["monthly"], "min_points": -100} | keys})


def january(boards):
    return leaderboard_of(boards["cup"], "2025-01")


def result(match_id, points, second=0, player_id="ada", **fields):
    return Result("cup", match_id, player_id, points, 0, ms(second), ms(second), **fields)


def adjustment(revision, points, second=0, adjustment_id="a", **fields):
    return Adjustment(revision, "cup", adjustment_id, "ada", points, 0, ms(second), None, **fields)
