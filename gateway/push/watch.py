"""A watcher's place on a feed, which can move to another feed without a gap or a repeated update."""

import asyncio

from gateway.access import Visibility
from gateway.push.fanout import Watcher
from gateway.push.feeds import Feed
from gateway.push.hub import Hub
from gateway.push.messages import Outgoing
from gateway.views.paths import View
from gateway.views.reader import Reading


class Watch:
    """Keeps one watcher supplied with the updates of one path.

    A new feed sends its first reading to all its watchers, and this one may have had the same table from the feed
    that it left. So until that reading comes, the watch stands in for its watcher, to compare the two.
    """

    __slots__ = ("_hub", "_last_given", "_watcher", "descriptor", "feed", "idle", "path", "sent_at")

    def __init__(self, hub: Hub, watcher: Watcher, path: str) -> None:
        self.path = path
        self.feed: Feed | None = None
        self._hub = hub
        self._watcher = watcher
        self._last_given: Reading | None = None  # only while it stands in
        # As a watcher, it has no socket.
        self.idle: asyncio.WriteTransport | None = None
        self.descriptor = -1
        self.sent_at = 0.0

    def follow(self, view: View, visibility: Visibility) -> None:
        """Joins the feed of this view, unless it is there already."""
        old = self.feed
        if old and old.view == view and old.channel.visibility == visibility:
            return
        last_given = self._last_given
        if old and not last_given and not old.sending:
            last_given = old.reading
        self.cancel()
        self.feed = self._hub.watch(self if last_given else self._watcher, self.path, view, visibility)
        self._last_given = last_given
        message = self.feed.message(self.path)
        if message and last_given:
            self.push(self.path, message)
        elif message:
            self._watcher.push(self.path, message)

    def cancel(self) -> None:
        if self.feed:
            self._hub.unwatch(self if self._last_given else self._watcher, self.path, self.feed)
        self.feed = self._last_given = None

    def push(self, path: str, message: Outgoing) -> None:
        """Takes the new feed's first message, and gives the watcher its place back."""
        feed, last_given = self.feed, self._last_given
        assert feed and last_given
        self._hub.watch(self._watcher, path, feed.view, feed.channel.visibility)
        self._hub.unwatch(self, path, feed)
        self._last_given = None
        if not (feed.reading and _looks_the_same(feed.reading, last_given)):
            self._watcher.push(path, message)

    def renew(self, path: str) -> None:
        self._watcher.renew(path)


def _looks_the_same(one: Reading, other: Reading) -> bool:
    return (one.body, one.status, one.leaderboard) == (other.body, other.status, other.leaderboard)
