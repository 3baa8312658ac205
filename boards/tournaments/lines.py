"""One entrant's line in a table: their results up to some match, and what those add up to."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

import msgspec

from boards.definitions.periods import THE_START
from boards.tournaments.rules import TournamentRules
from boards.tournaments.scorecard import Bonus, Score

_points = attrgetter("points")
_time = attrgetter("at")


class Counted(NamedTuple):
    """What is left after the discards."""

    points: list[int]  # of the results that count
    missed: int  # how many missed matches count, each for `missed_points`


class Line(msgspec.Struct, gc=False):
    rules: TournamentRules
    player_id: str
    results: list[Score]  # in the order of the matches
    matches: int  # how many the entrant's group has had, played or missed
    numbers: Mapping[str, int]  # of the group's matches, from 0
    bonuses: Sequence[Bonus]
    champion: bool = False

    def score(self) -> int:
        counted = self.counted()
        for_missed = counted.missed * (self.rules.missed_points or 0)
        return sum(counted.points) + for_missed + sum(map(_points, self.bonuses))

    def counted(self) -> Counted:
        """Missed matches are counted, not listed, since a league's entrant misses nearly all of them."""
        rules = self.rules
        points = list(map(_points, self.results))
        missed = 0 if rules.missed_points is None else self.matches - len(points)
        room = rules.results_counted(self.matches)
        if len(points) + missed <= room:
            return Counted(points, missed)
        points.sort(reverse=rules.sign < 0)
        if rules.missed_points is not None:
            no_worse = bisect_right(points, rules.sign * rules.missed_points, key=rules.sign.__mul__)
            missed = min(missed, max(room - no_worse, 0))
        return Counted(points[: room - missed], missed)

    def counted_amounts(self) -> Counter[int]:
        """How often each amount counts."""
        counted = self.counted()
        amounts = Counter(counted.points)
        if counted.missed:
            amounts[self.rules.missed_points or 0] += counted.missed
        return amounts

    def stat(self, index: int) -> int | None:
        """A stat over all the results, discards included."""
        values = [score.stats[index] for score in self.results]
        return self.rules.stats[index].merged(values, map(_time, self.results))

    def reached(self) -> int:
        """The time of the latest result that has points or a tie-breaker, or of a later bonus. A penalty has no say."""
        rules = self.rules
        times = [bonus.at for bonus in self.bonuses if bonus.moves_time and rules.sign * bonus.points < 0]
        breakers = [rules.stat_index(rule.stat) for rule in rules.tie_breaks if not rule.kind]
        for score in sorted(self.results, key=_time, reverse=True):
            if score.points or any(score.stats[index] for index in breakers):
                times.append(score.at)
                break
        return max(times, default=THE_START)
