"""Reading views: the one place that decides which store a caller's view comes from."""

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
from gateway.views.histograms import Histograms
from gateway.views.paths import Selector, View
from gateway.views.tracker import Tracker
from storage import plans
from storage.finals import LedgerRankings
from storage.pages import Page, Ranking
from storage.postgres import Postgres
from storage.rankings import Rankings
from storage.shard import Stale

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
        self._histograms = Histograms()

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
            histogram = None
            if leaderboard.board.approximate_beyond:
                histogram = await self._histograms.get(tracker, rankings, leaderboard, outlook.stamp[1])
            pages = await rankings.read([_plan(rankings, leaderboard, view, histogram) for view in views])
        else:
            pages = [await self._ledger_page(outlook, rankings, view) for view in views]
        splits = set()
        if any(view.kind == "splits" for view in views):
            splits = await (rankings if outlook.store == "redis" else self._ledgers[outlook.store]).splits(leaderboard)
        return [_reading(outlook, view, page, splits) for view, page in zip(views, pages, strict=True)]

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


def _reading(outlook: Outlook, view: View, page: Page | None, splits: set[str]) -> Reading:
    leaderboard, board, next_page = outlook.leaderboard, outlook.leaderboard.board, ""
    body: object
    if page is None:
        return Reading(None, leaderboard.name, outlook.status)
    if view.kind == "player":
        body = player_view(board, page)
    elif view.kind == "row":
        body = rows_of(board, page)[0]
    elif view.kind == "splits":
        body = split_values(board, splits)
    elif view.kind == "summary":
        revealed = outlook.tracker.mirror.freezes.get(board.name)
        count = None if revealed is None else revealed.get(leaderboard.name, 0)
        body = summary(leaderboard, page.players, outlook.status, count)
    else:
        body = rows_of(board, page)
        next_page = _next_page(page) if len(page.ranks) == view.size > 0 else ""
    return Reading(to_json(body), leaderboard.name, outlook.status, next_page)


def _next_page(page: Page) -> str:
    """Redis continues after the last entry, wherever that is by then. Finals never move, so the offset serves."""
    after = cursor_text(page.order.standing(page.columns.keys[-1]), page.columns.ids[-1])
    return f"offset={page.stop}&after={after}"
