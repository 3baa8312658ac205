"""When a view may be read again. Times are passed in, so none of this needs a clock."""

import math

MAX_INTERVAL_S = 1.0  # with the round that follows it, still within the two seconds that are promised
LOAD_FACTOR = 1.5  # rounds are at least this many times as far apart as they are long
GRID_S = 0.05  # views that fall due within one step of this grid are read together
FEW_VIEWS_S = 0.001  # for each view of a round that changed nothing


def next_round(started: float, finished: float, views: int, interval_s: float) -> tuple[float, float]:
    """After a round that read this many views: when those that changed are next due, and when the others are.

    A view that did not change is still quiet, so its next change should go out at once. It waits only as long as
    it takes to keep a large number of such views from being read again and again for nothing.
    """
    pause = min(max(interval_s, LOAD_FACTOR * (finished - started)), MAX_INTERVAL_S)
    changed = math.ceil((started + pause) / GRID_S - 0.1) * GRID_S
    return changed, min(started + views * FEW_VIEWS_S, changed)
