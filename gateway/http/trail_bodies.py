"""What the audit trail and its lists look like."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Raw, UnsetType

from boards.changes.corrections import corrections_between
from boards.definitions.board import Board, name_of
from boards.definitions.leaderboards import Seasons, calendar_of
from boards.definitions.periods import to_rfc3339
from boards.records import Adjustment, Audit, Result
from boards.scoring.profiles import NO_CHANGE
from boards.scoring.standings import rescored
from boards.text import TEAM
from gateway.views.bodies import JsonObject, Number, number
from storage.ledger.audit import ListedRejection
from storage.ledger.writing import review_id

ResultStatus = Literal["counted", "held", "rejected", "voided", "replaced", "set_aside"]
MatchStatus = Literal["counted", "voided", "replaced"]
Text = str | UnsetType
MAX_CORRECTIONS = 100  # listed with one change


class ListedResult(msgspec.Struct):
    board: str
    match_id: str
    player_id: str
    points: Number
    occurred_at: str
    received_at: str
    status: ResultStatus
    season: Text = UNSET
    tie_breakers: dict[str, int] | UnsetType = UNSET
    name: Text = UNSET
    country: Text = UNSET
    avatar: Text = UNSET
    metadata: JsonObject = UNSET
    group: Text = UNSET
    team_id: Text = UNSET
    id: Text = UNSET  # of its review
    change: int | UnsetType = UNSET  # the correction that put it there
    stats: dict[str, int] | UnsetType = UNSET  # with the tie-breakers, on a board whose rows have `stats`
    placement: int | UnsetType = UNSET
    details: JsonObject = UNSET
    provisional: int | UnsetType = UNSET


class Correction(msgspec.Struct):
    """A player's points before and after a replacement; null where the match did not have them."""

    player_id: str
    was: Any
    now: Any


class Change(msgspec.Struct):
    change: int
    at: str
    action: str
    board: str | None
    target: str | None
    reason: str | None
    match_id: Text = UNSET
    adjustment_id: Text = UNSET
    points: Number = UNSET
    corrections: list[Correction] | UnsetType = UNSET
    by: Text = UNSET


class MatchTrail(msgspec.Struct):
    match_id: str
    status: MatchStatus
    periods: list[str]
    results: list[ListedResult]
    changes: list[Change]


class PlayerTrail(msgspec.Struct):
    player_id: str
    results: list[ListedResult]
    changes: list[Change]


class RecentMatch(msgspec.Struct):
    match_id: str
    received_at: str
    results: int
    status: MatchStatus
    periods: list[str]


class ListedAdjustment(msgspec.Struct):
    adjustment_id: str
    player_id: str
    points: Number
    season: str | None
    reason: str | None
    undone: bool


class Banned(msgspec.Struct):
    player_id: str


class Rejection(msgspec.Struct):
    """Something that was set aside, and why."""

    at: str
    reason: str
    board: str | None
    match_id: str | None
    player_id: str | None
    record: Any  # a result, or the start of a record of the public topic


def listed_result(result: Result, status: ResultStatus, board: Board | None = None) -> ListedResult:
    """With its board, it has the points that it is worth today, and its tie-breakers apart from its other stats."""
    result = rescored(board, result)
    profile, stats = result.profile or NO_CHANGE, result.stats or {}
    breakers = {rule.name: stats[rule.name] for rule in board.breakers if rule.name in stats} if board else stats
    return ListedResult(
        board=name_of(result.board),
        match_id=result.match_id,
        player_id=result.player_id.removeprefix(TEAM),
        points=number(result.points, result.decimals),
        occurred_at=to_rfc3339(result.occurred_at),
        received_at=to_rfc3339(result.received_at),
        status=status,
        season=season_of(result.seasons) or UNSET,
        tie_breakers=breakers or UNSET,
        name=profile.name or UNSET,
        country=profile.country or UNSET,
        avatar=profile.avatar or UNSET,
        metadata=Raw(profile.metadata) if profile.metadata else UNSET,
        group=result.group or UNSET,
        team_id=result.team_id or UNSET,
        id=review_id(result) if result.held and not result.scorer else UNSET,
        change=result.revision or UNSET,
        stats=stats if stats and board and board.shows_stats else UNSET,
        placement=result.placement or UNSET,
        details=Raw(result.details) if result.details else UNSET,
        provisional=UNSET if result.provisional is None else result.provisional,
    )


def listed_adjustment(adjustment: Adjustment, reason: str | None) -> ListedAdjustment:
    player_id, points = adjustment.player_id.removeprefix(TEAM), number(adjustment.points, adjustment.decimals)
    return ListedAdjustment(
        adjustment.adjustment_id, player_id, points, season_of(adjustment.seasons), reason, adjustment.undone
    )


def listed_change(line: Audit, match_results: list[Result] | None = None) -> Change:
    """With a match's results of every revision, a replacement says what it changed."""
    change = Change(
        change=line.revision,
        at=to_rfc3339(line.at),
        action=line.action,
        board=line.board and name_of(line.board),
        target=line.target and line.target.removeprefix(TEAM),
        reason=line.reason,
        match_id=line.match_id or UNSET,
        adjustment_id=line.adjustment_id or UNSET,
        points=Raw(line.points) if line.points else UNSET,
        by=line.by or UNSET,
    )
    if line.action == "replace" and match_results:
        before = max((result.revision for result in match_results if result.revision < line.revision), default=None)
        old, new = ([result for result in match_results if result.revision == one] for one in (before, line.revision))
        corrected = corrections_between(old, new)[:MAX_CORRECTIONS]
        change.corrections = [Correction(player_id, _points(was), _points(now)) for player_id, was, now in corrected]
    return change


def listed_rejection(rejection: ListedRejection) -> Rejection:
    at, record = to_rfc3339(rejection.at), rejection.record
    if not isinstance(record, Result):
        return Rejection(at, f"{rejection.reason} ({record.source})", None, None, None, record.excerpt)
    listed = listed_result(record, "rejected")
    return Rejection(at, rejection.reason, listed.board, listed.match_id, listed.player_id, listed)


def periods_of(board: Board, results: Iterable[Result]) -> list[str]:
    """The periods that some results are meant for, in the order of the board's windows."""
    calendar = calendar_of(board)
    leaderboards = {
        leaderboard: None for result in results for leaderboard in calendar.at(result.occurred_at, result.seasons)
    }
    return [found.period for found in sorted(leaderboards, key=lambda found: board.windows.index(found.window))]


def season_of(seasons: Seasons | None) -> str | None:
    """The one that was named for the board's first window is stamped last."""
    return next(reversed(seasons.values())) if seasons else None


def _points(result: Result | None) -> object:
    return result and number(result.points, result.decimals)
