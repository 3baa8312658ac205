"""Reading views: the one place that decides which store a caller's view comes from."""

import asyncio
import time
from collections.abc import Sequence
from typing import Literal

import msgspec

from boards.errors import Refusal, Unavailable
from boards.histogram import Histogram
from boards.leaderboards import Leaderboard
from boards.order import smallest_order
from boards.periods import now_ms
from boards.reports import to_json
from boards.text import quoted
from gateway.access import Sight
from gateway.views.bodies import Status, player_view, rows_of, split_values, summary
from gateway.views.cursors import cursor_text
from gateway.views.paths import Selector, View
from gateway.views.tracker import Tracker
from storage import plans
from storage.finals import LedgerRankings
from storage.pages import Page, Ranking
from storage.postgres import Postgres
from storage.rankings import Rankings
from storage.shard import Stale

HISTOGRAM_AGE_S = 1.0

Stamp = tuple[str, int]  # while it stays the same, so does the view


class Reading(msgspec.Struct, frozen=True, gc=False):
    body: bytes | None  # None for a player without a standing
    leaderboard: str
    status: Status
    next_page: str = ""  # the query that continues a full page of the top

    def outdated(self) -> "Reading":
        """The same table, for when no newer one can be had."""
        body = self.body
        if body and body.startswith(b'{"leaderboard"'):  # a summary repeats the status
            body = to_json(msgspec.json.decode(body) | {"status": "updating"})
        return msgspec.structs.replace(self, body=body, status="updating")


class Outlook(msgspec.Struct, gc=False):
    """What some callers see of a selector at this moment."""

    tracker: Tracker
    leaderboard: Leaderboard
    store: Literal["redis", "finals", "totals"]
    status: Status
    stamp: Stamp


class Reader:
    def __init__(self, trackers: dict[int, Tracker], postgres: Postgres) -> None:
        self._trackers = trackers
        self._ledgers = {"finals": LedgerRankings(postgres, True), "totals": LedgerRankings(postgres, False)}
        self._histograms: dict[tuple[Tracker, str], tuple[int, float, Histogram]] = {}
        self._touching: set[tuple[Tracker, str]] = set()

    def outlook(self, selector: Selector, sight: Sight) -> Outlook:
        delay = selector.board.delay if sight == "audience" else 0
        tracker, leaderboard = self._trackers[delay], selector.at(now_ms() - delay * 1000)
        name = leaderboard.name
        stamp = name, tracker.stamp(name)
        if name in tracker.mirror.finals:
            return Outlook(tracker, leaderboard, "finals", "final", stamp)
        status: Status = "updating" if tracker.behind else "live"
        if selector.board.name not in tracker.mirror.freezes:
            return Outlook(tracker, leaderboard, "redis", status, stamp)
        if sight == "admin":  # Redis holds only what the audience may see
            return Outlook(tracker, leaderboard, "totals", status, (name, max(stamp[1], tracker.last_commit)))
        return Outlook(tracker, leaderboard, "redis", "frozen", stamp)

    async def read(self, selector: Selector, sight: Sight, views: Sequence[View]) -> tuple[Stamp, list[Reading]]:
        """The stamp is taken before the read, so a change that lands during it is never missed."""
        outlook = self.outlook(selector, sight)
        try:
            return outlook.stamp, await self._read(selector, outlook, views)
        except Stale:
            await outlook.tracker.refresh()
            outlook = self.outlook(selector, sight)
            return outlook.stamp, await self._read(selector, outlook, views)

    async def _read(self, selector: Selector, outlook: Outlook, views: Sequence[View]) -> list[Reading]:
        tracker, leaderboard = outlook.tracker, outlook.leaderboard
        rankings = tracker.mirror.rankings
        if tracker.problem or rankings is None:
            raise Unavailable(str(tracker.problem))
        if not self._trackers[0].caught_up and leaderboard.name not in tracker.mirror.leaderboards():
            raise Unavailable("the rankings are catching up with the score log")
        if selector.guessed and leaderboard.name not in tracker.mirror.leaderboards():
            fix = f"a season without results is {leaderboard.board.name}:SEASON"
            raise Refusal("unknown_board", f"board {quoted(leaderboard.period)} does not exist; {fix}")
        if outlook.store == "redis":
            histogram = await self._histogram(outlook, rankings) if leaderboard.board.approximate_beyond else None
            pages = await rankings.read([_plan(rankings, leaderboard, view, histogram) for view in views])
        else:
            pages = [await self._ledger_page(outlook, rankings, view) for view in views]
        readings = []
        for view, page in zip(views, pages, strict=True):
            next_page = ""
            if view.kind == "splits":
                source = rankings if outlook.store == "redis" else self._ledgers[outlook.store]
                body = to_json(split_values(leaderboard.board, await source.splits(leaderboard)))
            elif page is None:
                body = None
            elif view.kind == "player":
                body = to_json(player_view(leaderboard.board, page))
            elif view.kind == "row":
                body = to_json(rows_of(leaderboard.board, page)[0])
            elif view.kind == "summary":
                revealed = tracker.mirror.freezes.get(leaderboard.board.name)
                count = None if revealed is None else revealed.get(leaderboard.name, 0)
                body = to_json(summary(leaderboard, page.players, outlook.status, count))
            else:
                body = to_json(rows_of(leaderboard.board, page))
                next_page = _next_page(page) if len(page.ranks) == view.size > 0 else ""
            readings.append(Reading(body, leaderboard.name, outlook.status, next_page))
        return readings

    async def _ledger_page(self, outlook: Outlook, rankings: Rankings, view: View) -> Page | None:
        ledger, ranking = self._ledgers[outlook.store], Ranking(outlook.leaderboard, view.split)
        page: Page | None
        if view.kind == "friends":
            page = await ledger.friends(ranking, view.players)
        elif view.players:
            page = await ledger.page(ranking, view.players[0], view.size, view.size + 1)
        else:
            page = await ledger.page(ranking, view.offset, 0, view.size)
        return await rankings.with_profiles(page) if page and outlook.store == "finals" else page

    async def _histogram(self, outlook: Outlook, rankings: Rankings) -> Histogram:
        """A busy leaderboard's is read once a second. Views made from an older one are read again after that."""
        tracker, (name, stamp) = outlook.tracker, outlook.stamp
        key, now = (tracker, name), time.monotonic()
        known = self._histograms.get(key)
        if known is None or (known[0] != stamp and now >= known[1]):
            known = stamp, now + HISTOGRAM_AGE_S, await rankings.histogram(outlook.leaderboard)
            if known[2].players:
                self._histograms = {each: kept for each, kept in self._histograms.items() if kept[1] > now - 60}
                self._histograms[key] = known
        elif known[0] != stamp and key not in self._touching:
            self._touching.add(key)
            asyncio.get_running_loop().call_later(known[1] - now + 0.01, self._touch, key)
        return known[2]

    def _touch(self, key: tuple[Tracker, str]) -> None:
        self._touching.remove(key)
        key[0].touch(key[1])


def _plan(rankings: Rankings, leaderboard: Leaderboard, view: View, histogram: Histogram | None) -> plans.Plan:
    generation, ranking = rankings.generation, Ranking(leaderboard, view.split)
    if view.kind in ("player", "row"):
        if histogram and view.kind == "player" and not view.split:
            return plans.estimated(generation, ranking, view.players[0], view.size, histogram)
        return plans.neighbours(generation, ranking, view.players[0], view.size)
    if view.kind == "friends":
        return plans.friends(generation, ranking, view.players)
    if view.after:
        key = smallest_order(leaderboard).key(view.after.standing)
        return plans.following(generation, ranking, key, view.after.player, view.size)
    return plans.top(generation, ranking, view.offset, view.size)


def _next_page(page: Page) -> str:
    """Redis continues after the last entry, wherever that is by then. Finals never move, so the offset serves."""
    after = cursor_text(page.order.standing(page.columns.keys[-1]), page.columns.ids[-1])
    return f"offset={page.stop}&after={after}"
