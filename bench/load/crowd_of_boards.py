"""Many small boards with several leaderboards each, and the results that they get."""

from collections import Counter
from collections.abc import Iterator
from itertools import count

import msgspec

from bench.features.stopwatch import Stopwatch
from bench.load.checks import require
from bench.load.players import STRIDE

MATCHES_IN_A_REQUEST = 1000
PAST = "2020-01"
SAMPLE = 50

Match = dict[str, object]


class CrowdOfBoards:
    """Each leaderboard has a number, and players of its own."""

    match_size = 10

    def __init__(self, boards: int, seasons: int) -> None:
        self.boards = boards
        self.size = boards * seasons
        self._turns = count()
        self._played: Counter[int] = Counter()

    @property
    def config(self) -> str:
        return "".join(f'[boards.b{board}]\nwindows = ["monthly"]\n' for board in range(self.boards))

    def openings(self) -> Iterator[list[Match]]:
        """One result for each leaderboard, a request at a time."""
        for start in range(0, self.size, MATCHES_IN_A_REQUEST):
            numbers = range(start, min(start + MATCHES_IN_A_REQUEST, self.size))
            yield [self._match(number, f"opening-{number}", 1) for number in numbers]

    def play(self, matches: int) -> bytes:
        """The body of a request, each of whose matches is on another leaderboard."""
        played = []
        for _ in range(matches):
            turn = next(self._turns)
            played.append(self._match(turn * STRIDE % self.size, f"match-{turn}", self.match_size))
        return msgspec.json.encode(played)

    def past_periods(self) -> Iterator[list[Match]]:
        """A match for each board in a month that has ended."""
        for start in range(0, self.boards, MATCHES_IN_A_REQUEST):
            boards = range(start, min(start + MATCHES_IN_A_REQUEST, self.boards))
            results = [
                [{"player_id": f"old-{board}-{seat}", "points": seat} for seat in range(self.match_size)]
                for board in boards
            ]
            yield [
                {"board": f"b{board}", "match_id": "past", "season": PAST, "results": own}
                for board, own in zip(boards, results, strict=True)
            ]

    def some_past_periods(self) -> list[str]:
        return [f"b{board}:{PAST}" for board in range(0, self.boards, max(self.boards // SAMPLE, 1))]

    async def audit(self, watch: Stopwatch) -> None:
        """Leaderboards from all over have exactly the points that were reported."""
        for number in range(0, self.size, max(self.size // SAMPLE, 1)):
            board, season = self._place(number)
            row = await watch.call("GET", f"/v1/leaderboards/{board}:{season}/players/p-{number}-0?around=0")
            require(row["score"] == self._played[number], f"{board}:{season} should have {self._played[number]}", row)

    def _place(self, number: int) -> tuple[str, str]:
        """Months to come stand for the open periods, since they do not end during the run."""
        return f"b{number % self.boards}", f"{2100 + number // self.boards}-01"

    def _match(self, number: int, match_id: str, players: int) -> Match:
        self._played[number] += 1
        board, season = self._place(number)
        results = [{"player_id": f"p-{number}-{seat}", "points": 1} for seat in range(players)]
        return {"board": board, "match_id": match_id, "season": season, "results": results}
