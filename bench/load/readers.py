"""Clients that GET views on a schedule."""

import time
from functools import lru_cache

import msgspec

from bench.load.checks import AROUND, TOP, PlayerView, Row, check_neighbours, check_top, require
from bench.load.game import VIEWS
from bench.load.http import Pool, request
from bench.load.latency import Latencies
from bench.load.players import LEADER, Players, opening_points, player_id
from bench.load.schedule import on_schedule

TOP_PATH = f"{VIEWS}/top?limit={TOP}"
GET_TOP = request("GET", TOP_PATH)

_decode_player = msgspec.json.Decoder(PlayerView).decode


def player_path(player: int) -> str:
    return f"{VIEWS}/players/{player_id(player)}?around={AROUND}"


def check_player(view: PlayerView, player: int, players: Players, atomic: bool) -> bool:
    """Returns whether it is that player's view. A service that reads in two steps may centre it on another."""
    check_neighbours(view)
    if view.player_id != player_id(player):
        require(not atomic, f"not the view of {player_id(player)}", view)
        return False
    require(opening_points(player) <= view.score <= players.score(player), "a score that was never reached", view)
    require(view.name.startswith("Player ") == players.named, "the wrong name", view)
    return True


@lru_cache(maxsize=8)
def _check_top(body: bytes) -> None:
    check_top(msgspec.json.decode(body, type=list[Row]), player_id(LEADER))


class Readers:
    def __init__(self, pool: Pool, players: Players, atomic: bool) -> None:
        self.latencies = Latencies()
        self._pool = pool
        self._players = players
        self._atomic = atomic

    async def read(self, view: str, rate: float, seconds: float, tick_s: float = 0.001) -> int:
        """`view` is "top" or "rank". Returns the number of reads."""
        self.latencies = Latencies()
        reads = await on_schedule(rate, seconds, self._top if view == "top" else self._rank, tick_s)
        await self._pool.drained()
        return reads

    def _top(self, due: float) -> None:
        def answered(status: int, body: bytes) -> None:
            require(status == 200, "a GET of the top failed", body)
            _check_top(body)

        self._pool.send(GET_TOP, answered)

    def _rank(self, due: float) -> None:
        (player,) = self._players.pick(1)

        def answered(status: int, body: bytes) -> None:
            self.latencies.add(time.monotonic() - due)
            require(status == 200, "a GET of a rank failed", body)
            check_player(_decode_player(body), player, self._players, self._atomic)

        self._pool.send(request("GET", player_path(player)), answered)
