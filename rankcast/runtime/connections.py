"""From settings to the clients of the stores."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from boards.errors import ConfigError
from pubsub.following import CatalogFollower
from pubsub.log import ScoreLog
from pubsub.stream import StreamLog
from rankcast.runtime.settings import Settings
from storage.ledger.postgres import Postgres
from storage.rankings.address import RedisAddress
from storage.rankings.server import RedisServer
from workers.stores import Stores

if TYPE_CHECKING:
    from pubsub.kafka_cluster import KafkaCluster


class Timeouts(NamedTuple):
    redis_s: float
    postgres_s: float


PATIENT = Timeouts(3, 3600)  # ranking a closed period is one query


def kafka_cluster(settings: Settings) -> "KafkaCluster":
    from aiokafka.helpers import create_ssl_context

    from pubsub.kafka_cluster import KafkaCluster

    if not settings.kafka:
        raise _unset("KAFKA")
    protocol = ("SASL_" if settings.kafka_sasl else "") + (
        "SSL" if settings.kafka_tls or settings.kafka_ca else "PLAINTEXT"
    )
    options: dict[str, Any] = {
        "bootstrap_servers": settings.kafka.replace(" ", "").split(","),
        "security_protocol": protocol,
    }
    if protocol.endswith("SSL"):
        try:
            options["ssl_context"] = create_ssl_context(cafile=settings.kafka_ca or None)
        except OSError as error:
            raise ConfigError(f"RANKCAST_KAFKA_CA is not a PEM file that can be read: {error}") from None
    if settings.kafka_sasl:
        options["sasl_mechanism"] = settings.kafka_sasl
        options["sasl_plain_username"], options["sasl_plain_password"] = (
            settings.kafka_username,
            settings.kafka_password,
        )
    return KafkaCluster(settings.kafka_prefix, settings.kafka_replicas, options)


@asynccontextmanager
async def open_stores(settings: Settings, timeouts: Timeouts = PATIENT) -> AsyncIterator[Stores]:
    """Nothing connects before it is used."""
    for name, value in (("REDIS_URL", settings.redis_url), ("POSTGRES_URL", settings.postgres_url)):
        if not value:
            raise _unset(name)
    redis = RedisServer(
        RedisAddress(settings.redis_url, "RANKCAST_REDIS_URL"), settings.read_from_replicas, timeouts.redis_s
    )
    log, postgres = _score_log(settings), Postgres(settings.postgres_url, timeouts.postgres_s)
    async with AsyncExitStack() as closing:
        for store in (log, redis, postgres):
            closing.push_async_callback(store.close)
        follower = CatalogFollower(log, await closing.enter_async_context(log.catalog_reader()))
        yield Stores(follower, log, redis, postgres, settings)


def _score_log(settings: Settings) -> ScoreLog:
    if settings.kafka:
        from pubsub.kafka import KafkaLog  # a tenth of a second that the embedded log need not wait for

        return KafkaLog(kafka_cluster(settings), settings.partitions)
    if not settings.stream_url:
        raise _unset("KAFKA or RANKCAST_STREAM_URL")
    if settings.stream_url == settings.redis_url or "+cluster" in settings.stream_url.partition(":")[0]:
        raise ConfigError("RANKCAST_STREAM_URL must be a single Redis of its own: a full one could not be drained")
    return StreamLog(RedisAddress(settings.stream_url, "RANKCAST_STREAM_URL").client(), settings.partitions)


def _unset(name: str) -> ConfigError:
    return ConfigError(f"RANKCAST_{name} is not set; set it, or use `rankcast serve`, which brings its own servers")
