"""Doing things at set times, however slowly they are answered."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any


async def on_schedule(rate: float, seconds: float, act: Callable[[float], None], tick_s: float = 0.001) -> int:
    """Calls `act` with the time at which it was due, `rate` times a second. Returns the number of calls."""
    start, count = time.monotonic(), max(round(rate * seconds), 1)
    awake_at = start
    for number in range(count):
        due = start + number / rate
        if due > awake_at:
            await asyncio.sleep(max(due - time.monotonic(), tick_s))
            while (awake_at := time.monotonic()) < due:  # uvloop's timers may be up to a millisecond early
                await asyncio.sleep(0.001)
        act(due)
    await asyncio.sleep(start + seconds - time.monotonic())
    return count


@asynccontextmanager
async def meanwhile(work: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
