"""What every call to a Redis needs, be it the log's or the rankings': a deadline, and errors that name their cause."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from redis import exceptions
from redis.asyncio.sentinel import MasterNotFoundError

from boards.errors import ConfigError, Unavailable

TIMEOUT_S = 3.0
OLDEST_VERSION = 7
FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError)


class Misconfigured(Unavailable):
    """A failure that waiting is unlikely to end. A role that is starting refuses it, and a running one waits."""


@asynccontextmanager
async def deadline(timeout_s: float = TIMEOUT_S) -> AsyncIterator[None]:
    """Bound some calls to redis-py in time, and see that a cancellation during them is not lost.

    Its clients for a cluster and for Sentinels send through `asyncio.wait_for`, which on Python 3.11 swallows a
    cancellation that comes just as the send ends. The task still counts it, so it is raised here.
    """
    task = asyncio.current_task()
    assert task
    cancellations = task.cancelling()
    try:
        async with asyncio.timeout(timeout_s):
            yield
    finally:
        if task.cancelling() > cancellations:
            raise asyncio.CancelledError


@contextmanager
def refusing_misconfiguration() -> Iterator[None]:
    """For the check at a role's start."""
    try:
        yield
    except Misconfigured as error:
        raise ConfigError(error.message) from None


def require_fit(server: str, info: Mapping[str, Any], clustered: bool = False) -> None:
    """Refuse a server that cannot do the work, going by its answer to INFO."""
    version = str(info["redis_version"])
    if int(version.partition(".")[0]) < OLDEST_VERSION:
        raise ConfigError(f"{server} is version {version}; Rankcast needs Redis {OLDEST_VERSION} or newer, or Valkey")
    mode = info.get("redis_mode") or info.get("server_mode")
    if mode == "sentinel":
        raise ConfigError(f"{server} is a Sentinel; use a URL such as redis+sentinel://HOST:PORT/NAME")
    if mode == "cluster" and not clustered:
        raise ConfigError(f"{server} is a node of a cluster; only the rankings can use one, by redis+cluster://HOST")


def explain(server: str, error: BaseException) -> Unavailable:
    """Say why a call failed. `server` is how a sentence about that server starts.

    Anyone may be shown the message, so it names no host and no key. The error itself goes to the log as its cause.
    """
    causes = list(_causes(error))
    if isinstance(error, MasterNotFoundError):
        return _explain_sentinels(server, str(error))
    if any(isinstance(cause, exceptions.AuthenticationError) for cause in causes):
        return Misconfigured(f"{server} refused authentication; check the user and password in its URL")
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return Misconfigured(f"{server} has a certificate that is not trusted; check ssl_ca_certs in its URL")
    if isinstance(error, exceptions.NoPermissionError):
        return Misconfigured(f"{server} denied a command to this user; allow it `~* &* +@all`")
    if "Cluster mode is not enabled" in str(error):
        return Misconfigured(f"{server} is not a cluster; take +cluster out of its URL")
    if isinstance(error, exceptions.BusyLoadingError):
        return Unavailable(f"{server} is still loading its data")
    if isinstance(error, exceptions.ReadOnlyError):
        return Unavailable(f"{server} is a replica, and takes no writes")
    if isinstance(error, exceptions.MaxConnectionsError) or "max number of clients" in str(error):
        return Unavailable(f"{server} has too many connections")
    if isinstance(error, TimeoutError | exceptions.TimeoutError):
        return Unavailable(f"{server} did not answer in time")
    if any(isinstance(cause, OSError | exceptions.ConnectionError) for cause in causes):
        return Unavailable(f"{server} cannot be reached ({type(error).__name__})")
    return Unavailable(f"{server} refused a command ({type(error).__name__})")


def _explain_sentinels(server: str, report: str) -> Unavailable:
    """redis-py keeps only the text of what each Sentinel's connection raised."""
    if "AuthenticationError" in report:
        return Misconfigured(
            f"{server} has Sentinels that refused authentication; add ?sentinel_password=PASSWORD to its URL, "
            "with nothing after the = if they have none"
        )
    if "CERTIFICATE_VERIFY_FAILED" in report:
        return Misconfigured(f"{server} has Sentinels whose certificate is not trusted; check ssl_ca_certs in its URL")
    if "ConnectionError" in report or "TimeoutError" in report:
        return Unavailable(f"{server} has Sentinels that cannot be reached, and no other names a primary")
    return Unavailable(f"{server} has no primary that is up, under the name in its URL, say its Sentinels")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
