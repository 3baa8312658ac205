"""The commands, each timed as a whole process."""

import time

from bench.features.changing import match
from bench.features.competition import Competition
from bench.features.stopwatch import Stopwatch
from bench.load.checks import require
from tests.harness.process import start_together


async def time_import(watch: Stopwatch, competition: Competition) -> None:
    service = watch.service
    for board in competition.side_boards:
        await watch.call("POST", "/v1/scores", match(board, "first", list(range(100))), status=202)
    competition.write(file := service.stack.folder / "results.csv")
    for name in ("import", "import again"):
        watch.record(name, service.run("import", file)[0], grows=True)
        await service.recorded()


def time_upkeep(watch: Stopwatch, competition: Competition, verify: bool) -> None:
    seconds, _, output = watch.service.run("export", "global")
    lines = output.read_bytes().count(b"\n")
    require(lines == competition.players + 1, f"an export of {competition.players} players has this many lines", lines)
    watch.record("export", seconds, grows=True)
    for command in ("rebuild", "verify") if verify else ("rebuild",):
        watch.record(command, watch.service.run(command)[0], grows=True)


async def time_start_up(watch: Stopwatch) -> None:
    service = watch.service
    roles = [service.processes[role] for role in ("gateway", "apply", "ledger")]
    service.game.pool.close()
    for role in roles:
        role.stop()
    started = time.monotonic()
    start_together(roles)
    service.stack.wait_ready()
    await watch.call("POST", "/v1/scores?wait=true", match("global", "after the start", [0]))
    watch.record("start-up, until a result is ranked", time.monotonic() - started, grows=False)
