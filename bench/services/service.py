"""A running leaderboard service, with the clients that load it."""

import time
from collections.abc import Mapping

from bench.load.audience import Audience
from bench.load.game import Game
from bench.load.players import Players
from bench.load.readers import Readers
from bench.meter import Meter
from bench.report import progress
from tests.harness import Process

LOAD_STEP = 2_000_000  # players between lines of progress


class Service:
    atomic = True  # whether a view is read in one step

    def __init__(self, processes: Mapping[str, Process], port: int, key: str, players: Players) -> None:
        self.processes = processes
        self.port = port
        self.players = players
        self.game = Game(port, key, players)
        self.readers = Readers(self.game.pool, players, self.atomic)

    def meter(self) -> Meter:
        return Meter({name: process.pid for name, process in self.processes.items() if process.running})

    def audience(self) -> Audience:
        return Audience(self.port, self.players, self.atomic)

    async def recorded(self) -> None:
        """Returns once the ledger, if there is one, has everything."""

    async def load(self, size: int) -> None:
        started, before = time.monotonic(), len(self.players)
        while len(self.players) < size:
            await self.game.grow(min(len(self.players) + LOAD_STEP, size))
            rate = (len(self.players) - before) / (time.monotonic() - started)
            progress(f"{len(self.players):,} players ranked, {rate:,.0f} a second")
        await self.recorded()

    def restart_gateway(self) -> None:
        self.game.pool.close()
        self.processes["gateway"].restart()
