"""The score log as Redis streams, in a Redis of its own that syncs every write. An offset n is the id `0-n`."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from typing import Any

from redis.asyncio import Redis

from boards.errors import Unavailable
from pubsub.log import ORIGIN_SHIFT, CatalogReader, Delivery, Gap, LogInfo, LogReader, Positions
from pubsub.stream_catalog import StreamCatalogReader
from pubsub.stream_server import CATALOG_KEY, KEY, reachable

LEASE_S = 3.0
MESSAGES_PER_READ = 128


class StreamLog:
    keep_s = 3600.0

    def __init__(self, redis: Redis, partitions: int | None) -> None:
        self._redis = redis
        self._partitions = partitions or 1
        self._info: LogInfo | None = None
        self._open, self._append, self._lease, self._publish = (
            redis.register_script((files("pubsub") / "lua" / f"{name}.lua").read_text())
            for name in ("open", "append", "lease", "publish")
        )

    async def info(self) -> LogInfo:
        return self._info or (await self._describe())[0]

    async def append(self, messages: list[tuple[int, bytes]]) -> Positions:
        with reachable():
            ids = await self._append([KEY], [part for message in messages for part in message])
        if not ids:
            self._info = None
            raise Unavailable("the score log was lost and is being created again")
        return {partition: int(id_[2:]) + 1 for (partition, _), id_ in zip(messages, ids, strict=True)}

    async def publish(self, entries: Sequence[bytes]) -> None:
        with reachable():
            await self._publish([CATALOG_KEY], entries)

    @asynccontextmanager
    async def catalog_reader(self) -> AsyncIterator[CatalogReader]:
        yield StreamCatalogReader(self._redis)

    async def starts(self) -> Positions:
        return (await self._describe())[1]

    async def ends(self) -> Positions:
        return (await self._describe())[2]

    @asynccontextmanager
    async def reader(self, group: str | None) -> AsyncIterator[LogReader]:
        reader = _StreamReader(self, group)
        try:
            yield reader
        finally:
            with suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(reader.lease(0.001), 0.5)

    async def trim(self, before: Positions) -> None:
        with reachable():
            for partition, position in before.items():
                await self._redis.xtrim(f"{KEY}:{partition}", minid=f"0-{position}", approximate=False)

    async def is_crowded(self) -> bool:
        with reachable():
            memory = await self._redis.info("memory")
        return bool(0 < memory["maxmemory"] < 2 * memory["used_memory"])

    async def intake_backlog(self) -> int:
        return 0

    async def close(self) -> None:
        await self._redis.aclose()

    async def _describe(self) -> tuple[LogInfo, Positions, Positions]:
        with reachable():
            partitions, origin, starts, ends = await self._open([KEY], [self._partitions, ORIGIN_SHIFT])
        self._info, self._partitions = LogInfo(partitions, origin), partitions
        return self._info, dict(enumerate(starts)), dict(enumerate(ends))


class _StreamReader:
    """One reader of a group has every partition; the others stand by."""

    def __init__(self, log: StreamLog, group: str | None) -> None:
        self._log = log
        self._group = group
        self._name = secrets.token_hex(8)
        self._leading = group is None
        self._renew_at = 0.0

    async def lease(self, seconds: float) -> None:
        if self._group is not None:
            with reachable():
                lease = await self._log._lease([f"{KEY}:lease:{self._group}"], [self._name, int(seconds * 1000)])
            self._leading = bool(lease)

    async def assigned(self) -> set[int]:
        if time.monotonic() >= self._renew_at:
            await self.lease(LEASE_S)
            self._renew_at = time.monotonic() + (LEASE_S / 3 if self._leading else 0)
        return set(range((await self._log.info()).partitions if self._leading else 0))

    async def read(self, positions: Mapping[int, int], wait_s: float) -> list[Delivery]:
        if not positions:
            await asyncio.sleep(wait_s)
            return []
        streams: Any = {f"{KEY}:{partition}": f"0-{position - 1}" for partition, position in positions.items()}
        with reachable():
            reply: Any = await self._log._redis.xread(streams, MESSAGES_PER_READ, int(wait_s * 1000) or None)
        deliveries = []
        for key, entries in reply:
            partition = int(key.rpartition(b":")[2])
            if int(entries[0][0][2:]) != positions[partition]:
                raise Gap(partition)
            deliveries += [Delivery(partition, int(id_[2:]), fields[b"m"]) for id_, fields in entries]
        return deliveries
