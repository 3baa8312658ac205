"""Waiting for a worker to come to a position in the log."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from boards.errors import Unavailable
from pubsub.log import Positions, reached

STALL_S = 20.0  # without progress, after which a worker is taken not to be running


async def until(worker: str, read: Callable[[], Awaitable[Positions]], target: Positions) -> None:
    last, deadline = None, 0.0
    positions = await read()
    while not reached(positions, target):
        if positions != last:
            last, deadline = positions, time.monotonic() + STALL_S
        elif time.monotonic() > deadline:
            raise Unavailable(f"the {worker} worker is not catching up with the score log; see that it is running")
        await asyncio.sleep(0.05)
        positions = await read()
