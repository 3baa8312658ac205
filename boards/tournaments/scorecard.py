"""A scorecard: every result of one entrant, kept in their standing. This is a stored format.

Adding results and adjustments gives the same scorecard in any order.
"""

import math
from bisect import bisect_left
from operator import attrgetter

from boards.records import Stored
from boards.scoring.stats import Values

_points = attrgetter("points")


class Score(Stored):
    """One result. A team has one for each member who scored in the match."""

    match_id: str
    at: int
    points: int
    placement: int | None = None
    stats: Values = ()
    provisional: int | None = None  # its number; None once it is final
    scorer: bytes = b""  # on a team's scorecard, the digest of the member

    @property
    def precedence(self) -> float:
        """Of one player's results in a match, the one with the highest stands."""
        return math.inf if self.provisional is None else self.provisional


class Bonus(Stored, order=True):
    """An adjustment."""

    at: int
    points: int
    moves_time: bool = True  # as on the record


class Scorecard(Stored):
    scores: tuple[Score, ...] = ()  # by match id, then by scorer
    bonuses: tuple[Bonus, ...] = ()  # by time

    def with_score(self, score: Score) -> "Scorecard":
        """Adds a result, which replaces a provisional one with a lower number and yields to a later one."""
        scores = self.scores
        start = stop = bisect_left(scores, _identity(score), key=_identity)
        if self.has(score.match_id, score.scorer):
            if scores[start].precedence >= score.precedence:
                return self
            stop += 1
        return Scorecard((*scores[:start], score, *scores[stop:]), self.bonuses)

    def has(self, match_id: str, scorer: bytes) -> bool:
        index = bisect_left(self.scores, (match_id, scorer), key=_identity)
        return index < len(self.scores) and _identity(self.scores[index]) == (match_id, scorer)

    def total(self) -> int:
        """The plain sum, whatever the rules would count."""
        return sum(map(_points, self.scores)) + sum(map(_points, self.bonuses))

    def with_bonus(self, bonus: Bonus) -> "Scorecard":
        return Scorecard(self.scores, tuple(sorted((*self.bonuses, bonus))))


def _identity(score: Score) -> tuple[str, bytes]:
    return score.match_id, score.scorer
