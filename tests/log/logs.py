"""Opening and reading a score log with no role around it."""

import asyncio
from contextlib import asynccontextmanager

from pubsub.kafka import KafkaLog
from pubsub.log import Delivery
from pubsub.stream import StreamLog
from rankcast.runtime.connections import kafka_cluster
from rankcast.runtime.settings import read_settings
from storage.rankings.address import RedisAddress


@asynccontextmanager
async def score_log(env):
    settings = read_settings(env)
    if settings.kafka:
        log = KafkaLog(kafka_cluster(settings), settings.partitions)
    else:
        log = StreamLog(RedisAddress(settings.stream_url, "RANKCAST_STREAM_URL").client(), settings.partitions)
    try:
        yield log
    finally:
        await log.close()


async def read(reader, positions, count, seals=None):
    """Read until that many messages have come, keeping positions and seals as a worker does."""
    positions, seals, deliveries = dict(positions), dict(seals or {}), []
    async with asyncio.timeout(20):
        while len(deliveries) < count:
            for delivery in await reader.read(positions, 0.2, seals):
                deliveries.append(delivery)
                positions[delivery.partition] = delivery.offset + 1
                seals[delivery.partition] = delivery.seal
    return sorted(deliveries)


def unsealed(deliveries):
    return [Delivery(delivery.partition, delivery.offset, delivery.data) for delivery in deliveries]
