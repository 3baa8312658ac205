"""Operators' changes. Each is kept in the ledger's outbox, then sent through the score log like any result."""

import hashlib
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from boards.changes import drafts as changes
from boards.definitions.board import family
from boards.definitions.periods import now_ms
from boards.errors import Refusal, Unavailable
from boards.records import Audit, Ban, Erasure, Freeze, Record, Reveal
from boards.reports.admit import reporting_board
from boards.reports.bodies import NewAdjustment, Reasoned, Replacement, RevealCount
from boards.text import CONTROL, checked_text, quoted
from gateway.core import WAIT_S
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from storage.ledger.outbox import Outbox, Posted
from storage.pages import Ranking
from storage.rankings import plans

MAX_REASON_CHARACTERS = 1000


class Changed(msgspec.Struct):
    change: int


class Draft(NamedTuple):
    action: str
    board: str | None
    target: str | None
    records: Callable[[int], list[Record]]  # given the revision


def operation(
    draft: Callable[[Call], Awaitable[Draft]], shape: type[Reasoned]
) -> Callable[[Call], Awaitable[Response]]:
    async def handle(call: Call) -> Response:
        gateway, waits = call.gateway, call.waits
        reason = call.json(shape).reason or call.request.query_params.get("reason") or ""
        if len(reason) > MAX_REASON_CHARACTERS:
            raise Refusal("invalid_field", f"reason takes up to {MAX_REASON_CHARACTERS:,} characters")
        key = call.request.headers.get("idempotency-key")
        key = checked_text(key, "Idempotency-Key", 256) if key else None
        request = hashlib.blake2s(f"{call.request.method} {call.request.scope['path']} ".encode() + call.body).digest()

        drafted = None
        while True:
            async with gateway.postgres.connection() as connection:
                outbox = Outbox(connection)
                if posted := await outbox.find(key) if key else None:
                    break
                if drafted:
                    revision = await outbox.next_revision()
                    line = Audit(revision, now_ms(), *drafted[:3], CONTROL.sub(" ", reason) or None)
                    posted = Posted(revision, request, [*drafted.records(revision), line])
                    if await outbox.post(posted, key):
                        break
            drafted = drafted or await draft(call)
        if posted.request != request:
            raise Refusal("conflict", "Idempotency-Key was used for another request; give each change its own")
        if posted.records:
            await gateway.append(posted.records)
            async with gateway.postgres.connection() as connection:
                await Outbox(connection).sent(posted.revision)
        late = waits and not await gateway.live.reach(await gateway.log.ends(), WAIT_S, settled=True)
        return json_response(Changed(posted.revision), 202 if late else 200)

    return handle


async def replace_match(call: Call) -> Draft:
    boards, body, match_id = call.gateway.boards, call.json(Replacement), call.id("match_id")
    board = reporting_board(boards, call.board.name)
    async with call.gateway.ledger() as ledger:
        every = await ledger.match_results(family(boards, board), match_id)
        verdicts = await ledger.verdicts({result.player_id for result in every})
    last = [result for result in every if result.revision == every[-1].revision]
    return Draft(
        "replace",
        board.name,
        match_id,
        lambda revision: changes.replacement(boards, board, match_id, body, last, verdicts, now_ms(), revision),
    )


async def void_match(call: Call) -> Draft:
    boards, match_id = call.gateway.boards, call.id("match_id")
    board = reporting_board(boards, call.board.name)
    return Draft("void", board.name, match_id, lambda revision: changes.void(boards, board, match_id, revision))


async def adjust(call: Call) -> Draft:
    board = call.board
    new = changes.adjustment(board, call.json(NewAdjustment), now_ms(), call.gateway.live.mirror.closed)
    async with call.gateway.ledger() as ledger:
        standing = [each for each in await ledger.adjustments(board.name, new.adjustment_id) if not each.undone]
    if standing:
        if replace(standing[0], revision=0, occurred_at=new.occurred_at) != new:
            fix = "undo that one first, or use another id"
            raise Refusal("conflict", f"adjustment_id {quoted(new.adjustment_id)} stands for another adjustment; {fix}")
        new = standing[0]  # a repeat keeps the time, and so the periods, of the first
    return Draft("adjust", board.name, new.player_id, lambda revision: [replace(new, revision=revision)])


async def undo_adjustment(call: Call) -> Draft:
    board, adjustment_id = call.board, call.id("adjustment_id")
    async with call.gateway.ledger() as ledger:
        found = await ledger.adjustments(board.name, adjustment_id)
    if not found:
        raise Refusal("not_found", f"board {board.name} has no adjustment {quoted(adjustment_id)}")
    return Draft(
        "undo adjustment",
        board.name,
        found[0].player_id,
        lambda revision: [replace(each, revision=revision, undone=True) for each in found],
    )


async def set_ban(call: Call) -> Draft:
    player_id, banned = call.id("player_id"), call.request.method == "PUT"
    return Draft("ban" if banned else "unban", None, player_id, lambda revision: [Ban(revision, player_id, banned)])


async def erase(call: Call) -> Draft:
    player_id = call.id("player_id")
    return Draft("erase", None, None, lambda revision: [Erasure(revision, player_id)])


async def decide_review(call: Call) -> Draft:
    action = _last_word(call)
    async with call.gateway.ledger() as ledger:
        held = await ledger.reviewed(call.id("review_id"))
    if held is None or held.board not in call.gateway.boards:
        raise Refusal("not_found", "there is no such review; GET /v1/reviews lists them")
    board = call.gateway.boards[held.board]
    return Draft(
        action, board.name, held.player_id, lambda revision: changes.review(board, held, action == "approve", revision)
    )


async def set_freeze(call: Call) -> Draft:
    action, leaderboard = _last_word(call), call.leaderboard
    boards = family(call.gateway.boards, leaderboard.board)
    return Draft(action, boards[0], leaderboard.name, lambda revision: [Freeze(revision, boards, action == "freeze")])


async def set_closed(call: Call) -> Draft:
    action, leaderboard, boards = _last_word(call), call.leaderboard, call.gateway.boards
    async with call.gateway.ledger() as ledger:
        if leaderboard.board.name in (await ledger.rulings("freeze")).frozen:
            raise Refusal("conflict", f"board {leaderboard.board.name} is frozen; unfreeze it first")
    return Draft(
        action,
        leaderboard.board.name,
        leaderboard.name,
        lambda revision: changes.closing(boards, leaderboard, action == "close", revision),
    )


async def reveal(call: Call) -> Draft:
    """Those not yet revealed still stand as they were frozen, so the next to reveal are the lowest of them."""
    gateway, leaderboard, count = call.gateway, call.leaderboard, call.json(RevealCount).count
    async with gateway.ledger() as ledger:
        rulings = await ledger.rulings("freeze", "reveal")
    if leaderboard.board.name not in rulings.frozen or leaderboard.name in gateway.live.mirror.finals:
        raise Refusal("conflict", f"{leaderboard.name} is not frozen; freeze it first")
    caught_up = await gateway.live.reach(await gateway.log.ends(), WAIT_S, settled=True)
    await gateway.live.refresh()  # a rebuild may just have switched generations
    if not caught_up or (rankings := gateway.live.mirror.rankings) is None:
        raise Unavailable("the rankings are behind the score log; see that `rankcast worker apply` is running")
    revealed, ranking = rulings.revealed.get(leaderboard.name, frozenset()), Ranking(leaderboard)
    (whole,) = await rankings.read([plans.top(rankings.generation, ranking, 0, 0)])
    offset = max((whole.players if whole else 0) - count, 0)
    (bottom,) = await rankings.read([plans.top(rankings.generation, ranking, offset, count)])
    lowest = map(bytes.decode, reversed(bottom.columns.ids if bottom else ()))
    hidden = [player for player in lowest if player not in revealed]
    players = (*sorted(revealed), *hidden[: max(count - len(revealed), 0)])
    name = leaderboard.name
    return Draft("reveal", leaderboard.board.name, name, lambda revision: [Reveal(revision, name, players)])


def _last_word(call: Call) -> str:
    path: str = call.request.scope["path"]
    return path.rpartition("/")[2]
