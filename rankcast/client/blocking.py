"""The client for threads and scripts."""

import dataclasses
import threading
import time
from collections.abc import Generator, Iterator
from functools import cached_property
from typing import Any, Self, TypeVar, Unpack, cast

import httpx
from websockets.sync.client import connect

from . import views
from .base import BaseClient
from .calls import Call, next_path
from .models import Page, Update
from .retries import BUSY_STATUSES, Retries
from .subscriptions import CONNECTION_ERRORS, Subscriptions

T = TypeVar("T")


class Client(BaseClient):
    """Keeps its connections open, and may be shared between threads. Close it, or use it in a `with`."""

    @cached_property
    def _key_lock(self) -> threading.Lock:
        return threading.Lock()

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(**self._http_options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def send(self, call: Call[T]) -> T:
        """Make a call and read its response, or all of its pages."""
        response = self._authorised(call)
        value: Any = call.read(response)
        path = next_path(call.path, response) if call.is_paged else None
        while path:
            response = self._authorised(dataclasses.replace(call, path=path))
            value += call.read(response)
            path = next_path(path, response)
        return cast(T, value)

    def _authorised(self, call: Call[T]) -> httpx.Response:
        """Send a request with the key. A token that is refused is renewed once, if it can be."""
        key = self._current_key()
        response = self._exchange(call, key)
        if response.status_code == httpx.codes.UNAUTHORIZED and self._credentials.can_renew:
            self._credentials.refused(key)
            response = self._exchange(call, self._current_key())
        return response

    def _exchange(self, call: Call[T], key: str | None) -> httpx.Response:
        """Send a request until the server is neither busy nor out of reach."""
        request = self._request(self._http, call, key)
        retries = Retries(self.url, self.retry_for)
        while True:
            try:
                response = self._http.send(request)
            except httpx.TransportError as error:
                time.sleep(retries.after_error(error))
                continue
            if response.status_code not in BUSY_STATUSES:
                return response
            time.sleep(retries.after_busy(response))

    def _current_key(self) -> str | None:
        with self._key_lock:
            if self._credentials.is_due:
                self._credentials.store(self._credentials.fetch())
            return self._credentials.key

    def pages(self, leaderboard: str, size: int = 1000, **table: Unpack[views.Table]) -> Iterator[Page]:
        """A whole leaderboard, from the top."""
        path: str | None = views.top(leaderboard, size, **table).path
        while path:
            page = self.page(path)
            yield page
            path = page.next

    def subscribe(self, *watched: views.View[T]) -> Generator[Update[T], None, None]:
        """Each view at once, then whenever it changes. Reconnects and resubscribes by itself."""
        subscriptions = Subscriptions(watched, self.url, self._credentials, self.retry_for)
        while True:
            key = self._current_key()
            try:
                with connect(**self._socket_options) as socket:
                    for message in subscriptions.greeting(key):
                        socket.send(message, text=True)
                    while True:
                        received = subscriptions.receive(socket.recv())
                        if received:
                            yield received
            except CONNECTION_ERRORS as error:
                stale, delay = subscriptions.lost(error)
            yield from stale
            time.sleep(delay)
