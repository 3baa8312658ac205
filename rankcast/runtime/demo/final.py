"""A battle-royale final. Squads play until one that is on match point wins a match, and then the next final starts."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from random import Random

from rankcast.client import Client, Match, Result
from rankcast.runtime.demo.players import TEAMS, Player, Team

PLAYERS_BOARD = "finalists"  # takes the reports
SQUADS_BOARD = "final"
SQUAD_SIZE = 3
OPENING_MATCHES = 3
KILLS_PER_REPORT = 2
REPORT_INTERVAL_S = 1.0
BREAK_S = 5.0
CEREMONY_S = 15.0


class Battle:
    """One match, from the drop to the last squad standing."""

    def __init__(self, finalists: list[Player], random: Random) -> None:
        self._finalists = finalists
        self._alive = list(finalists)
        self._random = random
        self._kills: Counter[str] = Counter()
        self._placements: dict[Team, int] = {}

    @property
    def is_over(self) -> bool:
        return len(self._placements) == len(TEAMS)

    def fight(self) -> None:
        """Eliminate one player, if the match is still on."""
        if self.is_over:
            return
        (winner,) = self._random.choices(self._alive, weights=[math.exp(player.form) for player in self._alive])
        loser = self._random.choice([player for player in self._alive if player.team != winner.team])
        self._alive.remove(loser)
        self._kills[winner.id] += 1

        squads_left = {player.team for player in self._alive}
        if loser.team not in squads_left:
            self._placements[loser.team] = len(squads_left) + 1
        if len(squads_left) == 1:
            self._placements[winner.team] = 1

    def results(self) -> list[Result]:
        """As things stand. A squad that is still in has no placement yet, and the board works out the points."""
        return [self._result(player) for player in self._finalists]

    def _result(self, player: Player) -> Result:
        return Result(
            player_id=player.id,
            placement=self._placements.get(player.team),
            stats={"kills": self._kills[player.id]},
            name=player.name,
            country=player.country,
            team_id=player.team.id,
            team_name=player.team.name,
            team_avatar=player.team.logo,
        )


class Final:
    """The competition on the boards `finalists` and `final`. Its client needs the admin key, to start a season."""

    def __init__(self, client: Client, players: list[Player], random: Random) -> None:
        self._client = client
        self._random = random
        self._finalists: list[Player] = []
        for team in TEAMS:
            self._finalists += [player for player in players if player.team == team][:SQUAD_SIZE]
        self._final_number = 1
        self._match_numbers = itertools.count(1)

    def open(self) -> None:
        for _ in range(OPENING_MATCHES):
            battle = Battle(self._finalists, self._random)
            while not battle.is_over:
                battle.fight()
            self._report(self._next_match_id(), battle)

    def play_match(self) -> Iterator[float]:
        if any(row.champion for row in self._client.top(SQUADS_BOARD, limit=1)):
            yield CEREMONY_S
            self._start_next_final()

        match_id, battle = self._next_match_id(), Battle(self._finalists, self._random)
        for provisional in itertools.count(1):
            self._report(match_id, battle, provisional)
            yield REPORT_INTERVAL_S
            for _ in range(KILLS_PER_REPORT):
                battle.fight()
            if battle.is_over:
                break
        self._report(match_id, battle)
        yield BREAK_S

    def _start_next_final(self) -> None:
        self._client.patch_board(PLAYERS_BOARD, {"season": f"final-{self._final_number + 1}"})
        self._final_number += 1
        self._match_numbers = itertools.count(1)

    def _next_match_id(self) -> str:
        return f"final-{self._final_number}-match-{next(self._match_numbers)}"

    def _report(self, match_id: str, battle: Battle, provisional: int | None = None) -> None:
        match = Match(
            match_id=match_id,
            board=PLAYERS_BOARD,
            season=f"final-{self._final_number}",
            provisional=provisional,
            results=battle.results(),
        )
        self._client.report(match, wait=provisional is None)
