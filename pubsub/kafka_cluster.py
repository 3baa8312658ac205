"""One Kafka cluster: the names of our topics there, and clients with the settings under which nothing is lost."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient

from pubsub.kafka_clients import NoBroker, diagnose, reachable, running, started, stop
from pubsub.kafka_topics import Topic, Topics

__all__ = ["INTAKE_GROUP", "KafkaCluster", "reachable", "running"]

INTAKE_GROUP = "intake"


@dataclass(frozen=True)
class KafkaCluster:
    """Makes clients, which the caller starts and stops."""

    prefix: str  # of every topic and group
    replicas: int | None  # for new topics; by default three, or every broker if there are fewer
    connection: Mapping[str, Any] = field(repr=False)  # aiokafka's options for servers, TLS and SASL

    @property
    def public_topic(self) -> str:
        return f"{self.prefix}.scores"

    @property
    def log_topic(self) -> str:
        return f"{self.prefix}.log"

    @property
    def info_topic(self) -> str:
        return f"{self.prefix}.log-info"

    @property
    def catalog_topic(self) -> str:
        return f"{self.prefix}.catalog"

    def group_id(self, group: str) -> str:
        return f"{self.prefix}.{group}"

    def producer(self) -> AIOKafkaProducer:
        return AIOKafkaProducer(**self.connection, acks="all", enable_idempotence=True, max_batch_size=1 << 19)

    def consumer(self, group: str | None = None, fetch_wait_ms: int = 200, **options: Any) -> AIOKafkaConsumer:
        """Make a consumer. A partition that is ready to be fetched again can wait `fetch_wait_ms` for its turn.

        Subscribe before starting it. Otherwise it may join before it knows the topic, and be assigned nothing.
        """
        return AIOKafkaConsumer(
            **self.connection,
            group_id=group and self.group_id(group),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            session_timeout_ms=6000,  # the least that a broker allows: a dead worker's partitions wait this long
            heartbeat_interval_ms=1000,
            fetch_max_wait_ms=fetch_wait_ms,
            fetch_max_bytes=2 << 20,  # a worker that is behind holds this much, not a megabyte for each partition
            request_timeout_ms=15_000,
            metadata_max_age_ms=3000 if group else 15_000,  # a group learns no other way that its topic is back
            **options,
        )

    def admin(self) -> AIOKafkaAdminClient:
        return AIOKafkaAdminClient(**self.connection)

    async def start(self, client: Any) -> Any:
        """Start a client. If no broker lets it in, the error says why."""
        try:
            return await started(client)
        except NoBroker as error:
            raise await diagnose(self.connection) from error.__cause__

    async def ensure_topic(self, name: str, partitions: int, configs: Mapping[str, str]) -> Topic:
        """Create a topic with these settings if there is none, and refuse one that has others."""
        admin = await self.start(self.admin())
        try:
            return await Topics(admin, self.replicas).ensure(name, partitions, configs)
        finally:
            await stop(admin)
