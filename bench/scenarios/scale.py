"""One board that grows, measured on the way."""

from dataclasses import replace
from pathlib import Path

from bench import costs, redis_memory
from bench.command import pause, scenario, size, wait_option
from bench.load.players import Players
from bench.meter import serving
from bench.report import Line, Report, progress
from bench.services.rankcast import Rankcast, rankcast

STOPS = (100_000, 1_000_000, 10_000_000)
FLOOD = 2_000_000
FULL_RATE = 100_000  # results a second. Batches are then larger and caches warmer, so each result costs less.


@scenario
@size("--players", 10_000_000, "Players at the end. 50,000,000 need about 8 GiB.", least=20_000)
@size("--seconds", 5.0, "How long each measure lasts.")
@size("--result-rate", 20_000, "Results a second, for their cost.")
@size("--rank-rate", 1000, "GETs of a rank a second.")
@wait_option
async def scale(
    report: Report, players: int, seconds: float, result_rate: int, rank_rate: int, wait_for: Path | None
) -> None:
    """Memory, and the cost of a result and of a read, from 100,000 players up."""
    memory: list[Line] = []
    speed: list[Line] = []
    load = costs.Load(seconds, result_rate, rank_rate=rank_rate)
    with rankcast(Players(named=False), "kafka") as service:
        service.rank_only()
        second_applier = service.stack.add("apply")
        empty = redis_memory.usage(service)
        for stop in [*(stop for stop in STOPS if stop < players), players]:
            if stop > STOPS[1]:
                second_applier.start()  # while one waits for Redis, the other folds
            await service.load(stop)
            second_applier.stop()
            if not memory:  # so that each stop finds the roles' buffers for the log as full as loading leaves them
                await service.game.flood(min(players, FLOOD))
            if stop == players:
                await pause(wait_for)
            held = {"players": stop, "results": service.players.results, **redis_memory.per_player(service, empty)}
            speed.append({"players": stop, **await _speed(service, load)})
            memory.append(held | service.role_memory())
            progress(", ".join(f"{name} {value:,.1f}" for name, value in {**memory[-1], **speed[-1]}.items()))
    report.table("Memory (goals: 5 GB of Redis at 50 million, and roles that do not grow)", memory)
    report.table("CPU and latency (goals: 10 µs of Redis a result, p99 under 10 ms, a read at most doubling)", speed)
    report.note("A monthly board with max_total, loaded through HTTP in matches of ten, one result a player, no names.")
    report.note("A second apply worker helps to load past a million, and is stopped for the measures.")
    report.note("The ledger worker is stopped, and the log is Kafka, which has no cap.")
    report.note("Redis's total includes the fingerprints of the results that were measured at earlier stops.")


async def _speed(service: Rankcast, load: costs.Load) -> dict[str, float | None]:
    result = (await costs.results(service, load))["result"]
    flat_out = (await costs.results(service, replace(load, result_rate=FULL_RATE, seconds=load.seconds / 2)))["result"]
    idle = await costs.alone(service, load)
    await service.readers.read("rank", load.rank_rate, load.seconds * costs.WARM_UP)
    meter = service.meter()
    count = await service.readers.read("rank", load.rank_rate, 2 * load.seconds)
    read = serving(meter.microseconds_each(count, idle))
    return {
        "result µs, Redis": result["redis"],
        "result µs, all": sum(result.values()),
        f"at {FULL_RATE:,}/s, Redis": flat_out["redis"],
        f"at {FULL_RATE:,}/s, all": sum(flat_out.values()),
        "read µs, Redis": read["redis"],
        "read µs, all": sum(read.values()),
        **service.readers.latencies.summary("read"),
    }
