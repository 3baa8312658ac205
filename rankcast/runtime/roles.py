"""Running one role as this process."""

import asyncio
import gc
import logging
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress

import uvloop

from boards.board import Boards
from boards.config import require_same_rules
from boards.errors import ConfigError, Unavailable
from rankcast.runtime.connections import open_stores
from rankcast.runtime.logs import start_logging
from rankcast.runtime.settings import Settings
from storage.generations import current_generation, lanes_of
from storage.ledger import Ledger
from storage.state import stored_rules
from workers.rebuild import require_shardable
from workers.stores import Stores

CHECK_TIMEOUT_S = 2.0

logger = logging.getLogger(__name__)


def run_role(
    name: str,
    settings: Settings,
    boards: Boards,
    role: Callable[[Stores], Awaitable[None]],
    query_timeout_s: float = 3600,
) -> None:
    """Returns on SIGTERM or SIGINT. Raises ConfigError at start, and exits 1 if the rules change later."""
    start_logging(name, settings.log_format)

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, lambda: task and not task.cancelling() and task.cancel())
        with suppress(asyncio.CancelledError):
            async with open_stores(settings, boards, query_timeout_s) as stores:
                await _check_rules(stores)
                # Batches make many short-lived objects and no cycles, and each collection would look at them all.
                gc.freeze()
                gc.set_threshold(50_000, 10, 50)
                await role(stores)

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


async def _check_rules(stores: Stores) -> None:
    """Against the ledger, or else against Redis. With both down, the role checks as it goes."""
    if shards := stores.policy.shards:
        require_shardable(stores, shards, shards)
    with suppress(Unavailable, TimeoutError):
        generation = await asyncio.wait_for(
            current_generation(stores.redis, lanes_of(stores.boards)[0]), CHECK_TIMEOUT_S
        )
        require_shardable(stores, len(generation.shards), generation.layout.partitions)
    try:
        async with asyncio.timeout(CHECK_TIMEOUT_S), stores.postgres.connection() as connection:
            require_same_rules(stores.boards, await Ledger(connection).rules())
    except (Unavailable, TimeoutError):
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(CHECK_TIMEOUT_S):
                generation = await current_generation(stores.redis, lanes_of(stores.boards)[0])
                require_same_rules(stores.boards, stored_rules(await generation.states()))
