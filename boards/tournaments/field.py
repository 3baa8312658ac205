"""A tournament leaderboard's entrants as the stores keep them, and its tables by split."""

from collections import defaultdict
from collections.abc import Mapping

from boards.amounts import LARGEST
from boards.definitions.board import Board
from boards.definitions.periods import THE_START
from boards.scoring.order import ByteOrder
from boards.scoring.standings import Extras, Standing
from boards.tournaments.revealing import PartlyRevealed
from boards.tournaments.table import Table, TableRow, Tournament


class Field:
    """`entrants` has each one's extras, which hold their scorecard. `earlier` is as for a Tournament."""

    def __init__(
        self, board: Board, entrants: Mapping[str, Extras], countries: Mapping[str, str], earlier: "Field | None" = None
    ) -> None:
        self.board = board
        self.entrants = entrants
        self._order = ByteOrder(board)
        self._tables: dict[str, Table] = {}
        cards, frozen_cards, groups, teams = {}, {}, {}, {}
        for player_id, extras in entrants.items():
            if extras.card:
                cards[player_id] = extras.card
            if extras.frozen_card:
                frozen_cards[player_id] = extras.frozen_card
            if extras.group and "group" in board.split_by:
                groups[player_id] = extras.group[1]
            if extras.team:
                teams[player_id] = extras.team[1]
        rules = board.tournament_rules
        if frozen_cards:
            self.tournament: Tournament = PartlyRevealed(rules, cards, groups, frozen_cards)
        else:
            self.tournament = Tournament(rules, cards, groups, earlier.tournament if earlier else None)
        labels = {"country": countries, "group": groups, "team_id": teams}
        members: defaultdict[str, set[str]] = defaultdict(set)
        for kind in board.split_by:
            for player_id in labels[kind].keys() & self.tournament.lines.keys():
                members[f"{kind}={labels[kind][player_id]}"].add(player_id)
        self.splits = dict(members)  # the entrants of each, such as "country=FR"

    def table(self, split: str = "") -> Table:
        if split and split not in self.splits:
            return Table(self.tournament, None, ())
        if split not in self._tables:
            self._tables[split] = self.table_among(split, self.splits.get(split))
        return self._tables[split]

    def table_among(self, split: str, players: set[str] | None) -> Table:
        """Some of a split's entrants, ranked as if there were no others. Only a group has an order of its own."""
        kind, _, label = split.partition("=")
        return Table(self.tournament, label if kind == "group" else None, players)

    def key_of(self, row: TableRow) -> bytes:
        """A row's score and plain tie-breakers in the form of an order key, though the order is the table's."""
        breakers = [value and _clamped(value) for value in row.stats[: len(self.board.breakers)]]
        return self._order.key(Standing(_clamped(row.score), THE_START, tuple(breakers)))


def _clamped(total: int) -> int:
    return max(-LARGEST, min(total, LARGEST))
