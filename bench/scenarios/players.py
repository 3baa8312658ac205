"""A player's own screen: search by name, what its index costs the ledger, and one view of five leaderboards."""

import statistics
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

import click
import msgspec

from bench.command import log_option, scenario, size
from bench.load.checks import require, until
from bench.load.game import VIEWS
from bench.load.http import request
from bench.load.players import FIRST_NUMBER, Players, player_id
from bench.meter import ledger as ledger_share
from bench.meter import serving
from bench.report import Line, Report, progress
from bench.services.rankcast import Rankcast, rankcast

WINDOWS = ("monthly", "weekly", "daily", "all-time", "named")
FIVE_WINDOWS = f"[boards.global]\nwindows = {list(WINDOWS)}\n"
SEARCHES = 200
VIEWED_PLAYERS = 2000
NAMES_PER_STATEMENT = 200_000
ROUNDS = 3
# Names of players on other boards, spread evenly among those of the leaderboard.
OTHER_NAMES = """
INSERT INTO names SELECT 'player ' || number || ' ' || copy, 'other_' || number || '_' || copy
FROM generate_series($1::int, $2::int) AS number, generate_series(1, $3::int) AS copy
"""
# Loaded by Python at the start of a ledger worker that is to be measured without the index.
WITHOUT_INDEX = """
from storage.ledger.names import NameIndex

async def skip(*arguments): ...

NameIndex.rename = NameIndex.add_newcomers = skip
"""


class RepeatedNames(Players):
    """Players whose every result carries the name that they already have."""

    def _result(self, player: int, points: int) -> bytes:
        return b'%b,"name":"Player %d"}' % (super()._result(player, points)[:-1], FIRST_NUMBER + player)


@scenario
@log_option("stream")
@size("--players", 1_000_000, "Players on the leaderboard that is searched.", least=2000)
@size("--names", 10_000_000, "Names in the index. Those beyond the leaderboard's are of other boards.", least=2000)
@size("--results", 100_000, "Results in each backlog that the ledger is timed on.", least=20_000)
@click.option("--only", type=click.Choice(["search", "index", "view"]), multiple=True, help="A part; repeatable.")
async def players(report: Report, log: str, players: int, names: int, results: int, only: tuple[str, ...]) -> None:
    """Search by name, the cost of its index, and a player's view of five leaderboards."""
    if not only or "search" in only:
        with rankcast(Players(), log) as service:
            await service.load(players)
            indexed = _add_other_names(service, names)
            title = f"Search among {indexed:,} names, {players:,} of them on the leaderboard (goal under 20 ms)"
            report.table(title, await _time_searches(service))
    if not only or "index" in only:
        with rankcast(RepeatedNames(), log) as service:
            title = "The ledger's CPU for a result (goal at most 1.1 times as much where the name is unchanged)"
            report.table(title, await _time_index(service, results))
        report.note(f"Each is the least of {ROUNDS} rounds, with and without the index in turn.")
    if not only or "view" in only:
        with rankcast(Players(), log, FIVE_WINDOWS) as service:
            await service.load(ROUNDS * 2 * VIEWED_PLAYERS + 1)
            report.table("A player's rows on five leaderboards, one caller", await _time_views(service))


async def _get(service: Rankcast, path: str) -> Any:
    status, body = await service.game.pool.call(request("GET", path))
    require(status == 200, f"{path} got {status}", body)
    return msgspec.json.decode(body)


def _add_other_names(service: Rankcast, names: int) -> int:
    """Writes them straight into the index, and returns how many it then has."""
    count = len(service.players)
    copies = names // count - 1
    if copies > 0:
        progress(f"indexing {count * copies:,} other names")
        step = max(NAMES_PER_STATEMENT // copies, 1)
        for first in range(0, count, step):
            last = min(first + step, count) - 1
            service.stack.sql(OTHER_NAMES, FIRST_NUMBER + first, FIRST_NUMBER + last, copies)
    return count * (1 + max(copies, 0))


async def _time_searches(service: Rankcast) -> list[Line]:
    lines: list[Line] = []
    whole_hundreds = len(service.players) // 100 * 100
    for kind, cut, suffix, expected in [("a whole name", 0, "", 1), ("a start", 2, "", 20), ("nobody", 0, "x", 0)]:
        times_ms = []
        for player in service.players.pick(SEARCHES):
            name = f"Player {FIRST_NUMBER + player % whole_hundreds}"
            asked = name[: len(name) - cut] + suffix
            started = time.monotonic()
            rows = await _get(service, f"{VIEWS}/search?name={quote(asked)}")
            times_ms.append((time.monotonic() - started) * 1000)
            is_right = len(rows) == expected and all(row["name"].startswith(asked) for row in rows)
            require(is_right, f"a wrong answer for {asked}", rows)
        slowest = statistics.quantiles(times_ms, n=20)[-1]
        lines.append(
            {"search for": kind, "rows": expected, "median ms": statistics.median(times_ms), "p95 ms": slowest}
        )
    return lines


async def _time_index(service: Rankcast, results: int) -> list[Line]:
    async def join(named: bool) -> None:
        service.players.named = named
        await service.game.grow(len(service.players) + results)

    backlogs: dict[str, Callable[[], Awaitable[None]]] = {
        "the name is unchanged": lambda: service.game.flood(results),
        "a new player with a name": lambda: join(named=True),
        "a new player without one": lambda: join(named=False),
    }
    await service.load(results)
    lines: list[Line] = []
    for kind, report_backlog in backlogs.items():
        costs: dict[bool, list[float]] = {True: [], False: []}
        for has_index in [True, False] * ROUNDS:
            progress(f"{kind}, {'with' if has_index else 'without'} the index")
            service.stack["ledger"].stop()
            await report_backlog()
            costs[has_index].append(await _drain(service, has_index))
        with_index, without = min(costs[True]), min(costs[False])
        lines.append({"result": kind, "with µs": with_index, "without µs": without, "times": with_index / without})
    return lines


async def _drain(service: Rankcast, has_index: bool) -> float:
    """The microseconds that the ledger worker and PostgreSQL take for each result, from the worker's first commit."""
    stack, position = service.stack, "SELECT sum(position) FROM positions"
    hooks = stack.folder / "hooks"
    hooks.mkdir(exist_ok=True)
    (hooks / "sitecustomize.py").write_text("" if has_index else WITHOUT_INDEX)
    stack["ledger"].child.env["PYTHONPATH"] = str(hooks)
    stopped_at = stack.sql(position)[0][0]
    stack["ledger"].start()
    await until(lambda: stack.sql(position)[0][0] != stopped_at, "the ledger's first batch")
    stack["ledger"].pause()
    count = service.players.results - service.ledger_results()
    require(count, "the backlog went in one batch", "give more results")
    meter = service.meter()
    stack["ledger"].resume()
    await service.recorded()
    return sum(ledger_share(meter.microseconds_each(count)).values())


async def _time_views(service: Rankcast) -> list[Line]:
    """Each player is read once, so that nothing comes from a cache."""

    async def one_view(player: str) -> list[int]:
        view = await _get(service, f"/v1/players/{player}?" + "&".join(f"leaderboard=global:{w}" for w in WINDOWS))
        return [row["score"] for row in view["standings"].values()]

    async def five_reads(player: str) -> list[int]:
        return [(await _get(service, f"{VIEWS}:{window}/players/{player}?around=0"))["score"] for window in WINDOWS]

    ways = {"one view": one_view, "five reads": five_reads}
    costs: dict[str, list[tuple[float, float]]] = {way: [] for way in ways}
    for _ in range(ROUNDS):
        for way, read in ways.items():
            meter = service.meter()
            for player in service.players.pick(VIEWED_PLAYERS):
                scores = await read(player_id(player))
                require(scores == [service.players.score(player)] * len(WINDOWS), "wrong scores", scores)
            cpu_us = sum(serving(meter.microseconds_each(VIEWED_PLAYERS)).values())
            costs[way].append((cpu_us, meter.seconds / VIEWED_PLAYERS * 1000))
    lines: list[Line] = []
    for way, rounds in costs.items():
        cpu_us, ms = min(rounds)
        lines.append({"way": way, "CPU µs": cpu_us, "ms": ms})
    return lines
