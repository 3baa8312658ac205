"""Clients of one Kafka cluster, with the settings under which nothing is lost."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaConnectionError, KafkaError, TopicAlreadyExistsError, for_code

from boards.errors import Unavailable

INTAKE_GROUP = "intake"
KEEP_FOR_EVER = {"retention.ms": "-1", "retention.bytes": "-1", "cleanup.policy": "delete"}
CALL_TIMEOUT_S = 10.0
START_TIMEOUT_S = 30.0  # includes joining a group, which may wait for a dead member to time out
STOP_TIMEOUT_S = 1.0  # a client that cannot reach its broker would wait for ever to say goodbye


@asynccontextmanager
async def reachable(timeout_s: float = CALL_TIMEOUT_S) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(timeout_s):
            yield
    except (KafkaError, OSError) as error:
        raise Unavailable(f"Kafka cannot be reached ({type(error).__name__})") from error


async def started(client: Any) -> Any:
    try:
        async with reachable(START_TIMEOUT_S):
            await client.start()
    except BaseException as error:
        await stop(client)
        if isinstance(error.__cause__, KafkaConnectionError):  # aiokafka does not say which
            raise Unavailable(
                "Kafka cannot be reached, or the certificate or the authentication was refused"
            ) from error.__cause__
        raise
    return client


async def stop(client: Any) -> None:
    """A consumer that is stopped while it retries raises a CancelledError of its own, and leaves its sockets open."""
    with suppress(Unavailable):
        async with reachable(STOP_TIMEOUT_S):
            stopping = client.close() if isinstance(client, AIOKafkaAdminClient) else client.stop()
            await asyncio.gather(stopping, return_exceptions=True)
    if isinstance(client, AIOKafkaConsumer):
        await client._client.close()


@asynccontextmanager
async def running(client: Any) -> AsyncIterator[Any]:
    await started(client)
    try:
        yield client
    finally:
        await stop(client)


@dataclass(frozen=True)
class KafkaCluster:
    prefix: str  # of every topic and group
    replicas: int | None  # for new topics; by default three, or every broker if there are fewer
    connection: Mapping[str, Any] = field(repr=False)  # aiokafka's options for servers, TLS and SASL

    @property
    def public_topic(self) -> str:
        return f"{self.prefix}.scores"

    @property
    def catalog_topic(self) -> str:
        return f"{self.prefix}.catalog"

    def producer(self) -> AIOKafkaProducer:
        return AIOKafkaProducer(**self.connection, acks="all", enable_idempotence=True, max_batch_size=1 << 19)

    def consumer(self, group: str | None = None, fetch_wait_ms: int = 200, **options: Any) -> AIOKafkaConsumer:
        """Subscribe before starting it. Otherwise it may join before it knows the topic, and be assigned nothing.

        A partition that is ready to be fetched again can wait `fetch_wait_ms` for its turn.
        """
        return AIOKafkaConsumer(
            **self.connection,
            group_id=group and f"{self.prefix}.{group}",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            session_timeout_ms=6000,  # the least that a broker allows: a dead worker's partitions wait this long
            heartbeat_interval_ms=1000,
            fetch_max_wait_ms=fetch_wait_ms,
            fetch_max_bytes=2 << 20,  # a worker that is behind holds this much, not a megabyte for each partition
            request_timeout_ms=15_000,
            metadata_max_age_ms=15_000,
            **options,
        )

    def admin(self) -> AIOKafkaAdminClient:
        return AIOKafkaAdminClient(**self.connection)

    async def ensure_topic(self, name: str, partitions: int, configs: dict[str, str]) -> None:
        async with running(self.admin()) as admin, reachable():
            if name in await admin.list_topics():
                return
            replicas = self.replicas or min(3, len((await admin.describe_cluster())["brokers"]))
            configs = configs | {"min.insync.replicas": str(replicas // 2 + 1 if replicas > 2 else 1)}
            response = await admin.create_topics([NewTopic(name, partitions, replicas, topic_configs=configs)])
            for _, code, *message in response.topic_errors:
                if code not in (0, TopicAlreadyExistsError.errno):
                    raise Unavailable(f"Kafka refused to create {name}: {for_code(code).__name__} {message}")
