"""Operators' changes on their way to the score log."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from boards.records import Record, encode
from storage.ledger.queries import Queries

_decode = msgspec.msgpack.Decoder(list[Record]).decode


class Posted(NamedTuple):
    revision: int
    request: bytes | None  # a digest of the call that made it
    records: list[Record]  # empty once the log has them


class Outbox(Queries):
    async def next_revision(self) -> int:
        """Microseconds of Unix time."""
        return int(await self._value("next_revision"))

    async def post(self, change: Posted, key: str | None = None) -> bool:
        """False if the key, or by a rare chance the revision, is taken."""
        revision, request, records = change
        return bool(await self._value("post", revision, key, request, encode(records)))

    async def post_own(self, records: Callable[[int], list[Record]]) -> None:
        """A change that a worker makes. `records` is given the revision."""
        revision = await self.next_revision()
        while not await self.post(Posted(revision, None, records(revision))):
            revision = await self.next_revision()

    async def find(self, key: str) -> Posted | None:
        for revision, request, records in await self._rows("posted", key):
            return Posted(revision, request, _decode(records) if records else [])
        return None

    async def unsent(self, before_revision: int) -> list[Posted]:
        """Those that a worker posted, and those that a gateway has had time to send and has not."""
        rows = await self._rows("unsent", before_revision)
        return [Posted(revision, None, _decode(records)) for revision, records in rows]

    async def sent(self, revision: int) -> None:
        await self._execute("sent", revision)
