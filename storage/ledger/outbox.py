"""Operators' changes on their way to the score log. No log writes to several partitions at once, so each waits here."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import NamedTuple

import msgspec

from boards.errors import Refusal, Unavailable
from boards.records import CatalogRecord, Record, encode
from storage.ledger.postgres import Postgres
from storage.ledger.queries import Connection, Queries

ATTEMPTS = 8

Send = Callable[[Sequence[Record]], Awaitable[object]]  # returns once the log has the records

_decode = msgspec.msgpack.Decoder(list[Record]).decode


class Premise(NamedTuple):
    """A state that a change starts from, and that no other change may start from too."""

    subject: str
    revision: int  # of the change that left it so, or 0


class Draft(NamedTuple):
    """A change that is ready to be posted."""

    revision: int
    records: Sequence[Record]  # none, if the change of that revision has already done what was asked
    premises: Sequence[Premise] = ()
    keep: Callable[[Connection], Awaitable[None]] | None = None  # stores whatever else must go with it


class Request(NamedTuple):
    """The call that asks for a change."""

    digest: bytes = b""
    idempotency_key: str | None = None


class Posted(NamedTuple):
    revision: int
    request: bytes | None  # the call's digest; None for a worker's own change, which only maintenance sends
    records: Sequence[Record]  # empty once the log has them


class Outbox(Queries):
    async def next_revision(self) -> int:
        """Microseconds of Unix time."""
        return int(await self._value("next_revision"))

    async def post(self, draft: Draft, request: Request) -> bool:
        """False, with nothing stored, if a premise or the idempotency key is taken, or rarely the revision."""
        await self.connection.execute("BEGIN")
        row = draft.revision, request.idempotency_key, request.digest, encode(draft.records)
        premises = [(f"{subject} {revision}",) for subject, revision in set(draft.premises)]
        is_new = await self._value("post", *row)
        if not is_new or await self._insert("claim_premises", premises, draft.revision) < len(premises):
            await self.connection.execute("ROLLBACK")
            return False
        await self.keep_in_catalog([encode(record) for record in draft.records if isinstance(record, CatalogRecord)])
        if draft.keep:
            await draft.keep(self.connection)
        await self.connection.execute("COMMIT")
        return True

    async def post_own(self, records: Callable[[int], list[Record]]) -> None:
        """A change that a worker makes. `records` is given the revision."""
        while True:
            revision = await self.next_revision()
            if await self._value("post", revision, None, None, encode(records(revision))):
                return

    async def find(self, idempotency_key: str) -> Posted | None:
        for revision, request, records in await self._rows("posted", idempotency_key):
            return Posted(revision, request, _decode(records) if records else [])
        return None

    async def unsent(self) -> list[Posted]:
        return [
            Posted(revision, request, _decode(records)) for revision, request, records in await self._rows("unsent")
        ]

    async def mark_sent(self, revision: int) -> None:
        await self._execute("sent", revision)

    async def forget_premises(self) -> None:
        await self._execute("forget_premises")

    async def catalog(self) -> list[bytes]:
        """The ledger's copy of the log's catalog."""
        return await self._column("catalog")

    async def keep_in_catalog(self, entries: Collection[bytes]) -> None:
        if entries:
            await self._execute("keep_in_catalog", list(entries))


async def submit(
    postgres: Postgres, send: Send, make_draft: Callable[[int], Awaitable[Draft]], request: Request
) -> int:
    """Drafts a change, posts it and sends it. Returns its revision, which for a repeated request is the first one's.

    `make_draft` is given the revision. If another change gets in first from the same premise, that one is sent, and
    this one is drafted again from what it left.
    """
    for attempt in range(ATTEMPTS):
        async with postgres.connection() as connection:
            outbox = Outbox(connection)
            earlier = await outbox.find(request.idempotency_key) if request.idempotency_key else None
            rivals = await outbox.unsent() if attempt and not earlier else []
            revision = await outbox.next_revision()
        if earlier:
            if earlier.request != request.digest:
                raise Refusal("conflict", "Idempotency-Key was used for another request; give each change its own")
            await _send(postgres, send, earlier)
            return earlier.revision
        for rival in rivals:
            await _send(postgres, send, rival)
        draft = await make_draft(revision)
        if not draft.records and not draft.keep:
            return draft.revision
        if any(premise.revision >= revision for premise in draft.premises):  # it would lose to what it builds on
            continue
        async with postgres.connection() as connection:
            is_posted = await Outbox(connection).post(draft, request)
        if is_posted:
            await _send(postgres, send, Posted(draft.revision, request.digest, draft.records))
            return draft.revision
    raise Unavailable("other changes to the same thing keep getting in first; send this one again")


async def _send(postgres: Postgres, send: Send, change: Posted) -> None:
    if change.records:
        await send(change.records)
    async with postgres.connection() as connection:
        await Outbox(connection).mark_sent(change.revision)
