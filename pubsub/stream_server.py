"""The Redis that keeps a score log: its keys, its scripts, and what its errors mean."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files

from redis.asyncio import Redis
from redis.commands.core import AsyncScript
from redis.exceptions import OutOfMemoryError, ResponseError

from boards.errors import ConfigError, Unavailable
from pubsub.redis_calls import FAILURES, TIMEOUT_S, deadline, explain, require_fit

NAME = "the score log's Redis"
KEY = "rc1log"  # the log's description; every other key starts with this
CATALOG_KEY = f"{KEY}:catalog"
REWRITE_POLL_S = 0.05

logger = logging.getLogger(__name__)


def partition_key(partition: int) -> str:
    return f"{KEY}:{partition}"


def load_script(redis: Redis, name: str) -> AsyncScript:
    return redis.register_script((files("pubsub") / "lua" / f"{name}.lua").read_text())


@asynccontextmanager
async def reachable(timeout_s: float = TIMEOUT_S) -> AsyncIterator[None]:
    """Bound some calls in time, and turn their failures into Unavailable."""
    try:
        async with deadline(timeout_s):
            yield
    except OutOfMemoryError:
        raise Unavailable("the score log is full; see that the apply and ledger workers are running") from None
    except FAILURES as error:
        raise explain(NAME, error) from error


async def check_server(redis: Redis) -> None:
    """Refuse a server that is too old, or that may drop the log to make room."""
    async with reachable():
        info = await redis.info()
    require_fit(NAME, info)
    policy = info.get("maxmemory_policy", "")
    if policy.startswith("allkeys"):  # the other policies drop only keys that expire, and no message does
        raise ConfigError(f"{NAME} may evict acknowledged results ({policy}); set its maxmemory-policy to noeviction")


async def rewrite_append_only_file(redis: Redis) -> None:
    """Have Redis write its file anew from what it holds now, and wait until it has."""
    # A rewrite that is under way began before the trim, so it does not count.
    persistence = await _await_no_rewrite(redis)
    if not persistence.get("aof_enabled"):
        return
    async with reachable():
        try:
            # The snapshot format copies a stream's blocks whole, with the trimmed entries that are still in them.
            await redis.config_set("aof-use-rdb-preamble", "no")
        except ResponseError as error:
            logger.warning("%s keeps trimmed results in its file until its host rewrites it: %s", NAME, error)
            return
        await redis.bgrewriteaof()
    persistence = await _await_no_rewrite(redis)
    if persistence["aof_last_bgrewrite_status"] != "ok":
        raise Unavailable(f"{NAME} could not rewrite its append-only file; see its log")


async def _await_no_rewrite(redis: Redis) -> dict[str, object]:
    while True:
        async with reachable():
            persistence: dict[str, object] = await redis.info("persistence")
        if not persistence.get("aof_rewrite_in_progress") and not persistence.get("aof_rewrite_scheduled"):
            return persistence
        await asyncio.sleep(REWRITE_POLL_S)
