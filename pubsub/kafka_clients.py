"""Starting, stopping and calling aiokafka's clients. Everything that reaches into that library's insides is here."""

import asyncio
import functools
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiokafka.admin.client
import aiokafka.client
from aiokafka import AIOKafkaConsumer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts
from aiokafka.protocol.metadata import MetadataRequest

from boards.errors import Unavailable

CALL_TIMEOUT_S = 10.0
START_TIMEOUT_S = 30.0  # includes joining a group, which may wait for a dead member to time out
STOP_TIMEOUT_S = 1.0  # a client that cannot reach its broker would wait for ever to say goodbye
PROBE_TIMEOUT_S = 1.0
DENIALS = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
)

# A broker with default settings creates any topic that a client asks about, with one partition and a week's retention.
# The request has a flag against that, but aiokafka has no option for it.
for _module in (aiokafka.client, aiokafka.admin.client):
    _module.MetadataRequest = functools.partial(MetadataRequest, allow_auto_topic_creation=False)


class NoBroker(Unavailable):
    """No broker let a client in. aiokafka does not say why; `diagnose` finds out."""


@asynccontextmanager
async def reachable(timeout_s: float = CALL_TIMEOUT_S) -> AsyncIterator[None]:
    """Bound some calls in time, and turn their failures into Unavailable."""
    try:
        async with asyncio.timeout(timeout_s):
            yield
    except DENIALS as error:
        raise Unavailable(f"Kafka denied a request ({type(error).__name__}); see docs/stores.md for ACLs") from error
    except (TimeoutError, errors.KafkaTimeoutError, errors.RequestTimedOutError) as error:
        raise Unavailable("Kafka did not answer in time") from error
    except (errors.KafkaConnectionError, errors.NodeNotReadyError, OSError) as error:
        raise NoBroker(f"Kafka cannot be reached ({type(error).__name__})") from error
    except errors.KafkaError as error:
        raise Unavailable(f"Kafka refused a request ({type(error).__name__})") from error


async def diagnose(connection: Mapping[str, Any]) -> Unavailable:
    """Say why no broker let a client in, by seeing how far a plain connection gets."""
    for host, port, _ in collect_hosts(connection["bootstrap_servers"]):
        try:
            async with asyncio.timeout(PROBE_TIMEOUT_S):
                _, writer = await asyncio.open_connection(host, port, ssl=connection.get("ssl_context"))
        except ssl.SSLCertVerificationError:
            return Unavailable("Kafka has a certificate that is not trusted; check RANKCAST_KAFKA_CA")
        except (ssl.SSLError, ConnectionResetError):
            return Unavailable("Kafka broke off the TLS handshake; check RANKCAST_KAFKA_TLS, and the port")
        except OSError:
            continue
        writer.transport.abort()
        return Unavailable(
            "Kafka takes connections but did not let this one in. Unless it is starting, check the authentication: "
            "RANKCAST_KAFKA_SASL, RANKCAST_KAFKA_USERNAME, RANKCAST_KAFKA_PASSWORD and RANKCAST_KAFKA_TLS"
        )
    return Unavailable("Kafka cannot be reached")


async def started(client: Any) -> Any:
    """Start a client, or else leave nothing of it behind."""
    try:
        async with reachable(START_TIMEOUT_S):
            await client.start()
    except BaseException:
        await stop(client)
        raise
    return client


async def stop(client: Any) -> None:
    """Stop a client, whatever state it is in."""
    with suppress(Unavailable):
        async with reachable(STOP_TIMEOUT_S):
            stopping = client.close() if isinstance(client, AIOKafkaAdminClient) else client.stop()
            await asyncio.gather(stopping, return_exceptions=True)
    if isinstance(client, AIOKafkaConsumer):
        # One that is stopped while it retries raises a CancelledError of its own, and leaves its sockets open.
        await client._client.close()


@asynccontextmanager
async def running(client: Any) -> AsyncIterator[Any]:
    await started(client)
    try:
        yield client
    finally:
        await stop(client)


class LazyClient:
    """A client that is started when it is first needed, and then shared."""

    def __init__(self, start: Callable[[], Awaitable[Any]]) -> None:
        self._start = start
        self._client: Any = None
        self._starting = asyncio.Lock()

    async def get(self) -> Any:
        if self._client is None:
            async with self._starting:
                if self._client is None:
                    self._client = await self._start()
        return self._client

    async def close(self, only: Any = None) -> None:
        """Stop the client, or `only` that one if it is still the client. The next `get` starts another."""
        client = self._client
        if client is not None and only in (None, client):
            self._client = None
            await stop(client)
