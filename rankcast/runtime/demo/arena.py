"""An everyday game: short matches for points, and now and then a race for the best time."""

import itertools
from collections.abc import Iterator
from decimal import Decimal
from random import Random

from rankcast.client import Client, Match, Result
from rankcast.runtime.demo.players import Player, finishing_order

POINTS_BY_PLACE = (100, 72, 55, 40, 28, 18, 10, 4)
SPRINT_EVERY = 4  # matches
FASTEST_SPRINT_MS = 38_000
OPENING_MATCHES = 60  # a full table, with gaps that one match can close
MATCH_INTERVAL_S = 0.5


class Arena:
    """The competition on the boards `arena`, `teams` and `sprint`."""

    def __init__(self, client: Client, players: list[Player], random: Random) -> None:
        self._client = client
        self._players = players
        self._random = random
        self._numbers = itertools.count(1)

    def open(self) -> None:
        self._client.report([self._next_match() for _ in range(OPENING_MATCHES)], wait=True)

    def play_match(self) -> Iterator[float]:
        yield MATCH_INTERVAL_S
        self._client.report(self._next_match())

    def _next_match(self) -> Match:
        number = next(self._numbers)
        lobby = finishing_order(self._random.sample(self._players, len(POINTS_BY_PLACE)), self._random)
        if number % SPRINT_EVERY:
            return Match(match_id=f"m_{number}", board="arena", results=list(self._arena_results(lobby)))
        return Match(match_id=f"m_{number}", board="sprint", results=list(self._sprint_results(lobby)))

    def _arena_results(self, lobby: list[Player]) -> Iterator[Result]:
        for place, (player, points) in enumerate(zip(lobby, POINTS_BY_PLACE, strict=True)):
            eliminations = self._random.randrange(len(lobby) - place)
            yield Result(
                player_id=player.id,
                points=points + 5 * eliminations,
                tie_breakers={"wins": int(place == 0), "eliminations": eliminations},
                name=player.name,
                country=player.country,
                team_id=player.team.id,
                team_name=player.team.name,
                team_avatar=player.team.logo,
            )

    def _sprint_results(self, lobby: list[Player]) -> Iterator[Result]:
        times_ms = sorted(FASTEST_SPRINT_MS + int(self._random.gammavariate(4, 2500)) for _ in lobby)
        for player, time_ms in zip(lobby, times_ms, strict=True):
            yield Result(player_id=player.id, points=Decimal(time_ms) / 1000, name=player.name, country=player.country)
