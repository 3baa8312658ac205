"""The client for asyncio."""

import asyncio
import dataclasses
import inspect
from collections.abc import AsyncGenerator, AsyncIterator
from functools import cached_property
from typing import Any, Self, TypeVar, Unpack, cast

import httpx
from websockets.asyncio.client import connect

from . import views
from .base import BaseClient
from .calls import Call, next_path
from .models import Page, Update
from .retries import BUSY_STATUSES, Retries
from .subscriptions import CONNECTION_ERRORS, Subscriptions

T = TypeVar("T")


class AsyncClient(BaseClient):
    """`Client`, with methods to await. Close it, or use it in an `async with`."""

    @cached_property
    def _key_lock(self) -> asyncio.Lock:
        return asyncio.Lock()

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(**self._http_options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def send(self, call: Call[T]) -> T:
        """Make a call and read its response, or all of its pages."""
        response = await self._authorised(call)
        value: Any = call.read(response)
        path = next_path(call.path, response) if call.is_paged else None
        while path:
            response = await self._authorised(dataclasses.replace(call, path=path))
            value += call.read(response)
            path = next_path(path, response)
        return cast(T, value)

    async def _authorised(self, call: Call[T]) -> httpx.Response:
        """Send a request with the key. A token that is refused is renewed once, if it can be."""
        key = await self._current_key()
        response = await self._exchange(call, key)
        if response.status_code == httpx.codes.UNAUTHORIZED and self._credentials.can_renew:
            self._credentials.refused(key)
            response = await self._exchange(call, await self._current_key())
        return response

    async def _exchange(self, call: Call[T], key: str | None) -> httpx.Response:
        """Send a request until the server is neither busy nor out of reach."""
        request = self._request(self._http, call, key)
        retries = Retries(self.url, self.retry_for)
        while True:
            try:
                response = await self._http.send(request)
            except httpx.TransportError as error:
                await asyncio.sleep(retries.after_error(error))
                continue
            if response.status_code not in BUSY_STATUSES:
                return response
            await asyncio.sleep(retries.after_busy(response))

    async def _current_key(self) -> str | None:
        async with self._key_lock:
            if self._credentials.is_due:
                key = self._credentials.fetch()
                self._credentials.store(await key if inspect.isawaitable(key) else key)
            return self._credentials.key

    async def pages(self, leaderboard: str, size: int = 1000, **table: Unpack[views.Table]) -> AsyncIterator[Page]:
        path: str | None = views.top(leaderboard, size, **table).path
        while path:
            page = await self.page(path)
            yield page
            path = page.next

    async def subscribe(self, *watched: views.View[T]) -> AsyncGenerator[Update[T], None]:
        subscriptions = Subscriptions(watched, self.url, self._credentials, self.retry_for)
        while True:
            key = await self._current_key()
            try:
                async with connect(**self._socket_options) as socket:
                    for message in subscriptions.greeting(key):
                        await socket.send(message, text=True)
                    while True:
                        received = subscriptions.receive(await socket.recv())
                        if received:
                            yield received
            except CONNECTION_ERRORS as error:
                stale, delay = subscriptions.lost(error)
            for update in stale:
                yield update
            await asyncio.sleep(delay)
