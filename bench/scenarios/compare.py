"""The same load against Rankcast, the usual build and Nchan."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import click

from bench import costs
from bench.command import baseline_option, has_baseline, scenario, size
from bench.costs import Figures, Load
from bench.load.players import Players
from bench.meter import Costs
from bench.report import Cell, Line, Report, progress, ratio
from bench.services import baseline as usual
from bench.services.broadcasters import broadcaster, has_nchan
from bench.services.rankcast import COMPACT, Rankcast, rankcast
from bench.services.service import Service

TITLE = "Rankcast and its peers"
BROADCASTERS = ("nchan", "bare")
SERVICES = ("default", "rankcast", "baseline", *BROADCASTERS)

Round = dict[str, Figures]  # by service


class Measure(NamedTuple):
    label: str
    unit: str
    goal: float | None  # times less than the baseline


MEASURES = {
    "result": Measure("CPU per result, embedded log", "µs", 2),
    "result-kafka": Measure("CPU per result, Kafka", "µs", 2),
    "get-rank": Measure("CPU per GET of own rank", "µs", 4),
    "get-top": Measure("CPU per GET of the top 10", "µs", 1.3),
    "push-top": Measure("CPU per top-10 update", "µs", 1.7),
    "push-rank": Measure("CPU per own-rank update", "µs", 4),
    "memory": Measure("Memory per connection", "KiB", 3),
    "latency": Measure("Report to screen, quiet board", "ms", 10),
    "match": Measure("CPU per result, one match a request", "µs", None),
    "topic": Measure("CPU per result, one match a record of the public topic", "µs", None),
}
LOADS: list[tuple[set[str], Callable[[Service, Load], Awaitable[Figures]]]] = [
    ({"result"}, costs.results),
    ({"match"}, costs.single_matches),
    ({"get-rank"}, partial(costs.reads, view="rank")),
    ({"get-top"}, partial(costs.reads, view="top")),
    ({"latency"}, costs.quiet_latency),
    ({"push-rank"}, costs.rank_updates),
    ({"push-top", "memory"}, costs.top_updates),
]
ON_KAFKA = {"result-kafka", "topic"}
APART = {
    "ledger": Measure("Ledger CPU per result, embedded log", "µs", None),
    "ledger-kafka": Measure("Ledger CPU per result, Kafka", "µs", None),
}


@scenario
@baseline_option
@click.option("--only", multiple=True, type=click.Choice(list(MEASURES)), help="Take this measure alone. Repeatable.")
@click.option("--service", multiple=True, type=click.Choice(SERVICES), help="Run this service alone. Repeatable.")
@size("--rounds", 3, "How often each measure is taken.")
@size("--players", 100_000, "Players on the board.", least=2000)
@size("--seconds", 4.0, "How long each measure lasts.")
@size("--result-rate", Load.result_rate, "Results a second, for their cost.")
@size("--batch", Load.batch, "Matches of ten in each of those requests.")
@size("--match-rate", Load.match_rate, "Matches a second, where each is sent by itself.")
@size("--rank-rate", Load.rank_rate, "GETs of a rank a second.")
@size("--top-rate", Load.top_rate, "GETs of the top a second.")
@size("--tick-ms", Load.tick_ms, "GETs that are due are sent this often.")
@size("--spectators", Load.spectators, "Connections that watch the top 10.")
@size("--watchers", Load.watchers, "Connections that each watch another player.")
async def compare(
    report: Report,
    baseline: Path,
    only: Collection[str],
    service: Collection[str],
    rounds: int,
    players: int,
    **sizes: Any,
) -> None:
    """CPU, memory and latency beside the usual build, Nchan and a bare socket write."""
    load, wanted, names = Load(**sizes), set(only or MEASURES), list(service or SERVICES)
    if load.watchers > players // 2:
        raise click.UsageError("--watchers can be at most half of --players")
    if "baseline" in names and not has_baseline(report, baseline):
        names.remove("baseline")
    if "nchan" in names and not has_nchan():
        report.note("Nchan is left out: install nginx and libnginx-mod-nchan.")
        names.remove("nchan")

    def start(name: str, log: str) -> AbstractContextManager[Service]:
        people = Players(load.watchers, countries=name == "default")
        if name == "baseline":
            return usual.baseline(people, log, baseline)
        return rankcast(people, log, COMPACT if name == "rankcast" else None)

    figures: list[Round] = [defaultdict(dict) for _ in range(rounds)]
    boards = [name for name in names if name not in BROADCASTERS]
    if wanted - ON_KAFKA:
        with ExitStack() as running:
            services = {name: running.enter_context(start(name, "stream")) for name in boards}
            for each in services.values():
                await each.load(players)
            await _take_turns(figures, services, [name for name in names if name in BROADCASTERS], load, wanted)
    if wanted & ON_KAFKA:  # last, so that the broker disturbs nothing else; and one at a time, since they share it
        for this_round, name in product(figures, boards):
            progress(f"{name}, on Kafka")
            with start(name, "kafka") as one:
                await one.load(players)
                this_round[name] |= await _on_kafka(one, load, wanted)
    _present(report, figures)


async def _take_turns(
    figures: list[Round], services: dict[str, Service], peers: list[str], load: Load, wanted: set[str]
) -> None:
    """A shared machine's speed drifts within a minute, so the services take each measure one right after the other."""
    for gives, measure in LOADS:
        for this_round in figures if wanted & gives else ():
            progress(", ".join(sorted(gives)))
            for name, service in services.items():
                this_round[name] |= await measure(service, load)
            for name in peers if "push-top" in gives else ():
                with broadcaster(name, load.spectators) as peer:
                    this_round[name] |= await costs.broadcasts(peer, load)
            this_round["bare"].pop("memory", None)


async def _on_kafka(service: Service, load: Load, wanted: set[str]) -> Figures:
    figures: Figures = {}
    if "result-kafka" in wanted:
        figures |= {f"{key}-kafka": cost for key, cost in (await costs.results(service, load)).items()}
    if "topic" in wanted and isinstance(service, Rankcast):
        figures |= await costs.public_topic(service, load)
    return figures


def _present(report: Report, rounds: list[Round]) -> None:
    totals: list[Line] = []
    parts: list[Line] = []
    for key, (label, unit, goal) in (MEASURES | APART).items():
        taken = [{name: figures[key] for name, figures in each.items() if figures.get(key)} for each in rounds]
        found = sorted(taken, key=lambda each: _gain(each) or _total(each, "rankcast") or 0)[len(taken) // 2]
        if not found:
            continue
        gain, ours, nchan = _gain(found), _total(found, "rankcast"), _total(found, "nchan")
        line: dict[str, Cell] = {
            "measure": label,
            "unit": unit,
            "baseline": _total(found, "baseline"),
            "rankcast": ours,
        }
        line |= {"times less": gain, "by round": gain and ", ".join(f"{_gain(each) or 0:.2f}" for each in taken)}
        if gain and goal and ours:
            line |= {"goal": goal, "holds": "yes" if gain >= goal and ours <= (nchan or ours) else "NO"}
        totals.append(
            line | {"default board": _total(found, "default"), "nchan": nchan, "bare write": _total(found, "bare")}
        )
        parts += [{"measure": label, "service": name, **cost} for name, cost in found.items() if len(cost) > 1]
    if parts:
        report.table("Microseconds of CPU, by process", parts)
    report.table(TITLE, totals)
    report.note("Each line is the round with the median ratio.")
    report.note("rankcast is one monthly window with max_total; the default board has four, and a country split.")
    report.note("Reads and updates are net of the results that keep the board changing, whose cost is measured alone.")
    report.note("The baseline has no ledger and no keys, and its embedded log is not written to disk.")


def _total(found: dict[str, Costs], service: str) -> float | None:
    return sum(found[service].values()) if service in found else None


def _gain(found: dict[str, Costs]) -> float | None:
    return ratio(_total(found, "baseline"), _total(found, "rankcast"))
