"""Reading the catalog of a score log that is kept in Kafka."""

import time
from typing import Any

from aiokafka import TopicPartition

from pubsub.kafka_cluster import KEEP_FOR_EVER, KafkaCluster, reachable, started, stop

# A log that went back and has grown to its old length shows only in its last entry, which is fetched this often.
RECHECK_S = 3.0


class KafkaCatalogReader:
    """Gives the entries that are new since its last read. With nothing new, it only asks where the topic ends."""

    def __init__(self, cluster: KafkaCluster) -> None:
        self._cluster = cluster
        self._partition = TopicPartition(cluster.catalog_topic, 0)
        self._consumer: Any = None
        self._last: Any = None  # the last record that was given
        self._recheck_at = 0.0

    async def read(self) -> list[bytes]:
        try:
            if self._consumer is None:
                await self._connect()
            return await self._read()
        except BaseException:
            await self.close()
            self._recheck_at = 0.0
            raise

    async def close(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer:
            await stop(consumer)

    async def _connect(self) -> None:
        await self._cluster.ensure_topic(self._partition.topic, 1, KEEP_FOR_EVER)
        self._consumer = await started(self._cluster.consumer(fetch_wait_ms=10))
        self._consumer.assign([self._partition])
        self._consumer.pause(self._partition)

    async def _read(self) -> list[bytes]:
        async with reachable(3):
            end = (await self._consumer.end_offsets([self._partition]))[self._partition]
        last = self._last
        if last and last.offset + 1 == end and time.monotonic() < self._recheck_at:
            return []
        records = await self._fetch(last.offset, end) if last else []
        if records and (records[0].timestamp, records[0].value) == (last.timestamp, last.value):
            new = records[1:]
        else:
            new = records = await self._fetch(0, end)
        self._last = records[-1] if records else None
        self._recheck_at = time.monotonic() + RECHECK_S
        return [record.value for record in new]

    async def _fetch(self, start: int, end: int) -> list[Any]:
        records: list[Any] = []
        if start >= end:
            return records
        self._consumer.seek(self._partition, start)
        self._consumer.resume(self._partition)
        while not records or records[-1].offset + 1 < end:
            async with reachable():
                fetched: dict[TopicPartition, list[Any]] = {}
                while not fetched:
                    fetched = await self._consumer.getmany(timeout_ms=1000)
            records += fetched[self._partition]
        self._consumer.pause(self._partition)
        return records
