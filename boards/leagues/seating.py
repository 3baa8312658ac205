"""Filling one period's cohorts, in the order in which players come."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass
class Cohort:
    """A cohort, and how many players it has so far."""

    number: int
    tier: str
    seated: int = 0


class Seating:
    """Only a tier's newest cohort takes players, so a tier has at most one that is not full."""

    def __init__(self, size: int, newest: Iterable[Cohort]) -> None:
        self._size = size
        self._newest = {cohort.tier: cohort for cohort in newest}

    def seat(self, tier: str) -> int:
        """Gives one more player a seat, and returns the number of their cohort."""
        cohort = self._newest.get(tier)
        if cohort is None or cohort.seated >= self._size:
            highest = max((known.number for known in self._newest.values()), default=0)
            cohort = self._newest[tier] = Cohort(highest + 1, tier)
        cohort.seated += 1
        return cohort.number
