"""The players, their matches as request bodies, and what their scores must be."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import count

from bench.load.latency import Track

MATCH_SIZE = 10
FIRST_NUMBER = 1_000_000
LEADER = 0
LEADER_POINTS = 1_500_000
NEWCOMER_POINTS = 1_200_000  # below the leader, and above everyone who is watched
FIRST_NEWCOMER = 900_000_000
STRIDE = 2_654_435_761  # a prime: stepping by it visits every player once, far from the last
COUNTRIES = [bytes([first, second]) for first in b"ABCDEFGHIJ" for second in b"ABCDE"]


def player_id(player: int) -> str:
    return f"p_{FIRST_NUMBER + player}"


def opening_points(player: int) -> int:
    return player * STRIDE % 1_000_003 if player else LEADER_POINTS


class Players:
    """Player 0 leads, the next `watched` score only when they are tracked, and the rest play at random."""

    def __init__(self, watched: int = 0, named: bool = True, countries: bool = False) -> None:
        self.named = named
        self.tracks = [Track(opening_points(player)) for player in range(1 + watched)]
        self.results = 0
        self._countries = countries
        self._gained = array("I")
        self._matches = count()
        self._newcomers = count(FIRST_NEWCOMER)
        self._turn = 0

    def __len__(self) -> int:
        return len(self._gained)

    def score(self, player: int) -> int:
        """Once everything that has been encoded is ranked."""
        return opening_points(player) + self._gained[player]

    def pick(self, number: int) -> list[int]:
        first, self._turn = self._turn, self._turn + number
        tracked = len(self.tracks)
        others = len(self) - tracked
        return [tracked + turn * STRIDE % others for turn in range(first, self._turn)]

    def join(self, number: int) -> bytes:
        """The first results of so many more players."""
        first = len(self)
        self._gained.frombytes(bytes(number * self._gained.itemsize))
        return self._body([self._first_result(player, opening_points(player)) for player in range(first, len(self))])

    def play(self, players: Sequence[int]) -> bytes:
        return self._body([self._result(player, 1 + player % 100) for player in players])

    def mark(self, players: Iterable[int], due: float, newcomer: bool) -> bytes:
        """A point for each of these tracked players. A newcomer near the top moves everyone else down."""
        results = [self._first_result(next(self._newcomers), NEWCOMER_POINTS)] if newcomer else []
        for player in players:
            self.tracks[player].due.append(due)
            results.append(self._result(player, 1))
        return self._body(results)

    def _result(self, player: int, points: int) -> bytes:
        self._gained[player] += points
        return b'{"player_id":"p_%d","points":%d}' % (FIRST_NUMBER + player, points)

    def _first_result(self, player: int, points: int) -> bytes:
        number = FIRST_NUMBER + player
        profile = b',"name":"Player %d"' % number if self.named else b""
        if self._countries:
            profile += b',"country":"%b"' % COUNTRIES[player % len(COUNTRIES)]
        return b'{"player_id":"p_%d","points":%d%b}' % (number, points, profile)

    def _body(self, results: list[bytes]) -> bytes:
        self.results += len(results)
        return b"[%b]" % b",".join(
            [
                b'{"match_id":"m_%d","results":[%b]}' % (next(self._matches), b",".join(results[at : at + MATCH_SIZE]))
                for at in range(0, len(results), MATCH_SIZE)
            ]
        )
