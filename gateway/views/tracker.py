"""What follows for a gateway from a lane's state: which views have changed, and whether they can be trusted."""

import asyncio
import itertools
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NoReturn

from boards.definitions.leaderboards import board_of
from boards.errors import Unavailable
from gateway.views.log_watch import LogWatch
from gateway.views.mirror import Mirror, News
from pubsub.log import Positions, reached
from pubsub.notices import Notice
from storage.rankings import state as fields
from storage.rankings.generations import Lane
from storage.rankings.server import RedisServer

POLL_INTERVAL_S = 0.5
FIRST_POLLS_INTERVAL_S = 0.1
UPDATING_AFTER_S = 1.5  # with the half second between samples of the log, the promised two seconds
START_GRACE_S = 10.0  # how long a new gateway prefers no table to an old one that is catching up
DEAF_POLLS = 6  # polls that found changes with no notice heard, after which the subscription is made anew

_ticks = itertools.count(1)

# Takes the boards that changed, or None for all, and when the change was reported, or 0.
Listener = Callable[[Collection[str] | None, int], None]


class Tracker:
    def __init__(self, redis: RedisServer, lane: Lane, log: LogWatch, on_deaf: Callable[[], None]) -> None:
        self.mirror = Mirror(redis, lane)
        self.problem: Unavailable | None = Unavailable("the rankings have not been read yet")
        self.behind = False
        self.caught_up = bool(lane.delay)  # has had everything that was reported before this gateway started
        self.last_commit = 0
        self.listener: Listener = lambda boards, received_at: None
        self._delay = lane.delay
        self._log = log
        self._on_deaf = on_deaf
        self._unheard = 0
        self._changed: dict[str, int] = {}
        self._all_changed = 0
        self._shown_positions: Positions = {}
        self._shown_settled: Positions = {}
        self._grace_ends = time.monotonic() + START_GRACE_S
        self._settle_by = 0.0
        self._waiters: dict[asyncio.Future[None], tuple[Positions, bool]] = {}
        self._polling: asyncio.Task[None] | None = None
        self._poll_soon = asyncio.Event()

    def stamp(self, leaderboard: str) -> int:
        """Differs whenever a view of this leaderboard may."""
        return max(self._changed.get(leaderboard, 0), self._all_changed)

    def touch(self, leaderboard: str) -> None:
        self._changed[leaderboard] = next(_ticks)
        self.listener([board_of(leaderboard)], 0)

    def lag_s(self) -> float:
        return max(self._log.lag_s(self.mirror.positions) - self._delay, 0)

    async def reach(self, target: Positions, timeout_s: float, settled: bool = False) -> bool:
        """Waits until the lane has applied the log up to there; with `settled`, operators' changes included."""
        done = asyncio.get_running_loop().create_future()
        self._waiters[done] = target, settled
        self._release_waiters()
        try:
            await asyncio.wait_for(done, timeout_s)
        except TimeoutError:
            return False
        finally:
            del self._waiters[done]
        return True

    async def run(self) -> NoReturn:
        while True:
            self._poll_soon.clear()
            await self.refresh()
            interval_s = POLL_INTERVAL_S if self.mirror.rankings else FIRST_POLLS_INTERVAL_S
            with suppress(TimeoutError):
                await asyncio.wait_for(self._poll_soon.wait(), interval_s)

    async def refresh(self) -> None:
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        await asyncio.shield(self._polling)

    def hear(self, clock: int, notice: Notice) -> None:
        self._unheard = 0
        if not self.mirror.is_new(clock, notice):
            return
        news = self.mirror.hear(clock, notice)
        if news is None:
            self._poll_soon.set()
            return
        if self.problem or self.behind:
            self._judge()
        self._announce(news)

    async def _poll(self) -> None:
        try:
            news = await self.mirror.poll()
        except Unavailable as problem:
            self._set_condition(problem, self.behind)
            return
        self._unheard += fields.CLOCK in news.fields
        if self._unheard >= DEAF_POLLS:
            self._unheard = 0
            self._on_deaf()
        self._judge()
        self._announce(news)

    def _announce(self, news: News) -> None:
        received_at = int(news.fields.get(fields.RECEIVED_AT, 0))
        if news.everything:
            self.last_commit = self._all_changed = next(_ticks)
            self.listener(None, received_at)
        elif news.fields:
            self.last_commit = next(_ticks)
            names = fields.named(news.fields, fields.VERSION)
            self._changed |= dict.fromkeys(names, self.last_commit)
            self.listener({*self.mirror.freezes, *map(board_of, names)}, received_at)
        if not self.problem:
            self._shown_positions, self._shown_settled = dict(self.mirror.positions), dict(self.mirror.settled)
        self._release_waiters()

    def _judge(self) -> None:
        self.caught_up = self.caught_up or reached(self.mirror.positions, self._log.first or {})
        self._set_condition(self._regression(), self.lag_s() > UPDATING_AFTER_S or not self.caught_up)

    def _regression(self) -> Unavailable | None:
        """A promoted replica, an old snapshot or a fresh rebuild may hold less than screens have already shown."""
        now = time.monotonic()
        starting = not self.caught_up and now < self._grace_ends
        if starting or not reached(self.mirror.positions, self._shown_positions):
            return Unavailable("the rankings are catching up with the score log")
        correcting = not reached(self.mirror.settled, self._shown_settled) and now < self._settle_by
        return self.problem if correcting else None

    def _set_condition(self, problem: Unavailable | None, behind: bool) -> None:
        differs = (problem is None, behind) != (self.problem is None, self.behind)
        if problem and problem is not self.problem:
            # Corrections are redone from the ledger, but rankings must not wait long for a PostgreSQL that is down.
            self._settle_by = time.monotonic() + UPDATING_AFTER_S
        self.problem, self.behind = problem, behind
        if differs:
            self._all_changed = next(_ticks)
            self.listener(None, 0)

    def _release_waiters(self) -> None:
        for done, (target, settled) in self._waiters.items():
            positions = self.mirror.settled if settled else self.mirror.positions
            if not done.done() and not self.problem and reached(positions, target):
                done.set_result(None)
