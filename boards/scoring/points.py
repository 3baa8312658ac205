"""A points table: what a finishing place and each unit of a stat are worth."""

from collections.abc import Mapping
from typing import NamedTuple


class PointsTable(NamedTuple):
    """Amounts are in the board's smallest unit."""

    by_placement: tuple[int, ...] = ()
    by_stat: tuple[tuple[str, int], ...] = ()  # a stat's name, and the points for each unit of it

    def for_placement(self, placement: int | None) -> int:
        """A place past the table, or none, earns nothing."""
        if placement is None or placement > len(self.by_placement):
            return 0
        return self.by_placement[placement - 1]

    def for_result(self, placement: int | None, stats: Mapping[str, int]) -> int:
        points = self.for_placement(placement)
        for name, worth in self.by_stat:
            points += worth * stats.get(name, 0)
        return points
