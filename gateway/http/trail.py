"""The audit trail, reviews and what was set aside, for operators."""

from collections import Counter
from collections.abc import Sequence

from boards.changes.drafts import ranked_id
from boards.changes.rulings import Rulings
from boards.definitions.board import StoredBoards
from boards.definitions.periods import to_rfc3339
from boards.errors import Refusal
from boards.records import Result, Void
from boards.scoring.refold import Verdicts, is_allowed, meant_for, verdict_on
from boards.text import quoted
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.http.scope import listed_boards
from gateway.http.trail_bodies import (
    Banned,
    ListedResult,
    MatchStatus,
    MatchTrail,
    PlayerTrail,
    RecentMatch,
    ResultStatus,
    listed_adjustment,
    listed_change,
    listed_rejection,
    listed_result,
    periods_of,
)
from gateway.views.paths import MAX_LIMIT
from storage.ledger.audit import AuditTrail, Paging
from storage.ledger.writing import NOT_COUNTED, PLAYER_ACTIONS

MATCH_ACTIONS = ("replace", "restore", "void")
SPARE_MATCHES = 400  # read beyond a page, since a match that was corrected stands more than once


def match_tag(revision: int, results: Sequence[Result]) -> str:
    """A match's ETag, which changes with each correction and each further result."""
    received_at = max((result.received_at for result in results), default=0)  # a result may replace a provisional one
    return f'"{revision:x}-{len(results)}-{received_at:x}"'


async def get_match(call: Call) -> Response:
    board, match_id = call.reporting_board, call.id("match_id")
    async with call.gateway.ledger(exact=False) as ledger:
        void = (await ledger.voids([(board.key, match_id)])).last_void(board.key, match_id)
        results = await ledger.match_results([board.key], match_id)
        listed = await with_statuses(ledger, call.gateway.catalog.stored, results)
        lines = await ledger.changes_to(match_id, MATCH_ACTIONS, board.key)
    if not results and not lines:
        raise Refusal("not_found", f"board {board.name} has no match {quoted(match_id)}")
    periods = periods_of(board, [result for result in results if result.revision == results[-1].revision])
    changes = [listed_change(line, results) for line in lines]
    response = json_response(MatchTrail(match_id, _match_status(void), periods, listed, changes))
    response.headers.append((b"etag", match_tag(void.revision if void else 0, results).encode()))
    return response


async def get_player_results(call: Call) -> Response:
    board, player_id, paging = call.board, call.id("player_id"), call.paging(MAX_LIMIT)
    async with call.gateway.ledger(exact=False) as ledger:
        results = await ledger.player_results(board.key, ranked_id(board, player_id), paging)
        listed = await with_statuses(ledger, call.gateway.catalog.stored, results)
        lines = await ledger.changes_to(ranked_id(board, player_id), PLAYER_ACTIONS, board.key)
    return json_response(PlayerTrail(player_id, listed, list(map(listed_change, lines))))


async def list_matches(call: Call) -> Response:
    board, paging, period = call.reporting_board, call.paging(20), call.query_text("period")
    listed: list[RecentMatch] = []
    async with call.gateway.ledger(exact=False) as ledger:
        recent = list(
            dict.fromkeys(await ledger.recent_matches(board.key, period, paging.stretch.stop + SPARE_MATCHES))
        )
        while recent and len(listed) < paging.stretch.stop:
            ids, recent = recent[: paging.stretch.stop], recent[paging.stretch.stop :]
            voids = await ledger.voids((board.key, match_id) for match_id in ids)
            for match_id, (*_, last) in (await ledger.match_revisions(board.key, ids)).items():
                periods = periods_of(board, [last.sample] if last.sample else [])
                status = _match_status(voids.last_void(board.key, match_id))
                if period is None or period in periods:
                    listed.append(RecentMatch(match_id, to_rfc3339(last.received_at), last.size, status, periods))
    return json_response(listed[paging.stretch])


async def list_adjustments(call: Call) -> Response:
    board, paging = call.board, call.paging(MAX_LIMIT)
    async with call.gateway.ledger(exact=False) as ledger:
        found = (await ledger.adjustments(board.key))[paging.stretch]
        reasons = await ledger.reasons([adjustment.revision for adjustment in found])
    return json_response([listed_adjustment(adjustment, reasons.get(adjustment.revision)) for adjustment in found])


async def list_bans(call: Call) -> Response:
    paging = call.paging(MAX_LIMIT)
    async with call.gateway.ledger(exact=False) as ledger:
        return json_response(list(map(Banned, sorted(await ledger.banned())[paging.stretch])))


async def list_changes(call: Call) -> Response:
    changes = []
    async with call.gateway.ledger(exact=False) as ledger:
        for line in await ledger.changes(call.paging(50), listed_boards(call)):
            is_replacement = line.action == "replace" and line.board and line.target
            results = await ledger.match_results([str(line.board)], str(line.target)) if is_replacement else None
            changes.append(listed_change(line, results))
    return json_response(changes)


async def list_reviews(call: Call) -> Response:
    """Those that a void or a correction has overtaken are left out."""
    paging = call.paging()
    boards = {key: board for key, board in call.gateway.catalog.stored.items() if call.caller.covers(board)}
    pending: list[Result] = []
    async with call.gateway.ledger(exact=False) as ledger:
        page = Paging(MAX_LIMIT, 0)
        while len(pending) < paging.stretch.stop:
            held = await ledger.undecided_reviews(page)
            voids = await ledger.voids((result.board, result.match_id) for result in held)
            pending += [
                result for result in held if result.board in boards and not voids.objection_to(result.board, result)
            ]
            pending = await _without_superseded(ledger, pending)
            if len(held) < page.limit:
                break
            page = Paging(page.limit, page.stretch.stop)
    return json_response([listed_result(result, "held", boards[result.board]) for result in pending[paging.stretch]])


async def list_rejected(call: Call) -> Response:
    async with call.gateway.ledger(exact=False) as ledger:
        return json_response(list(map(listed_rejection, await ledger.rejected(call.paging(), listed_boards(call)))))


async def with_statuses(ledger: AuditTrail, boards: StoredBoards, results: list[Result]) -> list[ListedResult]:
    """Results as the trail lists them, each with whether it counts."""
    results = [result for result in results if result.board in boards]
    players = {result.player_id for result in results}
    voids = await ledger.voids((boards[result.board].source, result.match_id) for result in results)
    verdicts = await ledger.verdicts(players)
    missed: Counter[tuple[object, ...]] = Counter()  # how many leaderboards each result does not count on
    for rejection in await ledger.rejected_of(players):
        if isinstance(rejection.record, Result) and rejection.reason.startswith(NOT_COUNTED):
            missed[_identity(rejection.record)] += 1
    standing = set(map(_identity, await _without_superseded(ledger, results)))
    listed = []
    for result in results:
        counts_nowhere = missed[_identity(result)] >= len(meant_for(boards, result))
        status = _status(voids, boards[result.board].source, result, verdicts[result.player_id])
        if result.provisional is not None and _identity(result) not in standing:
            status = "replaced"
        elif status == "counted" and counts_nowhere:
            status = "set_aside"
        listed.append(listed_result(result, status, boards[result.board]))
    return listed


async def _without_superseded(ledger: AuditTrail, results: list[Result]) -> list[Result]:
    """Leaves out the provisional results that a later result of their match has superseded."""
    standing: set[tuple[object, ...]] = set()
    for board, match_id in {(result.board, result.match_id) for result in results if result.provisional is not None}:
        standing.update(map(_identity, await ledger.match_results([board], match_id)))
    return [result for result in results if result.provisional is None or _identity(result) in standing]


def _identity(result: Result) -> tuple[object, ...]:
    return result.board, result.match_id, result.player_id, result.scorer, result.revision, result.provisional


def _status(voids: Rulings, source: str, result: Result, verdicts: Verdicts) -> ResultStatus:
    objection = voids.objection_to(source, result)
    if objection:
        return objection
    if is_allowed(result, verdicts):
        return "counted"
    return "rejected" if verdict_on(result, verdicts) else "held"


def _match_status(void: Void | None) -> MatchStatus:
    return "counted" if void is None else "replaced" if void.replaced else "voided"
