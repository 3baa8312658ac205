"""The score log as a private Kafka topic."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager

from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete
from aiokafka.structs import RecordMetadata

from boards.errors import Unavailable
from pubsub.gaps import Bounds, CheckedReader, SealedLog
from pubsub.kafka_browser import OFFSETS_TIMEOUT_S, TopicBrowser, TopicFollower
from pubsub.kafka_clients import LazyClient, reachable, running
from pubsub.kafka_cluster import INTAKE_GROUP, KafkaCluster
from pubsub.kafka_description import DEFAULT_PARTITIONS, REFRESH_S, Describer, Description, Renumbering
from pubsub.kafka_fetcher import KafkaFetcher, seal_of
from pubsub.kafka_topics import Topics
from pubsub.log import CatalogReader, LogInfo, LogReader, Positions, Seals

__all__ = ["DEFAULT_PARTITIONS", "KafkaLog"]

# Where producers stamp the records, one may be stamped this long before another that was appended earlier.
PRODUCER_CLOCK_ERROR_MS = 15_000


class KafkaLog(SealedLog):
    """A ScoreLog in Kafka. `partitions` counts only if it has to create the log."""

    keep_s = 7 * 86_400.0

    def __init__(self, cluster: KafkaCluster, partitions: int | None) -> None:
        self._cluster = cluster
        self._describer = Describer(cluster, partitions, lambda record: self._send(cluster.info_topic, [(0, record)]))
        self._browser = TopicBrowser(cluster, cluster.log_topic)
        self._public_browser = TopicBrowser(cluster, cluster.public_topic)
        self._producer = LazyClient(lambda: cluster.start(cluster.producer()))
        self._admin = LazyClient(lambda: cluster.start(cluster.admin()))

    async def check(self) -> None:
        self._describer.doubt()
        await self._describer.current()

    async def info(self) -> LogInfo:
        description = self._describer.latest or await self._describer.current()
        return description.info

    async def append(self, messages: list[tuple[int, bytes]]) -> Positions:
        origins = (await self._describer.current()).origins
        sent = await self._send(self._cluster.log_topic, messages)
        return {record.partition: origins[record.partition] + record.offset + 1 for record in sent}

    async def publish(self, entries: Sequence[bytes]) -> None:
        await self._describer.current()
        await self._send(self._cluster.catalog_topic, [(0, entry) for entry in entries])

    @asynccontextmanager
    async def catalog_reader(self) -> AsyncIterator[CatalogReader]:
        follower = TopicFollower(self._cluster, self._cluster.catalog_topic)
        try:
            yield KafkaCatalogReader(follower, self._describer)
        finally:
            await follower.close()

    async def starts(self) -> Positions:
        return await self._starts(await self._description())

    async def ends(self) -> Positions:
        return await self._ends(await self._description())

    async def bounds(self) -> Bounds:
        description = await self._description()
        return Bounds(await self._starts(description), await self._ends(description))

    @asynccontextmanager
    async def reader(self, group: str | None) -> AsyncIterator[LogReader]:
        partitions = (await self._describer.current()).info.partitions
        topic = self._cluster.log_topic
        consumer = self._cluster.consumer(group)
        fetcher = KafkaFetcher(consumer, topic, partitions, self._describer)
        if group:
            consumer.subscribe([topic], listener=fetcher)
        async with running(consumer):
            if not group:
                consumer.assign([TopicPartition(topic, partition) for partition in range(partitions)])
            yield CheckedReader(self, fetcher)

    async def seals_at(self, offsets: Mapping[int, int]) -> Seals:
        origins = (await self._description()).origins
        wanted = {}
        for partition, offset in offsets.items():
            kafka_offset = offset - origins[partition]
            if kafka_offset < 0:
                raise Unavailable("the score log is being renumbered")
            wanted[partition] = range(kafka_offset, kafka_offset + 1)
        fetched = await self._browser.fetch(wanted)
        return {partition: seal_of(record) for partition, (record,) in fetched.items()}

    async def first_after(self, partition: int, time_ms: int, end: int) -> int:
        origins = (await self._description()).origins
        if not self._describer.has_broker_times:
            time_ms -= PRODUCER_CLOCK_ERROR_MS
        found = await self._browser.first_since(partition, time_ms + 1)
        return end if found is None else min(origins[partition] + found, end)

    async def renumber(self, partition: int, offset: int, new_offset: int) -> None:
        floor = offset - (await self._description()).origins[partition]
        await self._describer.renumber(Renumbering(partition, floor, origin=new_offset - floor))

    async def resume(self, positions: Mapping[int, int], seals: Seals) -> Positions:
        resumed = await super().resume(positions, seals)
        if resumed:
            await asyncio.sleep(REFRESH_S)  # until every process goes by the new numbers
        return resumed

    async def trim(self, before: Positions) -> None:
        description = await self._description()
        ends = await self._ends(description)
        limits = {}
        for partition, position in before.items():
            origin = description.origins[partition]
            if origin < position <= ends[partition]:  # past the end, the log went back and holds unread messages
                limits[TopicPartition(self._cluster.log_topic, partition)] = RecordsToDelete(position - origin)
        admin = await self._admin.get()
        async with reachable():
            await admin.delete_records(limits)

    async def compact(self) -> None:
        """Kafka deletes a segment file by itself, once every record in it is trimmed."""

    async def is_crowded(self) -> bool:
        return False

    async def intake_backlog(self) -> int:
        admin = await self._admin.get()
        topic = self._cluster.public_topic
        partitions = range(await Topics(admin, self._cluster.replicas).partitions(topic))
        if not partitions:
            return 0
        async with reachable():
            committed = await admin.list_consumer_group_offsets(self._cluster.group_id(INTAKE_GROUP))
        read_to = await self._public_browser.starts(partitions)
        for named, commit in committed.items():
            if named.topic == topic and named.partition in read_to:
                read_to[named.partition] = max(read_to[named.partition], commit.offset)
        ends = await self._public_browser.ends(partitions)
        return sum(ends.values()) - sum(read_to.values())

    async def close(self) -> None:
        parts = (self._describer, self._browser, self._public_browser, self._producer, self._admin)
        await asyncio.gather(*(part.close() for part in parts))

    async def _description(self) -> Description:
        """The description, for a caller that should soon hear of an outage. The first time, topics may be created."""
        if self._describer.latest is None:
            return await self._describer.current()
        async with reachable(OFFSETS_TIMEOUT_S):
            return await self._describer.current()

    async def _starts(self, description: Description) -> Positions:
        with _doubting_on_failure(self._describer):
            offsets = await self._browser.starts(range(description.info.partitions))
        starts = {}
        for partition, offset in offsets.items():
            starts[partition] = description.origins[partition] + max(offset, description.floors[partition])
        return starts

    async def _ends(self, description: Description) -> Positions:
        with _doubting_on_failure(self._describer):
            offsets = await self._browser.ends(range(description.info.partitions))
        return {partition: description.origins[partition] + offset for partition, offset in offsets.items()}

    async def _send(self, topic: str, messages: list[tuple[int, bytes]]) -> list[RecordMetadata]:
        producer = await self._producer.get()
        try:
            async with reachable():
                sending = []
                for partition, data in messages:
                    sending.append(await producer.send(topic, data, partition=partition))
                return await asyncio.gather(*sending)
        except Unavailable:
            self._describer.doubt()
            # An error that an idempotent producer does not retry by itself leaves it unusable.
            await self._producer.close(only=producer)
            raise


class KafkaCatalogReader:
    """Gives the catalog's entries that are new since its last read."""

    def __init__(self, follower: TopicFollower, describer: Describer) -> None:
        self._follower = follower
        self._describer = describer
        self._topic_exists = False

    async def read(self) -> list[bytes]:
        if not self._topic_exists:
            await self._describer.current()
        self._topic_exists = False
        with _doubting_on_failure(self._describer):
            news = await self._follower.read()
        self._topic_exists = True
        return news.values


@contextmanager
def _doubting_on_failure(describer: Describer) -> Iterator[None]:
    try:
        yield
    except Unavailable:
        describer.doubt()
        raise
