"""How fast the ledger records results, and how fast Redis is rebuilt from it."""

import time

from bench.command import log_option, scenario, size
from bench.load.checks import require, until
from bench.load.players import Players
from bench.meter import ledger as ledger_share
from bench.report import Line, Report, progress
from bench.services.rankcast import Rankcast, rankcast


@scenario
@log_option("stream")
@size("--players", 1_000_000, "Players on the board. A tenth of them is measured first.", least=20_000)
@size("--results", 500_000, "Results in the backlog of existing players.", least=20_000)
async def ledger(report: Report, log: str, players: int, results: int) -> None:
    """The ledger's results a second, and `rankcast rebuild`'s speed and memory."""
    drains: list[Line] = []
    rebuilds: list[Line] = []
    with rankcast(Players(named=False), log) as service:
        start_up_s = service.run("rebuild")[0]
        for board_size in (players // 10, players):
            if board_size < players:
                await service.load(board_size)
            else:
                service.stack["ledger"].stop()
                await service.load(board_size)
                drains.append({"backlog": "new players", **await _drain(service)})
            progress("rebuilding")
            seconds, peak_mib, _ = service.run("rebuild")
            await service.game.settle()
            await service.game.audit()
            rebuilds.append(
                {"players": board_size, "seconds": seconds, "players/s": board_size / seconds, "peak MiB": peak_mib}
            )
        await service.recorded()
        service.stack["ledger"].stop()
        await service.game.flood(results)
        drains.append({"backlog": "existing players", **await _drain(service)})
        await service.require_nothing_lost()
    report.table(f"The ledger draining a backlog: one window, {players:,} players (goal 40,000 a second)", drains)
    report.table("rankcast rebuild (goal 200,000 players a second, in memory that does not grow)", rebuilds)
    report.note(f"Those are times of the whole command, which takes {start_up_s:.1f} s on an empty board.")


async def _drain(service: Rankcast) -> Line:
    """Timed from the worker's first commit, which leaves out its start."""
    progress("draining")
    stack, position = service.stack, "SELECT sum(position) FROM positions"
    stopped_at = stack.sql(position)[0][0]
    stack["ledger"].start()
    await until(lambda: stack.sql(position)[0][0] != stopped_at, "the ledger's first batch")
    meter, started = service.meter(), time.monotonic()
    count = service.players.results - service.ledger_results()
    require(count, "the backlog went in one batch", "give more players and results")
    await service.recorded()
    seconds, each = time.monotonic() - started, ledger_share(meter.microseconds_each(count))
    return {"results": count, "results/s": count / seconds} | {f"{name} µs": cost for name, cost in each.items()}
