"""What every operator's change has in common: a reason, an idempotency key, the outbox, and waiting for its effect."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from boards.definitions.board import Board
from boards.definitions.periods import now_ms
from boards.errors import Refusal, Unavailable
from boards.records import Audit, Record
from boards.reports.bodies import Reasoned
from boards.text import CONTROL, checked_text
from gateway.core import WAIT_S, Gateway
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.http.scope import require_records
from storage.ledger.jobs import Jobs
from storage.ledger.outbox import Draft, Premise, Request, submit

MAX_REASON_CHARACTERS = 1000
EFFECT_POLL_S = 0.05


class Changed(msgspec.Struct):
    change: int


@dataclass
class Operation:
    """One attempt at drafting the change that a call asks for."""

    call: Call
    revision: int
    reason: str | None

    def audit(self, action: str, board: Board | None, target: str | None, **details: Any) -> Audit:
        key = board.key if board else None
        return Audit(self.revision, now_ms(), action, key, target, self.reason, by=self.call.caller.name, **details)

    def draft(self, records: Sequence[Record], audit: Audit, *premises: Premise) -> Draft:
        return Draft(self.revision, [*records, audit], premises)


Drafter = Callable[[Operation], Awaitable[Draft]]


def operation(drafter: Drafter, shape: type[Reasoned]) -> Callable[[Call], Awaitable[Response]]:
    """The handler of a route whose body is `shape`."""

    async def handle(call: Call) -> Response:
        revision, is_late = await perform(call, drafter, call.json(shape).reason)
        return json_response(Changed(revision), 202 if is_late else 200)

    return handle


async def perform(call: Call, drafter: Drafter, reason: str | None = None) -> tuple[int, bool]:
    """Makes a change durable. Returns its revision, and whether the caller waited for its effect in vain."""
    gateway, waits = call.gateway, call.waits
    reason = reason or call.request.query_params.get("reason") or ""
    if len(reason) > MAX_REASON_CHARACTERS:
        raise Refusal("invalid_field", f"reason takes up to {MAX_REASON_CHARACTERS:,} characters")
    audited_reason = CONTROL.sub(" ", reason) or None
    boards: set[str | None] = set()

    async def make_draft(revision: int) -> Draft:
        draft = await drafter(Operation(call, revision, audited_reason))
        require_records(call, draft.records)
        boards.update(record.board for record in draft.records if isinstance(record, Audit))
        return draft

    revision = await submit(gateway.postgres, gateway.follower.send, make_draft, _request_of(call))
    return revision, waits and not await _takes_effect(gateway, revision, boards)


def _request_of(call: Call) -> Request:
    key = call.request.headers.get("idempotency-key")
    digest = hashlib.blake2s(f"{call.request.method} {call.request.scope['path']} ".encode() + call.body).digest()
    return Request(digest, checked_text(key, "Idempotency-Key", 256) if key else None)


async def _takes_effect(gateway: Gateway, revision: int, boards: set[str | None]) -> bool:
    """Waits until the change is ranked: in Redis, and in whatever final tables and jobs it leads to."""
    stored = gateway.catalog.stored
    sources = None if None in boards else [stored[key].source for key in boards if key in stored]
    with suppress(TimeoutError, Unavailable):
        async with asyncio.timeout(WAIT_S):
            if not await gateway.live.reach(await gateway.log.ends(), WAIT_S, settled=True):
                return False
            last_switch = await _outcome(gateway, revision, sources)
            while not (gateway.live.mirror.rankings and gateway.live.mirror.rankings.states[0].switched >= last_switch):
                await asyncio.sleep(EFFECT_POLL_S)
                await gateway.live.refresh()
            return True
    return False


async def _outcome(gateway: Gateway, revision: int, boards: list[str] | None) -> int:
    """The id of the last switch, once maintenance has nothing left to do for a change to these boards, or to any."""
    while True:
        async with gateway.postgres.connection() as connection:
            last_switch = await Jobs(connection).outcome_of(revision, boards)
        if last_switch is not None:
            return last_switch
        await asyncio.sleep(EFFECT_POLL_S)
