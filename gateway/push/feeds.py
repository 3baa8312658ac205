"""A feed is one distinct view and all who watch it. A channel reads the feeds of one leaderboard together."""

import asyncio
import logging
import math
import time
from collections.abc import Collection

from boards.definitions.periods import now_ms
from boards.errors import Refusal
from gateway.access import Visibility
from gateway.metrics import Metrics
from gateway.push import messages
from gateway.push.debounce import next_round
from gateway.push.fanout import Watcher, fan_out
from gateway.push.messages import Outgoing
from gateway.views.paths import Selector, View
from gateway.views.reader import Reader, Reading, Stamp

ROWS_PER_READ = 2000  # Redis is held for about a millisecond
WRITES_PER_TURN = 1000  # before other work gets the event loop

logger = logging.getLogger(__name__)


class Feed:
    __slots__ = ("channel", "due", "problem", "reading", "stamp", "view", "watchers")

    def __init__(self, channel: "Channel", view: View) -> None:
        self.channel = channel
        self.view = view
        # By the path as they wrote it, which their updates echo. In the order of joining, which is nearly that of their
        # memory, here and in the kernel.
        self.watchers: dict[str, dict[Watcher, None]] = {}
        self.reading: Reading | None = None  # what every watcher was last given
        self.problem: Refusal | None = None  # why there has been no reading yet
        self.stamp: Stamp | None = None
        self.due = 0.0

    def message(self, path: str) -> Outgoing | None:
        if self.reading:
            return messages.update(path, self.reading)
        return messages.error(self.problem, path) if self.problem else None


class Channel:
    def __init__(
        self, reader: Reader, metrics: Metrics, selector: Selector, visibility: Visibility, interval_s: float
    ) -> None:
        self.feeds: dict[View, Feed] = {}
        self.selector = selector
        self.visibility = visibility
        self._reader = reader
        self._metrics = metrics
        self._interval_s = interval_s
        self._stamp: Stamp | None = None
        self._has_fresh_feeds = True
        self._received_at = 0  # of the oldest report that has not been pushed
        self._writes = 0
        self._wake = asyncio.Event()
        self.task = asyncio.create_task(self._run())

    def add(self, view: View) -> Feed:
        feed = self.feeds[view] = Feed(self, view)
        self._wake.set()
        return feed

    def check(self, received_at: int = 0) -> None:
        """Something may have changed."""
        if self._reader.source(self.selector, self.visibility).stamp != self._stamp:
            self._received_at = self._received_at or received_at
            if self._has_fresh_feeds:
                self._wake.set()

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            self._wake.clear()
            now, stamp = loop.time(), self._reader.source(self.selector, self.visibility).stamp
            stale = [feed for feed in self.feeds.values() if feed.stamp != stamp]
            self._stamp, self._has_fresh_feeds = stamp, len(stale) < len(self.feeds)
            if due := [feed for feed in stale if feed.due <= now]:
                await self._round(due, now)
                continue
            next_due = min((feed.due for feed in stale), default=math.inf)
            timer = loop.call_at(next_due + 0.001, self._wake.set) if stale else None
            await self._wake.wait()
            if timer:
                timer.cancel()

    async def _round(self, due: list[Feed], started: float) -> None:
        received_at, self._received_at = self._received_at, 0
        changed: set[Feed] = set()
        start = rows = 0
        for stop, feed in enumerate(due, 1):
            rows += feed.view.rows
            if rows >= ROWS_PER_READ or stop == len(due):
                changed.update(await self._refresh(due[start:stop]))
                start, rows = stop, 0
        if changed and received_at:
            self._metrics.report_to_push.observe((now_ms() - received_at) / 1000)
        held, quiet = next_round(started, asyncio.get_running_loop().time(), len(due), self._interval_s)
        for feed in due:
            feed.due = held if feed in changed or feed.stamp is None else quiet

    async def _refresh(self, feeds: list[Feed]) -> Collection[Feed]:
        """Returns the feeds whose watchers were sent a change. A first snapshot is not one."""
        stamp, problem = None, None
        readings: list[Reading | None]
        try:
            stamp, found = await self._reader.read(self.selector, self.visibility, [feed.view for feed in feeds])
            readings = list(found)
        except Exception as error:
            if not isinstance(error, Refusal):
                logger.exception("reading %s failed", self.selector.board.name)
            problem = error if isinstance(error, Refusal) else Refusal("internal", "the view could not be read")
            readings = [feed.reading and feed.reading.outdated() for feed in feeds]
        changed = []
        for feed, new in zip(feeds, readings, strict=True):
            old, told = feed.reading, feed.problem
            feed.stamp, feed.reading, feed.problem = stamp, new, None if new else problem
            if old and new:
                if (old.body, old.status, old.leaderboard) == (new.body, new.status, new.leaderboard):
                    continue
                changed.append(feed)
            elif told and not new:
                continue
            await self._broadcast(feed)
        return changed

    async def _broadcast(self, feed: Feed) -> None:
        # Those who join during a pause are given this reading as they join, so only the present watchers are owed it.
        for path, watchers, owed in [(path, watchers, list(watchers)) for path, watchers in feed.watchers.items()]:
            if message := feed.message(path):
                self._metrics.counts["updates_sent"] += len(owed)
                for start in range(0, len(owed), WRITES_PER_TURN):
                    turn = owed[start : start + WRITES_PER_TURN]
                    fan_out(filter(watchers.__contains__, turn), path, message, time.monotonic())
                    self._writes += len(turn)
                    if self._writes >= WRITES_PER_TURN:
                        self._writes = 0
                        await asyncio.sleep(0)
