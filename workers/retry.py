"""How a worker outlasts a store that is down."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

from boards.errors import Unavailable
from storage.rankings.shard import Stale

T = TypeVar("T")

RETRY_S = 0.2
COMPLAIN_AFTER_S = 2.0  # a shorter outage is a start-up or a hand-over, not news
COMPLAIN_EVERY_S = 30.0

logger = logging.getLogger(__name__)


class Retry:
    """Waits out Unavailable, and says in the log what is holding the work up."""

    def __init__(self, work: str) -> None:
        self._work = work
        self._complain_at: float | None = None
        self._complained = False

    async def until_done(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                outcome = await attempt()
            except Unavailable as error:
                await self.failed(error)
            except asyncio.CancelledError as error:
                task = asyncio.current_task()
                if task and task.cancelling():
                    raise
                # A library let out a cancellation of its own. A task group would take that for a clean end.
                await self.failed(Unavailable(f"a store's client gave up ({error!r})"))
            else:
                self.succeeded()
                return outcome

    async def for_ever(self, attempt: Callable[[], Awaitable[object]], pause_s: float = 0) -> NoReturn:
        while True:
            await self.until_done(attempt)
            await asyncio.sleep(pause_s)

    async def failed(self, error: Unavailable) -> None:
        """Notes a failure, and pauses.

        A first Stale only means that something must be read again, so it goes on at once.
        """
        is_first = self._complain_at is None
        self.note_failure(error)
        if not (is_first and isinstance(error, Stale)):
            await asyncio.sleep(RETRY_S)

    def note_failure(self, error: Unavailable) -> None:
        now = time.monotonic()
        if self._complain_at is None:
            self._complain_at = now + COMPLAIN_AFTER_S
        elif now >= self._complain_at:
            logger.warning("%s is waiting: %s%s", self._work, error, f": {error.__cause__}" if error.__cause__ else "")
            self._complain_at, self._complained = now + COMPLAIN_EVERY_S, True

    def succeeded(self) -> None:
        if self._complained:
            logger.info("%s goes on", self._work)
        self._complain_at, self._complained = None, False
