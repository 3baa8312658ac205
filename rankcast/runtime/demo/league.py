"""A league whose periods last a minute, so that a visitor sees players go up and down a tier."""

import itertools
from collections.abc import Iterator
from random import Random

from rankcast.client import Client, Match, Result
from rankcast.runtime.demo.players import Player, finishing_order

MEMBERS = 32  # four cohorts
POINTS_BY_PLACE = (25, 18, 12, 8, 5, 3, 2, 1)
MATCH_INTERVAL_S = 1.0


class League:
    """The competition on the board `league`."""

    def __init__(self, client: Client, players: list[Player], random: Random) -> None:
        self._client = client
        self._members = players[:MEMBERS]
        self._random = random
        self._numbers = itertools.count(1)

    def open(self) -> None:
        """Every member plays once, which places them in a cohort."""
        size = len(POINTS_BY_PLACE)
        lobbies = [self._members[first : first + size] for first in range(0, MEMBERS, size)]
        self._client.report([self._match(lobby) for lobby in lobbies], wait=True)

    def play_match(self) -> Iterator[float]:
        yield MATCH_INTERVAL_S
        self._client.report(self._match(self._random.sample(self._members, len(POINTS_BY_PLACE))))

    def _match(self, lobby: list[Player]) -> Match:
        results = []
        for player, points in zip(finishing_order(lobby, self._random), POINTS_BY_PLACE, strict=True):
            results.append(Result(player_id=player.id, points=points, name=player.name, country=player.country))
        return Match(match_id=f"league-{next(self._numbers)}", board="league", results=results)
