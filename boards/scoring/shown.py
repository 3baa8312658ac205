"""What a row shows of its results beside the score: the stats that nothing ranks by, and `details`.

Merging gives the same in any order.
"""

from boards.definitions.periods import THE_START
from boards.records import Result, Stored, encode
from boards.scoring.stats import Stat, Values, values_of


class Shown(Stored):
    """Part of a standing's extras. A stored format."""

    stats: Values = ()
    details: str | None = None  # a JSON object
    at: int = THE_START  # of the result that gave `details`; under `best` and `latest`, of the one that counts
    stat_times: tuple[int, ...] = ()  # under a sum with a stat under :latest: when each of those was last given


def shown_of(stats: tuple[Stat, ...], result: Result) -> Shown | None:
    """Under `best` and `latest`: what a row shows while this result counts."""
    if not stats and not result.details:
        return None
    return Shown(values_of(stats, result), result.details, result.occurred_at)


def is_preferred(new: Shown | None, old: Shown | None) -> bool:
    """Chooses between two results that make the same standing: the earlier of those that have something to show."""
    if new is None or old is None:
        return new is not None
    return (new.at, encode(new)) < (old.at, encode(old))


def merged_shown(stats: tuple[Stat, ...], old: Shown | None, result: Result) -> Shown:
    """Under a sum: what a row shows after one more result."""
    old = old or Shown((None,) * len(stats))
    at = result.occurred_at
    new = Shown((), old.details, old.at)
    if result.details and (at, result.details) > (old.at, old.details or ""):
        new.details, new.at = result.details, at
    times = list(old.stat_times or [THE_START] * len(stats))
    for index, (stat, value) in enumerate(zip(stats, values_of(stats, result), strict=True)):
        new.stats += (stat.merged((old.stats[index], value), (times[index], at)),)
        if stat.merge == "latest" and value is not None:
            times[index] = max(times[index], at)
    if any(stat.merge == "latest" for stat in stats):
        new.stat_times = tuple(times)
    return new
