"""Skewed and heavily tied scores, long ids and names, tie-breakers, splits, teams and many boards."""

import csv
from dataclasses import dataclass
from pathlib import Path

from bench.load.players import COUNTRIES, MATCH_SIZE, STRIDE

DELAY_S = 1
RULES = f"""\
[boards.global]
windows = ["named"]
tie_breakers = ["wins", "-deaths", "kills:max"]
split_by = ["country", "group"]
[boards.teams]
teams_of = "global"
[boards.late]
delay = {DELAY_S}
"""
TEAM_SIZE = 5
GROUP_SIZE = 200
PLAYERS_PER_BOARD = 2000  # one more board for so many players


def long_id(kind: str, number: int) -> str:
    """Ids that differ only at the end are the hardest to compare."""
    return f"{kind}-{'0123456789abcdef' * 6}-{number:08}"


@dataclass(frozen=True)
class Competition:
    players: int
    scale: int  # 1, or 10: it multiplies the size of a request as well

    @property
    def side_boards(self) -> list[str]:
        return [f"side-{number}" for number in range(self.players // PLAYERS_PER_BOARD)]

    @property
    def config(self) -> str:
        return RULES + "".join(f'[boards.{name}]\nwindows = ["monthly", "daily"]\n' for name in self.side_boards)

    def someone(self, turn: int) -> int:
        return turn * STRIDE % self.players

    def country(self, player: int) -> str:
        return COUNTRIES[player % len(COUNTRIES) if player % 2 else 0].decode()  # half are from one country

    def write(self, path: Path) -> None:
        rows = (self._row(player) for player in range(self.players))
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(self._row(0)))
            writer.writeheader()
            writer.writerows(rows)

    def _row(self, player: int) -> dict[str, str | int]:
        return {
            "match_id": long_id("match", player // MATCH_SIZE),
            "player_id": long_id("player", player),
            "points": 100_000 // (1 + self.someone(player)),
            "name": f"Þórgunnur Ólafsdóttir-Nakamura 中村 the Unvanquished {player}",
            "country": self.country(player),
            "group": f"group-{player // GROUP_SIZE}",
            "team_id": long_id("team", player // TEAM_SIZE),
            "team_name": f"The Royal and Ancient Society of Button Pressers {player // TEAM_SIZE}",
            "wins": player % 2,
            "deaths": player % 3,
            "kills": player % 5,
        }
