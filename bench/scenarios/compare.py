"""The same load against Rankcast, the usual build and Nchan."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import click

from bench import costs
from bench.command import baseline_option, has_baseline, scenario, size
from bench.costs import Figures, Load
from bench.load.players import Players
from bench.meter import Costs
from bench.report import Line, Report, progress, ratio
from bench.services import baseline as usual
from bench.services.broadcasters import broadcaster, has_nchan
from bench.services.rankcast import COMPACT, Rankcast, rankcast
from bench.services.service import Service

TITLE = "Rankcast and its peers"
SERVICES = ("rankcast", "default", "baseline", "nchan", "bare")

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
ON_KAFKA = {"result-kafka", "topic"}
APART = {
    "ledger": Measure("Ledger CPU per result, embedded log", "µs", None),
    "ledger-kafka": Measure("Ledger CPU per result, Kafka", "µs", None),
}


@scenario
@baseline_option
@click.option("--only", multiple=True, type=click.Choice(list(MEASURES)), help="Take this measure alone. Repeatable.")
@click.option("--service", multiple=True, type=click.Choice(SERVICES), help="Run this service alone. Repeatable.")
@size("--rounds", 3, "How often all of it is measured. Each figure is the median.")
@size("--players", 100_000, "Players on the board.", least=2000)
@size("--seconds", 5.0, "How long each measure lasts.")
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
    _present(report, [await _round(names, wanted, load, players, baseline) for _ in range(rounds)])


async def _round(names: list[str], wanted: set[str], load: Load, players: int, baseline: Path) -> Round:
    figures: Round = {name: {} for name in names}
    boards = [name for name in names if name not in ("nchan", "bare")]

    def start(name: str, log: str) -> AbstractContextManager[Service]:
        progress(f"{name}, {log}")
        people = Players(load.watchers, countries=name == "default")
        if name == "baseline":
            return usual.baseline(people, log, baseline)
        return rankcast(people, log, COMPACT if name == "rankcast" else None)

    for name in names:
        if name in boards and wanted - ON_KAFKA:
            with start(name, "stream") as running:
                await running.load(players)
                figures[name] = await _measure(running, load, wanted)
        elif wanted & {"push-top", "memory"}:
            progress(name)
            with broadcaster(name, load.spectators) as peer:
                figures[name] = await costs.broadcasts(peer, load)
    for name in boards if wanted & ON_KAFKA else ():  # last, so that the broker disturbs nothing else
        with start(name, "kafka") as running:
            await running.load(players)
            if "result-kafka" in wanted:
                figures[name] |= {f"{key}-kafka": cost for key, cost in (await costs.results(running, load)).items()}
            if "topic" in wanted and isinstance(running, Rankcast):
                figures[name] |= await costs.public_topic(running, load)
    figures.get("bare", {}).pop("memory", None)
    return figures


async def _measure(service: Service, load: Load, wanted: set[str]) -> Figures:
    figures: Figures = {}
    if "result" in wanted:
        figures |= await costs.results(service, load)
    if "match" in wanted:
        figures |= await costs.single_matches(service, load)
    if views := [view for view in ("rank", "top") if f"get-{view}" in wanted]:
        figures |= await costs.reads(service, load, views)
    if "latency" in wanted:
        figures |= await costs.quiet_latency(service, load)
    if "push-rank" in wanted:
        figures |= await costs.rank_updates(service, load)
    if wanted & {"push-top", "memory"}:
        figures |= await costs.top_updates(service, load)
    return figures


def _present(report: Report, rounds: list[Round]) -> None:
    totals: list[Line] = []
    parts: list[Line] = []
    for key, (label, unit, goal) in (MEASURES | APART).items():
        taken = {name: [each[name][key] for each in rounds] for name in rounds[0] if rounds[0][name].get(key)}
        found = {name: sorted(each, key=_total)[len(each) // 2] for name, each in taken.items()}
        pairs = zip(taken.get("baseline", ()), taken.get("rankcast", ()), strict=False)
        gains = ", ".join(f"{ratio(_total(theirs), _total(ours)) or 0:.2f}" for theirs, ours in pairs)
        total = {name: _total(cost) for name, cost in found.items()}
        gain = ratio(total.get("baseline"), total.get("rankcast"))
        holds = gain and goal and gain >= goal and total["rankcast"] <= total.get("nchan", total["rankcast"])
        if found:
            totals.append(
                {"measure": label, "unit": unit, "baseline": total.get("baseline"), "rankcast": total.get("rankcast")}
                | {"times less": gain, "by round": gains or None, "goal": goal}
                | {"holds": None if gain is None or goal is None else "yes" if holds else "NO"}
                | {"default board": total.get("default"), "nchan": total.get("nchan"), "bare write": total.get("bare")}
            )
        parts += [{"measure": label, "service": name, **cost} for name, cost in found.items() if len(cost) > 1]
    if parts:
        report.table("Microseconds of CPU, by process", parts)
    report.table(TITLE, totals)
    report.note(
        "rankcast is one monthly window with max_total; the default board has four windows and a country split."
    )
    report.note("Reads and updates are net of the results that keep the board changing, whose cost is measured alone.")
    report.note("The baseline has no ledger and no keys, and its embedded log is not written to disk.")


def _total(costs: Costs) -> float:
    return sum(costs.values())
