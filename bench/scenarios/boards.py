"""What thousands of other boards cost one busy board, and what they cost themselves."""

import asyncio
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from itertools import count

from bench import costs
from bench.command import log_option, scenario, size
from bench.costs import Load
from bench.features.stopwatch import Stopwatch
from bench.load.checks import require, until
from bench.load.crowd_of_boards import CrowdOfBoards
from bench.load.latency import Latencies
from bench.load.players import LEADER, Players
from bench.load.schedule import meanwhile, on_schedule
from bench.meter import ledger as ledger_share
from bench.meter import serving
from bench.report import Line, Report, progress
from bench.services.rankcast import COMPACT, ROLES, Rankcast, rankcast

GOAL = 1.3
TURNS = 8
WATCHERS = 500
CLOSE_AFTER_S = 3

_numbers = count()


@scenario
@log_option("stream")
@size("--boards", 10_000, "Boards beside the busy one.")
@size("--seasons", 10, "Open leaderboards on each.")
@size("--players", 100_000, "Players on the busy board.", least=2000)
@size("--rate", 10_000, "Results a second that are spread over all the leaderboards.")
@size("--rounds", 3, "How often each measure is taken.")
@size("--seconds", 3.0, "How long each measure lasts.")
async def boards(
    report: Report, log: str, boards: int, seasons: int, players: int, rate: int, rounds: int, seconds: float
) -> None:
    """One busy board alone and among many: idle CPU, a result, a read, a push, a void and a closing."""
    crowd, load = CrowdOfBoards(boards, seasons), Load(seconds, watchers=WATCHERS)
    env = {"RANKCAST_CLOSE_AFTER_SECONDS": str(CLOSE_AFTER_S)}
    with ExitStack() as running:
        crowded = running.enter_context(rankcast(Players(WATCHERS), log, COMPACT + crowd.config, env))
        lines = [await _fill(crowded, crowd)]
        await crowded.load(players)
        with rankcast(Players(WATCHERS), log, COMPACT, env) as alone:
            await alone.load(players)
            compared = await _compare({"alone": alone, "crowded": crowded}, load, rounds)
        report.table(f"One busy board, alone and beside {boards:,} boards with {crowd.size:,} leaderboards", compared)
        lines += [await _start_up(crowded), *await _spread(crowded, crowd, rate, 4 * seconds)]
        lines += await _close_together(crowded, crowd)
        report.table("The other boards themselves", lines)


async def _fill(service: Rankcast, crowd: CrowdOfBoards) -> Line:
    """Opens every leaderboard with one player, so that what a player takes is counted against the leaderboard too."""
    progress(f"opening {crowd.size:,} leaderboards")
    watch, redis = Stopwatch(service), service.stack["redis"]
    before = redis.info("memory")["used_memory"]
    for matches in crowd.openings():
        await _report_and_wait(watch, matches)
    await service.recorded()
    taken = (redis.info("memory")["used_memory"] - before) / crowd.size
    return {"measure": "Redis for a leaderboard with its first player, bytes", "figure": taken, "goal": 2048}


async def _report_and_wait(watch: Stopwatch, matches: list[dict[str, object]]) -> None:
    await watch.call("POST", "/v1/scores", matches, status=202)
    await watch.service.recorded()


async def _compare(services: dict[str, Rankcast], load: Load, rounds: int) -> list[Line]:
    samples: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for measure in (_idle, _results, _reads, _pushes, _voids, _closings):
        for _ in range(rounds):
            progress(measure.__name__.strip("_"))
            for name, service in services.items():
                for label, figure in (await measure(service, load)).items():
                    samples[label][name].append(figure)
    lines: list[Line] = []
    for label, taken in samples.items():
        ratios = [crowded / alone for crowded, alone in zip(taken["crowded"], taken["alone"], strict=True)]
        medians = {name: statistics.median(figures) for name, figures in taken.items()}
        verdict: Line = {"times": statistics.median(ratios), "by round": ", ".join(f"{one:.2f}" for one in ratios)}
        lines.append(
            {"measure": label, **medians, **verdict, "holds": "yes" if statistics.median(ratios) <= GOAL else "NO"}
        )
    return lines


async def _idle(service: Rankcast, load: Load) -> dict[str, float]:
    """Leaves PostgreSQL out, since both services' databases are in one server."""
    meter = service.meter()
    await asyncio.sleep(max(load.seconds, 5))  # the slowest chore comes every five
    return {"Idle CPU, ms a second": 1000 * sum(cores for name, cores in meter.cores().items() if name != "postgres")}


async def _results(service: Rankcast, load: Load) -> dict[str, float]:
    figures = await costs.results(service, load)
    return {"CPU a result, with the ledger, µs": sum(figures["result"].values()) + sum(figures["ledger"].values())}


async def _reads(service: Rankcast, load: Load) -> dict[str, float]:
    return {"CPU a GET of own rank, µs": sum((await costs.reads(service, load, "rank"))["get-rank"].values())}


async def _pushes(service: Rankcast, load: Load) -> dict[str, float]:
    return {"CPU an own-rank update, µs": sum((await costs.rank_updates(service, load))["push-rank"].values())}


async def _voids(service: Rankcast, load: Load) -> dict[str, float]:
    async def prepare(watch: Stopwatch) -> str:
        match_id = f"voided-{next(_numbers)}"
        await _report_and_wait(watch, [{"match_id": match_id, "results": _strangers(10)}])
        return f"/v1/boards/global/matches/{match_id}"

    return await _changes(service, "a void", prepare, "DELETE")


async def _closings(service: Rankcast, load: Load) -> dict[str, float]:
    async def prepare(watch: Stopwatch) -> str:
        season = f"{2100 + next(_numbers)}-01"
        await _report_and_wait(watch, [{"match_id": season, "season": season, "results": _strangers(100)}])
        return f"/v1/leaderboards/global:{season}/close"

    return await _changes(service, "closing a period of 100", prepare, "POST")


def _strangers(number: int) -> list[dict[str, object]]:
    return [{"player_id": f"stranger-{index}", "points": 1} for index in range(number)]


async def _changes(
    service: Rankcast, name: str, prepare: Callable[[Stopwatch], Awaitable[str]], method: str
) -> dict[str, float]:
    """Makes several changes one after another, each until it has taken effect."""
    watch = Stopwatch(service)
    paths = [await prepare(watch) for _ in range(TURNS)]
    meter = service.meter()
    for path in paths:
        await watch.call(method, f"{path}?wait=true")
    cpu_ms = sum(meter.microseconds_each(TURNS).values()) / 1000
    return {f"CPU for {name}, ms": cpu_ms, f"Time for {name}, ms": 1000 * meter.seconds / TURNS}


async def _start_up(service: Rankcast) -> Line:
    progress("starting every role again")
    roles = [service.processes[role] for role in ROLES if role in service.processes]
    service.game.pool.close()
    for role in roles:
        role.stop()
    started = time.monotonic()
    for role in roles:
        role.start(wait=False)
    service.stack.wait_ready()
    await service.game.settle()
    await service.recorded()
    return {
        "measure": "Start-up, until a result is ranked and recorded, s",
        "figure": time.monotonic() - started,
        "goal": 5,
    }


async def _spread(service: Rankcast, crowd: CrowdOfBoards, rate: int, seconds: float) -> list[Line]:
    """A rate holds if the ledger has everything within two seconds of the last report."""
    progress(f"{rate:,} results a second over all leaderboards")
    meter, batch = service.meter(), 10
    await on_schedule(rate / batch / crowd.match_size, seconds, lambda _: service.game.report(crowd.play(batch)))
    sent = time.monotonic()
    await service.game.settle()
    await service.recorded()
    lag, each = time.monotonic() - sent, meter.microseconds_each(int(rate * seconds))
    await crowd.audit(Stopwatch(service))
    return [
        {
            "measure": f"Lag of both workers after {seconds:.0f} s of {rate:,} spread results a second, s",
            "figure": lag,
            "goal": 2,
        },
        {"measure": "CPU a spread result, µs", "figure": sum(serving(each).values())},
        {"measure": "The ledger's CPU a spread result, µs", "figure": sum(ledger_share(each).values())},
    ]


async def _close_together(service: Rankcast, crowd: CrowdOfBoards) -> list[Line]:
    """Gives a period that has ended to every board, and times their closing from when the last of them is due."""
    progress("closing a period of every board")
    watch = Stopwatch(service)
    with service.audience() as audience:
        await audience.join(spectators=100)
        async with meanwhile(service.game.mark(600)):
            started = time.monotonic()
            for matches in crowd.past_periods():
                await watch.call("POST", "/v1/scores", matches, status=202)
            due_at = time.monotonic() + CLOSE_AFTER_S
            written = "SELECT count(*) FROM final_revisions WHERE NOT starts_with(leaderboard, 'global:')"
            await until(partial(_has_counted, service, written, crowd.boards), "every period to be ranked", 600)
            for leaderboard in crowd.some_past_periods():
                await watch.until_final(f"/v1/leaderboards/{leaderboard}")
            seconds = time.monotonic() - due_at
        await audience.caught_up()
    slowest = Latencies.of([service.players.tracks[LEADER]], started).ms(100)
    require(slowest, "no push was timed")
    return [
        {"measure": f"Closing {crowd.boards:,} periods that end together, s", "figure": seconds, "goal": 60},
        {"measure": "The slowest push meanwhile, ms", "figure": slowest, "goal": 2000},
    ]


def _has_counted(service: Rankcast, query: str, wanted: int) -> bool:
    """Asks at most once a second, so that the question is no load of its own."""
    return time.monotonic() % 1 < 0.05 and service.stack.sql(query)[0][0] >= wanted
