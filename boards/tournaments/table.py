"""From rules and scorecards to the table. Every view of a tournament is a slice of what this gives."""

from collections.abc import Container, Mapping, Sequence
from functools import cached_property

import msgspec

from boards.scoring.stats import Values
from boards.tournaments.groups import Group, groups_of
from boards.tournaments.lines import Line
from boards.tournaments.matches import Match, matches_of
from boards.tournaments.ordering import Tier, ranks_of, tiers_of
from boards.tournaments.rules import TournamentRules
from boards.tournaments.scorecard import Score, Scorecard


class Cell(msgspec.Struct, gc=False):
    """An entrant's part in one match."""

    match_id: str
    points: int | None  # None without a result, unless missing the match is worth points
    placement: int | None
    counted: bool
    provisional: bool


class TableRow(msgspec.Struct, gc=False):
    rank: int
    score: int
    stats: Values
    played: int
    previous_rank: int | None  # without the table's last match
    match_point: bool
    champion: bool


class Tournament:
    """All the scorecards of one leaderboard at one moment. Orders are worked out when first needed, and kept.

    `labels` has each entrant's group, on a board that is split by group. `earlier` is the same leaderboard at another
    moment. It changes no outcome, but saves ordering again the matches that are as they were.
    """

    def __init__(
        self,
        rules: TournamentRules,
        cards: Mapping[str, Scorecard],
        labels: Mapping[str, str],
        earlier: "Tournament | None" = None,
    ) -> None:
        self.rules = rules
        self.cards = cards
        self.labels = labels
        self.matches = matches_of(rules, cards)
        self.groups = groups_of(rules, cards, labels, self.matches)
        self.lines = {line.player_id: line for group in self.groups.values() for line in group.lines()}
        self._tiers: dict[str | None, list[Tier]] = {}
        self._past_tiers: dict[tuple[str | None, int], list[Tier]] = {}  # by group and cutoff
        if earlier is not None:
            unchanged = self._matches_shared_with(earlier)
            for (label, cutoff), tiers in earlier._past_tiers.items():
                if cutoff <= unchanged:
                    self._past_tiers[label, cutoff] = tiers

    def table(self, group: str | None = None, among: Container[str] | None = None) -> "Table":
        """The whole table, or one group's. `among` leaves only some entrants in it, in the same order."""
        return Table(self, group, among)

    def tiers(self, label: str | None) -> list[Tier]:
        """The order of a group, or with None, of everyone."""
        if label not in self._tiers:
            lines = [self.lines.get(player_id) for group in self._chosen(label) for player_id in group.cards]
            self._tiers[label] = tiers_of(self.rules, [line for line in lines if line is not None])
        return self._tiers[label]

    def tiers_before(self, label: str | None, cutoff: int) -> list[Tier]:
        """The same order as if the tournament had only its first `cutoff` matches."""
        if (label, cutoff) not in self._past_tiers:
            self._past_tiers[label, cutoff] = tiers_of(self.rules, self.lines_before(label, cutoff))
        return self._past_tiers[label, cutoff]

    def lines_before(self, label: str | None, cutoff: int) -> list[Line]:
        return [line for group in self._chosen(label) for line in group.lines_before(cutoff)]

    def group_of(self, player_id: str) -> Group:
        return self.groups[self.labels.get(player_id, "")]

    def _chosen(self, label: str | None) -> list[Group]:
        if label is None:
            return list(self.groups.values())
        return [self.groups[label]] if label in self.groups else []

    def _matches_shared_with(self, other: "Tournament") -> int:
        """For how many matches, from the first, the two tournaments have the same orders."""
        if type(other) is not type(self) or other.rules != self.rules:
            return 0
        for player_id in self.cards.keys() & other.cards.keys():
            same_group = self.labels.get(player_id) == other.labels.get(player_id)
            if not same_group or self.cards[player_id].bonuses != other.cards[player_id].bonuses:
                return 0
        shared = 0
        for ours, theirs in zip(self.matches, other.matches, strict=False):
            if ours != theirs:
                break
            shared += 1
        return shared


class Table:
    """One ranking of a tournament."""

    def __init__(self, tournament: Tournament, label: str | None, among: Container[str] | None) -> None:
        self._tournament = tournament
        self._label = label
        self._among = among
        self.ranks = ranks_of(tournament.rules.ties, tournament.tiers(label), among)
        self.players = list(self.ranks)  # from first to last
        self._past_ranks: dict[int, dict[str, int]] = {}
        self._positions: Sequence[int] = range(len(tournament.matches))  # of this table's matches
        if label is not None:
            self._positions = tournament.groups[label].positions if label in tournament.groups else []

    @property
    def match_count(self) -> int:
        return len(self._positions)

    @cached_property
    def indexes(self) -> dict[str, int]:
        """Where each entrant is in `players`."""
        return {player_id: index for index, player_id in enumerate(self.players)}

    def ranks_without(self, last: int) -> dict[str, int]:
        """The ranks without this many of the table's last matches. An entrant with no earlier result has none."""
        if last == 0:
            return self.ranks
        if last >= self.match_count:
            return {}
        if last not in self._past_ranks:
            tiers = self._tournament.tiers_before(self._label, self._positions[-last])
            self._past_ranks[last] = ranks_of(self._tournament.rules.ties, tiers, self._among)
        return self._past_ranks[last]

    def row(self, player_id: str) -> TableRow:
        tournament = self._tournament
        line, group = tournament.lines[player_id], tournament.group_of(player_id)
        return TableRow(
            rank=self.ranks[player_id],
            score=line.score(),
            stats=tuple(map(line.stat, range(len(tournament.rules.stats)))),
            played=len(line.results),
            previous_rank=self.ranks_without(1).get(player_id),
            match_point=not group.champions and group.has_match_point(player_id),
            champion=line.champion,
        )

    def cells(self, player_id: str, last: int) -> list[Cell]:
        """An entrant's part in each of the table's last matches, oldest first."""
        line = self._tournament.lines[player_id]
        uncounted = line.counted_amounts()
        results = {score.match_id: score for score in line.results}
        cells = []
        # From the latest back, so that of two equal results the earlier is the one discarded.
        for position in reversed(self._positions[max(self.match_count - last, 0) :]):
            match = self._tournament.matches[position]
            cell = _cell(line, match, results.get(match.match_id))
            if cell.points is not None and uncounted[cell.points] > 0:
                uncounted[cell.points] -= 1
                cell.counted = True
            cells.append(cell)
        return cells[::-1]

    def ranks_by_match(self, player_id: str, last: int) -> list[int | None]:
        """An entrant's rank after each of the table's last matches, oldest first."""
        later_matches = reversed(range(min(last, self.match_count)))
        return [self.ranks_without(later).get(player_id) for later in later_matches]


def _cell(line: Line, match: Match, score: Score | None) -> Cell:
    if score is not None:
        return Cell(match.match_id, score.points, score.placement, False, score.provisional is not None)
    is_missed = match.match_id in line.numbers  # otherwise it is another group's, or behind a freeze
    return Cell(match.match_id, line.rules.missed_points if is_missed else None, None, False, match.provisional)
