"""A game server: it reports matches, sends again what gets a 503, and checks that all of it is ranked."""

import asyncio
import time
from collections.abc import Callable
from itertools import cycle, islice

import msgspec

from bench.load.checks import Row, require, until
from bench.load.http import Pool, request
from bench.load.players import LEADER, MATCH_SIZE, Players, player_id
from bench.load.schedule import on_schedule

VIEWS = "/v1/leaderboards/global"
RETRY_S = 1.0
BULK_BATCH = 5000  # results in a request
MARKS_PER_S = 9.7  # out of step with any push interval
WATCHED_SCORE_EVERY_S = 10
LAST_PLAYERS = 120  # enough to reach each of twelve partitions, but for one time in 3,000


class Game:
    def __init__(self, port: int, key: str, players: Players) -> None:
        self.players = players
        self.pool = Pool(port)
        self.accepted = 0  # results
        self.unaccepted = 0  # requests
        self.refusals = 0
        self._key = key
        self._watched = cycle(range(1, len(players.tracks)))

    def report(self, body: bytes) -> None:
        data, results = request("POST", "/v1/scores", body, self._key), body.count(b'"points"')
        self.unaccepted += 1

        def answered(status: int, answer: bytes) -> None:
            if status == 503:
                self.refusals += 1
                asyncio.get_running_loop().call_later(RETRY_S, self.pool.send, data, answered)
            else:
                require(status == 202 and answer == b'{"accepted":%d}' % results, f"a report got {status}", answer)
                self.accepted += results
                self.unaccepted -= 1

        self.pool.send(data, answered)

    async def grow(self, size: int) -> None:
        """Adds players, with one result each, until there are so many."""
        await self._in_bulk(size - len(self.players), self.players.join)

    async def flood(self, results: int) -> None:
        """So many results for the players who are there."""
        await self._in_bulk(results, lambda number: self.players.play(self.players.pick(number)))

    async def play(self, rate: float, seconds: float, batch: int = 1) -> None:
        """`rate` results a second, with `batch` matches in a request."""
        size = batch * MATCH_SIZE
        await on_schedule(rate / size, seconds, lambda _: self.report(self.players.play(self.players.pick(size))))

    async def mark(self, seconds: float, rate: float = MARKS_PER_S, watched: bool = False) -> None:
        """Reports the results that latency is taken from. With `watched`, each moves every watched player too."""
        share = int((len(self.players.tracks) - 1) / WATCHED_SCORE_EVERY_S / rate) + 1 if watched else 0

        def act(due: float) -> None:
            self.report(self.players.mark([LEADER, *islice(self._watched, share)], due, newcomer=watched))

        await on_schedule(rate, seconds, act)

    async def live(self, rate: float, seconds: float, batch: int = 1) -> None:
        await asyncio.gather(self.play(rate, seconds, batch), self.mark(seconds, watched=True))

    async def settle(self, timeout_s: float = 300) -> None:
        """Returns once everything is ranked: a last match follows it all through the log."""
        await until(lambda: not self.unaccepted, "reports to be accepted", timeout_s)
        last = self.players.pick(LAST_PLAYERS)
        self.report(self.players.play(last))
        await self._await_scores(last, timeout_s)

    async def audit(self, sample: int = 300) -> None:
        """After `settle`: players from all over the board have exactly the points that were reported."""
        await self._await_scores([LEADER, *self.players.pick(sample)], timeout_s=5)

    async def _in_bulk(self, results: int, encode: Callable[[int], bytes]) -> None:
        """Reports as fast as the service takes it, and returns once all is ranked."""
        for sent in range(0, results, BULK_BATCH):
            await until(lambda: self.unaccepted < 4, "room for more reports", 600)
            self.report(encode(min(results - sent, BULK_BATCH)))
        await self.settle(timeout_s=120 + results / 5000)

    async def _await_scores(self, players: list[int], timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        for player in players:
            score, data = self.players.score(player), request("GET", f"{VIEWS}/players/{player_id(player)}?around=0")
            while True:
                status, body = await self.pool.call(data)
                if status == 200 and msgspec.json.decode(body, type=Row).score == score:
                    break
                require(time.monotonic() < deadline, f"{player_id(player)} should have {score} points", body)
                await asyncio.sleep(0.05)
