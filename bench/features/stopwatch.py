"""Times checked calls to the service."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import msgspec

from bench.load.checks import require
from bench.load.http import request
from bench.services.rankcast import Rankcast

TURNS = 30
FINAL_TIMEOUT_S = 600


class Timing(NamedTuple):
    ms: float
    grows: bool  # whether the job itself is ten times as large on the larger run


class Stopwatch:
    def __init__(self, service: Rankcast) -> None:
        self.service = service
        self.timings: dict[str, Timing] = {}

    async def call(self, method: str, path: str, body: object = None, status: int = 200) -> Any:
        """A read goes without a key, as the audience's does."""
        key = "" if path.startswith("/v1/leaderboards") and method == "GET" else self.service.stack.admin_key
        data = request(method, path, b"" if body is None else msgspec.json.encode(body), key)
        got, answer = await self.service.game.pool.call(data)
        require(got == status, f"{method} {path} got {got}", answer)
        return msgspec.json.decode(answer)

    async def until_final(self, leaderboard: str) -> None:
        deadline = time.monotonic() + FINAL_TIMEOUT_S
        while (await self.call("GET", leaderboard))["status"] != "final":
            require(time.monotonic() < deadline, f"{leaderboard} did not become final")
            await asyncio.sleep(0.01)

    async def median(
        self, name: str, act: Callable[[int], Awaitable[object]], grows: bool = False, turns: int = TURNS
    ) -> None:
        """`act` takes the number of its turn, by which it avoids caches. With several turns, the first is a warm-up."""
        seconds = []
        for turn in range(turns):
            started = time.monotonic()
            await act(turn)
            seconds.append(time.monotonic() - started)
        self.record(name, statistics.median(seconds[1:] or seconds), grows)

    def record(self, name: str, seconds: float, grows: bool) -> None:
        self.timings[name] = Timing(seconds * 1000, grows)
