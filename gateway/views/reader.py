"""Reading views: the one place that decides which store a caller's view comes from."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import now_ms
from boards.errors import Refusal, Unavailable
from boards.reports.bodies import to_json
from boards.scoring.histogram import Histogram
from boards.scoring.order import smallest_order
from boards.text import quoted
from gateway.access import Visibility
from gateway.views.bodies import Status, player_view, rows_of, split_values, summary
from gateway.views.cursors import cursor_text
from gateway.views.histograms import Histograms
from gateway.views.paths import Selector, View
from gateway.views.tracker import Tracker
from storage.ledger.finals import LedgerRankings
from storage.ledger.postgres import Postgres
from storage.pages import Page, Ranking
from storage.rankings import plans
from storage.rankings.reading import Rankings
from storage.rankings.shard import Stale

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


class Source(msgspec.Struct, gc=False):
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

    def source(self, selector: Selector, visibility: Visibility) -> Source:
        delay = selector.board.delay if visibility == "audience" else 0
        tracker, leaderboard = self._trackers[delay], selector.at(now_ms() - delay * 1000)
        name = leaderboard.name
        stamp = name, tracker.stamp(name)
        if name in tracker.mirror.finals:
            return Source(tracker, leaderboard, "finals", "final", stamp)
        status: Status = "updating" if tracker.behind else "live"
        if selector.board.name not in tracker.mirror.freezes:
            return Source(tracker, leaderboard, "redis", status, stamp)
        if visibility == "admin":  # Redis holds only what the audience may see
            return Source(tracker, leaderboard, "totals", status, (name, max(stamp[1], tracker.last_commit)))
        return Source(tracker, leaderboard, "redis", "frozen", stamp)

    async def read(
        self, selector: Selector, visibility: Visibility, views: Sequence[View]
    ) -> tuple[Stamp, list[Reading]]:
        """The stamp is taken before the read, so a change that lands during it is never missed."""
        source = self.source(selector, visibility)
        try:
            return source.stamp, await self._read(selector, source, views)
        except Stale:
            await source.tracker.refresh()
            source = self.source(selector, visibility)
            return source.stamp, await self._read(selector, source, views)

    async def _read(self, selector: Selector, source: Source, views: Sequence[View]) -> list[Reading]:
        tracker, leaderboard = source.tracker, source.leaderboard
        rankings = tracker.mirror.rankings
        if tracker.problem or rankings is None:
            raise Unavailable(str(tracker.problem))
        if not self._trackers[0].caught_up and leaderboard.name not in tracker.mirror.leaderboards():
            raise Unavailable("the rankings are catching up with the score log")
        if selector.guessed and leaderboard.name not in tracker.mirror.leaderboards():
            fix = f"a season without results is {leaderboard.board.name}:SEASON"
            raise Refusal("unknown_board", f"board {quoted(leaderboard.period)} does not exist; {fix}")
        if source.store == "redis":
            histogram = None
            if leaderboard.board.approximate_beyond:
                histogram = await self._histograms.get(tracker, rankings, leaderboard, source.stamp[1])
            pages = await rankings.read([_plan(rankings, leaderboard, view, histogram) for view in views])
        else:
            pages = [await self._ledger_page(source, rankings, view) for view in views]
        splits = set()
        if any(view.kind == "splits" for view in views):
            splits = await (rankings if source.store == "redis" else self._ledgers[source.store]).splits(leaderboard)
        return [_reading(source, view, page, splits) for view, page in zip(views, pages, strict=True)]

    async def _ledger_page(self, source: Source, rankings: Rankings, view: View) -> Page | None:
        ledger, ranking = self._ledgers[source.store], Ranking(source.leaderboard, view.split)
        page: Page | None
        if view.kind == "friends":
            page = await ledger.friends(ranking, view.players)
        elif view.players:
            page = await ledger.page(ranking, view.players[0], view.size, view.size + 1)
        else:
            page = await ledger.page(ranking, view.offset, 0, view.size)
        return await rankings.with_profiles(page) if page and source.store == "finals" else page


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


def _reading(source: Source, view: View, page: Page | None, splits: set[str]) -> Reading:
    leaderboard, board, next_page = source.leaderboard, source.leaderboard.board, ""
    body: object
    if page is None:
        return Reading(None, leaderboard.name, source.status)
    if view.kind == "player":
        body = player_view(board, page)
    elif view.kind == "row":
        body = rows_of(board, page)[0]
    elif view.kind == "splits":
        body = split_values(board, splits)
    elif view.kind == "summary":
        revealed = source.tracker.mirror.freezes.get(board.name)
        count = None if revealed is None else revealed.get(leaderboard.name, 0)
        body = summary(leaderboard, page.players, source.status, count)
    else:
        body = rows_of(board, page)
        next_page = _next_page(page) if len(page.ranks) == view.size > 0 else ""
    return Reading(to_json(body), leaderboard.name, source.status, next_page)


def _next_page(page: Page) -> str:
    """Redis continues after the last entry, wherever that is by then. Finals never move, so the offset serves."""
    after = cursor_text(page.order.standing(page.columns.keys[-1]), page.columns.ids[-1])
    return f"offset={page.stop}&after={after}"
