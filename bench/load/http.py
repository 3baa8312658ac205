"""HTTP/1.1 over a pool of connections, one request at a time on each."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import cast

from httptools import HttpResponseParser

from bench.load.checks import CheckFailed, until
from tests.harness.ports import HOST

MAX_IDLE_S = 3  # uvicorn closes an idle connection after five seconds, which must not race with a request

OnAnswer = Callable[[int, bytes], None]


def request(method: str, path: str, body: bytes = b"", key: str = "", headers: str = "") -> bytes:
    if key:
        headers += f"Authorization: Bearer {key}\r\n"
    if body:
        headers += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    return f"{method} {path} HTTP/1.1\r\nHost: {HOST}\r\n{headers}\r\n".encode() + body


class Pool:
    """`send` never waits: past `size` requests in flight, the next ones queue here, and their latency shows it."""

    def __init__(self, port: int, size: int = 256) -> None:
        self.queue: deque[tuple[bytes, OnAnswer]] = deque()
        self.unanswered = 0
        self.idle: list[_Connection] = []
        self.connections: set[_Connection] = set()
        self._port = port
        self._size = size
        self._opening: set[asyncio.Task[object]] = set()

    def send(self, data: bytes, on_answer: OnAnswer) -> None:
        self.unanswered += 1
        while self.idle:
            connection = self.idle.pop()
            if time.monotonic() - connection.idle_since < MAX_IDLE_S:
                connection.send(data, on_answer)
                return
            connection.close()
        self.queue.append((data, on_answer))
        if len(self.connections) + len(self._opening) < self._size:
            loop = asyncio.get_running_loop()
            task = loop.create_task(loop.create_connection(lambda: _Connection(self), HOST, self._port))
            self._opening.add(task)
            task.add_done_callback(self._opened)

    async def call(self, data: bytes) -> tuple[int, bytes]:
        answer: asyncio.Future[tuple[int, bytes]] = asyncio.get_running_loop().create_future()
        self.send(data, lambda status, body: None if answer.done() else answer.set_result((status, body)))
        return await asyncio.wait_for(answer, 120)

    async def drained(self) -> None:
        await until(lambda: not self.unanswered, "answers to requests")

    def close(self) -> None:
        self.queue.clear()
        self.idle.clear()
        for task in self._opening:
            task.cancel()
        for connection in list(self.connections):
            connection.close()

    def _opened(self, task: asyncio.Task[object]) -> None:
        self._opening.discard(task)
        if not task.cancelled():
            task.result()


class _Connection(asyncio.Protocol):
    def __init__(self, pool: Pool) -> None:
        self.idle_since = 0.0
        self._pool = pool
        self._parser = HttpResponseParser(self)
        self._on_answer: OnAnswer | None = None
        self._body = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._pool.connections.add(self)
        self._take_next()

    def connection_lost(self, exc: Exception | None) -> None:
        self._pool.connections.discard(self)
        if self in self._pool.idle:
            self._pool.idle.remove(self)
        if self._on_answer:
            raise CheckFailed(f"the service closed a connection without answering ({exc})")

    def send(self, data: bytes, on_answer: OnAnswer) -> None:
        self._on_answer, self._body, self._complete = on_answer, b"", False
        self._transport.write(data)

    def close(self) -> None:
        self._on_answer = None
        self._pool.connections.discard(self)
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)
        if self._on_answer and self._complete:
            on_answer, self._on_answer, body = self._on_answer, None, self._body
            self._pool.unanswered -= 1
            self._take_next()
            on_answer(self._parser.get_status_code(), body)

    def on_body(self, part: bytes) -> None:
        self._body += part

    def on_message_complete(self) -> None:
        self._complete = True

    def _take_next(self) -> None:
        if self._pool.queue:
            self.send(*self._pool.queue.popleft())
        else:
            self.idle_since = time.monotonic()
            self._pool.idle.append(self)
