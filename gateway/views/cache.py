"""Views for single requests: from memory while nothing has changed, and otherwise read in shared batches."""

import asyncio
import logging
import time
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from boards.errors import Unavailable
from gateway.access import Visibility
from gateway.views.paths import Selector, View
from gateway.views.reader import Reader, Reading, Stamp
from pubsub.pacing import Pacer

MAX_BYTES = 4 << 20  # in each of two halves: the newer fills while the older is still read
ENTRY_BYTES = 600  # what an entry takes beyond its body
PLAYER_BYTES = 100
MAX_STRANGERS = 8192
BATCH_VIEWS = 200
BATCH_LARGE_VIEWS = 4
# A call to Redis costs as much as three views do. So for BUSY_S after requests have had to share one, each waits
# GATHER_S for company, for as long as that brings any. A gateway that is asked one thing at a time never waits.
GATHER_S = 0.001
BUSY_S = 0.05

Outcome = Reading | Exception
Callback = Callable[[Outcome], None]
QueueKey = tuple[Selector, Visibility, bool]  # the last: whether the views are large, so that they hold up no small one

logger = logging.getLogger(__name__)


class _Kept(NamedTuple):
    stamp: Stamp
    reading: Reading


class ViewCache:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._newer: dict[tuple[View, Visibility], _Kept] = {}
        self._older: dict[tuple[View, Visibility], _Kept] = {}
        self._bytes = 0
        self._strangers: set[int] = set()  # the hashes of views that were read once and not kept
        self._pacer = Pacer(GATHER_S)
        self._busy_until = self._last_asked_at = 0.0
        self._waiting: dict[QueueKey, dict[View, list[Callback]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def get(self, view: View, visibility: Visibility) -> Reading:
        done: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self.ask(view, visibility, lambda outcome: None if done.cancelled() else done.set_result(outcome))
        outcome = await done
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def ask(self, view: View, visibility: Visibility, callback: Callback) -> None:
        """Calls back before it returns if it can."""
        kept = self._newer.get((view, visibility))
        if kept and self._reader.locate(view.selector, visibility).is_current(*kept):
            callback(kept.reading)
            return
        self._last_asked_at = time.monotonic()
        queue = view.selector, visibility, view.size > 100 or view.kind == "friends"
        if queue not in self._waiting:
            self._waiting[queue] = {}
            task = asyncio.create_task(self._drain(queue))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._waiting[queue].setdefault(view, []).append(callback)

    async def _drain(self, queue: QueueKey) -> None:
        """Requests that arrive during one read share the next."""
        selector, visibility, large = queue
        waiting = self._waiting[queue]
        try:
            while waiting:
                if time.monotonic() < self._busy_until and len(waiting) < BATCH_VIEWS and not self._pacer.resting:
                    await asyncio.sleep(GATHER_S)
                    self._pacer.note_pause(quiet_s=time.monotonic() - self._last_asked_at)
                if len(waiting) > 1:
                    self._busy_until = time.monotonic() + BUSY_S
                views = list(islice(waiting, BATCH_LARGE_VIEWS if large else BATCH_VIEWS))
                callbacks = [waiting.pop(view) for view in views]
                for own, outcome in zip(callbacks, await self._read(selector, visibility, views), strict=True):
                    _call_each(own, outcome)
        finally:
            del self._waiting[queue]

    async def _read(self, selector: Selector, visibility: Visibility, views: list[View]) -> list[Outcome]:
        try:
            stamp, readings = await self._reader.read_apart(selector, visibility, views)
        except Unavailable as problem:
            return [self._last_known(view, visibility) or problem for view in views]
        except Exception as error:
            return [error] * len(views)
        for view, reading in zip(views, readings, strict=True):
            if isinstance(reading, Reading) and (len(views) == 1 or self._is_asked_again(view)):
                self._keep(view, visibility, _Kept(stamp, reading))
        return readings

    def _is_asked_again(self, view: View) -> bool:
        """On a busy gateway most players' views are read once. Keeping them costs time, and drives out the others."""
        if not view.players or hash(view) in self._strangers:
            return True
        if len(self._strangers) == MAX_STRANGERS:
            self._strangers.clear()
        self._strangers.add(hash(view))
        return False

    def _keep(self, view: View, visibility: Visibility, kept: _Kept) -> None:
        if (view, visibility) not in self._newer:
            players = len(view.players) + len(kept.reading.players)
            self._bytes += ENTRY_BYTES + len(kept.reading.body or b"") + PLAYER_BYTES * players
            if self._bytes > MAX_BYTES:
                self._older, self._newer, self._bytes = self._newer, {}, 0
        self._newer[view, visibility] = kept

    def _last_known(self, view: View, visibility: Visibility) -> Reading | None:
        kept = self._newer.get((view, visibility)) or self._older.get((view, visibility))
        return kept.reading.outdated() if kept and kept.reading.body else None


def _call_each(callbacks: list[Callback], outcome: Outcome) -> None:
    """No failure in one answer may touch another."""
    for callback in callbacks:
        try:
            callback(outcome)
        except Exception:
            logger.exception("answering a read failed")
