"""The description of a score log in Kafka: its partitions, and how Kafka's offsets become the log's.

It is kept in a topic of its own. The first record there is a LogInfo, whoever wrote it. Each later Renumbering applies
to one partition.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import msgspec

from boards.errors import ConfigError
from pubsub.kafka_browser import TopicFollower
from pubsub.kafka_clients import START_TIMEOUT_S, reachable, stop
from pubsub.kafka_cluster import KafkaCluster
from pubsub.kafka_topics import KEEP_FOR_EVER, Topics
from pubsub.log import ORIGIN_SHIFT, LogInfo

DEFAULT_PARTITIONS = 12  # shared evenly by 1, 2, 3, 4, 6 or 12 workers or shards
REFRESH_S = 1.0  # no process goes by a description that is older than this


class Renumbering(msgspec.Struct):
    """The partition starts at Kafka's offset `floor`. The log's offsets there are Kafka's plus `origin`."""

    partition: int
    floor: int
    origin: int


class Description(NamedTuple):
    """What the topic of descriptions adds up to."""

    info: LogInfo
    origins: list[int]  # by partition: what is added to Kafka's offsets
    floors: list[int]  # by partition: the first of Kafka's offsets that counts


def describe(records: list[bytes]) -> Description:
    info = msgspec.json.decode(records[0], type=LogInfo)
    description = Description(info, [info.origin] * info.partitions, [0] * info.partitions)
    for record in records[1:]:
        change = msgspec.json.decode(record, type=LogInfo | Renumbering)
        if isinstance(change, Renumbering):  # a later LogInfo is from a process that lost the race to be first
            description.origins[change.partition] = change.origin
            description.floors[change.partition] = change.floor
    return description


class Describer:
    """Keeps a log's description fresh. At first, and after any failure, it sees that the topics are there and fit."""

    def __init__(
        self, cluster: KafkaCluster, partitions: int | None, write: Callable[[bytes], Awaitable[object]]
    ) -> None:
        self._cluster = cluster
        self._partitions = partitions
        self._write = write
        self._follower = TopicFollower(cluster, cluster.info_topic)
        self._records: list[bytes] = []
        self._refreshing = asyncio.Lock()
        self._fresh_until = 0.0
        self._opened = False
        self.latest: Description | None = None
        self.has_broker_times = False

    async def current(self) -> Description:
        while self.latest is None or time.monotonic() >= self._fresh_until:
            async with reachable(START_TIMEOUT_S), self._refreshing:
                if time.monotonic() >= self._fresh_until:
                    return await self._refresh()
        return self.latest

    def doubt(self) -> None:
        """Look at the topics again before the next use. A call has failed, perhaps because they are gone."""
        self._opened = False
        self._fresh_until = 0.0

    async def renumber(self, renumbering: Renumbering) -> None:
        await self._write(msgspec.json.encode(renumbering))

    async def close(self) -> None:
        await self._follower.close()

    async def _refresh(self) -> Description:
        began = time.monotonic()
        opened, self._opened = self._opened, False
        if not opened or await self._follow():
            await self._open()
        self.latest = describe(self._records)
        self._partitions = self.latest.info.partitions  # for the log that replaces this one, if it is lost
        self._opened = True
        self._fresh_until = began + REFRESH_S
        return self.latest

    async def _follow(self) -> bool:
        """Read what is new, and return whether the topic is another than before."""
        news = await self._follower.read()
        self._records = news.values if news.from_start else self._records + news.values
        return news.from_start

    async def _open(self) -> None:
        cluster = self._cluster
        admin = await cluster.start(cluster.admin())
        try:
            topics = Topics(admin, cluster.replicas)
            await topics.ensure(cluster.info_topic, 1, KEEP_FOR_EVER)
            await topics.ensure(cluster.catalog_topic, 1, KEEP_FOR_EVER)
            await self._follow()
            topic = await topics.ensure(cluster.log_topic, self._wanted_partitions(topic_has=0), KEEP_FOR_EVER)
        finally:
            await stop(admin)
        needed = self._wanted_partitions(topic.partitions)
        if topic.partitions < needed:
            raise ConfigError(
                f"the score log needs {needed} partitions, but the Kafka topic {cluster.log_topic} has "
                f"{topic.partitions}. Run: kafka-topics.sh --bootstrap-server HOST:PORT --alter "
                f"--topic {cluster.log_topic} --partitions {needed}"
            )
        if not self._records:
            await self._write(msgspec.json.encode(LogInfo(needed, int(time.time()) << ORIGIN_SHIFT)))
            await self._follow()
        self.has_broker_times = topic.has_broker_times

    def _wanted_partitions(self, topic_has: int) -> int:
        if self._records:
            return describe(self._records).info.partitions
        return self._partitions or topic_has or DEFAULT_PARTITIONS
