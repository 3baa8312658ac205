"""Whether a change has made anything slower: this checkout beside another, taking each measure in turn."""

import statistics
from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

import click

from bench import costs
from bench.command import log_option, scenario, size
from bench.costs import Load
from bench.features.competition import Competition
from bench.load.players import Players
from bench.report import Line, Report, progress
from bench.scenarios.compare import APART, LOADS, MEASURES
from bench.scenarios.features import time_all
from bench.services.rankcast import COMPACT, rankcast

PARTS = ("compact", "default", "features")
LEEWAY = 1.1

Samples = defaultdict[str, defaultdict[str, list[float]]]  # by measure and checkout, one for each round


@scenario
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@log_option("stream")
@click.option("--part", multiple=True, type=click.Choice(PARTS), help="Take this part alone. Repeatable.")
@click.option("--only", multiple=True, type=click.Choice(list(MEASURES)), help="Take this measure alone. Repeatable.")
@size("--rounds", 3, "How often each measure is taken.")
@size("--players", 100_000, "Players on the board.", least=2000)
@size("--seconds", 3.0, "How long each measure lasts.")
async def against(
    report: Report,
    checkout: Path,
    log: str,
    part: Collection[str],
    only: Collection[str],
    rounds: int,
    players: int,
    seconds: float,
) -> None:
    """This checkout's costs beside those of another CHECKOUT, which runs on the same libraries."""
    checkouts = {"other": {"PYTHONPATH": str(checkout.absolute())}, "this": {}}
    for name in part or PARTS:
        samples: Samples = defaultdict(lambda: defaultdict(list))
        if name == "features":
            await _time_features(samples, checkouts, log, players, rounds)
        else:
            await _measure_costs(
                samples, checkouts, log, name == "default", players, rounds, Load(seconds), set(only or MEASURES)
            )
        report.table(f"{name}, at {players:,} players", [_line(measure, taken) for measure, taken in samples.items()])


async def _measure_costs(
    samples: Samples,
    checkouts: dict[str, dict[str, str]],
    log: str,
    default: bool,
    players: int,
    rounds: int,
    load: Load,
    wanted: set[str],
) -> None:
    with ExitStack() as running:
        services = {}
        for name, env in checkouts.items():
            people = Players(load.watchers, countries=default)
            services[name] = running.enter_context(rankcast(people, log, None if default else COMPACT, env))
            await services[name].load(players)
        for gives, measure in LOADS:
            for _ in range(rounds if wanted & gives else 0):
                progress(", ".join(sorted(gives)))
                for name, service in services.items():
                    figures: costs.Figures = await measure(service, load)
                    for key, by_process in figures.items():
                        about = (MEASURES | APART)[key]
                        samples[f"{about.label}, {about.unit}"][name].append(sum(by_process.values()))


async def _time_features(
    samples: Samples, checkouts: dict[str, dict[str, str]], log: str, players: int, rounds: int
) -> None:
    for _ in range(rounds):
        for name, env in checkouts.items():
            for feature, timing in (await time_all(Competition(players, 1), log, False, env)).items():
                samples[f"{feature}, ms"][name].append(timing.ms)


def _line(measure: str, taken: dict[str, list[float]]) -> Line:
    ratios = [this / other for this, other in zip(taken["this"], taken["other"], strict=True) if other]
    ratio = statistics.median(ratios) if ratios else None
    return {
        "measure": measure,
        "other": statistics.median(taken["other"]),
        "this": statistics.median(taken["this"]),
        "times": ratio,
        "by round": ", ".join(f"{one:.2f}" for one in ratios),
        "within a tenth": "yes" if ratio and ratio <= LEEWAY else "NO",
    }
