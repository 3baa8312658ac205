"""One connection's subscriptions, whichever protocol carries them."""

import asyncio
import math
import sys
import time
from collections.abc import Sequence

from msgspec.structs import replace

from boards.errors import Refusal
from boards.reports.bodies import Id
from gateway.access import Caller
from gateway.core import Gateway
from gateway.push import messages
from gateway.push.messages import HEARTBEAT, Outgoing
from gateway.push.player_feeds import PlayerSubscription
from gateway.push.subscriptions import Subscription, ViewSubscription
from gateway.views import players as player_views

HEARTBEAT_INTERVAL_S = 15.0  # well inside the 60 seconds after which proxies drop a silent connection
MAX_SUBSCRIPTIONS = 128
MAX_ROWS = 10_000  # over one connection's subscriptions
MAX_PATH_CHARACTERS = 8192
NO_PATH = ""  # where the messages that belong to no subscription wait for a slow reader


class Subscriber:
    """A connection that is pushed views. It keeps each subscription within what its caller may see."""

    __slots__ = (
        "_caller",
        "_next_expiry",
        "_owed",
        "_subscriptions",
        "descriptor",
        "gateway",
        "hub",
        "idle",
        "sent_at",
    )

    def __init__(self, gateway: Gateway, caller: Caller) -> None:
        self.gateway = gateway
        self.hub = gateway.hub
        self._caller = caller
        self._subscriptions: dict[str, Subscription] = {}
        self._next_expiry = math.inf  # of the tokens in use
        self._owed: dict[str, Outgoing] | None = None  # the newest for each path, while the reader is behind
        self.sent_at = self.hub.now
        self.descriptor = -1
        self.idle: asyncio.WriteTransport | None = None

    def write(self, message: Outgoing) -> None:
        """Sends a message in the connection's own protocol."""
        raise NotImplementedError

    def leave(self) -> None:
        """Closes the connection, because the gateway is shutting down."""
        raise NotImplementedError

    def push(self, path: str, message: Outgoing) -> None:
        """Sends a message now, or keeps it in place of an older one for a reader who is behind."""
        if self._owed is None:
            self.sent_at = self.hub.now
            self.write(message)
            return
        if path in self._owed:
            self.hub.metrics.counts["updates_skipped"] += 1
        self._owed[path] = message

    def hold(self) -> None:
        """Stops writing, because the reader has fallen behind."""
        self._owed = self._owed or {}
        self.idle = None

    def release(self) -> None:
        """Sends what the reader is owed, now that it has caught up."""
        owed = self._owed or {}
        self._owed = None
        for path, message in owed.items():
            self.push(path, message)

    def refuse(self, refusal: Refusal, path: str | None = None) -> None:
        """Sends an error. A reader who is behind is owed only the latest."""
        self.hub.metrics.counts[refusal.code] += 1
        self.push(NO_PATH, messages.error(refusal, path))

    def subscribe(self, path: str, players: Sequence[Id] | None = None) -> None:
        """Starts pushing a path, in place of any earlier subscription to it, or raises a Refusal."""
        if len(path) > MAX_PATH_CHARACTERS:
            raise Refusal("too_large", f"path takes up to {MAX_PATH_CHARACTERS} characters; send friends as `players`")
        path = sys.intern(path)
        self.unsubscribe(path)
        subscription: Subscription
        if path.startswith(player_views.PREFIX):
            subscription = PlayerSubscription(self.gateway.player_feeds, self, path)
        else:
            subscription = ViewSubscription(self.hub, self, path, players)
        if len(self._subscriptions) >= MAX_SUBSCRIPTIONS:
            raise Refusal("too_many", f"a connection takes up to {MAX_SUBSCRIPTIONS} subscriptions; open another")
        if subscription.rows + sum(other.rows for other in self._subscriptions.values()) > MAX_ROWS:
            raise Refusal("too_many", f"a connection's views take up to {MAX_ROWS:,} rows in all; open another")
        self._authorise(subscription)
        self._subscriptions[path] = subscription

    def unsubscribe(self, path: str) -> None:
        subscription = self._subscriptions.pop(path, None)
        if subscription:
            subscription.cancel()
        if self._owed:
            self._owed.pop(path, None)

    def authenticate(self, credential: str) -> None:
        """Takes a key or a token, for present and later subscriptions."""
        self._caller = self.hub.keys.identify(credential)
        self._authorise_all()

    def renew(self, path: str) -> None:
        """Follows a change to the definition of this path's board, or ends the subscription with its error."""
        subscription = self._subscriptions.get(path)
        if subscription is None:
            return
        try:
            subscription.parse()
            self._authorise(subscription)
        except Refusal as refusal:
            self._end_subscription(path, refusal)

    def tick(self, now: float) -> None:
        """Sends a heartbeat after a silence, and ends what rested on an expired token or a revoked key."""
        if now - self.sent_at >= HEARTBEAT_INTERVAL_S and self._owed is None:
            self.push(NO_PATH, HEARTBEAT)
        if self._next_expiry < math.inf and self._next_expiry <= time.time():
            self._authorise_all()
        if self._caller.revision and self.hub.keys.is_revoked(self._caller):
            self._caller = replace(self._caller, expires_at=0, revision=0)
            self._authorise_all()

    def end(self) -> None:
        """Lets go of everything, because the connection has closed."""
        self.hub.members.discard(self)
        for path in list(self._subscriptions):
            self.unsubscribe(path)

    def _authorise(self, subscription: Subscription) -> None:
        caller = self.hub.keys.from_token(subscription.token) if subscription.token else self._caller
        if time.time() < caller.expires_at < self._next_expiry:
            self._next_expiry = caller.expires_at
        subscription.authorise(caller)

    def _authorise_all(self) -> None:
        self._next_expiry = math.inf
        for path, subscription in list(self._subscriptions.items()):
            try:
                self._authorise(subscription)
            except Refusal as refusal:
                self._end_subscription(path, refusal)

    def _end_subscription(self, path: str, refusal: Refusal) -> None:
        """Even a reader who is behind is owed this error, in place of the path's last update."""
        self.unsubscribe(path)
        self.hub.metrics.counts[refusal.code] += 1
        self.push(path, messages.error(refusal, path))
