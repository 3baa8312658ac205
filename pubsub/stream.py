"""The score log as Redis streams, one for each partition, in a Redis of its own that syncs every write."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import chain
from typing import Any

from redis.asyncio import Redis

from boards.errors import Unavailable
from pubsub.gaps import Bounds, CheckedReader, SealedLog
from pubsub.log import ORIGIN_SHIFT, CatalogReader, LogInfo, LogReader, Positions, Seals
from pubsub.redis_calls import refusing_misconfiguration
from pubsub.stream_catalog import StreamCatalogReader
from pubsub.stream_fetcher import MESSAGES_PER_READ, Numbering, StreamFetcher, appended_at, seal_of
from pubsub.stream_server import (
    CATALOG_KEY,
    KEY,
    check_server,
    load_script,
    partition_key,
    reachable,
    rewrite_append_only_file,
)


class StreamLog(SealedLog):
    """A ScoreLog in Redis. `partitions` counts only if it has to create the log."""

    keep_s = 3600.0

    def __init__(self, redis: Redis, partitions: int | None) -> None:
        self._redis = redis
        self._partitions = partitions or 1
        self._info: LogInfo | None = None
        self._numbering = Numbering()
        self._open_script = load_script(redis, "open")
        self._append_script = load_script(redis, "append")
        self._publish_script = load_script(redis, "publish")
        self._renumber_script = load_script(redis, "renumber")

    async def check(self) -> None:
        with refusing_misconfiguration():
            await check_server(self._redis)

    async def info(self) -> LogInfo:
        while self._info is None:
            await self.bounds()
        return self._info

    async def append(self, messages: list[tuple[int, bytes]]) -> Positions:
        async with reachable():
            offsets = await self._append_script([KEY], list(chain.from_iterable(messages)))
        if offsets is None:
            self._info = None
            raise Unavailable("the score log was lost and is being created again")
        return {partition: offset + 1 for (partition, _), offset in zip(messages, offsets, strict=True)}

    async def publish(self, entries: Sequence[bytes]) -> None:
        async with reachable():
            await self._publish_script([CATALOG_KEY], entries)

    @asynccontextmanager
    async def catalog_reader(self) -> AsyncIterator[CatalogReader]:
        yield StreamCatalogReader(self._redis)

    async def starts(self) -> Positions:
        return (await self.bounds()).starts

    async def ends(self) -> Positions:
        return (await self.bounds()).ends

    async def bounds(self) -> Bounds:
        """Read the log's description as well, and create the log if there is none."""
        if self._info is None:
            await check_server(self._redis)
        async with reachable():
            partitions, origin, shifts, starts, ends = await self._open_script([KEY], [self._partitions, ORIGIN_SHIFT])
        self._info = LogInfo(partitions, origin)
        self._partitions = partitions
        self._numbering.shifts = dict(enumerate(shifts))
        return Bounds(dict(enumerate(starts)), dict(enumerate(ends)))

    @asynccontextmanager
    async def reader(self, group: str | None) -> AsyncIterator[LogReader]:
        await self.info()
        fetcher = StreamFetcher(self._redis, self._numbering, group)
        try:
            yield CheckedReader(self, fetcher)
        finally:
            with suppress(Unavailable):
                await fetcher.leave()

    async def seals_at(self, offsets: Mapping[int, int]) -> Seals:
        seals = {}
        for partition, offset in offsets.items():
            entry_id = self._numbering.entry_id(partition, offset)
            async with reachable():
                entries: Any = await self._redis.xrange(partition_key(partition), entry_id, entry_id)
            for _, fields in entries:  # none, if it has just been trimmed
                seals[partition] = seal_of(fields)
        return seals

    async def first_after(self, partition: int, time_ms: int, end: int) -> int:
        first = end
        while True:
            newest_id = self._numbering.entry_id(partition, first - 1)
            async with reachable():
                entries: Any = await self._redis.xrevrange(partition_key(partition), newest_id, count=MESSAGES_PER_READ)
            if not entries:
                return first
            for _, fields in entries:
                if appended_at(fields) <= time_ms:
                    return first
                first -= 1

    async def renumber(self, partition: int, offset: int, new_offset: int) -> None:
        first_id = self._numbering.entry_id(partition, offset)
        shift = self._numbering.shifts[partition] + new_offset - offset
        async with reachable():
            await self._renumber_script([KEY], [partition, first_id, shift])

    async def trim(self, before: Positions) -> None:
        ends = await self.ends()
        for partition, position in before.items():
            if position <= ends[partition]:  # or else the log went back, and holds messages that nobody has read
                first_id = self._numbering.entry_id(partition, position)
                async with reachable():
                    await self._redis.xtrim(partition_key(partition), minid=first_id, approximate=False)

    async def compact(self) -> None:
        await rewrite_append_only_file(self._redis)

    async def is_crowded(self) -> bool:
        async with reachable():
            memory = await self._redis.info("memory")
        return bool(0 < memory["maxmemory"] < 2 * memory["used_memory"])

    async def intake_backlog(self) -> int:
        return 0

    async def close(self) -> None:
        await self._redis.aclose()
