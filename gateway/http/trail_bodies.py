"""What the audit trail and its lists look like."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Raw, UnsetType

from boards.definitions.periods import to_rfc3339
from boards.records import Audit, Result
from boards.scoring.tally import NO_PROFILE
from boards.text import TEAM
from gateway.views.bodies import JsonObject, Number, number
from storage.ledger.writing import review_id

EntryStatus = Literal["counted", "held", "rejected", "voided", "replaced"]
MatchStatus = Literal["counted", "voided", "replaced"]
Text = str | UnsetType


class Entry(msgspec.Struct):
    board: str
    match_id: str
    player_id: str
    points: Number
    occurred_at: str
    received_at: str
    status: EntryStatus
    season: Text = UNSET
    tie_breakers: dict[str, int] | UnsetType = UNSET
    name: Text = UNSET
    country: Text = UNSET
    avatar: Text = UNSET
    metadata: JsonObject = UNSET
    group: Text = UNSET
    team_id: Text = UNSET
    id: Text = UNSET  # of its review


class Change(msgspec.Struct):
    change: int
    at: str
    action: str
    board: str | None
    target: str | None
    reason: str | None


class MatchTrail(msgspec.Struct):
    match_id: str
    status: MatchStatus
    results: list[Entry]
    changes: list[Change]


class PlayerTrail(msgspec.Struct):
    player_id: str
    results: list[Entry]
    changes: list[Change]


class RecentMatch(msgspec.Struct):
    match_id: str
    received_at: str
    results: int
    status: MatchStatus


class ListedAdjustment(msgspec.Struct):
    adjustment_id: str
    player_id: str
    points: Number
    season: str | None
    reason: str | None
    undone: bool


class Banned(msgspec.Struct):
    player_id: str


class SetAside(msgspec.Struct):
    at: str
    reason: str
    board: str | None
    match_id: str | None
    player_id: str | None
    record: Any  # an entry, or the start of a record of the public topic


def entry_of(result: Result, status: EntryStatus) -> Entry:
    profile = result.profile or NO_PROFILE
    return Entry(
        result.board,
        result.match_id,
        result.player_id.removeprefix(TEAM),
        number(result.points, result.decimals),
        to_rfc3339(result.occurred_at),
        to_rfc3339(result.received_at),
        status,
        season_of(result.seasons) or UNSET,
        result.breakers or UNSET,
        profile.name or UNSET,
        profile.country or UNSET,
        profile.avatar or UNSET,
        Raw(profile.metadata) if profile.metadata else UNSET,
        result.group or UNSET,
        result.team_id or UNSET,
        review_id(result) if result.held and not result.scorer else UNSET,
    )


def season_of(seasons: dict[Any, str] | None) -> str | None:
    """The one that was named for the board's first window is stamped last."""
    return next(reversed(seasons.values())) if seasons else None


def changes_of(lines: Iterable[Audit]) -> list[Change]:
    return [
        Change(
            each.revision,
            to_rfc3339(each.at),
            each.action,
            each.board,
            each.target and each.target.removeprefix(TEAM),
            each.reason,
        )
        for each in lines
    ]
