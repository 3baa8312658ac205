"""The push protocol without I/O: what to send on connecting, what a message means, and what to do when cut off."""

import math
from collections.abc import Iterable
from typing import Any, Generic, TypeVar, cast

import httpx
import msgspec
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidStatus

from .calls import Error, decode, encode
from .credentials import Credentials
from .errors import Refused, Unreachable
from .models import Update
from .retries import BUSY_STATUSES, Retries, backoff
from .views import View

T = TypeVar("T")


class _TokenRefused(Exception):
    """Ends a connection whose token can be renewed."""

    def __init__(self, refusal: Refused) -> None:
        self.refusal = refusal


CONNECTION_ERRORS = (OSError, EOFError, ConnectionClosed, InvalidHandshake, _TokenRefused)


class _Message(msgspec.Struct):
    type: str
    path: str | None = None
    leaderboard: str = ""
    status: str = ""
    data: msgspec.Raw = msgspec.Raw(b"null")
    error: Error | None = None


class Subscriptions(Generic[T]):
    """The views that one call of `subscribe` follows, through all of its connections."""

    def __init__(self, views: Iterable[View[T]], url: httpx.URL, credentials: Credentials, retry_for: float) -> None:
        self._views: dict[str, View[T]] = {}
        for view in views:
            if self._views.setdefault(view.path, view).body != view.body:
                raise ValueError(f"Two lists of friends share the path {view.path}: subscribe to each on its own.")
        self._url = url
        self._credentials = credentials
        self._key: str | None = None
        self._retry_for = retry_for
        self._retries = Retries(url, retry_for)
        self._renewals: Retries | None = None  # since the last update
        self._shown: dict[str, Update[T]] = {}

    def greeting(self, key: str | None) -> list[bytes]:
        """The messages that open a connection."""
        self._key = key
        messages: list[dict[str, Any]] = [{"type": "auth", "token": self._key}] if self._key else []
        for view in self._views.values():
            messages.append({"type": "subscribe", "path": view.path, **cast(dict[str, Any], view.body or {})})
        return [encode(message) for message in messages]

    def receive(self, frame: str | bytes) -> Update[T] | None:
        """Read a message of the server's, and return it if it is an update."""
        message: _Message = decode(frame, _Message)
        if message.error and message.error.code != "unavailable":
            refusal = Refused(message.error.code, message.error.message)
            if refusal.code == "unauthorized" and self._credentials.can_renew:
                self._credentials.refused(self._key)
                raise _TokenRefused(refusal)
            raise refusal
        # The address has proved right, so from now on any outage is worth waiting out.
        self._retries = Retries(self._url, math.inf)
        if message.type != "update" or message.path not in self._views:
            return None
        self._renewals = None
        data = decode(message.data, self._views[message.path].shape)
        self._shown[message.path] = Update(message.path, message.leaderboard, message.status, data)
        return self._shown[message.path]

    def lost(self, error: Exception) -> tuple[list[Update[T]], float]:
        """The last updates again, marked as stale, and the seconds to wait before connecting."""
        if isinstance(error, InvalidStatus) and error.response.status_code not in BUSY_STATUSES:
            raise Refused("http_error", str(error), error.response.status_code) from None
        stale = [msgspec.structs.replace(update, status="reconnecting") for update in self._shown.values()]
        self._shown.clear()
        if isinstance(error, _TokenRefused):
            return stale, self._after_refusal(error.refusal)
        return stale, self._retries.after_error(error)

    def _after_refusal(self, refusal: Refused) -> float:
        """The seconds to wait before trying a new token. Raises once every token has been refused for too long."""
        if self._renewals is None:
            self._renewals = Retries(self._url, self._retry_for)
            return backoff(0)
        try:
            return self._renewals.after_error(refusal)
        except Unreachable:
            raise refusal from None
