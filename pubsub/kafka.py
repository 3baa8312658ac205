"""The score log as a private Kafka topic."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.admin import RecordsToDelete

from boards.errors import Unavailable
from pubsub.kafka_catalog import KafkaCatalogReader
from pubsub.kafka_cluster import INTAKE_GROUP, KEEP_FOR_EVER, KafkaCluster, reachable, running, started, stop
from pubsub.log import ORIGIN_SHIFT, CatalogReader, Delivery, Gap, LogInfo, LogReader, Positions

DEFAULT_PARTITIONS = 12  # shared evenly by 1, 2, 3, 4, 6 or 12 workers or shards


class KafkaLog:
    keep_s = 7 * 86_400.0

    def __init__(self, cluster: KafkaCluster, partitions: int | None) -> None:
        self._cluster = cluster
        self._partitions = partitions or DEFAULT_PARTITIONS
        self._topic = f"{cluster.prefix}.log"
        self._info: LogInfo | None = None
        self._clients: dict[str, Any] = {}
        self._opening, self._connecting = asyncio.Lock(), asyncio.Lock()

    async def info(self) -> LogInfo:
        if self._info is None:
            async with self._opening:
                self._info = self._info or await self._open()
        return self._info

    async def append(self, messages: list[tuple[int, bytes]]) -> Positions:
        origin = (await self.info()).origin
        sent = await self._send(self._topic, messages)
        return {done.partition: origin + done.offset + 1 for done in sent}

    async def publish(self, entries: Sequence[bytes]) -> None:
        await self.info()
        await self._send(self._cluster.catalog_topic, [(0, entry) for entry in entries])

    @asynccontextmanager
    async def catalog_reader(self) -> AsyncIterator[CatalogReader]:
        reader = KafkaCatalogReader(self._cluster)
        try:
            yield reader
        finally:
            await reader.close()

    async def _send(self, topic: str, messages: list[tuple[int, bytes]]) -> list[Any]:
        producer = await self._client("producer")
        try:
            async with reachable():
                sent = [await producer.send(topic, data, partition=partition) for partition, data in messages]
                return await asyncio.gather(*sent)
        except Unavailable:
            # An error that an idempotent producer does not retry by itself leaves it unusable.
            if self._clients.pop("producer", None):
                await stop(producer)
            raise

    async def starts(self) -> Positions:
        return await self._offsets("beginning_offsets")

    async def ends(self) -> Positions:
        return await self._offsets("end_offsets")

    @asynccontextmanager
    async def reader(self, group: str | None) -> AsyncIterator[LogReader]:
        info = await self.info()
        consumer = self._cluster.consumer(group)
        reader = _KafkaReader(self, consumer, self._topic, info)
        if group:
            consumer.subscribe([self._topic], listener=reader)
        async with running(consumer):
            if not group:
                consumer.assign([TopicPartition(self._topic, partition) for partition in range(info.partitions)])
            yield reader

    async def trim(self, before: Positions) -> None:
        origin = (await self.info()).origin
        limits = {TopicPartition(self._topic, each): RecordsToDelete(before[each] - origin) for each in before}
        async with running(self._cluster.admin()) as admin, reachable():
            await admin.delete_records(limits)

    async def is_crowded(self) -> bool:
        return False

    async def intake_backlog(self) -> int:
        admin, consumer, topic = await self._client("admin"), await self._client("consumer"), self._cluster.public_topic
        async with reachable():
            (described,) = await admin.describe_topics([topic])
            partitions = [TopicPartition(topic, each["partition"]) for each in described["partitions"]]
            if not partitions:
                return 0
            read = await admin.list_consumer_group_offsets(f"{self._cluster.prefix}.{INTAKE_GROUP}")
            starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
        return sum(ends[each] - max(starts[each], read[each].offset if each in read else 0) for each in partitions)

    async def close(self) -> None:
        await asyncio.gather(*map(stop, self._clients.values()))

    async def _client(self, kind: str) -> Any:
        if kind not in self._clients:
            async with self._connecting:
                if kind not in self._clients:
                    self._clients[kind] = await started(getattr(self._cluster, kind)())
        return self._clients[kind]

    async def _offsets(self, call: str) -> Positions:
        info = await self.info()
        partitions = [TopicPartition(self._topic, partition) for partition in range(info.partitions)]
        consumer = await self._client("consumer")
        async with reachable(3):
            offsets = await getattr(consumer, call)(partitions)
        return {each.partition: info.origin + offset for each, offset in offsets.items()}

    async def _open(self) -> LogInfo:
        """The first record of a second topic fixes the partition count and the origin, whoever wrote it."""
        described = TopicPartition(f"{self._topic}-info", 0)
        await self._cluster.ensure_topic(described.topic, 1, KEEP_FOR_EVER)
        async with running(self._cluster.consumer()) as consumer, reachable():
            consumer.assign([described])
            if not (await consumer.end_offsets([described]))[described]:
                proposal = msgspec.json.encode(LogInfo(self._partitions, int(time.time()) << ORIGIN_SHIFT))
                await (await self._client("producer")).send_and_wait(described.topic, proposal)
            info = msgspec.json.decode((await consumer.getone()).value, type=LogInfo)
        await self._cluster.ensure_topic(self._topic, info.partitions, KEEP_FOR_EVER)
        await self._cluster.ensure_topic(self._cluster.catalog_topic, 1, KEEP_FOR_EVER)
        return info


class _KafkaReader(ConsumerRebalanceListener):  # type: ignore[misc]
    """The group only shares out partitions. Positions come from the caller's store, so every read may seek."""

    def __init__(self, log: KafkaLog, consumer: Any, topic: str, info: LogInfo) -> None:
        self._log = log
        self._consumer = consumer
        self._topic = topic
        self._info = info
        self._next: Positions = {}  # where the consumer stands

    def on_partitions_revoked(self, revoked: object) -> None:
        self._next.clear()

    def on_partitions_assigned(self, assigned: object) -> None:
        self._next.clear()

    async def assigned(self) -> set[int]:
        return self._assigned()

    async def read(self, positions: Mapping[int, int], wait_s: float) -> list[Delivery]:
        origin = self._info.origin
        mine = [TopicPartition(self._topic, partition) for partition in self._assigned() & positions.keys()]
        if not mine:
            await asyncio.sleep(min(wait_s, 0.1))
            return []
        for each in mine:
            position = positions[each.partition]
            if position < origin:
                raise Gap(each.partition)
            if self._next.get(each.partition) != position:
                self._consumer.seek(each, position - origin)
                self._next[each.partition] = position
        async with reachable(wait_s + 30):
            fetched = await self._consumer.getmany(*mine, timeout_ms=int(wait_s * 1000))
        deliveries = []
        for each, records in fetched.items():
            partition = each.partition
            if origin + records[0].offset == positions[partition]:
                deliveries += [Delivery(partition, origin + record.offset, record.value) for record in records]
                self._next[partition] = deliveries[-1].offset + 1
                continue
            # Either a rebalance undid the seek, or the position is out of range and the consumer reset itself.
            # Offsets have no holes, since nothing but Rankcast writes here, and it uses no transactions.
            self._next.pop(partition, None)
            starts, ends = await self._log.starts(), await self._log.ends()
            if not starts[partition] <= positions[partition] <= ends[partition]:
                raise Gap(partition)
        return deliveries

    def _assigned(self) -> set[int]:
        return {each.partition for each in self._consumer.assignment() if each.partition < self._info.partitions}
