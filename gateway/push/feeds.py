"""A feed is one distinct view and all who watch it. A channel reads the feeds of one leaderboard together."""

import asyncio
import logging
import math
import time
from collections.abc import Iterator

from boards.definitions.periods import now_ms
from boards.errors import Refusal
from gateway.access import Visibility
from gateway.metrics import Metrics
from gateway.push import messages
from gateway.push.debounce import next_round
from gateway.push.fanout import Watcher, fan_out
from gateway.push.messages import Outgoing
from gateway.views.paths import Selector, View
from gateway.views.reader import Reader, Reading, Stamp, Target

ROWS_PER_READ = 2000  # Redis is held for about a millisecond
WRITES_PER_TURN = 1000  # before other work gets the event loop

logger = logging.getLogger(__name__)


class Feed:
    __slots__ = ("channel", "due", "problem", "reading", "sending", "stamp", "view", "watchers")

    def __init__(self, channel: "Channel", view: View) -> None:
        self.channel = channel
        self.view = view
        # By the path as they wrote it, which their updates echo. In the order of joining, which is nearly that of their
        # memory, here and in the kernel.
        self.watchers: dict[str, dict[Watcher, None]] = {}
        self.reading: Reading | None = None  # what every watcher was last given
        self.problem: Refusal | None = None  # why there has been no reading yet
        self.stamp: Stamp | None = None  # under which it was read; None if it must be read again
        self.due = 0.0
        self.sending = False  # some watchers have yet to be given the reading

    def message(self, path: str) -> Outgoing | None:
        if self.reading:
            return messages.update(path, self.reading)
        return messages.error(self.problem, path) if self.problem else None

    def take(self, outcome: Reading | Exception, stamp: Stamp | None) -> bool:
        """Takes the outcome of a read, and returns whether the watchers must be told.

        After a failure they keep their table.
        """
        old, was_refused = self.reading, self.problem is not None
        if isinstance(outcome, Reading):
            self.reading, self.problem, self.stamp = outcome, None, stamp
        else:
            problem = outcome if isinstance(outcome, Refusal) else Refusal("internal", "the view could not be read")
            self.reading, self.problem, self.stamp = old and old.outdated(), None if old else problem, None
        new = self.reading
        if old and new:
            return old.body != new.body or old.status != new.status or old.leaderboard != new.leaderboard
        return new is not None or not was_refused


class Channel:
    def __init__(
        self, reader: Reader, metrics: Metrics, selector: Selector, visibility: Visibility, interval_s: float
    ) -> None:
        self.feeds: dict[View, Feed] = {}
        self.selector = selector
        self.visibility = visibility
        self.subjects: tuple[str, ...] = ()  # under which the hub has it listed
        self._reader = reader
        self._metrics = metrics
        self._interval_s = interval_s
        self._stamp: Stamp | None = None
        self._has_fresh_feeds = True
        self._due_at = 0  # of the oldest report that has not been pushed
        self._writes = 0
        self._wake = asyncio.Event()
        self.task = asyncio.create_task(self._run())

    def target(self) -> Target:
        return self._reader.locate(self.selector, self.visibility)

    def add(self, view: View) -> Feed:
        feed = self.feeds[view] = Feed(self, view)
        self._wake.set()
        return feed

    def check(self, target: Target, due_at: int = 0) -> None:
        """Its standings may have changed."""
        if target.stamp != self._stamp:
            self._due_at = self._due_at or due_at
            if self._has_fresh_feeds:
                self._wake.set()

    def check_profiles(self) -> None:
        """Has the feeds read again that show a player whose profile has changed."""
        target = self.target()
        for feed in self.feeds.values():
            if feed.reading and feed.stamp == target.stamp and not target.is_current(feed.stamp, feed.reading):
                feed.stamp = None
                self._wake.set()

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            self._wake.clear()
            now, stamp = loop.time(), self.target().stamp
            stale = [feed for feed in self.feeds.values() if feed.stamp != stamp]
            self._stamp, self._has_fresh_feeds = stamp, len(stale) < len(self.feeds)
            due = [feed for feed in stale if feed.due <= now]
            if due:
                await self._round(due, now)
                continue
            next_due = min((feed.due for feed in stale), default=math.inf)
            timer = loop.call_at(next_due + 0.001, self._wake.set) if stale else None
            await self._wake.wait()
            if timer:
                timer.cancel()

    async def _round(self, due: list[Feed], started: float) -> None:
        due_at, self._due_at = self._due_at, 0
        changed: set[Feed] = set()
        for share in _shares(due):
            changed.update(await self._refresh(share))
        if changed and due_at:
            self._metrics.report_to_push.observe((now_ms() - due_at) / 1000)
        held, quiet = next_round(started, asyncio.get_running_loop().time(), len(due), self._interval_s)
        for feed in due:
            feed.due = held if feed in changed or feed.stamp is None else quiet
        self.check_profiles()  # one may have changed during the read

    async def _refresh(self, feeds: list[Feed]) -> list[Feed]:
        """Returns the feeds whose watchers were sent a change. A first snapshot is not one."""
        stamp: Stamp | None = None
        outcomes: list[Reading | Exception]
        try:
            stamp, outcomes = await self._reader.read_apart(
                self.selector, self.visibility, [feed.view for feed in feeds]
            )
        except Exception as error:
            outcomes = [error] * len(feeds)
        failure = next((found for found in outcomes if not isinstance(found, Reading | Refusal)), None)
        if failure:
            logger.error("reading %s failed", self.selector.board.name, exc_info=failure)
        changed = []
        for feed, outcome in zip(feeds, outcomes, strict=True):
            had_reading = feed.reading is not None
            if feed.take(outcome, stamp):
                if had_reading:
                    changed.append(feed)
                feed.sending = True
                await self._broadcast(feed)
                feed.sending = False
        return changed

    async def _broadcast(self, feed: Feed) -> None:
        # Those who join during a pause are given this reading as they join, so only the present watchers are owed it.
        for path, watchers, owed in [(path, watchers, list(watchers)) for path, watchers in feed.watchers.items()]:
            message = feed.message(path)
            if message:
                self._metrics.counts["updates_sent"] += len(owed)
                for start in range(0, len(owed), WRITES_PER_TURN):
                    turn = owed[start : start + WRITES_PER_TURN]
                    fan_out(filter(watchers.__contains__, turn), path, message, time.monotonic())
                    self._writes += len(turn)
                    if self._writes >= WRITES_PER_TURN:
                        self._writes = 0
                        await asyncio.sleep(0)


def _shares(feeds: list[Feed]) -> Iterator[list[Feed]]:
    """Cuts feeds into runs of about as many rows as one read should have."""
    start = rows = 0
    for stop, feed in enumerate(feeds, 1):
        rows += feed.view.rows
        if rows >= ROWS_PER_READ or stop == len(feeds):
            yield feeds[start:stop]
            start, rows = stop, 0
