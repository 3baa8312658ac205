"""The full peak, with every store on this machine."""

import asyncio
import time
from pathlib import Path

import msgspec

from bench.command import pause, scenario, size, wait_option
from bench.load.http import request
from bench.load.players import Players
from bench.load.schedule import meanwhile
from bench.phases import Phases
from bench.report import Line, Report, progress
from bench.services.rankcast import rankcast

PARTS = 10


@scenario
@size("--players", 10_000_000, "Players on the board.", least=2000)
@size("--rate", 15_000, "Results a second, in matches of ten.")
@size("--batch", 1, "Matches in a request.")
@size("--spectators", 4000, "Spectators of the top 10.")
@size("--watchers", 1000, "Watched players.")
@size("--minutes", 10.0, "How long the peak lasts.")
@wait_option
async def peak(
    report: Report,
    players: int,
    rate: int,
    batch: int,
    spectators: int,
    watchers: int,
    minutes: float,
    wait_for: Path | None,
) -> None:
    """Report to screen, and memory over time, at the peak load on Kafka, Redis and PostgreSQL."""
    memory: list[Line] = []
    part_s = minutes * 60 / PARTS
    with rankcast(Players(watchers), "kafka") as service, service.audience() as audience:
        await service.load(players)
        await pause(wait_for)
        await audience.join(spectators, watchers)
        phases, warm_up_s = Phases(service), min(part_s, 10)
        async with meanwhile(service.game.live(rate, 2 * minutes * 60 + 300, batch)):
            await asyncio.sleep(warm_up_s)
            start, whole = time.monotonic(), service.meter()
            for part in range(1, PARTS + 1):
                await phases.run(f"{part} of {PARTS}", audience, asyncio.sleep(part_s))
                _, status = await service.game.pool.call(request("GET", "/v1/status", key=service.stack.admin_key))
                lags = {f"{worker} lag s": lag for worker, lag in msgspec.json.decode(status)["lag"].items()}
                memory.append({"minute": (time.monotonic() - start) / 60, **service.role_memory(), **lags})
                progress(", ".join(f"{name} {value or 0:.1f}" for name, value in memory[-1].items()))
            stop, cores = time.monotonic(), whole.cores()
        await audience.caught_up()
        report.table(f"{players:,} players, {spectators:,} spectators, {watchers:,} watched", phases.lines())
        report.table("Memory and lag over time", memory)
        report.table("Cores, by process", [cores])
        report.table("The whole peak (goal: p99 under 1,000 ms)", [audience.latencies(start, stop)])
        await service.require_nothing_lost()
        report.note(f"Nothing was lost: the ledger has all {service.players.results:,} results.")
        report.note("Every screen showed the last report, and 2,000 players from all over the board have exact scores.")
