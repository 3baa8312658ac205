"""Screens: spectators of the top 10, and players who watch their own rank."""

import asyncio
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import msgspec

from bench.load.checks import CheckFailed, Message, PlayerView, Row, check_top, require, until
from bench.load.latency import Latencies
from bench.load.players import LEADER, Players, player_id
from bench.load.readers import TOP_PATH, check_player, player_path
from bench.load.websocket import WebSocket
from tests.harness.ports import HOST

JOIN_AT_ONCE = 200
ATTEMPTS = 8

_decode_top = msgspec.json.Decoder(Message[list[Row]]).decode
_decode_player = msgspec.json.Decoder(Message[PlayerView]).decode


@lru_cache(maxsize=64)
def leading_score(text: bytes) -> int | None:
    """None for a heartbeat. Spectators all get the same bytes, which are checked once."""
    message = _decode_top(text)
    if message.data is None:
        require(message.type == "heartbeat", "not an update", text)
        return None
    check_top(message.data, player_id(LEADER))
    return message.data[0].score


class Screen:
    def __init__(self, audience: "Audience", player: int) -> None:
        self.player = player
        self.track = audience.players.tracks[player]
        self.shown = -1  # how many of the track's reports; -1 without a table
        self.updates = 0
        self.socket: WebSocket | None = None
        self._audience = audience

    def receive(self, text: bytes) -> None:
        score = leading_score(text) if self.player == LEADER else self._own_score(text)
        if score is None:
            return
        self.updates += 1
        before, shown = self.shown, score - self.track.opening
        if not max(before, 0) <= shown <= len(self.track.due):
            # Such a service sends a first snapshot beside its broadcast, and either may be the older.
            require(shown < before and not self._audience.atomic, "a score went back, or was never reported", text)
        elif shown > before:
            self.shown = shown
            if before >= 0:
                self.track.sightings[before, shown, int(time.monotonic() * 1000) + 1] += 1

    def _own_score(self, text: bytes) -> int | None:
        message = _decode_player(text)
        if message.data is None:
            require(message.type == "heartbeat", "not an update", text)
        elif check_player(message.data, self.player, self._audience.players, self._audience.atomic):
            return message.data.score
        else:
            self.updates += 1
        return None


class Audience:
    """Use it in a `with`. Without `subscribes`, the service pushes the top to whoever connects."""

    def __init__(self, port: int, players: Players, atomic: bool = True, subscribes: bool = True) -> None:
        self.players = players
        self.atomic = atomic
        self.screens: list[Screen] = []
        self.retries = 0
        self._port = port
        self._subscribes = subscribes

    def __enter__(self) -> "Audience":
        return self

    def __exit__(self, *_: object) -> None:
        self._disconnect()

    def updates(self, spectators: bool) -> int:
        return sum(screen.updates for screen in self.screens if (screen.player == LEADER) == spectators)

    def latencies(self, start: float, stop: float) -> dict[str, float | None]:
        """Of the reports that were due between those times."""
        top, *watched = self.players.tracks
        return Latencies.of([top], start, stop).summary("top") | Latencies.of(watched, start, stop).summary("own")

    async def join(self, spectators: int = 0, watchers: int = 0) -> None:
        screens = [Screen(self, player) for player in [LEADER] * spectators + list(range(1, watchers + 1))]
        self.screens += screens
        for at in range(0, len(screens), JOIN_AT_ONCE):
            await self._connect_all(screens[at : at + JOIN_AT_ONCE])

    async def reconnect(self) -> None:
        """All drop and return at once. It ends when each has a table again."""
        self._disconnect()
        await asyncio.sleep(0)  # the old sockets close, so that the new ones fit the limit on open files
        await self._connect_all(self.screens)

    async def caught_up(self) -> None:
        """Fails unless the last report reaches every screen."""
        await until(lambda: all(each.shown == len(each.track.due) for each in self.screens), "the last updates", 300)

    async def _connect_all(self, screens: Sequence[Screen]) -> None:
        await asyncio.gather(*map(self._connect, screens))
        await until(lambda: all(screen.shown >= 0 for screen in reversed(screens)), "a first table on each screen")

    async def _connect(self, screen: Screen) -> None:
        path = TOP_PATH if screen.player == LEADER else player_path(screen.player)
        greeting = msgspec.json.encode({"type": "subscribe", "path": path}) if self._subscribes else b""
        for _ in range(ATTEMPTS):
            with suppress(ConnectionError):
                _, screen.socket = await asyncio.get_running_loop().create_connection(
                    lambda: WebSocket("/v1/ws", greeting, screen.receive), HOST, self._port
                )
                if await screen.socket.accepted:
                    return
            self.retries += 1
            await asyncio.sleep(random.uniform(0.25, 1))
        raise CheckFailed(f"a WebSocket was refused {ATTEMPTS} times")

    def _disconnect(self) -> None:
        for screen in self.screens:
            if screen.socket:
                screen.socket.close()
            screen.socket, screen.shown = None, -1
