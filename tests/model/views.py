"""The body of each view, cut from a whole table. A table is a list of rows in rank order."""

from dataclasses import dataclass

from tests.model.rules import Rules
from tests.model.standings import ranked


@dataclass
class Leaderboard:
    rules: Rules
    standings: list
    profiles: dict

    def row(self, rank, standing):
        row = {"rank": rank, "player_id": standing.player_id, "name": standing.player_id, "score": standing.score}
        if self.rules.tie_breakers:
            row["tie_breakers"] = standing.tie_breakers
        placing = {"group": standing.group, "team_id": standing.team_id}
        return row | self.profiles.get(standing.player_id, {}) | {key: value for key, value in placing.items() if value}

    def table(self, players=None, **split):
        def included(standing):
            among = players is None or standing.player_id in players
            return among and split.items() <= self.row(0, standing).items()

        return [self.row(*place) for place in ranked(self.rules, filter(included, self.standings))]

    def player(self, player_id, around=5, **split):
        """Without `top_percent`. None for a player who has no standing."""
        table = self.table(**split)
        for index, row in enumerate(table):
            if row["player_id"] == player_id:
                above, below = table[max(0, index - around) : index], table[index + 1 : index + 1 + around]
                return row | {"players": len(table), "exact": True, "above": above, "below": below}
        return None

    def splits(self):
        table = self.table()
        return {name: sorted({row[name] for row in table if name in row}) for name in self.rules.split_by}
