"""From the time at which a report was due to the arrival of the first frame that shows it."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate


class Track:
    """A player who gains one point at a time, so that their score says which reports a frame includes."""

    def __init__(self, opening: int) -> None:
        self.opening = opening
        self.due: list[float] = []
        # Reports shown before, reports shown now, millisecond of arrival. Many screens share each of these.
        self.sightings: Counter[tuple[int, int, int]] = Counter()


class Latencies:
    def __init__(self) -> None:
        self.counts: Counter[float] = Counter()

    @classmethod
    def of(cls, tracks: Iterable[Track], start: float = 0, stop: float = math.inf) -> "Latencies":
        """One for each screen and each report that was due between those times."""
        latencies = cls()
        for track in tracks:
            for (before, shown, arrived_ms), screens in track.sightings.items():
                for due in track.due[before:shown]:
                    if start <= due < stop:
                        latencies.add(arrived_ms / 1000 - due, screens)
        return latencies

    def add(self, seconds: float, count: int = 1) -> None:
        self.counts[round(seconds * 1000, 1)] += count

    def ms(self, percentile: float) -> float | None:
        values, wanted = sorted(self.counts), self.counts.total() * percentile / 100
        totals = accumulate(self.counts[value] for value in values)
        return next((value for value, total in zip(values, totals, strict=True) if total >= wanted), None)

    def summary(self, name: str) -> dict[str, float | None]:
        return {f"{name} p50 ms": self.ms(50), f"{name} p99 ms": self.ms(99)}
