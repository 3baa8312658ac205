"""The client for threads and scripts."""

import time
from collections.abc import Generator, Iterator
from functools import cached_property
from typing import Self, TypeVar, Unpack

import httpx
from websockets.sync.client import connect

from . import views
from .base import BaseClient
from .calls import Call
from .models import Page, Update
from .retries import BUSY_STATUSES, Retries
from .subscriptions import CONNECTION_ERRORS, Subscriptions

T = TypeVar("T")


class Client(BaseClient):
    """Keeps its connections open, and may be shared between threads. Close it, or use it in a `with`."""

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
        request = self._request(self._http, call)
        retries = Retries(self.url, self.retry_for)
        while True:
            try:
                response = self._http.send(request)
            except httpx.TransportError as error:
                time.sleep(retries.after_error(error))
                continue
            if response.status_code not in BUSY_STATUSES:
                return call.read(response)
            time.sleep(retries.after_busy(response))

    def pages(self, leaderboard: str, size: int = 1000, **split: Unpack[views.Split]) -> Iterator[Page]:
        """A whole leaderboard, from the top."""
        path: str | None = views.top(leaderboard, size, **split).path
        while path:
            yield (page := self.page(path))
            path = page.next

    def subscribe(self, *watched: views.View[T]) -> Generator[Update[T], None, None]:
        """Each view at once, then whenever it changes. Reconnects and resubscribes by itself."""
        subscriptions = Subscriptions(watched, self.url, self._key, self.retry_for)
        while True:
            try:
                with connect(**self._socket_options) as socket:
                    for message in subscriptions.greeting():
                        socket.send(message, text=True)
                    while True:
                        if update := subscriptions.receive(socket.recv()):
                            yield update
            except CONNECTION_ERRORS as error:
                stale, delay = subscriptions.lost(error)
            yield from stale
            time.sleep(delay)
