"""Rankcast as it is deployed: each role a process, with keys, limits and metrics on."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from bench.load.checks import require
from bench.load.http import request
from bench.load.players import Players
from bench.meter import MIB, resident_bytes
from bench.services.service import Service
from rankcast.runtime.process import rankcast_command
from tests.harness import Stack

GENERAL = '[boards.global]\nwindows = ["monthly"]\n'
COMPACT = GENERAL + "max_total = 2_000_000\n"
ROLES = ("gateway", "apply", "ledger", "intake")
ANY_MATCH = b'{"match_id":"none","results":[{"player_id":"none","points":0}]}'
LEDGER_TIMEOUT_S = 3600


class Rankcast(Service):
    def __init__(self, stack: Stack, players: Players) -> None:
        processes = {name.removesuffix("-0"): process for name, process in stack.processes.items()}
        super().__init__(processes, stack.ports[0], stack.report_key, players)
        self.stack = stack

    async def recorded(self) -> None:
        """A comparison is answered once the ledger has caught up, and with 503 until then."""
        deadline = time.monotonic() + LEDGER_TIMEOUT_S
        while self.processes["ledger"].running:
            status, body = await self.game.pool.call(
                request("POST", "/v1/scores/compare", ANY_MATCH, self.stack.report_key)
            )
            if status == 200:
                return
            require(status == 503 and time.monotonic() < deadline, "the ledger did not catch up", body)

    async def require_nothing_lost(self) -> None:
        await self.game.settle()
        await self.game.audit(2000)
        await self.recorded()
        recorded = self.ledger_results()
        require(recorded == self.players.results, f"of {self.players.results} results, the ledger has", recorded)

    def ledger_results(self) -> int:
        return int(self.stack.sql("SELECT count(*) FROM results")[0][0])

    def restart_gateway(self) -> None:
        super().restart_gateway()
        self.stack.wait_ready()

    def rank_only(self) -> None:
        """For loading many players quickly: no ledger."""
        self.stack["ledger"].stop()

    def role_memory(self) -> dict[str, float]:
        roles = [role for role in ROLES if role in self.processes and self.processes[role].running]
        return {f"{role} MiB": resident_bytes(self.processes[role].pid) / MIB for role in roles}

    def run(self, *arguments: str | Path) -> tuple[float, float, Path]:
        """Runs a command. Returns its seconds, its peak memory in MiB, and the file with its standard output."""
        output, errors = self.stack.folder / "command.out", self.stack.folder / "command.err"
        started, peak = time.monotonic(), 0
        with (
            output.open("wb") as out,
            errors.open("wb") as err,
            subprocess.Popen(rankcast_command(*arguments), env=self.stack.env, stdout=out, stderr=err) as command,
        ):
            while command.poll() is None:
                peak = max(peak, resident_bytes(command.pid))
                with suppress(subprocess.TimeoutExpired):
                    command.wait(0.02)
        require(command.returncode == 0, f"rankcast {arguments[0]} failed", errors.read_text()[-600:])
        return time.monotonic() - started, peak / MIB, output


@contextmanager
def rankcast(
    players: Players, log: str, config: str | None = COMPACT, env: dict[str, str] | None = None
) -> Iterator[Rankcast]:
    """A `config` of None is the default board."""
    with Stack(config, log=log, env=env) as stack:
        service = Rankcast(stack, players)
        with closing(service.game.pool):
            yield service
