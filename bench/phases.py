"""Stretches of one run under an audience, each with its own latency and costs."""

import time
from collections.abc import Awaitable

from bench.load.audience import Audience
from bench.load.players import LEADER
from bench.meter import ledger, serving
from bench.report import Line, progress, ratio
from bench.services.service import Service


class Phases:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._done: list[tuple[str, Audience, float, float, Line]] = []

    async def run(self, name: str, audience: Audience, work: Awaitable[object]) -> None:
        progress(name)
        game, meter, start = self._service.game, self._service.meter(), time.monotonic()
        accepted, refusals, updates, own_cpu = game.accepted, game.refusals, audience.updates(True), time.process_time()
        await work
        seconds, cores = meter.seconds, meter.cores()
        spectators = sum(screen.player == LEADER for screen in audience.screens)
        figures: Line = {
            "top every ms": ratio(1000 * seconds * spectators, audience.updates(True) - updates),
            "results/s": (game.accepted - accepted) / seconds,
            "503s": game.refusals - refusals,
            "gateway cores": cores["gateway"],
            "service cores": sum(serving(cores).values()),
            "ledger cores": sum(ledger(cores).values()) or None,
            "generator cores": (time.process_time() - own_cpu) / seconds,
        }
        self._done.append((name, audience, start, start + seconds, figures))

    def lines(self) -> list[Line]:
        """Once the screens have caught up, since a report counts in the phase in which it was due."""
        return [
            {"phase": name, "seconds": stop - start, **audience.latencies(start, stop), **figures}
            for name, audience, start, stop, figures in self._done
        ]
