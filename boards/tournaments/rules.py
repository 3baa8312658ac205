"""The rules that turn scorecards into a table."""

from typing import Literal, NamedTuple

import msgspec

from boards.scoring.points import PointsTable
from boards.scoring.stats import Stat

HEAD_TO_HEAD = "@head_to_head"
COUNTBACK = "@countback"
BEST_MATCH = "@best_match"
LAST_MATCH = "@last_match"
TABLE_RULES = (HEAD_TO_HEAD, COUNTBACK, BEST_MATCH, LAST_MATCH)  # the tie-breakers that only a tournament has


class TieBreak(NamedTuple):
    """One entry of `tie_breakers`."""

    kind: str  # one of TABLE_RULES, or "" for a plain stat
    stat: str  # the stat that it compares, or "" for none

    @classmethod
    def parse(cls, rule: str) -> "TieBreak":
        if not rule.startswith("@"):
            return cls("", Stat.parse(rule).name)
        kind, _, stat = rule.partition(":")
        return cls(kind, stat)


class TournamentRules(msgspec.Struct, frozen=True, kw_only=True):
    """Amounts are in the board's smallest unit."""

    sign: int = -1  # sign * points sorts best first
    ties: Literal["earliest", "shared", "dense"] = "earliest"
    stats: tuple[Stat, ...] = ()  # in the order of each score's values
    tie_breaks: tuple[TieBreak, ...] = ()
    points: PointsTable = PointsTable()
    count_best: int | None = None
    discard: int | None = None
    missed_points: int | None = None
    match_point: int | None = None
    of_teams: bool = False  # whether an entrant has a score for each of its members in a match

    def results_counted(self, matches: int) -> int:
        """How many of an entrant's results count when there have been this many matches."""
        if self.discard is not None:
            return max(matches - self.discard, 1)
        return matches if self.count_best is None else self.count_best

    def stat_index(self, name: str) -> int:
        return [stat.name for stat in self.stats].index(name)
