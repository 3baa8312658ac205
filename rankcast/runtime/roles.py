"""Running one role as this process."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import uvloop

from boards.definitions.board import Boards
from boards.definitions.parsing import require_same_rules
from boards.errors import ConfigError, Unavailable
from rankcast.runtime.connections import PATIENT, Timeouts, open_stores
from rankcast.runtime.logs import start_logging
from rankcast.runtime.settings import Settings
from storage.ledger.reading import Ledger
from storage.rankings.generations import current_generation, lanes_of
from storage.rankings.state import stored_rules
from workers.maintenance.rebuild import require_shardable
from workers.stores import Stores

T = TypeVar("T")

CHECK_TIMEOUT_S = 2.0

logger = logging.getLogger(__name__)


def run_role(
    name: str,
    settings: Settings,
    boards: Boards,
    role: Callable[[Stores], Awaitable[None]],
    timeouts: Timeouts = PATIENT,
) -> None:
    """Returns on SIGTERM or SIGINT. Raises ConfigError at start, and exits 1 if the rules change later."""
    start_logging(name, settings.log_format)
    if sys.version_info < (3, 12):
        asyncio.wait_for = _wait_for  # type: ignore[assignment]

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, lambda: task and not task.cancelling() and task.cancel())
        try:
            async with open_stores(settings, boards, timeouts) as stores:
                await _check_stores(stores)
                collect_garbage_rarely()
                await role(stores)
        except asyncio.CancelledError:
            if not (task and task.cancelling()):  # not a signal, so not a clean end
                raise

    try:
        uvloop.run(main())
    except ExceptionGroup as group:
        refused, others = group.split(ConfigError)
        if others or not refused:
            raise
        cause: BaseException = refused
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        logger.error("stopping: %s", cause)
        raise SystemExit(1) from None


def collect_garbage_rarely() -> None:
    """Batches make many short-lived objects and no cycles, and each collection would look at them all."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 50)


async def _wait_for(work: Awaitable[T], timeout: float | None) -> T:
    """Python 3.11's own can swallow a cancellation. redis-py uses it for each send, so SIGTERM could go unheeded."""
    async with asyncio.timeout(timeout):
        return await work


async def _check_stores(stores: Stores) -> None:
    """What a store that is down cannot tell now, the role checks as it goes."""
    live = lanes_of(stores.boards)[0]

    async def shards() -> None:
        require_shardable(stores, stores.policy.shards or 1, stores.policy.shards or 1)
        if await stores.redis.evicts():
            raise ConfigError("Redis would evict rankings when it is full; set its maxmemory-policy to noeviction")
        layout = (await current_generation(stores.redis, live)).layout
        require_shardable(stores, layout.shards, layout.partitions)

    async def ledger_rules() -> None:
        async with stores.postgres.connection() as connection:
            require_same_rules(stores.boards, await Ledger(connection).rules())

    async def redis_rules() -> None:
        generation = await current_generation(stores.redis, live)
        require_same_rules(stores.boards, stored_rules(await generation.states()))

    await _ran(shards)
    if not await _ran(ledger_rules):
        await _ran(redis_rules)


async def _ran(check: Callable[[], Awaitable[None]]) -> bool:
    with suppress(Unavailable, TimeoutError):
        await asyncio.wait_for(check(), CHECK_TIMEOUT_S)
        return True
    return False
