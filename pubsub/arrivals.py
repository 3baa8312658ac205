"""Telling how long ago a message reached the log, even if the clock that stamped it was wrong."""

import time
from bisect import bisect_right
from collections import defaultdict, deque
from typing import NamedTuple

from pubsub.log import Positions


class Growth(NamedTuple):
    """A partition grew to `end` between two moments of the monotonic clock."""

    end: int
    earliest: float
    latest: float


class Arrivals:
    """Watches the log grow, by a clock that nobody can set, and holds each message's stamp to what it saw."""

    def __init__(self) -> None:
        self._growth: defaultdict[int, deque[Growth]] = defaultdict(deque)
        self._ends: Positions = {}
        self._asked_at = float("-inf")
        self._first_clock_offset = _clock_offset()

    def note_ends(self, ends: Positions, asked_at: float) -> None:
        """Note where the log ends, in answer to a request that was sent at `asked_at`."""
        now = time.monotonic()
        for partition, end in ends.items():
            growth = self._growth[partition]
            while growth and growth[-1].end > end:  # the log went back
                growth.pop()
            if end != self._ends.get(partition):
                growth.append(Growth(end, self._asked_at, now))
        self._ends = ends
        self._asked_at = asked_at

    def forget_before(self, moment: float) -> None:
        """Keep of the growth before that moment only that it had happened by then."""
        for growth in self._growth.values():
            while len(growth) > 1 and growth[1].latest < moment:
                growth.popleft()
                growth[0] = growth[0]._replace(earliest=float("-inf"))

    def arrived_at(self, partition: int, offset: int, sent_at: int) -> float:
        """When a message reached the log, by the monotonic clock. `sent_at` is its stamp, in milliseconds."""
        # If this machine's clock has been set since the watch began, the reading that makes the message younger counts.
        stamped = sent_at / 1000 - min(_clock_offset(), self._first_clock_offset)
        growth = self._growth[partition]
        index = bisect_right(growth, offset, key=lambda step: step.end)
        if index == len(growth):  # it came after the last look
            return min(max(stamped, self._asked_at), time.monotonic())
        return min(max(stamped, growth[index].earliest), growth[index].latest)


def _clock_offset() -> float:
    return time.time() - time.monotonic()
