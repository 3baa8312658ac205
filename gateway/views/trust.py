"""Whether a lane's rankings may be shown, and whether they are fresh."""

import time

from boards.errors import Unavailable
from gateway.views.log_watch import LogWatch
from gateway.views.mirror import Mirror
from pubsub.log import Positions, reached

UPDATING_AFTER_S = 1.5  # with the half second between samples of the log, the promised two seconds
START_GRACE_S = 10.0  # for which a new gateway prefers no table to an old one that is catching up


class Trust:
    """A promoted replica, an old snapshot or a fresh rebuild may hold less than screens have already shown.

    Such a lane is not shown until it has caught up with that, and has made its repairs again. Those need PostgreSQL,
    which may be down, so they are waited for only briefly.
    """

    def __init__(self, mirror: Mirror, log: LogWatch, delay: int) -> None:
        self.problem: Unavailable | None = Unavailable("the rankings have not been read yet")
        self.behind = False  # they may be shown, as `updating`
        self.caught_up = bool(delay)  # it has had everything that was reported before this gateway started
        self._mirror = mirror
        self._log = log
        self._delay = delay
        self._shown_positions: Positions = {}
        self._shown_settled: Positions = {}
        self._start_grace_ends = time.monotonic() + START_GRACE_S
        self._repair_grace_ends = 0.0

    def lag_s(self) -> float:
        return max(self._log.lag_s(self._mirror.positions) - self._delay, 0)

    def note_unreadable(self, problem: Unavailable) -> None:
        self.problem = problem
        self._repair_grace_ends = time.monotonic() + UPDATING_AFTER_S

    def judge(self) -> None:
        """Looks at the mirror as it is now."""
        mirror, now = self._mirror, time.monotonic()
        self.caught_up = self.caught_up or reached(mirror.positions, self._log.first or {})
        self.behind = not self.caught_up or self.lag_s() > UPDATING_AFTER_S
        is_starting = not self.caught_up and now < self._start_grace_ends
        if is_starting or not reached(mirror.positions, self._shown_positions):
            self.note_unreadable(Unavailable("the rankings are catching up with the score log"))
        elif reached(mirror.settled, self._shown_settled) or now >= self._repair_grace_ends:
            self.problem = None

    def note_shown(self) -> None:
        if not self.problem:
            self._shown_positions, self._shown_settled = dict(self._mirror.positions), dict(self._mirror.settled)
