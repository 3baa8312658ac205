"""A group: entrants who have the same matches. A board that is not split by group is a single one."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

from boards.tournaments.lines import Line
from boards.tournaments.matches import Match
from boards.tournaments.rules import TournamentRules
from boards.tournaments.scorecard import Score, Scorecard


class Group:
    """A `cutoff` is a number of the whole tournament's matches: those before it are taken into account."""

    def __init__(self, rules: TournamentRules) -> None:
        self.rules = rules
        self.cards: dict[str, Scorecard] = {}
        self.results: defaultdict[str, list[Score]] = defaultdict(list)  # by entrant, in the order of the matches
        self.numbers: dict[str, int] = {}  # of the group's matches, from 0
        self.positions: list[int] = []  # of the same matches, among those of the whole tournament
        self._finished = 0  # how many of them have final results
        self.champions: set[str] = set()
        self._crowned_in = 0  # the position of the match that made them so

    def add_match(self, position: int, match: Match, results: Mapping[str, Score]) -> None:
        """Takes the next match, with the results of this group's entrants in it."""
        if self.rules.match_point is not None and not self.champions and not match.provisional:
            self._crowned_in = position
            for player_id, score in results.items():
                if score.placement == 1 and self.has_match_point(player_id, match.at):
                    self.champions.add(player_id)
        self.numbers[match.match_id] = len(self.positions)
        self.positions.append(position)
        self._finished += not match.provisional
        for player_id, score in results.items():
            self.results[player_id].append(score)

    def has_match_point(self, player_id: str, at: int | None = None) -> bool:
        """Whether the finished matches so far, and the adjustments up to a time, give this entrant enough."""
        if self.rules.match_point is None:
            return False
        results = [score for score in self.results[player_id] if score.provisional is None]
        bonuses = [bonus for bonus in self.cards[player_id].bonuses if at is None or bonus.at <= at]
        line = Line(self.rules, player_id, results, self._finished, self.numbers, bonuses)
        return line.score() >= self.rules.match_point

    def lines(self) -> list[Line]:
        """The line of each entrant who has a result that shows, or an adjustment."""
        lines = []
        for player_id, card in self.cards.items():
            if self.results[player_id] or card.bonuses:
                lines.append(self._line(player_id, self.results[player_id], len(self.positions), True))
        return lines

    def lines_before(self, cutoff: int) -> list[Line]:
        """The line of each entrant who has a result before a cutoff, as if the later matches had not been played."""
        matches = bisect_left(self.positions, cutoff)
        lines = []
        for player_id, results in self.results.items():
            played = bisect_left(results, matches, key=self._number_of)
            if played:
                lines.append(self._line(player_id, results[:played], matches, self._crowned_in < cutoff))
        return lines

    def _line(self, player_id: str, results: list[Score], matches: int, crowned: bool) -> Line:
        champion = crowned and player_id in self.champions
        return Line(self.rules, player_id, results, matches, self.numbers, self.cards[player_id].bonuses, champion)

    def _number_of(self, score: Score) -> int:
        return self.numbers[score.match_id]


def groups_of(
    rules: TournamentRules, cards: Mapping[str, Scorecard], labels: Mapping[str, str], matches: Sequence[Match]
) -> dict[str, Group]:
    """The groups by their labels. The entrants without a label are the group ""."""
    groups: defaultdict[str, Group] = defaultdict(lambda: Group(rules))
    for player_id, card in cards.items():
        groups[labels.get(player_id, "")].cards[player_id] = card
    for position, match in enumerate(matches):
        shares = _by_label(match.results, labels) if labels else {"": match.results}
        for label, results in shares.items():
            groups[label].add_match(position, match, results)
    return dict(groups)


def _by_label(results: Mapping[str, Score], labels: Mapping[str, str]) -> dict[str, dict[str, Score]]:
    shares: defaultdict[str, dict[str, Score]] = defaultdict(dict)
    for player_id, score in results.items():
        shares[labels.get(player_id, "")][player_id] = score
    return shares
