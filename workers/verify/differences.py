"""How a stored tally differs from the expected one, in words."""

from typing import NamedTuple

from boards.amounts import to_text
from boards.definitions.leaderboards import Leaderboard
from boards.scoring.standings import Standing
from boards.scoring.tally import Tally, changed_profiles, changed_standings
from boards.text import TEAM


class Difference(NamedTuple):
    store: str  # "ledger", "finals" or "Redis"
    player_id: str
    what: str

    def __str__(self) -> str:
        who = f"{self.player_id.removeprefix(TEAM)!r} " if self.player_id else ""
        return f"{self.store}: {who}{self.what}"


def compare(store: str, stored: Tally, expected: Tally) -> list[Difference]:
    differences = [Difference(store, player, "has the wrong profile") for player in changed_profiles(stored, expected)]
    for leaderboard, players in changed_standings(stored, expected):
        for player in players:
            has, should = (
                _score(leaderboard, tally.standings[leaderboard].get(player)) for tally in (stored, expected)
            )
            what = (
                f"has {has}, and should have {should},"
                if has != should
                else "has the right score but the wrong standing"
            )
            differences.append(Difference(store, player, f"{what} on {leaderboard.name}"))
    return differences


def _score(leaderboard: Leaderboard, standing: Standing | None) -> str:
    return to_text(standing.score, leaderboard.board.decimals) if standing else "no standing"
