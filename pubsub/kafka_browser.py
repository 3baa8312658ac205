"""Looking into a Kafka topic on demand, where a consumer would fetch from it all the time."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from aiokafka import ConsumerRecord, TopicPartition

from boards.errors import Unavailable
from pubsub.kafka_clients import LazyClient, reachable
from pubsub.kafka_cluster import KafkaCluster

OFFSETS_TIMEOUT_S = 3.0
FETCH_BYTES = 16 * 1024  # a broker sends at least one batch of records, however large
# A topic that went back and has grown to its old length shows only in its last record, which is fetched this often.
RECHECK_S = 3.0

KafkaOffsets = dict[int, int]  # partition: an offset as Kafka counts them, from 0


class TopicBrowser:
    """Asks where a topic's partitions start and end, and fetches given records. Between calls it sends nothing."""

    def __init__(self, cluster: KafkaCluster, topic: str, fetch_bytes: int = FETCH_BYTES) -> None:
        self._cluster = cluster
        self._topic = topic
        self._fetch_bytes = fetch_bytes
        self._consumer = LazyClient(self._start)
        self._fetching = asyncio.Lock()

    async def starts(self, partitions: Iterable[int]) -> KafkaOffsets:
        consumer = await self._consumer.get()
        async with reachable(OFFSETS_TIMEOUT_S):
            return _by_number(await consumer.beginning_offsets(self._named(partitions)))

    async def ends(self, partitions: Iterable[int]) -> KafkaOffsets:
        consumer = await self._consumer.get()
        async with reachable(OFFSETS_TIMEOUT_S):
            return _by_number(await consumer.end_offsets(self._named(partitions)))

    async def first_since(self, partition: int, time_ms: int) -> int | None:
        """The offset of the first record whose time is that or later, if there is one."""
        consumer = await self._consumer.get()
        named = TopicPartition(self._topic, partition)
        async with reachable():
            found = (await consumer.offsets_for_times({named: max(time_ms, 0)}))[named]
        return int(found.offset) if found else None

    async def fetch(self, wanted: Mapping[int, range]) -> dict[int, list[ConsumerRecord]]:
        """The records at a range of offsets in each of some partitions. The topic must hold them all."""
        consumer = await self._consumer.get()
        records: dict[int, list[ConsumerRecord]] = {partition: [] for partition in wanted}
        pending = set(self._named(partition for partition in wanted if wanted[partition]))
        async with self._fetching:
            if not pending <= consumer.assignment():
                consumer.assign(list(pending | consumer.assignment()))
                consumer.pause(*consumer.assignment())
            try:
                for named in pending:
                    consumer.seek(named, wanted[named.partition].start)
                consumer.resume(*pending)
                while pending:
                    for named, fetched in (await _next_records(consumer)).items():
                        missing = wanted[named.partition][len(records[named.partition]) :]
                        if fetched[0].offset != missing.start:
                            raise Unavailable(f"the Kafka topic {self._topic} was cut while it was being read")
                        records[named.partition] += fetched[: len(missing)]
                        if len(fetched) >= len(missing):
                            consumer.pause(named)
                            pending.remove(named)
            finally:
                consumer.pause(*pending)
        return records

    async def close(self) -> None:
        await self._consumer.close()

    async def _start(self) -> Any:
        consumer = self._cluster.consumer(
            fetch_wait_ms=5,
            max_partition_fetch_bytes=self._fetch_bytes,
            consumer_timeout_ms=5000,  # how often it wakes while it has nothing to do
        )
        return await self._cluster.start(consumer)

    def _named(self, partitions: Iterable[int]) -> list[TopicPartition]:
        return [TopicPartition(self._topic, partition) for partition in partitions]


class News(NamedTuple):
    """What a topic has gained. If `from_start`, it is the whole topic, and what was given before no longer holds."""

    values: list[bytes]
    from_start: bool


class TopicFollower:
    """Follows the first partition of a topic. With nothing new, a read only asks where it ends."""

    def __init__(self, cluster: KafkaCluster, topic: str) -> None:
        self._browser = TopicBrowser(cluster, topic, fetch_bytes=1 << 20)
        self._last: ConsumerRecord | None = None
        self._recheck_at = 0.0

    async def read(self) -> News:
        recheck_at, self._recheck_at = self._recheck_at, 0.0  # so that the read after a failed one checks
        last = self._last
        end = (await self._browser.ends([0]))[0]
        if last and last.offset + 1 == end and time.monotonic() < recheck_at:
            self._recheck_at = recheck_at
            return News([], from_start=False)

        start = (await self._browser.starts([0]))[0]
        records = await self._fetch(last.offset, end) if last and start <= last.offset < end else []
        intact = bool(last and records and (records[0].timestamp, records[0].value) == (last.timestamp, last.value))
        if not intact:
            records = await self._fetch(start, end)
        self._last = records[-1] if records else None
        self._recheck_at = time.monotonic() + RECHECK_S
        values = [record.value for record in records]
        return News(values[1:] if intact else values, from_start=not intact)

    async def close(self) -> None:
        await self._browser.close()

    async def _fetch(self, start: int, end: int) -> list[ConsumerRecord]:
        return (await self._browser.fetch({0: range(start, end)}))[0] if start < end else []


async def _next_records(consumer: Any) -> dict[TopicPartition, list[ConsumerRecord]]:
    async with reachable():
        while True:
            fetched: dict[TopicPartition, list[ConsumerRecord]] = await consumer.getmany(timeout_ms=1000)
            if fetched:
                return fetched


def _by_number(offsets: Mapping[TopicPartition, int]) -> KafkaOffsets:
    return {named.partition: offset for named, offset in offsets.items()}
