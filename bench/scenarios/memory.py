"""What a player takes in Redis."""

import click

from bench import redis_memory
from bench.command import log_option, scenario, size
from bench.load.players import Players
from bench.report import Line, Report, progress
from bench.services.rankcast import COMPACT, GENERAL, rankcast

SPLIT = 'split_by = ["country"]\n'
CONTENTS = {"bare": (False, ""), "names and countries": (True, ""), "those, split by country": (True, SPLIT)}


@scenario
@log_option("kafka")
@size("--players", 1_000_000, "Players on the board.", least=2000)
@click.option("--only", default="", help='Only the rows that contain this, such as "general, bare".')
async def memory(report: Report, log: str, players: int, only: str) -> None:
    """Bytes a player in the compact and the general layout: bare, with profiles, and with a split."""
    lines: list[Line] = []
    for layout, config in {"compact": COMPACT, "general": GENERAL}.items():
        for contents, (profiles, rules) in CONTENTS.items():
            if only not in f"{layout}, {contents}":
                continue
            progress(f"{layout}, {contents}")
            with rankcast(Players(named=profiles, countries=profiles), log, config + rules) as service:
                service.rank_only()
                empty = redis_memory.usage(service)
                await service.game.grow(players)
                lines.append({"layout": layout, "contents": contents, **redis_memory.per_player(service, empty)})
                await service.game.audit()
    report.table(f"Redis memory at {players:,} players (goal: 125 bytes for the general layout, bare)", lines)
    report.note("The total is Redis's own count. The fingerprints' share of it is estimated from a sample of keys.")
