"""No feature may grow faster than its job."""

import click

from bench.command import log_option, scenario, size
from bench.features import changing, commands, reading
from bench.features.competition import Competition
from bench.features.stopwatch import Stopwatch, Timing
from bench.load.players import Players
from bench.report import Line, Report, progress
from bench.services.rankcast import rankcast

SCALE = 10
LEEWAY = {False: 2, True: 1.3 * SCALE}  # the growth that noise and a logarithm explain


@scenario
@log_option("stream")
@size("--players", 10_000, "Players on the smaller run. The larger has ten times as many, and of boards.", least=2000)
@click.option("--verify", is_flag=True, help="Time `rankcast verify` too, which may take minutes.")
async def features(report: Report, log: str, players: int, verify: bool) -> None:
    """Every other feature and command, timed small and at ten times the size."""
    small, large = [await time_all(Competition(players * scale, scale), log, verify) for scale in (1, SCALE)]
    lines: list[Line] = []
    for name, (ms, grows) in small.items():
        growth = large[name].ms / ms
        times: Line = {"small ms": ms, "large ms": large[name].ms, "growth": growth}
        holds = "yes" if growth <= LEEWAY[grows] else "NO"
        lines.append({"feature": name, **times, "job's growth": SCALE if grows else 1, "holds": holds})
    report.table(f"{players:,} and {players * SCALE:,} players", lines)
    report.note("Skewed scores, ids of over 100 bytes, long names, three tie-breakers, two splits, teams, many boards.")


async def time_all(
    competition: Competition, log: str, verify: bool, env: dict[str, str] | None = None
) -> dict[str, Timing]:
    progress(f"{competition.players:,} players")
    with rankcast(Players(), log, competition.config, env) as service:
        watch = Stopwatch(service)
        await commands.time_import(watch, competition)
        await reading.time_table(watch, competition)
        await reading.time_lists(watch, competition)
        commands.time_upkeep(watch, competition, verify)
        await changing.time_reports(watch, competition)
        await changing.time_delay(watch, competition)
        await changing.time_events(watch, competition)
        await commands.time_start_up(watch)
        await changing.time_closing(watch)
        await reading.time_table(watch, competition, prefix="closed: ")
    return watch.timings
