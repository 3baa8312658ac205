"""Deciding whether to let work gather into larger batches.

A write to a store costs as much as a hundred results do, so under a crowd it pays to pause between writes. But a few
callers who each wait for their answer send nothing during a pause, and it only slows them down. A pause itself shows
which is the case: either work was still arriving at its end, or all had gone quiet.
"""

import time

SHORTEST_REST_S = 0.02
LONGEST_REST_S = 1.0


class Pacer:
    """Keeps batches `interval_s` apart for as long as that pays.

    After a pause that did not pay, it rests: batches follow each other at once. Then it tries another pause. Rests
    grow with each pause that is wasted, and shrink with each that pays.
    """

    def __init__(self, interval_s: float) -> None:
        self.interval_s = interval_s
        self._next_batch_at = 0.0
        self._rest_s = SHORTEST_REST_S
        self._resting_until = 0.0

    @property
    def resting(self) -> bool:
        """Whether pauses are left out for now."""
        return time.monotonic() < self._resting_until

    def note_batch(self, started_at: float, busy: bool) -> None:
        """Note a batch, by the monotonic clock. Unless it shows that callers are `busy`, the next need not wait."""
        pausing = busy and started_at >= self._resting_until
        self._next_batch_at = started_at + self.interval_s if pausing else 0.0

    def pause_s(self) -> float:
        """How long to wait before the next batch."""
        return max(self._next_batch_at - time.monotonic(), 0.0)

    def note_pause(self, quiet_s: float) -> None:
        """Note that a pause has ended, `quiet_s` after the last piece of work arrived."""
        if quiet_s < self.interval_s / 2:
            self._rest_s = max(self._rest_s / 2, SHORTEST_REST_S)
        else:
            self._resting_until = time.monotonic() + self._rest_s
            self._rest_s = min(self._rest_s * 2, LONGEST_REST_S)
