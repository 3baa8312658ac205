"""Views for single requests: from memory while nothing has changed, and otherwise read in shared batches."""

import asyncio
import time
from collections.abc import Callable
from itertools import islice

from boards.errors import Unavailable
from gateway.access import Visibility
from gateway.views.paths import Selector, View
from gateway.views.reader import Reader, Reading, Stamp

MAX_BYTES = 4 << 20  # in each of two halves: the newer fills while the older is still read
ENTRY_BYTES = 600  # what an entry takes beyond its body
MAX_STRANGERS = 8192
BATCH_VIEWS = 200
# A call to Redis costs as much as three views do. So for BUSY_S after requests have had to share one, each waits
# GATHER_S for company. A gateway that is asked one thing at a time never waits.
GATHER_S = 0.001
BUSY_S = 0.05

Callback = Callable[[Reading | Exception], None]


class ViewCache:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._newer: dict[tuple[View, Visibility], tuple[Stamp, Reading]] = {}
        self._older: dict[tuple[View, Visibility], tuple[Stamp, Reading]] = {}
        self._bytes = 0
        self._strangers: set[int] = set()  # the hashes of views that were read once and not kept
        self._busy_until = 0.0
        self._waiting: dict[tuple[Selector, Visibility, bool], dict[View, list[Callback]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def get(self, view: View, visibility: Visibility) -> Reading:
        done: asyncio.Future[Reading | Exception] = asyncio.get_running_loop().create_future()
        self.ask(view, visibility, lambda outcome: None if done.cancelled() else done.set_result(outcome))
        outcome = await done
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def ask(self, view: View, visibility: Visibility, answer: Callback) -> None:
        """Answers before it returns if it can."""
        known = self._newer.get((view, visibility))
        if known and known[0] == self._reader.source(view.selector, visibility).stamp:
            answer(known[1])
            return
        queue = (
            view.selector,
            visibility,
            view.size > 100 or view.kind == "friends",
        )  # a large view holds up no small one
        if queue not in self._waiting:
            self._waiting[queue] = {}
            task = asyncio.create_task(self._drain(queue))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._waiting[queue].setdefault(view, []).append(answer)

    async def _drain(self, queue: tuple[Selector, Visibility, bool]) -> None:
        """Requests that arrive during one read share the next."""
        selector, visibility, large = queue
        waiting = self._waiting[queue]
        while waiting:
            if time.monotonic() < self._busy_until and len(waiting) < BATCH_VIEWS:
                await asyncio.sleep(GATHER_S)
            if len(waiting) > 1:
                self._busy_until = time.monotonic() + BUSY_S
            views = list(islice(waiting, 4 if large else BATCH_VIEWS))
            answers = [waiting.pop(view) for view in views]
            outcomes: list[Reading | Exception]
            try:
                stamp, readings = await self._reader.read(selector, visibility, views)
                outcomes = list(readings)
                for view, reading in zip(views, readings, strict=True):
                    if len(views) == 1 or self._is_asked_again(view):
                        self._keep(view, visibility, stamp, reading)
            except Unavailable as problem:
                outcomes = [self._last_known(view, visibility) or problem for view in views]
            except Exception as error:
                outcomes = [error] * len(views)
            for callers, outcome in zip(answers, outcomes, strict=True):
                for answer in callers:
                    answer(outcome)
        del self._waiting[queue]

    def _is_asked_again(self, view: View) -> bool:
        """On a busy gateway most players' views are read once. Keeping them costs time, and drives out the others."""
        if not view.players or hash(view) in self._strangers:
            return True
        if len(self._strangers) == MAX_STRANGERS:
            self._strangers.clear()
        self._strangers.add(hash(view))
        return False

    def _keep(self, view: View, visibility: Visibility, stamp: Stamp, reading: Reading) -> None:
        if (view, visibility) not in self._newer:
            self._bytes += ENTRY_BYTES + len(reading.body or b"") + 200 * len(view.players)
            if self._bytes > MAX_BYTES:
                self._older, self._newer, self._bytes = self._newer, {}, 0
        self._newer[view, visibility] = stamp, reading

    def _last_known(self, view: View, visibility: Visibility) -> Reading | None:
        known = self._newer.get((view, visibility)) or self._older.get((view, visibility))
        return known[1].outdated() if known and known[1].body else None
