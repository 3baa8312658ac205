"""The client for asyncio."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from functools import cached_property
from typing import Self, TypeVar, Unpack

import httpx
from websockets.asyncio.client import connect

from . import views
from .base import BaseClient
from .calls import Call
from .models import Page, Update
from .retries import BUSY_STATUSES, Retries
from .subscriptions import CONNECTION_ERRORS, Subscriptions

T = TypeVar("T")


class AsyncClient(BaseClient):
    """`Client`, with methods to await. Close it, or use it in an `async with`."""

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
        request = self._request(self._http, call)
        retries = Retries(self.url, self.retry_for)
        while True:
            try:
                response = await self._http.send(request)
            except httpx.TransportError as error:
                await asyncio.sleep(retries.after_error(error))
                continue
            if response.status_code not in BUSY_STATUSES:
                return call.read(response)
            await asyncio.sleep(retries.after_busy(response))

    async def pages(self, leaderboard: str, size: int = 1000, **split: Unpack[views.Split]) -> AsyncIterator[Page]:
        path: str | None = views.top(leaderboard, size, **split).path
        while path:
            yield (page := await self.page(path))
            path = page.next

    async def subscribe(self, *watched: views.View[T]) -> AsyncGenerator[Update[T], None]:
        subscriptions = Subscriptions(watched, self.url, self._key, self.retry_for)
        while True:
            try:
                async with connect(**self._socket_options) as socket:
                    for message in subscriptions.greeting():
                        await socket.send(message, text=True)
                    while True:
                        if update := subscriptions.receive(await socket.recv()):
                            yield update
            except CONNECTION_ERRORS as error:
                stale, delay = subscriptions.lost(error)
            for update in stale:
                yield update
            await asyncio.sleep(delay)
