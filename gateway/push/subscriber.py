"""One connection's subscriptions, whichever protocol carries them."""

import asyncio
import math
import sys
import time
from collections.abc import Sequence
from typing import Any

from boards.errors import Refusal
from boards.reports.bodies import Id, parse
from gateway.access import Caller
from gateway.push import messages
from gateway.push.feeds import Feed
from gateway.push.hub import Hub
from gateway.push.messages import HEARTBEAT, Auth, ClientMessage, Outgoing, Subscribe
from gateway.views.paths import View

HEARTBEAT_INTERVAL_S = 15.0  # well inside the 60 seconds after which proxies drop a silent connection
MAX_SUBSCRIPTIONS = 128
MAX_ROWS = 10_000  # over one connection's subscriptions
MAX_PATH_CHARACTERS = 8192


class Subscriber:
    __slots__ = ("_caller", "_expiries", "_feeds", "_owed", "descriptor", "hub", "idle", "sent_at")

    def __init__(self, hub: Hub, caller: Caller) -> None:
        self.hub = hub
        self._caller = caller
        self._feeds: dict[str, Feed] = {}
        self._expiries: dict[str, float] | None = None  # of the subscriptions that rest on a token
        self._owed: dict[str, Outgoing] | None = None  # the newest for each path, while the reader is behind
        self.sent_at = hub.now
        self.descriptor = -1
        self.idle: asyncio.WriteTransport | None = None

    def write(self, message: Outgoing) -> None:
        raise NotImplementedError

    def leave(self) -> None:
        raise NotImplementedError

    def push(self, path: str, message: Outgoing) -> None:
        if self._owed is None:
            self.sent_at = self.hub.now
            self.write(message)
        else:
            self.hub.metrics.counts["updates_skipped"] += path in self._owed
            self._owed[path] = message

    def hold(self) -> None:
        """The reader has fallen behind."""
        self._owed, self.idle = self._owed or {}, None

    def release(self) -> None:
        owed, self._owed = self._owed, None
        for path, message in (owed or {}).items():
            self.push(path, message)

    def handle(self, text: bytes) -> None:
        path = None
        try:
            shape: Any = ClientMessage
            message = parse(text, shape)
            if isinstance(message, Auth):
                self._authenticate(message.token)
            elif isinstance(message, Subscribe):
                self.subscribe(path := message.path, message.players)
            else:
                self._unsubscribe(message.path)
        except Refusal as refusal:
            self.refuse(refusal, path)

    def refuse(self, refusal: Refusal, path: str | None = None, ended: bool = False) -> None:
        self.hub.metrics.counts[refusal.code] += 1
        # A reader who is behind is owed one error for each subscription that ended, and the latest of the others.
        self.push(path if path and ended else "", messages.error(refusal, path))

    def subscribe(self, path: str, players: Sequence[Id] | None = None) -> None:
        if len(path) > MAX_PATH_CHARACTERS:
            raise Refusal("too_large", f"path takes up to {MAX_PATH_CHARACTERS} characters; send friends as `players`")
        self._unsubscribe(path)
        view, token = self.hub.paths.parse(path, players)
        if len(self._feeds) >= MAX_SUBSCRIPTIONS:
            raise Refusal("too_many", f"a connection takes up to {MAX_SUBSCRIPTIONS} subscriptions; open another")
        if view.rows + sum(feed.view.rows for feed in self._feeds.values()) > MAX_ROWS:
            raise Refusal("too_many", f"a connection's views take up to {MAX_ROWS:,} rows in all; open another")
        self._watch(sys.intern(path), view, self.hub.keys.from_token(token) if token else self._caller)

    def tick(self, now: float) -> None:
        if now - self.sent_at >= HEARTBEAT_INTERVAL_S and self._owed is None:
            self.push("", HEARTBEAT)
        if self._expiries:
            for path in [path for path, expiry in self._expiries.items() if expiry <= time.time()]:
                self._unsubscribe(path)
                self.refuse(Refusal("unauthorized", "the token has expired; get a new one"), path, ended=True)

    def end(self) -> None:
        self.hub.members.discard(self)
        for path in list(self._feeds):
            self._unsubscribe(path)

    def _watch(self, path: str, view: View, caller: Caller) -> None:
        board = view.selector.board
        visibility = caller.visibility(board)
        needs_token = caller.expires_at < math.inf and (board.private or visibility != "audience")
        old = self._feeds.get(path)
        if old is None or old.channel.visibility != visibility:
            self._unsubscribe(path)
            feed = self._feeds[path] = self.hub.watch(self, path, view, visibility)
            if message := feed.message(path):
                self.push(path, message)
        if needs_token:
            self._expiries = (self._expiries or {}) | {path: caller.expires_at}
        elif self._expiries:
            self._expiries.pop(path, None)

    def _authenticate(self, credential: str) -> None:
        self._caller = self.hub.keys.identify(credential)
        for path, feed in list(self._feeds.items()):
            try:
                if not self.hub.paths.token(path):  # one with a token of its own keeps it
                    self._watch(path, feed.view, self._caller)
            except Refusal as refusal:
                self._unsubscribe(path)
                self.refuse(refusal, path, ended=True)

    def _unsubscribe(self, path: str) -> None:
        if feed := self._feeds.pop(path, None):
            self.hub.unwatch(self, path, feed)
        for held in (self._expiries, self._owed):
            if held:
                held.pop(path, None)
