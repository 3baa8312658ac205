"""The provisional results in the ledger, for maintenance to remove those that no longer matter."""

from collections.abc import Iterable
from typing import NamedTuple

from boards.records import Result, decode_record
from storage.ledger.audit import AuditTrail
from storage.ledger.reading import identity_of


class Arrival(NamedTuple):
    """When a record was received, and its place in the log."""

    received_at: int
    partition: int
    seq: int


class ProvisionalRow(NamedTuple):
    arrival: Arrival
    lists_match: bool  # the list of the latest matches rests on this row
    result: Result


class ProvisionalResults(AuditTrail):
    async def between(self, after: Arrival, before_ms: int, limit: int) -> list[ProvisionalRow]:
        """The first few, in order of arrival."""
        rows = await self._rows("provisional_results", *after, before_ms, limit)
        return [ProvisionalRow(Arrival(*arrival), lists, decode_record(record)) for *arrival, lists, record in rows]

    async def delete(self, results: Iterable[Result]) -> None:
        await self._insert("delete_results", list(map(identity_of, results)))
