"""Stats: whole numbers that a result carries by name, and how a player's values are merged into one."""

from collections.abc import Iterable
from typing import NamedTuple

from boards.records import Result

Values = tuple[int | None, ...]  # one for each of a board's stats, in order; None where there is none


class Stat(NamedTuple):
    """A named number of a board, as `tie_breakers` or `stats` gives it: "kills", "-deaths" or "top_speed:max"."""

    name: str
    sign: int  # 1 where lower ranks first, so that sign * value always sorts best first
    merge: str  # "sum", "max", "min" or "latest"

    @classmethod
    def parse(cls, rule: str) -> "Stat":
        name, _, merge = rule.removeprefix("-").partition(":")
        return cls(name, 1 if rule.startswith("-") else -1, merge or "sum")

    def merged(self, values: Iterable[int | None], times: Iterable[int]) -> int | None:
        """One value for many results, given each result's value and time. A value that was left out is skipped."""
        if self.merge == "sum":
            return sum(filter(None, values))
        given = [(at, value) for at, value in zip(times, values, strict=True) if value is not None]
        if not given:
            return None
        if self.merge == "latest":
            # Of two at once, the better.
            return max(given, key=lambda dated: (dated[0], -self.sign * dated[1]))[1]
        choose = max if self.merge == "max" else min
        return choose(value for _, value in given)


def values_of(stats: Iterable[Stat], result: Result) -> Values:
    """A result's value for each of these stats."""
    given, left_out = result.stats or {}, result.left_out
    return tuple([given.get(stat.name, 0 if stat.merge == "sum" else left_out) for stat in stats])
