"""A league rolls over under load: how soon players have their new cohorts, and what reading one costs."""

import asyncio
import statistics
import time
from contextlib import closing
from datetime import UTC, datetime

import msgspec

from bench.command import log_option, scenario, size
from bench.load.checks import require, until
from bench.load.game import VIEWS
from bench.load.http import Pool, request
from bench.load.players import LEADER, LEADER_POINTS, Players, player_id
from bench.load.schedule import on_schedule
from bench.report import Line, Report, progress
from bench.services.rankcast import Rankcast, rankcast
from rankcast.client import AsyncClient, views

CONFIG = """
[boards.global]
windows = ["scheduled"]
schedule = {{ start = "{start:%Y-%m-%dT%H:%M:%S}", every = "{every}s" }}
league = {{ size = 30, tiers = ["bronze", "silver", "gold"], promote = 7, relegate = 5 }}
"""
PERIOD_S = 86_400
PROBES_PER_S = 9.7
POLL_S = 0.05
GOAL_S = 2.0
READERS = 32
READ_S = 3.0
READS = {"A cohort of 30": "/cohort", "Own rank, 5 neighbours a side": "?around=5", "Own rank, 15 a side": "?around=15"}


class Seated(msgspec.Struct):
    player_id: str
    tier: str


@scenario
@log_option("stream")
@size("--players", 100_000, "Players in the period that ends.", least=2000)
@size("--rate", 15_000, "Results a second across the rollover.")
@size("--seconds", 10.0, "How long the load goes on after the rollover.")
@size("--load-rate", 4000, "Players a second that this machine can place. It sets when the first period ends.")
async def league(report: Report, log: str, players: int, rate: int, seconds: float, load_rate: int) -> None:
    """A league's rollover under load, and the cost of reading a cohort."""
    ends_at = int(time.time() + 25 + players / load_rate)
    config = CONFIG.format(start=datetime.fromtimestamp(ends_at - PERIOD_S, UTC), every=PERIOD_S)
    with rankcast(Players(), log, config) as service:
        await service.load(players)
        await _all_placed(service)
        require(time.time() < ends_at - 3 * READ_S, "the period ended too soon; lower --load-rate", players)
        reads: list[Line] = []
        for name, suffix in READS.items():
            reads.append({"view": name, "reads a second": await _read_rate(service, suffix)})

        progress("waiting for the rollover")
        await until(lambda: time.time() > ends_at, "the period's end", PERIOD_S)
        placements, pushes, _ = await asyncio.gather(
            _time_placements(service, seconds), _time_pushes(service, seconds), service.game.play(rate, seconds, 10)
        )
        await _all_placed(service)
    lines = [_line("First result to new cohort", placements), _line("Report to push", pushes)]
    report.table(f"{players:,} players in cohorts of 30 roll over under {rate:,} results a second", lines)
    report.table(f"Reads from {READERS} connections", reads)


async def _all_placed(service: Rankcast) -> None:
    progress("waiting for every placement")
    await until(lambda: not service.game.unaccepted, "reports to be accepted", 600)
    await service.recorded()
    waiting = "SELECT FROM league_players WHERE tier IS NULL LIMIT 1"
    while await asyncio.to_thread(service.stack.sql, waiting):
        await asyncio.sleep(0.5)


async def _time_placements(service: Rankcast, seconds: float) -> list[float]:
    """From the time at which a player's first result was due until a GET has them in a cohort."""

    async def probe(due: float) -> float:
        (player,) = service.players.pick(1)
        service.game.report(service.players.play([player]))
        while True:
            status, body = await service.game.pool.call(request("GET", f"{VIEWS}/players/{player_id(player)}/cohort"))
            if status == 200:
                rows = msgspec.json.decode(body, type=list[Seated])
                require(player_id(player) in {row.player_id for row in rows}, "a cohort lacks its player", body)
                require(len(rows) <= 30 and len({row.tier for row in rows}) == 1, "a cohort is wrong", body)
                return time.monotonic() - due
            require(status in (404, 503), f"a cohort's GET got {status}", body)
            await asyncio.sleep(POLL_S)

    probes: list[asyncio.Task[float]] = []
    await on_schedule(PROBES_PER_S, seconds, lambda due: probes.append(asyncio.create_task(probe(due))))
    return await asyncio.gather(*probes)


async def _time_pushes(service: Rankcast, seconds: float) -> list[float]:
    """The leader gains the same again and again, so their pushed score says how many reports it shows."""
    dues: list[float] = []
    latencies: list[float] = []

    def lead(due: float) -> None:
        dues.append(due)
        result = {"player_id": player_id(LEADER), "points": LEADER_POINTS}
        service.game.report(msgspec.json.encode({"match_id": f"lead_{len(dues)}", "results": [result]}))

    async def listen() -> None:
        async with AsyncClient(service.stack.url) as client:
            async for update in client.subscribe(views.top("global", 1)):
                shown = int(update.data[0].score) // LEADER_POINTS if update.data else 0
                latencies.extend(time.monotonic() - due for due in dues[len(latencies) : shown])

    listener = asyncio.create_task(listen())
    await on_schedule(PROBES_PER_S, seconds, lead)
    await until(lambda: len(latencies) == len(dues), "the last push", 600)
    listener.cancel()
    return latencies


async def _read_rate(service: Rankcast, suffix: str) -> float:
    """Each read is for another player, so that none comes from the gateway's cache."""
    answered, stops_at = 0, time.monotonic() + READ_S

    def ask() -> None:
        (player,) = service.players.pick(1)
        pool.send(request("GET", f"{VIEWS}/players/{player_id(player)}{suffix}"), on_answer)

    def on_answer(status: int, body: bytes) -> None:
        nonlocal answered
        require(status == 200, f"a GET got {status}", body)
        if time.monotonic() < stops_at:
            answered += 1
            ask()

    with closing(Pool(service.port, READERS)) as pool:
        for _ in range(READERS):
            ask()
        await asyncio.sleep(READ_S)
        await pool.drained()
    return answered / READ_S


def _line(name: str, seconds: list[float]) -> Line:
    percentiles = statistics.quantiles(seconds, n=100, method="inclusive")
    times = {"p50 ms": 1000 * percentiles[49], "p99 ms": 1000 * percentiles[98], "max ms": 1000 * max(seconds)}
    return {"measure": name, "samples": len(seconds), **times, "holds": "yes" if percentiles[98] < GOAL_S else "NO"}
