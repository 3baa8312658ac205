"""The intake worker: admits what producers write to the public Kafka topic, as a POST would."""

import asyncio
import logging
import math
import time
from typing import Any

from aiokafka.errors import CommitFailedError, IllegalStateError

from boards.definitions.periods import now_ms
from boards.errors import Refusal
from boards.records import Record, Rejected
from boards.reports.admit import admit
from boards.reports.bodies import MAX_REQUEST_BYTES, parse_report
from pubsub.appender import Appender
from pubsub.kafka import DEFAULT_PARTITIONS
from pubsub.kafka_cluster import INTAKE_GROUP, KafkaCluster, reachable, running
from workers.retry import Retry
from workers.stores import Stores

EXCERPT_BYTES = 4096
MAX_MATCHES = 2000
# Fetching and appending cost as much as some dozens of matches do, so while they keep coming they are let gather.
BATCH_INTERVAL_S = 0.05
COMMIT_INTERVAL_S = 1.0

logger = logging.getLogger(__name__)


class IntakeWorker:
    def __init__(self, stores: Stores, cluster: KafkaCluster) -> None:
        self._stores = stores
        self._cluster = cluster
        self._appender = Appender(stores.log)
        self._retry = Retry("intake")

    async def run(self) -> None:
        await self._retry.for_ever(self._consume)

    async def _consume(self) -> None:
        """After an error a new consumer starts from the committed offsets, and what it repeats counts once."""
        await self._cluster.ensure_topic(self._cluster.public_topic, DEFAULT_PARTITIONS, {})
        consumer = self._cluster.consumer(INTAKE_GROUP, 500, isolation_level="read_committed")
        consumer.subscribe([self._cluster.public_topic])
        async with running(consumer):
            last_batch_at, commit_at = 0.0, math.inf
            while True:
                records = await _fetch(consumer, COMMIT_INTERVAL_S)
                if records:
                    if (
                        len(records) < MAX_MATCHES
                        and (pause_s := last_batch_at + BATCH_INTERVAL_S - time.monotonic()) > 0
                    ):
                        await asyncio.sleep(pause_s)
                        # The consumer fetched ahead only the first that came. The second call brings the others.
                        records += await _fetch(consumer, 0) + await _fetch(consumer, BATCH_INTERVAL_S / 5)
                    last_batch_at, now = time.monotonic(), now_ms()
                    await self._appender.append(
                        [each for record in records for each in _admit(self._stores, record, now)]
                    )
                    commit_at = min(commit_at, last_batch_at + COMMIT_INTERVAL_S)
                if time.monotonic() >= commit_at:
                    commit_at = math.inf
                    await _commit(consumer)
                self._retry.succeeded()


async def _fetch(consumer: Any, wait_s: float) -> list[Any]:
    async with reachable(60):
        fetched = await consumer.getmany(timeout_ms=int(wait_s * 1000), max_records=MAX_MATCHES)
    return [record for records in fetched.values() for record in records]


async def _commit(consumer: Any) -> None:
    async with reachable():
        try:
            await consumer.commit()
        except (CommitFailedError, IllegalStateError):
            logger.info("a partition of the public topic moved; its new reader repeats the last records")


def _admit(stores: Stores, record: Any, now: int) -> list[Record]:
    value = record.value or b""
    try:
        if len(value) > MAX_REQUEST_BYTES:
            raise Refusal("too_large", "a record takes up to 1 MiB")
        return list(admit(stores.boards, parse_report(value), now))
    except Refusal as refusal:
        source = f"{record.topic} partition {record.partition} offset {record.offset}"
        reason = refusal.message.encode(errors="replace").replace(b"\0", b"?").decode()
        return [Rejected(source, reason, value[:EXCERPT_BYTES].decode(errors="replace"))]
