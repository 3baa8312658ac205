"""Following one lane for a gateway: who is told of each change, and who is waiting for one."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple, NoReturn, Protocol

from boards.errors import Unavailable
from gateway.views.changes import PERIOD_LISTS, RECEIPTS, Changes, behind_freeze
from gateway.views.log_watch import LogWatch
from gateway.views.mirror import Mirror
from gateway.views.trust import Trust
from pubsub.log import Positions, reached
from storage.rankings.generations import Lane
from storage.rankings.server import RedisServer
from storage.rankings.state import HeardNotice

POLL_INTERVAL_S = 0.5
FIRST_POLLS_INTERVAL_S = 0.1
DEAF_POLLS = 6  # polls that found changes with no notice heard, after which the subscription is made anew


class Listener(Protocol):
    def changed(self, subjects: Collection[str] | None, due_at: int) -> None:
        """These subjects have changed, or with None any may have. `due_at` is when the change was reported, or 0."""

    def profiles_changed(self) -> None: ...


class _Wait(NamedTuple):
    target: Positions
    settled: bool  # whether the repairs before the target must have been made too


class Tracker:
    """Passes what the mirror learns to the listener, and to those who wait for a position."""

    def __init__(
        self, redis: RedisServer, lane: Lane, log: LogWatch, listener: Listener, on_deaf: Callable[[], None]
    ) -> None:
        self.mirror = Mirror(redis, lane)
        self.trust = Trust(self.mirror, log, lane.delay)
        self.changes = Changes()
        self._listener = listener
        self._on_deaf = on_deaf
        self._unheard = 0
        self._announced = (False, False)  # whether the rankings could be shown, and were behind, when last announced
        self._waits: dict[asyncio.Future[None], _Wait] = {}
        self._polling: asyncio.Task[None] | None = None
        self._poll_soon = asyncio.Event()

    @property
    def problem(self) -> Unavailable | None:
        return self.trust.problem

    def lag_s(self) -> float:
        return self.trust.lag_s()

    def touch(self, leaderboard: str) -> None:
        """Has a leaderboard's views read again, though the lane has not changed."""
        self.changes.note([leaderboard])
        self._listener.changed([leaderboard], 0)

    async def reach(self, target: Positions, timeout_s: float, settled: bool = False) -> bool:
        """Waits until the lane has applied the log up to there; with `settled`, operators' changes included."""
        done = asyncio.get_running_loop().create_future()
        self._waits[done] = _Wait(target, settled)
        self._end_waits()
        try:
            async with asyncio.timeout(timeout_s):
                await done
        except TimeoutError:
            return False
        finally:
            del self._waits[done]
        return True

    async def run(self) -> NoReturn:
        while True:
            self._poll_soon.clear()
            await self.refresh()
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_INTERVAL_S if self.mirror.rankings else FIRST_POLLS_INTERVAL_S):
                    await self._poll_soon.wait()

    async def refresh(self) -> None:
        """Polls now. Callers who come together share one poll."""
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        await asyncio.shield(self._polling)

    def hear(self, heard: HeardNotice) -> None:
        self._unheard = 0
        subjects, notice = self.mirror.hear(heard), heard.notice
        if subjects is None:
            if self.mirror.is_out_of_step:
                self._poll_soon.set()
            return
        if self.trust.problem or self.trust.behind:
            self.trust.judge()
        subjects += notice.leaderboards
        subjects += map(behind_freeze, notice.behind_freeze)
        self.changes.note(subjects, notice.profiles)
        if notice.facts or notice.opens_period:
            self.changes.note([PERIOD_LISTS])
        if notice.answers_receipts:
            self.changes.note([RECEIPTS])
        self._listener.changed(subjects, notice.due_at)
        if notice.profiles:
            self._listener.profiles_changed()
        self._announce(everything=False)

    async def _poll(self) -> None:
        reloaded = False
        try:
            reloaded = await self.mirror.poll()
        except Unavailable as problem:
            self.trust.note_unreadable(problem)
        else:
            self.trust.judge()
        self._unheard += reloaded
        if self._unheard >= DEAF_POLLS:
            self._unheard = 0
            self._on_deaf()
        self._announce(everything=reloaded)

    def _announce(self, everything: bool) -> None:
        """Every view carries a status, so they all change when the trust in the lane does."""
        condition = self.trust.problem is None, self.trust.behind
        if everything or condition != self._announced:
            self._announced = condition
            self.changes.note_everything()
            self._listener.changed(None, 0)
        self.trust.note_shown()
        self._end_waits()

    def _end_waits(self) -> None:
        for done, wait in self._waits.items():
            positions = self.mirror.settled if wait.settled else self.mirror.positions
            if not done.done() and not self.problem and reached(positions, wait.target):
                done.set_result(None)
