"""Operators' changes on their way to the score log."""

from typing import NamedTuple

import msgspec

from boards.records import Record, encode
from storage.ledger import SQL
from storage.postgres import Connection

_decode = msgspec.msgpack.Decoder(list[Record]).decode


class Posted(NamedTuple):
    revision: int
    request: bytes | None  # a digest of the call that made it
    records: list[Record]  # empty once the log has them


class Outbox:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def next_revision(self) -> int:
        """Microseconds of Unix time."""
        return int(await self._connection.fetchval(SQL["next_revision"]))

    async def post(self, change: Posted, key: str | None = None) -> bool:
        """False if the key, or by a rare chance the revision, is taken."""
        revision, request, records = change
        return bool(await self._connection.fetchval(SQL["post"], revision, key, request, encode(records)))

    async def find(self, key: str) -> Posted | None:
        row = await self._connection.fetchrow(SQL["posted"], key)
        return row and Posted(row[0], row[1], _decode(row[2]) if row[2] else [])

    async def unsent(self, before_revision: int) -> list[Posted]:
        """Those that a worker posted, and those that a gateway has had time to send and has not."""
        rows = await self._connection.fetch(SQL["unsent"], before_revision)
        return [Posted(revision, None, _decode(records)) for revision, records in rows]

    async def sent(self, revision: int) -> None:
        await self._connection.execute(SQL["sent"], revision)
