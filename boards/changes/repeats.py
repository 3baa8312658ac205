"""Comparing a result with an earlier one of the same identity."""

from boards.amounts import rescale, to_text
from boards.definitions.board import Board
from boards.definitions.periods import to_rfc3339
from boards.records import Profile, Result
from boards.scoring.profiles import FIELDS
from boards.scoring.standings import rescored
from boards.scoring.stats import Stat, values_of

MOST_DECIMALS = 6


def has_same_points(first: Result, second: Result) -> bool:
    return rescale(first.points, first.decimals, MOST_DECIMALS) == rescale(
        second.points, second.decimals, MOST_DECIMALS
    )


def difference(board: Board, counted: Result, repeat: Result) -> str | None:
    """How a repeat differs from the result that counts. What the repeat leaves to a default is not a difference."""
    if not has_same_points(rescored(board, counted), rescored(board, repeat)):
        return f"points is {to_text(repeat.points, repeat.decimals)}, not what was counted"
    if repeat.occurred_at not in (repeat.received_at, counted.occurred_at):
        return f"occurred_at is {to_rfc3339(repeat.occurred_at)}, not what was counted"
    for name, differs in (
        ("season", repeat.seasons and repeat.seasons != counted.seasons),
        ("tie_breakers", _stats_differ(board.breakers, counted, repeat)),
        ("stats", _stats_differ(board.other_stats, counted, repeat)),
        ("placement", repeat.placement != counted.placement),
        ("details", repeat.details and repeat.details != counted.details),
        ("group", repeat.group != counted.group),
        ("team_id", repeat.team_id != counted.team_id),
        ("the profile", repeat.profile and counted.profile and _profiles_differ(counted.profile, repeat.profile)),
    ):
        if differs:
            return f"{name} is not what was counted"
    return None


def _stats_differ(stats: tuple[Stat, ...], counted: Result, repeat: Result) -> bool:
    """A result of format 1 does not tell a value that was left out from 0, so neither differs from it."""
    pairs = zip(values_of(stats, counted), values_of(stats, repeat), strict=True)
    return any(was != (counted.left_out if now is None else now) for was, now in pairs)


def _profiles_differ(counted: Profile, repeat: Profile) -> bool:
    pairs = ((getattr(counted, field), getattr(repeat, field)) for field in FIELDS)
    return any(was is not None and now is not None and was != now for was, now in pairs)
