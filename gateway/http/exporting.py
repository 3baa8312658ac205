"""Everything that is stored about one player, as data protection law lets them ask for."""

import msgspec
from msgspec import UNSET, Raw, UnsetType

from boards.definitions.board import name_of
from boards.definitions.leaderboards import Leaderboard
from boards.errors import Refusal
from boards.records import Adjustment, Placement, Profile, ProfileChange, Result
from boards.scoring.profiles import NO_PROFILE, PlayerProfile
from boards.scoring.refold import reachable_standings
from boards.text import quoted
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.http.trail import with_statuses
from gateway.http.trail_bodies import (
    Change,
    ListedAdjustment,
    ListedResult,
    Rejection,
    listed_adjustment,
    listed_change,
    listed_rejection,
)
from gateway.views.bodies import JsonObject, Number, number
from gateway.views.paths import Selector
from storage.ledger.totals import Totals
from storage.ledger.writing import PLAYER_ACTIONS


class ProfileFields(msgspec.Struct):
    name: str | UnsetType = UNSET
    country: str | UnsetType = UNSET
    avatar: str | UnsetType = UNSET
    metadata: JsonObject = UNSET


class ListedPlacement(msgspec.Struct):
    leaderboard: str
    tier: str
    cohort: int


class PlayerExport(msgspec.Struct):
    player_id: str
    profile: ProfileFields
    board_profiles: dict[str, ProfileFields]  # as the boards show it that have fields of their own
    profile_changes: list[ProfileFields]  # those that did not come with a result
    banned: bool
    scores: dict[str, Number]  # by leaderboard
    results: list[ListedResult]
    adjustments: dict[str, list[ListedAdjustment]]  # by board
    changes: list[Change]
    rejected: list[Rejection]
    placements: list[ListedPlacement]  # in leagues


async def export_player(call: Call) -> Response:
    player_id, boards = call.id("player_id"), call.gateway.catalog.stored
    async with call.gateway.ledger() as ledger:
        histories = await ledger.histories([player_id])
        tally = await Totals(ledger.connection).read(reachable_standings(boards, histories), [player_id])
        entries = [entry for _, entry in histories[player_id]]
        results = await with_statuses(ledger, boards, [entry for entry in entries if isinstance(entry, Result)])
        lines = await ledger.changes_to(player_id, PLAYER_ACTIONS, None)
        banned, rejected = await ledger.is_banned(player_id), await ledger.rejected_of([player_id])
    if not entries and not banned and not rejected:
        raise Refusal("not_found", f"nothing is stored about a player with the id {quoted(player_id)}")
    profile, reasons = tally.profiles.get(player_id, NO_PROFILE), {line.revision: line.reason for line in lines}
    export = PlayerExport(
        player_id=player_id,
        profile=_fields(profile),
        board_profiles={name_of(one.scope.board): _fields(profile.seen_on(one.scope.board)) for one in profile.scoped},
        profile_changes=[],
        banned=banned,
        scores={},
        results=results,
        adjustments={},
        changes=list(map(listed_change, lines)),
        rejected=list(map(listed_rejection, rejected)),
        placements=[],
    )
    for leaderboard, standings in tally.standings.items():
        score = (
            await _tournament_score(call, leaderboard, player_id)
            if leaderboard.board.is_tournament
            else standings[player_id].score
        )
        if score is not None:
            export.scores[leaderboard.name] = number(score, leaderboard.board.decimals)
    for entry in entries:
        if isinstance(entry, ProfileChange) and not entry.publishes:
            export.profile_changes.append(_fields(entry.profile))
        elif isinstance(entry, Placement):
            export.placements.append(
                ListedPlacement(f"{name_of(entry.board)}:{entry.period}", entry.tier, entry.cohort)
            )
        elif isinstance(entry, Adjustment):
            listed = listed_adjustment(entry, reasons.get(entry.revision))
            export.adjustments.setdefault(name_of(entry.board), []).append(listed)
    return json_response(export)


async def _tournament_score(call: Call, leaderboard: Leaderboard, player_id: str) -> int | None:
    """It depends on the whole table. None for a player none of whose results show there."""
    snapshot = await call.gateway.reader.tournament(Selector(leaderboard.board, 0, leaderboard), "admin")
    line = snapshot.field.tournament.lines.get(player_id) if snapshot else None
    return line.score() if line else None


def _fields(profile: Profile | PlayerProfile) -> ProfileFields:
    metadata = Raw(profile.metadata) if profile.metadata else UNSET
    return ProfileFields(profile.name or UNSET, profile.country or UNSET, profile.avatar or UNSET, metadata)
