"""The intake worker: admits what producers write to the public Kafka topic, as a POST would."""

import logging
from typing import Any

from aiokafka.errors import CommitFailedError, IllegalStateError

from boards.admit import admit
from boards.errors import Refusal
from boards.periods import now_ms
from boards.records import Record, Rejected
from boards.reports import MAX_REQUEST_BYTES, parse_report
from pubsub.appender import Appender
from pubsub.kafka import DEFAULT_PARTITIONS
from pubsub.kafka_cluster import INTAKE_GROUP, KafkaCluster, reachable, running
from workers.patience import Patience
from workers.stores import Stores

EXCERPT_BYTES = 4096
MAX_MATCHES = 2000

logger = logging.getLogger(__name__)


async def run_intake_worker(stores: Stores, cluster: KafkaCluster) -> None:
    topic, appender, patience = cluster.public_topic, Appender(stores.log), Patience("intake")

    async def consume() -> None:
        """After an error a new consumer starts from the committed offsets, and what it repeats counts once."""
        await cluster.ensure_topic(topic, DEFAULT_PARTITIONS, {})
        consumer = cluster.consumer(INTAKE_GROUP, 500, isolation_level="read_committed")
        consumer.subscribe([topic])
        async with running(consumer):
            while True:
                async with reachable(60):
                    fetched = await consumer.getmany(timeout_ms=1000, max_records=MAX_MATCHES)
                if fetched:
                    now = now_ms()
                    admitted = [_admit(stores, each, now) for records in fetched.values() for each in records]
                    await appender.append([record for records in admitted for record in records])
                    async with reachable():
                        try:
                            await consumer.commit({each: records[-1].offset + 1 for each, records in fetched.items()})
                        except (CommitFailedError, IllegalStateError):
                            logger.info("a partition of %s moved; its new reader repeats the last records", topic)
                patience.succeeded()

    await patience.for_ever(consume)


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
