"""A tournament that reports its running match every second: a final before a crowd, and a field of thousands."""

import asyncio
import random
import time
from contextlib import closing
from functools import lru_cache

import msgspec

from bench.command import log_option, scenario, size
from bench.load.checks import Message, Row, check_order, require, until
from bench.load.http import Pool, request
from bench.load.latency import Latencies, Track
from bench.load.schedule import on_schedule
from bench.load.websocket import WebSocket
from bench.meter import Meter
from bench.report import Line, Report, progress
from tests.harness import Stack
from tests.harness.ports import HOST

CONFIG = """
[boards.cup]
windows = ["named"]
scoring = "tournament"
points = { placement = [12, 9, 7, 5, 4, 3, 3, 2, 2, 2], kills = 1 }
stats = ["damage"]
discard = 1
tie_breakers = ["@countback", "kills", "@last_match"]
zones = [{ name = "Finals", top = 10 }]
"""
ROWS = 20
LOBBY = 20  # entrants who are placed against each other
LEADER = "entrant-0"
LEADER_KILLS = 1000  # in each match: it stays first, and its running match is never its worst
REPORTS_PER_S = 1.03  # out of step with any push interval
JOIN_AT_ONCE = 200

_decode = msgspec.json.Decoder(Message[list[Row]]).decode


@scenario
@log_option("stream")
@size("--teams", 20, "Teams in the final.", least=ROWS)
@size("--spectators", 10_000, "Spectators of the final.")
@size("--entrants", 2000, "Entrants in the large field.", least=ROWS)
@size("--matches", 50, "Matches that each of them plays.", least=3)
@size("--field-spectators", 1000, "Spectators of the large field.")
@size("--seconds", 30.0, "How long each running match lasts.")
async def tournament(
    report: Report,
    log: str,
    teams: int,
    spectators: int,
    entrants: int,
    matches: int,
    field_spectators: int,
    seconds: float,
) -> None:
    """Report to screen for provisional results, which every entrant has each second."""
    with Stack(CONFIG, log=log) as stack:
        final = await _measure(Competition(stack, "final", teams), 6, spectators, seconds)
        field = await _measure(Competition(stack, "field", entrants), matches, field_spectators, seconds)
    report.table(f"A provisional report every second, to screens with {ROWS} rows and 6 match columns", [final, field])
    report.note("Goals: p99 under 500 ms for the final, and under 2,000 ms for the large field.")


class Competition:
    """One season of the board. The leader gains a kill with each provisional report, which is how screens date it."""

    def __init__(self, stack: Stack, season: str, entrants: int) -> None:
        self.stack = stack
        self.season = season
        self.entrants = entrants
        self.path = f"/v1/leaderboards/cup:{season}/top?limit={ROWS}&matches=6"
        self.pool = Pool(stack.ports[0])
        self._random = random.Random(1)

    def report(self, match: int, provisional: int | None = None) -> bytes:
        """The request that reports a match."""
        results = []
        for number in range(self.entrants):
            stats = {"kills": self._random.randint(0, 8), "damage": self._random.randint(0, 3000)}
            placement = self._random.randint(1, LOBBY)
            if number == 0:
                placement, stats["kills"] = 1, LEADER_KILLS + (provisional or 0)
            results.append({"player_id": f"entrant-{number}", "placement": placement, "stats": stats})
        body = {"board": "cup", "season": self.season, "match_id": f"{self.season}-{match:03}"}
        report = {**body, "provisional": provisional, "results": results}
        return request("POST", "/v1/scores", msgspec.json.encode(report), self.stack.report_key)

    async def start_match(self, number: int) -> int:
        """Plays the matches before this one, and starts it. Returns the leader's score once all that is ranked."""
        for match in range(1, number + 1):
            _require_accepted(*await self.pool.call(self.report(match, 0 if match == number else None)))
        expected = (number - 1) * (LEADER_KILLS + 12)
        deadline = time.monotonic() + 120
        while True:
            status, body = await self.pool.call(request("GET", self.path))
            rows = msgspec.json.decode(body) if status == 200 else []
            if rows and rows[0]["score"] == expected and rows[0]["played"] == number:
                return expected
            require(time.monotonic() < deadline, f"the leader should have {expected} points", body)
            await asyncio.sleep(0.1)


class Spectator:
    def __init__(self, track: Track) -> None:
        self.shown = -1  # how many of the provisional reports; -1 without a table
        self._track = track

    def receive(self, text: bytes) -> None:
        score = _leading_score(text)
        if score is None:
            return
        before, self.shown = self.shown, score - self._track.opening
        require(max(before, 0) <= self.shown <= len(self._track.due), "a score went back, or was never reported", text)
        if self.shown > before >= 0:
            self._track.sightings[before, self.shown, int(time.monotonic() * 1000) + 1] += 1


async def _measure(competition: Competition, matches: int, spectators: int, seconds: float) -> Line:
    progress(f"{competition.entrants:,} entrants, {matches} matches, {spectators:,} spectators")
    with closing(competition.pool):
        track = Track(await competition.start_match(matches))
        crowd = [Spectator(track) for _ in range(spectators)]
        sockets = await _connect(competition, crowd)

        def report(due: float) -> None:
            track.due.append(due)
            competition.pool.send(competition.report(matches, len(track.due)), _require_accepted)

        meter = Meter(competition.stack.pids)
        reports = await on_schedule(REPORTS_PER_S, seconds, report)
        await until(lambda: all(spectator.shown == reports for spectator in crowd), "the last updates")
        cores = meter.cores()
        for socket in sockets:
            socket.close()
    sizes = {"entrants": competition.entrants, "matches": matches, "spectators": spectators, "reports": reports}
    costs = {f"{role} cores": cores[f"{role}-0"] for role in ("gateway", "apply", "ledger")}
    return {**sizes, **Latencies.of([track]).summary("top"), **costs}


async def _connect(competition: Competition, crowd: list[Spectator]) -> list[WebSocket]:
    async def connect(spectator: Spectator) -> WebSocket:
        _, socket = await asyncio.get_running_loop().create_connection(
            lambda: WebSocket(competition.path, b"", spectator.receive), HOST, competition.stack.ports[0]
        )
        require(await socket.accepted, "a WebSocket was refused")
        return socket

    sockets = []
    for start in range(0, len(crowd), JOIN_AT_ONCE):
        sockets += await asyncio.gather(*map(connect, crowd[start : start + JOIN_AT_ONCE]))
    await until(lambda: all(spectator.shown >= 0 for spectator in crowd), "a first table on each screen")
    return sockets


def _require_accepted(status: int, answer: bytes) -> None:
    require(status == 202, f"a report got {status}", answer)


@lru_cache(maxsize=64)
def _leading_score(text: bytes) -> int | None:
    """None for a heartbeat. Spectators all get the same bytes, which are checked once."""
    message = _decode(text)
    if message.data is None:
        require(message.type == "heartbeat", "not an update", text)
        return None
    require(len(message.data) == ROWS and message.data[0].player_id == LEADER, f"not {ROWS} rows led by {LEADER}", text)
    check_order(message.data, 1)
    return message.data[0].score
