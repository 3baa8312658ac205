"""Running one role as this process."""

import asyncio
import gc
import logging
import signal
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

import uvloop

from boards.errors import ConfigError, Unavailable
from rankcast.runtime.config_file import read_config
from rankcast.runtime.connections import PATIENT, Timeouts, open_stores
from rankcast.runtime.logs import start_logging
from rankcast.runtime.settings import Settings, read_settings
from workers.ledger.opening import open_stores_with
from workers.retry import Retry
from workers.stores import Stores

CHECK_TIMEOUT_S = 2.0

logger = logging.getLogger(__name__)


def run_role(
    name: str, settings: Settings, role: Callable[[Stores], Awaitable[None]], timeouts: Timeouts = PATIENT
) -> None:
    """Returns on SIGTERM or SIGINT. Raises ConfigError at start, and exits 1 if a store turns out to be wrong later."""
    start_logging(name, settings.log_format)

    async def main() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, lambda: task and not task.cancelling() and task.cancel())
        try:
            async with open_stores(settings, timeouts) as stores:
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


def prepare_stores(environment: Mapping[str, str], config: Path | None) -> None:
    """Does what a ledger worker does as it starts, so that roles which start next find the file's boards."""

    async def prepare() -> None:
        async with open_stores(read_settings(environment)) as stores:
            await _check_stores(stores)
            await Retry("preparing the stores").until_done(lambda: open_stores_with(stores, read_config(config)))

    asyncio.run(prepare())


def collect_garbage_rarely() -> None:
    """Batches make many short-lived objects and no cycles, and each collection would look at them all."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 50)


async def _check_stores(stores: Stores) -> None:
    """Refuses a store that is set up so that it cannot work.

    One that is down or slow is checked when it is first used.
    """

    async def check(store_check: Callable[[], Awaitable[None]]) -> None:
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(CHECK_TIMEOUT_S):
                await store_check()

    checks = [check(store.check) for store in (stores.log, stores.redis, stores.postgres)]
    for outcome in await asyncio.gather(*checks, return_exceptions=True):
        if outcome is not None:
            raise outcome
