"""Reading views: the one place that decides which store a caller's view comes from."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Literal

import msgspec

from boards.definitions.board import Board
from boards.definitions.catalog import Catalog
from boards.definitions.leaderboards import Leaderboard, find_leaderboard
from boards.definitions.periods import now_ms
from boards.errors import Refusal, Unavailable
from boards.reports.bodies import to_json
from boards.scoring.histogram import Histogram
from boards.text import quoted
from gateway.access import Visibility
from gateway.views.bodies import Row, Status, player_view, rows_of, split_values, summary, with_moves
from gateway.views.changes import behind_freeze, next_tick
from gateway.views.cursors import cursor_text
from gateway.views.histograms import Histograms
from gateway.views.paths import Selector, View
from gateway.views.tournaments import Snapshot, Snapshots
from gateway.views.tracker import Tracker
from storage import plans
from storage.ledger.postgres import Postgres
from storage.ledger.sources import FinalSource, TotalsSource
from storage.pages import Page, Ranking
from storage.rankings.reading import Rankings
from storage.rankings.shard import Stale
from storage.sources import Plan, Source

MAX_FINAL_RANKINGS = 10_000

Stamp = tuple[str, int]  # a leaderboard and the tick of its last change: while it stays the same, so do its standings


class Reading(msgspec.Struct, frozen=True, gc=False):
    """A view as it was read."""

    body: bytes | None  # None for a player without a standing
    leaderboard: str
    status: Status
    board: Board  # under the rules that ranked it
    read_at: int  # a tick
    players: Sequence[bytes] = ()  # whose profiles it shows
    revision: int | None = None  # of a final table
    next_page: str = ""  # the query that continues a full page of the top

    def outdated(self) -> "Reading":
        """The same table, for when no newer one can be had."""
        body = self.body
        if body and body.startswith(b'{"leaderboard"'):  # a summary repeats the status
            body = to_json(msgspec.json.decode(body) | {"status": "updating"})
        return msgspec.structs.replace(self, body=body, status="updating")


class Target(msgspec.Struct, gc=False):
    """What some callers see of a selector at this moment, and where that is."""

    tracker: Tracker
    leaderboard: Leaderboard
    store: Literal["redis", "finals", "totals"]
    status: Status
    stamp: Stamp
    revision: int | None = None  # of the final table
    is_missing: bool = False  # `ago` goes back past the window's first period

    def is_current(self, stamp: Stamp | None, reading: Reading) -> bool:
        """Whether a reading that was made under this stamp is still what a new one would give."""
        return stamp == self.stamp and not self.tracker.changes.has_new_profile(reading.players, reading.read_at)


def subjects_of(leaderboard: Leaderboard) -> tuple[str, ...]:
    """Everything whose change may change a leaderboard's views.

    The last matters only to those who see through a freeze.
    """
    board = leaderboard.board
    return leaderboard.key, board.key, board.source, behind_freeze(board.source)


class Reader:
    """Reads any view from any source. `trackers` are by delay, and are kept in step with the catalog."""

    def __init__(self, catalog: Catalog, trackers: dict[int, Tracker], postgres: Postgres) -> None:
        self._catalog = catalog
        self._trackers = trackers
        self._postgres = postgres
        self._histograms = Histograms()
        self._snapshots = Snapshots()
        self._final_rankings: dict[Hashable, int] = {}  # spares each read of a final table a second query

    def locate(self, selector: Selector, visibility: Visibility) -> Target:
        board = selector.board
        delay = board.delay if visibility == "audience" else 0
        seen_at = now_ms() - delay * 1000
        tracker, leaderboard = self._trackers[delay], selector.at(seen_at)
        if selector.ago and selector.goes_too_far_back(seen_at):
            return Target(tracker, leaderboard, "redis", "live", ("", 0), is_missing=True)
        facts, subjects = tracker.mirror.facts, subjects_of(leaderboard)
        stamp = leaderboard.key, tracker.changes.last_change(subjects if visibility == "admin" else subjects[:-1])
        revision = selector.revision or facts.finals.get(leaderboard.key)
        if revision:
            return Target(tracker, leaderboard, "finals", "final", stamp, revision)
        is_outdated = tracker.trust.behind or facts.served_ranking(board) != board.ranking
        status: Status = "updating" if is_outdated else "live"
        if board.source not in facts.frozen:
            return Target(tracker, leaderboard, "redis", status, stamp)
        if visibility == "admin":  # Redis holds only what the audience may see
            return Target(tracker, leaderboard, "totals", status, stamp)
        return Target(tracker, leaderboard, "redis", "frozen", stamp)

    async def read(
        self, selector: Selector, visibility: Visibility, views: Sequence[View]
    ) -> tuple[Stamp, list[Reading]]:
        """The stamp is taken before the read, so a change that lands during it is never missed."""
        if selector.board.delay not in self._trackers:
            raise Unavailable(f"board {selector.board.name} has just changed; ask again")
        target = self.locate(selector, visibility)
        try:
            return target.stamp, await self._read(selector, target, views)
        except Stale:
            await target.tracker.refresh()
            target = self.locate(selector, visibility)
            return target.stamp, await self._read(selector, target, views)

    async def read_apart(
        self, selector: Selector, visibility: Visibility, views: Sequence[View]
    ) -> tuple[Stamp, list[Reading | Exception]]:
        """As `read`, for views of different callers: a fault that one of them causes is that one's outcome alone."""
        try:
            stamp, readings = await self.read(selector, visibility, views)
            return stamp, list(readings)
        except Exception as error:
            if isinstance(error, Refusal) or len(views) == 1:
                raise
        stamp, outcomes = self.locate(selector, visibility).stamp, list[Reading | Exception]()
        for view in views:
            try:
                outcomes += (await self.read(selector, visibility, [view]))[1]
            except Exception as error:
                outcomes.append(error)
        return stamp, outcomes

    async def open(self, selector: Selector, target: Target) -> tuple[Source, Leaderboard]:
        """The source of a target, and its leaderboard under the rules by which that source has ranked it."""
        rankings, board = await self._checked_rankings(selector, target), target.leaderboard.board
        source: Source = rankings
        ranking: int | None = target.tracker.mirror.facts.served_ranking(board)
        if target.revision:
            source = FinalSource(self._postgres, target.revision, rankings.profiles)
            ranking = await self._ranking_of_revision(source, selector, target)
        elif target.store == "totals":
            source = TotalsSource(self._postgres)
            ranking = ranking if ranking == board.ranking else None  # the old totals may be gone already
        if ranking == board.ranking:
            return source, target.leaderboard
        as_ranked = None if ranking is None else self._catalog.as_ranked(board, ranking)
        leaderboard = as_ranked and find_leaderboard({board.key: as_ranked}, target.leaderboard.key)
        if not leaderboard:
            raise Unavailable(f"board {board.name} is being ranked under its new rules")
        return source, leaderboard

    async def tournament(self, selector: Selector, visibility: Visibility) -> Snapshot | None:
        """A whole tournament as these callers see it. None while it is still served under an earlier `scoring`."""
        target = self.locate(selector, visibility)
        try:
            source, leaderboard = await self.open(selector, target)
            return await self._snapshot(target, source, leaderboard) if leaderboard.board.is_tournament else None
        except Stale:
            raise Unavailable("the rankings have just been rebuilt; ask again") from None

    def last_known_tournament(self, selector: Selector, visibility: Visibility) -> Snapshot | None:
        target = self.locate(selector, visibility)
        return self._snapshots.last_known(_snapshot_key(target, target.leaderboard))

    async def _snapshot(self, target: Target, source: Source, leaderboard: Leaderboard) -> Snapshot:
        key, read = _snapshot_key(target, leaderboard), partial(Snapshot.read, source, leaderboard)
        return await self._snapshots.get(key, target.tracker.changes, target.stamp[1], read)

    async def _read(self, selector: Selector, target: Target, views: Sequence[View]) -> list[Reading]:
        read_at = next_tick()
        source, leaderboard = await self.open(selector, target)
        board, readings = leaderboard.board, []
        wants_splits = any(view.kind == "splits" for view in views)
        slices: Sequence[tuple[Page, list[Row]] | None]
        if board.is_tournament:
            snapshot = await self._snapshot(target, source, leaderboard)
            splits = await snapshot.splits() if wants_splits else set()
            slices = [await snapshot.slice(view) for view in views]
        else:
            splits = await source.splits(leaderboard) if wants_splits else set()
            histogram = None
            if board.approximate_beyond and isinstance(source, Rankings):
                histogram = await self._histograms.get(target.tracker, source, leaderboard, target.stamp[1])
            pages = await source.read([plan_of(source, leaderboard, view, histogram) for view in views])
            slices = [(page, rows_of(board, page)) if page else None for page in pages]
        for view, found in zip(views, slices, strict=True):
            page, rows = found or (None, [])
            body = to_json(_body(target, board, view, page, rows, splits)) if page else None
            players = page.columns.ids if page else ()
            next_page = _next_page(page) if page and view.kind == "top" and len(page.ranks) == view.size else ""
            readings.append(
                Reading(body, leaderboard.name, target.status, board, read_at, players, target.revision, next_page)
            )
        return readings

    async def _checked_rankings(self, selector: Selector, target: Target) -> Rankings:
        """The lane's rankings, unless an empty table from them could be a lie."""
        tracker, leaderboard = target.tracker, target.leaderboard
        rankings, live = tracker.mirror.rankings, self._trackers[0]
        if target.is_missing:
            raise Refusal("unknown_period", f"ago: there is no period {selector.ago} before {leaderboard.name}")
        if tracker.problem or rankings is None:
            raise Unavailable(str(tracker.problem))
        if tracker is not live and leaderboard.board.delay_changed > rankings.generation.layout.catalog:
            raise Unavailable(f"board {leaderboard.board.name} is being ranked for its new delay")
        if (selector.guessed or not live.trust.caught_up) and not await rankings.with_results([leaderboard]):
            if not live.trust.caught_up:
                raise Unavailable("the rankings are catching up with the score log")
            fix = f"a season without results is {leaderboard.board.name}:SEASON"
            raise Refusal("unknown_board", f"board {quoted(leaderboard.period)} does not exist; {fix}")
        return rankings

    async def _ranking_of_revision(self, source: FinalSource, selector: Selector, target: Target) -> int:
        leaderboard = target.leaderboard
        served = target.tracker.mirror.facts.finals.get(leaderboard.key, 0)
        is_hidden = target.tracker is not self._trackers[0] and (target.revision or 0) > served  # by the delay
        key = target.tracker, target.stamp, target.revision
        if key in self._final_rankings:
            return self._final_rankings[key]
        ranking = None if is_hidden else await source.ranking_of(leaderboard)
        if ranking is not None:
            if len(self._final_rankings) >= MAX_FINAL_RANKINGS:
                self._final_rankings.clear()
            self._final_rankings[key] = ranking
            return ranking
        if selector.revision:
            raise Refusal(
                "not_found", f"{leaderboard.name} has no revision {selector.revision}; its summary has the last"
            )
        raise Unavailable(f"the ledger has not ranked {leaderboard.name} yet")  # it is a restored backup


def _snapshot_key(target: Target, leaderboard: Leaderboard) -> Hashable:
    return leaderboard.table, leaderboard.board.revision, target.tracker, target.store, target.revision


def plan_of(source: Source, leaderboard: Leaderboard, view: View, histogram: Histogram | None) -> Plan:
    ranking = Ranking(leaderboard, view.split)
    if view.kind == "player" and histogram and not view.split:
        return plans.estimated(source, ranking, view.players[0], view.size, histogram)
    if view.kind in ("player", "row"):
        return plans.neighbours(source, ranking, view.players[0], view.size)
    if view.kind == "cohort":
        return plans.cohort(source, leaderboard, view.players[0])
    if view.kind == "friends":
        return plans.friends(source, ranking, view.players)
    if view.after and len(view.after.breakers) == len(leaderboard.board.breakers):
        key = source.order_of(leaderboard).key(view.after.standing)
        return plans.following(source, ranking, key, view.after.player, view.size)
    return plans.top(source, ranking, view.offset, view.size)


def _body(target: Target, board: Board, view: View, page: Page, rows: list[Row], splits: set[str]) -> object:
    match view.kind:
        case "player":
            return player_view(page, rows)
        case "cohort":
            return with_moves(board, rows)
        case "row":
            return rows[0]
        case "splits":
            return split_values(board, splits)
        case "summary":
            revealed = target.tracker.mirror.facts.revealed(board.source, target.leaderboard.key)
            return summary(target.leaderboard, page.players, target.status, revealed, target.revision)
    return rows


def _next_page(page: Page) -> str:
    """It continues after the last entry, wherever that is by then."""
    after = cursor_text(page.order.standing(page.columns.keys[-1]), page.columns.ids[-1])
    return f"offset={page.stop}&after={after}"
