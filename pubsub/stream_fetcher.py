"""Fetching messages from a score log that is kept in Redis."""

import asyncio
import secrets
import time
from collections.abc import Mapping
from typing import Any

from redis.asyncio import Redis

from pubsub.gaps import Run
from pubsub.log import Delivery
from pubsub.redis_calls import TIMEOUT_S
from pubsub.seals import make_seal
from pubsub.stream_server import KEY, load_script, partition_key, reachable

LEASE_MS = 3000
RENEW_LEASE_S = 1.0
MESSAGES_PER_READ = 128

Fields = dict[bytes, bytes]  # of one entry; see append.lua


class Numbering:
    """Turns offsets into the ids of entries, and back. An offset is the n of the id `0-n`, plus its partition's shift.

    The shift is 0 until the partition is renumbered after a loss.
    """

    def __init__(self) -> None:
        self.shifts: dict[int, int] = {}  # as last read from Redis

    def entry_id(self, partition: int, offset: int) -> str:
        return f"0-{max(offset - self.shifts[partition], 0)}"

    def offset(self, partition: int, entry_id: bytes) -> int:
        return int(entry_id[2:]) + self.shifts[partition]


def appended_at(fields: Fields) -> int:
    """When an entry was appended. Entries from before seals have no time, and count as older than any other."""
    return int(fields.get(b"t", 0))


def seal_of(fields: Fields) -> str:
    return make_seal(appended_at(fields), fields[b"m"])


class StreamFetcher:
    """Fetches for one reader. Of a group, the reader that holds the lease has every partition; the others stand by."""

    def __init__(self, redis: Redis, numbering: Numbering, group: str | None) -> None:
        self._redis = redis
        self._numbering = numbering
        self._group = group
        self._name = secrets.token_hex(8)
        self._lease_script = load_script(redis, "lease")
        self._leading = group is None
        self._renew_at = 0.0

    async def assigned(self) -> set[int]:
        if time.monotonic() >= self._renew_at:
            await self._lease(LEASE_MS, TIMEOUT_S)
            self._renew_at = time.monotonic() + (RENEW_LEASE_S if self._leading else 0)
        return set(self._numbering.shifts) if self._leading else set()

    async def leave(self) -> None:
        """Let the lease run out at once, so that a reader that stands by need not wait for it."""
        await self._lease(1, timeout_s=0.5)

    async def fetch(self, positions: Mapping[int, int], wait_s: float) -> list[Run]:
        if not positions:
            await asyncio.sleep(wait_s)
            return []
        last_read: Any = {}
        for partition, position in positions.items():
            last_read[partition_key(partition)] = self._numbering.entry_id(partition, position - 1)
        async with reachable(wait_s + TIMEOUT_S):
            reply: Any = await self._redis.xread(last_read, MESSAGES_PER_READ, block=int(wait_s * 1000) or None)
        return [self._run(int(key.rpartition(b":")[2]), entries) for key, entries in reply]

    def _run(self, partition: int, entries: list[tuple[bytes, Fields]]) -> Run:
        first_id, first_fields = entries[0]
        deliveries = []
        for offset, (_, fields) in enumerate(entries, self._numbering.offset(partition, first_id)):
            deliveries.append(Delivery(partition, offset, fields[b"m"], seal_of(fields)))
        previous_ms = int(first_fields.get(b"p", -1))
        return Run(deliveries, follows=range(previous_ms, previous_ms + 1))

    async def _lease(self, duration_ms: int, timeout_s: float) -> None:
        if self._group is not None:
            async with reachable(timeout_s):
                granted = await self._lease_script([f"{KEY}:lease:{self._group}"], [self._name, duration_ms])
            self._leading = bool(granted)
