"""Fetching messages from a score log that is kept in Kafka."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from aiokafka import ConsumerRebalanceListener, ConsumerRecord, TopicPartition

from pubsub.gaps import Run
from pubsub.kafka_browser import KafkaOffsets
from pubsub.kafka_clients import reachable
from pubsub.kafka_description import Describer
from pubsub.log import Delivery
from pubsub.seals import make_seal

# A log goes back only when a broker is replaced or restored, and a partition takes no write for longer than this then.
SHORTEST_OUTAGE_MS = 500
# While its caller is away, a consumer fetches the first message that comes and no more. After this long there may be
# others behind it, and a second fetch is given a moment to bring them.
AWAY_S = 0.01
SECOND_FETCH_MS = 3


def seal_of(record: ConsumerRecord) -> str:
    return make_seal(record.timestamp, record.value)


class KafkaFetcher(ConsumerRebalanceListener):  # type: ignore[misc]
    """Fetches for one reader. Its group only shares out partitions; positions are the caller's, so a fetch may seek."""

    def __init__(self, consumer: Any, topic: str, partitions: int, describer: Describer) -> None:
        self._consumer = consumer
        self._topic = topic
        self._partitions = partitions
        self._describer = describer
        self._next: KafkaOffsets = {}  # where the consumer stands
        self._returned_at = 0.0

    def on_partitions_revoked(self, revoked: object) -> None:
        self._next.clear()

    def on_partitions_assigned(self, assigned: object) -> None:
        self._next.clear()

    async def assigned(self) -> set[int]:
        return {named.partition for named in self._consumer.assignment() if named.partition < self._partitions}

    async def fetch(self, positions: Mapping[int, int], wait_s: float) -> list[Run]:
        origins = (await self._describer.current()).origins
        wanted = []
        for partition in await self.assigned() & positions.keys():
            named = TopicPartition(self._topic, partition)
            wanted.append(named)
            offset = max(positions[partition] - origins[partition], 0)
            if self._next.get(partition) != offset:
                self._consumer.seek(named, offset)
                self._next[partition] = offset
        if not wanted:
            await asyncio.sleep(min(wait_s, 0.1))
            return []

        try:
            async with reachable(wait_s + 30):
                fetched = await self._records(wanted, wait_s)
        except BaseException:
            self._next.clear()  # records may have left the consumer without reaching the caller
            raise
        self._returned_at = time.monotonic()

        runs = []
        for named, records in fetched.items():
            self._next[named.partition] = records[-1].offset + 1
            runs.append(_run(records, origins[named.partition]))
        return runs

    async def _records(self, wanted: list[TopicPartition], wait_s: float) -> dict[TopicPartition, list[ConsumerRecord]]:
        fetched: dict[TopicPartition, list[ConsumerRecord]] = {}
        if time.monotonic() - self._returned_at > AWAY_S:
            fetched = await self._consumer.getmany(*wanted)
        timeout_ms = SECOND_FETCH_MS if fetched else int(wait_s * 1000)
        for named, records in (await self._consumer.getmany(*wanted, timeout_ms=timeout_ms)).items():
            if named not in fetched:
                fetched[named] = records
            elif _follows(fetched[named][-1], records[0]):
                fetched[named] += records
            else:  # they are left for the next read, which checks that the log did not go back in between
                self._consumer.seek(named, fetched[named][-1].offset + 1)
        return fetched


def _follows(earlier: ConsumerRecord, later: ConsumerRecord) -> bool:
    return bool(later.offset == earlier.offset + 1 and earlier.timestamp in _times_just_before(later))


def _times_just_before(record: ConsumerRecord) -> range:
    return range(record.timestamp - SHORTEST_OUTAGE_MS, record.timestamp + 1)


def _run(records: list[ConsumerRecord], origin: int) -> Run:
    """Offsets have no holes, since nothing but Rankcast writes to the topic, and it uses no transactions."""
    deliveries = []
    for record in records:
        deliveries.append(Delivery(record.partition, origin + record.offset, record.value, seal_of(record)))
    return Run(deliveries, follows=_times_just_before(records[0]))
