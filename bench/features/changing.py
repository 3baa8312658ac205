"""Reports and operators' changes, until they show."""

import asyncio
import statistics
import time
from contextlib import ExitStack, closing

from bench.features.competition import DELAY_S, Competition, long_id
from bench.features.stopwatch import Stopwatch
from bench.load.checks import require, until
from bench.load.game import VIEWS
from bench.load.http import request
from bench.load.players import MATCH_SIZE
from tests.harness.ports import HOST

STREAMS = 100
QUIET_S = 0.35  # over the push interval
TURNS = 6


def match(board: str, match_id: str, players: list[int], points: int = 1) -> dict[str, object]:
    results = [{"player_id": long_id("player", player), "points": points} for player in players]
    return {"board": board, "match_id": match_id, "results": results}


async def time_reports(watch: Stopwatch, competition: Competition) -> None:
    async def report(turn: int) -> None:
        count = MATCH_SIZE * competition.scale
        players = [competition.someone(turn * count + each) for each in range(count)]
        answer = await watch.call("POST", "/v1/scores?wait=true", match("global", f"waited-{turn}", players))
        require(len(answer["standings"]) == count, "standings are missing", answer)

    async def void(turn: int) -> None:
        path = f"/v1/boards/global/matches/{long_id('match', 1 + turn)}"
        await watch.call("DELETE", f"{path}?wait=true")

    await watch.median("wait=true, 10 results or 100", report, grows=True)
    await watch.service.recorded()
    await watch.median("void, until ranked", void, turns=TURNS)
    for turn in range(TURNS):  # so that every player has a standing again
        await watch.call("PUT", f"/v1/boards/global/matches/{long_id('match', 1 + turn)}?wait=true", {})


async def time_delay(watch: Stopwatch, competition: Competition) -> None:
    await watch.call("POST", "/v1/scores?wait=true", match("late", "all", list(range(competition.players // 20))))
    beyond = []
    for turn in range(1, 4):
        started = time.monotonic()
        await watch.call("POST", "/v1/scores", match("late", f"late-{turn}", [0], 100), status=202)
        wanted = [100 * turn + 1]
        while [row["score"] for row in await watch.call("GET", "/v1/leaderboards/late/top?limit=1")] != wanted:
            require(time.monotonic() < started + 30, "a delayed result never showed")
            await asyncio.sleep(0.003)
        beyond.append(time.monotonic() - started - DELAY_S)
    require(min(beyond) > -0.002, "a result showed before its delay was over", beyond)
    watch.record("delay, beyond the one set", statistics.median(beyond), grows=False)


async def time_events(watch: Stopwatch, competition: Competition) -> None:
    subscribe = request("GET", f"{VIEWS}/top", headers="Accept: text/event-stream\r\n")
    with ExitStack() as connections:
        streams, seconds = [], []
        for _ in range(STREAMS * competition.scale):
            stream, writer = await asyncio.open_connection(HOST, watch.service.port)
            connections.enter_context(closing(writer)).write(subscribe)
            await asyncio.wait_for(stream.readuntil(b"data: "), 30)
            streams.append(stream)
        for turn in range(1, TURNS):
            await asyncio.sleep(QUIET_S)
            started, leader = time.monotonic(), competition.players + turn
            await watch.call("POST", "/v1/scores", match("global", f"sse-{turn}", [leader], 10**6 * turn), status=202)
            async with asyncio.timeout(30):
                for stream in streams:
                    await stream.readuntil(long_id("player", leader).encode())
            seconds.append(time.monotonic() - started)
    watch.record("SSE, report to 100 streams or 1,000", statistics.median(seconds), grows=True)


async def time_closing(watch: Stopwatch) -> None:
    async def close(_: int) -> None:
        await watch.call("POST", f"{VIEWS}/close")
        await watch.until_final(VIEWS)

    await watch.median("close a period", close, grows=True, turns=1)
    redis = watch.service.stack["redis"]
    await until(lambda: not redis.call("KEYS", "*l:global:main*\nr"), "the period to leave Redis")
    vacuuming = "SELECT 1 FROM pg_stat_activity WHERE backend_type = 'autovacuum worker'"
    await until(lambda: not watch.service.stack.sql(vacuuming), "PostgreSQL to finish vacuuming the new rows")
