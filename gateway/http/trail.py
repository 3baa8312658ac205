"""The audit trail, reviews and what was set aside, for operators."""

from boards.changes.drafts import ranked_id
from boards.definitions.board import Board
from boards.definitions.periods import to_rfc3339
from boards.errors import Refusal
from boards.records import Result
from boards.reports.admit import reporting_board
from boards.scoring.refold import is_allowed
from boards.text import TEAM, quoted
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.http.trail_bodies import (
    Banned,
    Entry,
    EntryStatus,
    ListedAdjustment,
    MatchStatus,
    MatchTrail,
    PlayerTrail,
    RecentMatch,
    SetAside,
    changes_of,
    entry_of,
    season_of,
)
from gateway.views.bodies import number
from gateway.views.paths import MAX_LIMIT
from storage.ledger.audit import AuditTrail

MATCH_ACTIONS = ("replace", "void")
PLAYER_ACTIONS = ("adjust", "undo adjustment", "ban", "unban", "approve", "reject")


async def get_match(call: Call) -> Response:
    board, match_id = reporting_board(call.gateway.boards, call.board.name), call.id("match_id")
    async with call.gateway.ledger(exact=False) as ledger:
        entries = await _entries(ledger, board, await ledger.match_results([board.name], match_id))
        changes = await ledger.changes((MAX_LIMIT, 0), match_id, MATCH_ACTIONS, board.name)
    if not entries and not changes:
        raise Refusal("not_found", f"board {board.name} has no match {quoted(match_id)}")
    status = _match_status(bool(changes), any(entry.status == "counted" for entry in entries))
    return json_response(MatchTrail(match_id, status, entries, changes_of(changes)))


async def get_player_results(call: Call) -> Response:
    board, player_id, paging = call.board, call.id("player_id"), call.paging(MAX_LIMIT)
    async with call.gateway.ledger(exact=False) as ledger:
        entries = await _entries(
            ledger, board, await ledger.player_results(board.name, ranked_id(board, player_id), paging)
        )
        changes = await ledger.changes((MAX_LIMIT, 0), ranked_id(board, player_id), PLAYER_ACTIONS, board.name)
    return json_response(PlayerTrail(player_id, entries, changes_of(changes)))


async def list_matches(call: Call) -> Response:
    board, (limit, offset) = reporting_board(call.gateway.boards, call.board.name), call.paging(20)
    async with call.gateway.ledger(exact=False) as ledger:
        ids = (await ledger.recent_matches(board.name))[offset : offset + limit]
        voids, sizes = await ledger.voids((board.name, each) for each in ids), await ledger.match_sizes(board.name, ids)
    listed = {}
    for (match_id, revision), (size, at) in sorted(sizes.items()):
        current = voids.revision_of(board.name, match_id)
        listed[match_id] = RecentMatch(match_id, to_rfc3339(at), size, _match_status(current > 0, revision == current))
    return json_response([listed[match_id] for match_id in ids])


async def list_adjustments(call: Call) -> Response:
    board, (limit, offset) = call.board, call.paging(MAX_LIMIT)
    async with call.gateway.ledger(exact=False) as ledger:
        found = (await ledger.adjustments(board.name))[offset : offset + limit]
        reasons = await ledger.reasons([each.revision for each in found])
    return json_response(
        [
            ListedAdjustment(
                each.adjustment_id,
                each.player_id.removeprefix(TEAM),
                number(each.points, each.decimals),
                season_of(each.seasons),
                reasons.get(each.revision),
                each.undone,
            )
            for each in found
        ]
    )


async def list_bans(call: Call) -> Response:
    limit, offset = call.paging(MAX_LIMIT)
    async with call.gateway.ledger(exact=False) as ledger:
        return json_response(list(map(Banned, sorted((await ledger.rulings("ban")).banned)[offset : offset + limit])))


async def list_changes(call: Call) -> Response:
    async with call.gateway.ledger(exact=False) as ledger:
        return json_response(changes_of(await ledger.changes(call.paging(50))))


async def list_reviews(call: Call) -> Response:
    async with call.gateway.ledger(exact=False) as ledger:
        return json_response([entry_of(result, "held") for result in await ledger.pending_reviews(call.paging())])


async def list_rejected(call: Call) -> Response:
    async with call.gateway.ledger(exact=False) as ledger:
        rows = await ledger.rejected(call.paging())
    listed = []
    for at, reason, record in rows:
        if isinstance(record, Result):
            entry = entry_of(record, "rejected")
            listed.append(SetAside(to_rfc3339(at), reason, entry.board, entry.match_id, entry.player_id, entry))
        else:
            listed.append(SetAside(to_rfc3339(at), f"{reason} ({record.source})", None, None, None, record.excerpt))
    return json_response(listed)


async def _entries(ledger: AuditTrail, board: Board, results: list[Result]) -> list[Entry]:
    source, ids = board.teams_of or board.name, {result.match_id for result in results}
    voids, sizes = await ledger.voids((source, each) for each in ids), await ledger.match_sizes(source, ids)
    verdicts = await ledger.verdicts({result.player_id for result in results})
    entries = []
    for result in results:
        status: EntryStatus
        current = voids.revision_of(result.board, result.match_id)
        if result.revision != current:
            status = "replaced" if (result.match_id, current) in sizes else "voided"
        elif is_allowed(result, verdicts[result.player_id]):
            status = "counted"
        else:
            status = (
                "rejected" if (result.board, result.match_id, result.scorer) in verdicts[result.player_id] else "held"
            )
        entries.append(entry_of(result, status))
    return entries


def _match_status(changed: bool, has_results: bool) -> MatchStatus:
    return "counted" if not changed else "replaced" if has_results else "voided"
