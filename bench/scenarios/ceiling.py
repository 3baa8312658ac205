"""The highest rate of results at which screens stay within two seconds."""

import time
from contextlib import AbstractContextManager
from pathlib import Path

from bench.command import baseline_option, has_baseline, log_option, scenario, size
from bench.load.audience import Audience
from bench.load.latency import Latencies
from bench.load.players import Players
from bench.report import Line, Report, progress, ratio
from bench.services import baseline as usual
from bench.services.rankcast import rankcast
from bench.services.service import Service

LIMIT_MS = 2000
MAX_DRIFT = 0.05  # seconds of latency gained in a second; more is a backlog that a longer step would expose
GROWTH = 1.5
PRECISION = 1.12


@scenario
@baseline_option
@log_option("kafka")
@size("--players", 1_000_000, "Players on the board.", least=2000)
@size("--start", 10_000, "Results a second at the first step.")
@size("--batch", 1, "Matches of ten in a request.")
@size("--spectators", 4000, "Spectators of the top 10.")
@size("--watchers", 1000, "Watched players.")
@size("--seconds", 8.0, "How long each step lasts.")
@size("--steps", 10, "The most steps for each service.")
async def ceiling(
    report: Report,
    baseline: Path,
    log: str,
    players: int,
    start: int,
    batch: int,
    spectators: int,
    watchers: int,
    seconds: float,
    steps: int,
) -> None:
    """The highest rate that holds two seconds at the 99th percentile, for Rankcast and the usual build."""
    services: dict[str, AbstractContextManager[Service]] = {"rankcast": rankcast(Players(watchers), log)}
    if has_baseline(report, baseline):
        services["baseline"] = usual.baseline(Players(watchers), log, baseline)
    lines: list[Line] = []
    best: dict[str, float] = {}
    for name, starting in services.items():
        with starting as service, service.audience() as audience:
            await service.load(players)
            await audience.join(spectators, watchers)
            await _step(service, audience, start // 2, seconds / 2, batch)  # a warm-up
            rate, held, failed = start, 0, 0
            for _ in range(steps):
                holds, figures = await _step(service, audience, rate, seconds, batch)
                lines.append({"service": name, "results/s": rate, "holds": "yes" if holds else "no", **figures})
                progress(f"{name} {'holds' if holds else 'does not hold'} {rate:,} a second")
                held, failed = (rate, failed) if holds else (held, rate)
                if failed and failed <= held * PRECISION:
                    break
                rate = (held + failed) // 2 if failed else round(rate * GROWTH)
            if not failed:
                report.note(f"{name} held every step, so its ceiling is higher.")
            best[name] = held
    report.table(f"Steps of {seconds:g} s: {players:,} players, {spectators:,} spectators, {watchers:,} watched", lines)
    report.table("Results a second that hold", [{**best, "times more": ratio(best["rankcast"], best.get("baseline"))}])
    report.note("Rankcast's ledger runs on the same cores and may fall behind within a step. The baseline has none.")


async def _step(service: Service, audience: Audience, rate: int, seconds: float, batch: int) -> tuple[bool, Line]:
    start, refusals = time.monotonic(), service.game.refusals
    await service.game.live(rate, seconds, batch)
    stop = time.monotonic()
    await service.game.settle()
    await audience.caught_up()
    ranked = time.monotonic()
    await service.recorded()
    latencies, top = audience.latencies(start, stop), service.players.tracks[:1]
    early, late = (Latencies.of(top, at, at + seconds / 3).ms(50) or 0 for at in (start, start + seconds * 2 / 3))
    drift = (late - early) / 1000 / (seconds * 2 / 3)
    holds = max(value or 0 for value in latencies.values()) <= LIMIT_MS and drift <= MAX_DRIFT
    figures = {
        "drift s/s": drift,
        "503s": service.game.refusals - refusals,
        "ledger behind s": time.monotonic() - ranked,
    }
    return holds, latencies | figures
