"""A points table: what a finishing place and each unit of a stat are worth."""

from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from boards.amounts import to_units

PLACEMENT = "placement"

Amount = int | Decimal
PointsKeys = dict[str, Amount | tuple[Amount, ...]]  # a board's `points`: a list for PLACEMENT, an amount for a stat


class PointsTable(NamedTuple):
    """Amounts are in the board's smallest unit."""

    by_placement: tuple[int, ...] = ()
    by_stat: tuple[tuple[str, int], ...] = ()  # a stat's name, and the points for each unit of it

    @classmethod
    def parse(cls, keys: PointsKeys, decimals: int) -> "PointsTable":
        by_placement: tuple[int, ...] = ()
        by_stat = []
        for name, worth in keys.items():
            if isinstance(worth, tuple):
                by_placement = tuple(to_units(amount, decimals) for amount in worth)
            else:
                by_stat.append((name, to_units(worth, decimals)))
        return cls(by_placement, tuple(by_stat))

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
