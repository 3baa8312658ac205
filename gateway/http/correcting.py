"""Operators' corrections: to matches, scores, players and reviews."""

from msgspec.structs import replace

from boards.amounts import to_text
from boards.changes import drafts
from boards.changes.corrections import PastMatch, replacement, restoration
from boards.changes.rulings import match_subject
from boards.definitions.board import Board
from boards.definitions.periods import now_ms
from boards.errors import Refusal
from boards.records import Adjustment, Audit, Ban, Erasure, Result, Void
from boards.reports.admit import admit_match
from boards.reports.bodies import Match, NewAdjustment, Replacement
from boards.text import quoted
from gateway.http.operations import Operation
from gateway.http.tournament_limits import require_tournament_room
from gateway.http.trail import match_tag
from storage.ledger.audit import AuditTrail
from storage.ledger.outbox import Draft, Premise


async def replace_match(operation: Operation) -> Draft:
    """Without results, restores the match."""
    call, revision, now = operation.call, operation.revision, now_ms()
    board, match_id, body = call.reporting_board, call.id("match_id"), call.json(Replacement)
    if body.board not in (None, board.name) or (body.match_id is not None and str(body.match_id) != match_id):
        raise Refusal("invalid_field", "board and match_id must be those of the path, or be left out")
    admitted: list[Result] = []
    if body.results:
        match = Match(
            match_id=match_id, results=body.results, board=board.name, season=body.season, occurred_at=body.occurred_at
        )
        admitted = admit_match(call.gateway.boards, match, now)
    async with call.gateway.ledger() as ledger:
        results = await ledger.match_results([board.key, *board.team_boards], match_id)
        premise = await _checked_state(operation, ledger, board, match_id, results)
        # Only a review or a profile makes a player's history matter.
        needed = {
            result.player_id for result in (*results, *admitted) if result.held or result.profile or result.scorer
        }
        past = PastMatch(results, await ledger.histories(needed))
    if admitted:
        records = replacement(board, match_id, admitted, body, past, now, revision)
    else:
        records = restoration(board, match_id, body, past, now, revision)
    await require_tournament_room(call.gateway, [record for record in records if isinstance(record, Result)])
    return operation.draft(records, operation.audit("replace" if admitted else "restore", board, match_id), premise)


async def void_match(operation: Operation) -> Draft:
    call = operation.call
    board, match_id, premises = call.reporting_board, call.id("match_id"), []
    if "if-match" in call.request.headers:
        async with call.gateway.ledger() as ledger:
            results = await ledger.match_results([board.key], match_id)
            premises.append(await _checked_state(operation, ledger, board, match_id, results))
    void = Void(operation.revision, (board.key,), match_id)
    return operation.draft([void], operation.audit("void", board, match_id), *premises)


async def _checked_state(
    operation: Operation, ledger: AuditTrail, board: Board, match_id: str, results: list[Result]
) -> Premise:
    """The match as it stands, which must be what If-Match says that the caller saw."""
    revision = (await ledger.voids([(board.key, match_id)])).revision_of(board.key, match_id)
    own = [result for result in results if not result.scorer]
    wanted = operation.call.request.headers.get("if-match")
    if wanted is not None and not (
        bool(own or revision) if wanted.strip() == "*" else match_tag(revision, own) in wanted
    ):
        raise Refusal("precondition_failed", f"match {quoted(match_id)} has changed since it was read; read it again")
    return Premise(match_subject(board.key, match_id), revision)


async def adjust(operation: Operation) -> Draft:
    call = operation.call
    board, closed = call.board, call.gateway.live.mirror.closed
    new = drafts.adjustment(board, call.json(NewAdjustment), now_ms(), closed, operation.revision)
    async with call.gateway.ledger() as ledger:
        earlier = await ledger.adjustments(board.key, new.adjustment_id)
    for standing in earlier:
        if not standing.undone:
            if _terms(standing) != _terms(new):
                fix = "undo that one first, or use another id"
                raise Refusal(
                    "conflict", f"adjustment_id {quoted(new.adjustment_id)} stands for another adjustment; {fix}"
                )
            return Draft(standing.revision, [])  # a repeat is the same change
    return operation.draft([new], _audit_of(operation, "adjust", board, new), _premise(board, new, earlier))


async def undo_adjustment(operation: Operation) -> Draft:
    call = operation.call
    board, adjustment_id = call.board, call.id("adjustment_id")
    async with call.gateway.ledger() as ledger:
        found = await ledger.adjustments(board.key, adjustment_id)
    if not found:
        raise Refusal("not_found", f"board {board.name} has no adjustment {quoted(adjustment_id)}")
    if all(adjustment.undone for adjustment in found):
        return Draft(found[0].revision, [])
    undone = [replace(adjustment, revision=operation.revision, undone=True) for adjustment in found]
    return operation.draft(
        undone, _audit_of(operation, "undo adjustment", board, found[0]), _premise(board, found[0], found)
    )


def _terms(adjustment: Adjustment) -> tuple[object, ...]:
    """What a repeat must agree on. It keeps the time, and so the periods, of the first."""
    return adjustment.player_id, to_text(adjustment.points, adjustment.decimals), adjustment.seasons


def _audit_of(operation: Operation, action: str, board: Board, adjustment: Adjustment) -> Audit:
    points = to_text(adjustment.points, adjustment.decimals)
    return operation.audit(action, board, adjustment.player_id, adjustment_id=adjustment.adjustment_id, points=points)


def _premise(board: Board, adjustment: Adjustment, earlier: list[Adjustment]) -> Premise:
    """An erasure takes a player's adjustments with it, so one that leaves no trace is told apart by the minute."""
    since = earlier[0].revision if earlier else now_ms() // 60_000
    return Premise(f"adjustment {board.key}:{adjustment.adjustment_id}", since)


async def ban(operation: Operation) -> Draft:
    player_id = operation.call.id("player_id")
    return operation.draft([Ban(operation.revision, player_id, True)], operation.audit("ban", None, player_id))


async def unban(operation: Operation) -> Draft:
    player_id = operation.call.id("player_id")
    return operation.draft([Ban(operation.revision, player_id, False)], operation.audit("unban", None, player_id))


async def erase(operation: Operation) -> Draft:
    erasure = Erasure(operation.revision, operation.call.id("player_id"))
    return operation.draft([erasure], operation.audit("erase", None, None))


async def approve(operation: Operation) -> Draft:
    return await _decide_review(operation, counts=True)


async def reject(operation: Operation) -> Draft:
    return await _decide_review(operation, counts=False)


async def _decide_review(operation: Operation, counts: bool) -> Draft:
    call = operation.call
    async with call.gateway.ledger() as ledger:
        held = await ledger.reviewed(call.id("review_id"))
        board = call.gateway.catalog.stored.get(held.board) if held else None
        if held is None or board is None:
            raise Refusal("not_found", "there is no such review; GET /v1/reviews lists them")
        call.caller.require_board(board.name)
        void = (await ledger.voids([(board.key, held.match_id)])).last_void(board.key, held.match_id)
    if void and void.revision != held.revision:
        cause = "has been corrected, and this result with it" if void.replaced else "is voided; restore it first"
        raise Refusal("conflict", f"match {quoted(held.match_id)} {cause}")
    details = {"match_id": held.match_id, "points": to_text(held.points, held.decimals)}
    audit = operation.audit("approve" if counts else "reject", board, held.player_id, **details)
    return operation.draft(drafts.review(board, held, counts, operation.revision), audit)
