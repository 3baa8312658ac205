"""Where the score log has ended at each recent moment, which turns a worker's position into a lag in seconds."""

import time
from bisect import bisect_left
from collections.abc import Mapping

from boards.errors import Unavailable
from pubsub.log import Positions, ScoreLog, reached

MAX_SAMPLES = 8000  # over an hour of a log that never rests: longer than any delay


class LogWatch:
    def __init__(self, log: ScoreLog) -> None:
        self._log = log
        self._samples: list[tuple[float, Positions]] = []
        self.first: Positions | None = None  # what had been reported before this gateway started
        self.problem: Unavailable | None = Unavailable("the score log has not answered yet")

    @property
    def ends(self) -> Positions:
        return self._samples[-1][1] if self._samples else {}

    async def sample(self) -> None:
        try:
            ends = await self._log.ends()
        except Unavailable as problem:
            self.problem = problem
            return
        self.problem, self.first = None, self.first or ends
        if not self._samples or ends != self._samples[-1][1]:
            self._samples.append((time.monotonic(), ends))
            if len(self._samples) > MAX_SAMPLES:
                del self._samples[: MAX_SAMPLES // 10]

    def lag_s(self, positions: Mapping[int, int]) -> float:
        """At least how long the oldest message past these positions has waited."""
        index = bisect_left(self._samples, True, key=lambda sample: not reached(positions, sample[1]))
        return time.monotonic() - self._samples[index][0] if index < len(self._samples) else 0.0
