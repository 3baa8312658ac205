"""Waiting, without holding maintenance up, for the workers to pass what the log held at some moment."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from pubsub.log import Positions, ScoreLog, reached

WAIT_S = 0.4  # in one round
POLL_S = 0.03


class Barrier:
    def __init__(self, log: ScoreLog) -> None:
        self._log = log
        self._target: Positions | None = None

    async def is_passed(self, *readers: Callable[[], Awaitable[Positions]]) -> bool:
        """Whether these have come as far as the log had at the first call since the last True."""
        self._target = self._target or await self._log.ends()
        deadline = time.monotonic() + WAIT_S
        for read in readers:
            while not reached(await read(), self._target):
                if time.monotonic() > deadline:
                    return False
                await asyncio.sleep(POLL_S)
        self._target = None
        return True
