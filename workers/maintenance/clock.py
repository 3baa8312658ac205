"""The time that maintenance goes by. What it does when a time has come cannot be taken back, so it doubts the clock."""

import time
from collections.abc import Callable

from boards.definitions.periods import now_ms

TOLERANCE_MS = 60_000
START_TOLERANCE_MS = 12 * 3_600_000  # beyond the last time that is known from before this process
BELIEVE_AFTER_S = 300.0


class SteadyClock:
    """The system's clock, except that a leap forward counts only once it has lasted for five minutes."""

    def __init__(
        self, last_known_ms: int | None, wall: Callable[[], int] = now_ms, elapsed: Callable[[], float] = time.monotonic
    ) -> None:
        self._wall = wall
        self._elapsed = elapsed
        self._trusted_ms = wall() if last_known_ms is None else min(wall(), last_known_ms + START_TOLERANCE_MS)
        self._trusted_at = elapsed()
        self._leapt_at: float | None = None

    def now_ms(self) -> int:
        wall, elapsed = self._wall(), self._elapsed()
        steady = self._trusted_ms + int((elapsed - self._trusted_at) * 1000)
        if wall > steady + TOLERANCE_MS:
            self._leapt_at = elapsed if self._leapt_at is None else self._leapt_at
            if elapsed - self._leapt_at < BELIEVE_AFTER_S:
                return steady
        self._trusted_ms, self._trusted_at, self._leapt_at = wall, elapsed, None
        return wall
