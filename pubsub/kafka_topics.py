"""Creating Kafka topics, and refusing those whose settings would lose records."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from boards.errors import ConfigError
from pubsub.kafka_clients import DENIALS, reachable

NEVER_COMPACT = {"cleanup.policy": "delete"}  # required of every topic
KEEP_FOR_EVER = {"retention.ms": "-1", "retention.bytes": "-1"}
TIMESTAMP_TYPE = "message.timestamp.type"
BROKER_TIME = "LogAppendTime"
NEW_TOPIC_POLL_S = 0.02
# What a broker says of a topic that does not exist, or that it has not yet heard of.
ABSENT = (errors.UnknownTopicOrPartitionError, errors.LeaderNotAvailableError)
CANNOT_CREATE = (*DENIALS, errors.InvalidTopicError, errors.InvalidConfigurationError, errors.PolicyViolationError)


class Topic(NamedTuple):
    """A topic as Kafka describes it."""

    partitions: int
    configs: dict[str, str]

    @property
    def has_broker_times(self) -> bool:
        """Whether records are stamped by the broker, and not by each producer."""
        return self.configs.get(TIMESTAMP_TYPE) == BROKER_TIME


class Topics:
    """The topics of a cluster, through an admin client that has been started."""

    def __init__(self, admin: AIOKafkaAdminClient, replicas: int | None) -> None:
        self._admin = admin
        self._replicas = replicas

    async def ensure(self, name: str, partitions: int, configs: Mapping[str, str]) -> Topic:
        """Create a topic if there is none. One that exists must have these settings, but may have any partitions."""
        required = NEVER_COMPACT | dict(configs)
        async with reachable():
            topic = await self._describe(name)
            if topic is None:
                await self._create(name, partitions, required)
            while topic is None:
                await asyncio.sleep(NEW_TOPIC_POLL_S)
                topic = await self._describe(name)
        wrong = [key for key, value in required.items() if topic.configs.get(key, value) != value]
        if wrong:
            found = ", ".join(f"{key}={topic.configs[key]}" for key in wrong)
            wanted = ",".join(f"{key}={required[key]}" for key in wrong)
            raise ConfigError(
                f"the Kafka topic {name} has {found}, so Kafka would delete records that are still needed. Run: "
                f"kafka-configs.sh --bootstrap-server HOST:PORT --alter --topic {name} --add-config {wanted}"
            )
        return topic

    async def partitions(self, name: str) -> int:
        """How many partitions a topic has: 0 if it does not exist."""
        async with reachable():
            (described,) = await self._admin.describe_topics([name])
            if not _exists(name, described["error_code"], right="Describe"):
                return 0
        return len(described["partitions"])

    async def _describe(self, name: str) -> Topic | None:
        partitions = await self.partitions(name)
        if not partitions:
            return None
        (response,) = await self._admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
        (resource,) = response.to_object()["resources"]
        if not _exists(name, resource["error_code"], right="DescribeConfigs"):
            return None
        configs = {entry["config_names"]: entry["config_value"] for entry in resource["config_entries"]}
        return Topic(partitions, configs)

    async def _create(self, name: str, partitions: int, configs: Mapping[str, str]) -> None:
        replicas = self._replicas
        if replicas is None:
            cluster = await self._admin.describe_cluster()
            replicas = min(3, len(cluster["brokers"]))
        in_sync = replicas // 2 + 1 if replicas > 2 else 1
        configs = {**configs, "min.insync.replicas": str(in_sync), TIMESTAMP_TYPE: BROKER_TIME}
        response = await self._admin.create_topics([NewTopic(name, partitions, replicas, topic_configs=configs)])
        for _, code, *detail in response.topic_errors:
            error = errors.for_code(code)
            if error in CANNOT_CREATE:
                raise ConfigError(
                    f"Kafka refused to create the topic {name} ({error.__name__}: {detail[0]}); "
                    "allow it, or create the topic as docs/stores.md shows"
                )
            if error not in (errors.NoError, errors.TopicAlreadyExistsError):
                raise error(*detail)


def _exists(name: str, code: int, right: str) -> bool:
    """Read the error code in an answer about a topic, to a request that needs `right`."""
    error = errors.for_code(code)
    if error in DENIALS:
        raise ConfigError(f"Kafka denies this user {right} on the topic {name}; docs/stores.md lists the ACLs")
    if error is errors.InvalidTopicError:
        raise ConfigError(f"RANKCAST_KAFKA_PREFIX: {name} cannot name a topic; use letters, digits, '.', '_' and '-'")
    if error is not errors.NoError and error not in ABSENT:
        raise error(name)
    return error is errors.NoError
