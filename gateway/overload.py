"""When to shed reports: only while the apply workers run and are being outpaced.

A worker that is down, or is working off a backlog, is no reason. The log is there so that the game can go on reporting.
"""

from collections import deque
from itertools import pairwise

SHED_AFTER_S = 5.0  # of lag: a shorter burst is absorbed by the log
WINDOW = 4  # observations, half a second apart


class Overload:
    def __init__(self) -> None:
        self.shedding = False
        self._seen: deque[tuple[int, int]] = deque(maxlen=WINDOW + 1)

    def observe(self, logged: int, applied: int, lag_s: float) -> None:
        """`logged` and `applied` count messages, from any start."""
        self._seen.append((logged, applied))
        arrived, done = logged - self._seen[0][0], applied - self._seen[0][1]
        working = len(self._seen) > WINDOW and all(old[1] < new[1] for old, new in pairwise(self._seen))
        self.shedding = lag_s > SHED_AFTER_S and working and arrived > done
