"""Every feed and every connection of one gateway."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Collection
from typing import NoReturn, Protocol

from boards.errors import Refusal
from gateway.access import Keys, Visibility
from gateway.metrics import Metrics
from gateway.push.fanout import Watcher
from gateway.push.feeds import Channel, Feed
from gateway.views.paths import Paths, Selector, View
from gateway.views.reader import Reader, subjects_of

TICK_S = 0.5
MAX_WATCHED_ROWS = 500_000  # over all distinct views: some 45,000 players with neighbours, read within a second or two
LARGE_VIEW_ROWS = 101

ChannelKey = tuple[Selector, Visibility, str]


class Member(Protocol):
    def tick(self, now: float) -> None:
        """Called twice a second."""

    def leave(self) -> None:
        """The gateway is shutting down."""


class Hub:
    """A change wakes only the channels that are listed under one of its subjects."""

    def __init__(self, reader: Reader, paths: Paths, keys: Keys, metrics: Metrics, interval_s: float) -> None:
        self.paths = paths
        self.keys = keys
        self.metrics = metrics
        self.members: set[Member] = set()
        self.subscriptions = 0
        self.sockets = 0  # the connections that uvicorn has handed over, and no longer counts
        self.now = time.monotonic()  # as of the last tick: close enough for heartbeats, and free to read
        self._reader = reader
        self._interval_s = interval_s
        self._channels: dict[ChannelKey, Channel] = {}
        self._by_subject: defaultdict[str, set[Channel]] = defaultdict(set)
        self._rows = 0
        self._profile_check: asyncio.TimerHandle | None = None
        self._profiles_checked_at = 0.0

    @property
    def views(self) -> int:
        return sum(len(channel.feeds) for channel in self._channels.values())

    def watch(self, watcher: Watcher, path: str, view: View, visibility: Visibility) -> Feed:
        key = _channel_key(view, visibility)
        channel = self._channels.get(key)
        feed = channel.feeds.get(view) if channel else None
        if feed is None:
            if self._rows + view.rows > MAX_WATCHED_ROWS:
                raise Refusal(
                    "too_many", f"this gateway pushes {MAX_WATCHED_ROWS:,} distinct rows, its limit; try later"
                )
            self._rows += view.rows
            if channel is None:
                channel = Channel(self._reader, self.metrics, view.selector, visibility, self._interval_s)
                self._channels[key] = channel
                self._list(channel, subjects_of(channel.target().leaderboard))
            feed = channel.add(view)
        feed.watchers.setdefault(path, {})[watcher] = None
        self.subscriptions += 1
        return feed

    def unwatch(self, watcher: Watcher, path: str, feed: Feed) -> None:
        self.subscriptions -= 1
        del feed.watchers[path][watcher]
        if not feed.watchers[path]:
            del feed.watchers[path]
        if not feed.watchers:
            self._rows -= feed.view.rows
            del feed.channel.feeds[feed.view]
            if not feed.channel.feeds:
                self._list(feed.channel, ())
                self._channels.pop(_channel_key(feed.view, feed.channel.visibility)).task.cancel()

    def changed(self, subjects: Collection[str] | None, due_at: int) -> None:
        if subjects is None:
            for channel in self._channels.values():
                target = channel.target()
                self._list(channel, subjects_of(target.leaderboard))  # its window may have rolled over
                channel.check(target)
            return
        for subject in subjects:
            for channel in self._by_subject.get(subject, ()):
                channel.check(channel.target(), due_at)

    def profiles_changed(self) -> None:
        """Looks through the feeds for those players: at once, but no more often than updates go out."""
        if self._profile_check is None:
            wait_s = max(self._profiles_checked_at + self._interval_s - time.monotonic(), 0)
            self._profile_check = asyncio.get_running_loop().call_later(wait_s, self._check_profiles)

    def renew(self, boards: Collection[str] | None) -> None:
        """Has the watchers of these boards, or of all, read their paths again.

        A bare name may have become a board's.
        """
        for channel in list(self._channels.values()):
            if boards is None or channel.selector.board.name in boards or channel.selector.guessed:
                for feed in list(channel.feeds.values()):
                    for path, watchers in list(feed.watchers.items()):
                        for watcher in list(watchers):
                            watcher.renew(path)

    async def run(self) -> NoReturn:
        while True:
            await asyncio.sleep(TICK_S)
            self.now = now = time.monotonic()
            self.changed(None, 0)
            for member in list(self.members):
                member.tick(now)

    async def drain(self, over_s: float) -> None:
        """Lets the connections go a few at a time, so that they do not all return to the other gateways at once."""
        members = random.sample(list(self.members), len(self.members))
        steps = min(len(members), 100)
        for step in range(steps):
            for member in members[step::steps]:
                member.leave()
            await asyncio.sleep(over_s / 100)
        for member in list(self.members):
            member.leave()

    def _list(self, channel: Channel, subjects: tuple[str, ...]) -> None:
        if subjects != channel.subjects:
            for subject in set(channel.subjects):
                self._by_subject[subject].remove(channel)
                if not self._by_subject[subject]:
                    del self._by_subject[subject]
            for subject in subjects:
                self._by_subject[subject].add(channel)
            channel.subjects = subjects

    def _check_profiles(self) -> None:
        self._profile_check, self._profiles_checked_at = None, time.monotonic()
        for channel in self._channels.values():
            channel.check_profiles()


def _channel_key(view: View, visibility: Visibility) -> ChannelKey:
    """Tops, players and large views are read apart, so that a top never waits for thousands of the others."""
    size = "large" if view.rows > LARGE_VIEW_ROWS else "personal" if view.players or view.offset else "top"
    return view.selector, visibility, size
