"""The histograms behind approximate ranks. A busy leaderboard's is read once a second."""

import asyncio
import time
from typing import NamedTuple

from boards.definitions.leaderboards import Leaderboard
from boards.scoring.histogram import Histogram
from gateway.views.tracker import Tracker
from storage.rankings.reading import Rankings

MAX_AGE_S = 1.0
FORGET_AFTER_S = 60.0

Key = tuple[Tracker, str]


class _Known(NamedTuple):
    stamp: int
    fresh_until: float
    histogram: Histogram


class Histograms:
    def __init__(self) -> None:
        self._known: dict[Key, _Known] = {}
        self._touching: set[Key] = set()

    async def get(self, tracker: Tracker, rankings: Rankings, leaderboard: Leaderboard, stamp: int) -> Histogram:
        """Views that are made from an outdated one are marked as changed once a newer one may be read."""
        key, now = (tracker, leaderboard.table), time.monotonic()
        known = self._known.get(key)
        if known is None or (known.stamp != stamp and now >= known.fresh_until):
            known = _Known(stamp, now + MAX_AGE_S, await rankings.histogram(leaderboard))
            if known.histogram.players:
                recent = now - FORGET_AFTER_S
                self._known = {table: kept for table, kept in self._known.items() if kept.fresh_until > recent}
                self._known[key] = known
        elif known.stamp != stamp and key not in self._touching:
            self._touching.add(key)
            asyncio.get_running_loop().call_later(
                known.fresh_until - now + 0.01, self._touch, key, tracker, leaderboard.key
            )
        return known.histogram

    def _touch(self, key: Key, tracker: Tracker, leaderboard: str) -> None:
        self._touching.remove(key)
        tracker.touch(leaderboard)
