"""Pushing players' own views. Each spans several leaderboards and has one watcher, so they are read in rounds."""

import asyncio
import logging
import math
import time
from typing import NoReturn

from msgspec import Raw

from boards.definitions.catalog import Catalog
from boards.errors import Refusal
from gateway.access import Caller, Visibility
from gateway.push import messages
from gateway.push.fanout import Watcher
from gateway.push.hub import MAX_WATCHED_ROWS, Hub
from gateway.push.messages import Outgoing, Update
from gateway.views.changes import Changes, next_tick
from gateway.views.paths import Selector
from gateway.views.players import PlayerQuery, PlayerReader, PlayerReading, parse_player_path
from gateway.views.reader import Reader, Stamp

PLAYERS_PER_READ = 100
BAN_CHECK_S = 1.0  # how often a profile is read again that no row vouches for

Table = tuple[Selector, Visibility]

logger = logging.getLogger(__name__)


class PlayerSubscription:
    """A subscription to a player's own view."""

    __slots__ = ("_feeds", "_parsed", "check_at", "last", "path", "query", "read_at", "stamps", "token", "watcher")

    def __init__(self, feeds: "PlayerFeeds", watcher: Watcher, path: str) -> None:
        self.watcher = watcher
        self.path = path
        self.query = PlayerQuery("", {})
        self.last: PlayerReading | Refusal | None = None  # what the watcher was last told
        self.stamps: list[Stamp] | None = None  # under which it was read; None if it must be read again
        self.read_at = 0  # a tick
        self.check_at = math.inf  # when to read it again even if nothing is known to have changed
        self._feeds = feeds
        self.parse()

    @property
    def rows(self) -> int:
        return len(self._parsed.views) or 1

    def parse(self) -> None:
        self._parsed = parse_player_path(self._feeds.hub.paths, self.path)
        self.token = self._parsed.token

    def authorise(self, caller: Caller) -> None:
        query = self._parsed.seen_by(caller)
        if query != self.query:
            self._feeds.add(self)
            self.query, self.stamps = query, None

    def cancel(self) -> None:
        self._feeds.discard(self)

    def take(self, outcome: PlayerReading | Refusal) -> Outgoing | None:
        """Takes the outcome of a read, and returns what to tell the watcher. After a failure it keeps its rows."""
        last = self.last
        if isinstance(outcome, Refusal) and isinstance(last, PlayerReading):
            outcome = last._replace(status="updating")
        self.last = outcome
        if isinstance(outcome, Refusal):
            return None if last else messages.error(outcome, self.path)
        self.check_at = time.monotonic() + BAN_CHECK_S if outcome.stands_nowhere else math.inf
        update = self._update(outcome)
        if isinstance(last, PlayerReading) and self._update(last) == update:
            return None
        return Outgoing(update)

    def _update(self, reading: PlayerReading) -> Update:
        return Update(self.path, reading.leaderboards, reading.status, Raw(reading.body))


class PlayerFeeds:
    """Every subscription to a player's view on one gateway."""

    def __init__(
        self, hub: Hub, catalog: Catalog, reader: Reader, players: PlayerReader, changes: Changes, interval_s: float
    ) -> None:
        self.hub = hub
        self._catalog = catalog
        self._reader = reader
        self._players = players
        self._changes = changes  # of the live lane, which has the public profiles
        self._interval_s = interval_s
        self._subscriptions: set[PlayerSubscription] = set()
        self._rows = 0
        self._boards = catalog.served  # as the subscriptions were last parsed by
        self._has_newcomers = asyncio.Event()

    def add(self, subscription: PlayerSubscription) -> None:
        if subscription not in self._subscriptions:
            if self._rows + subscription.rows > MAX_WATCHED_ROWS:
                raise Refusal("too_many", f"this gateway pushes {MAX_WATCHED_ROWS:,} players' rows; try later")
            self._subscriptions.add(subscription)
            self._rows += subscription.rows
            self.hub.subscriptions += 1
        self._has_newcomers.set()

    def discard(self, subscription: PlayerSubscription) -> None:
        if subscription in self._subscriptions:
            self._subscriptions.remove(subscription)
            self._rows -= subscription.rows
            self.hub.subscriptions -= 1

    async def run(self) -> NoReturn:
        """It rests for at least as long as a round took, so these views never take more than half the gateway."""
        while True:
            if not self._subscriptions:
                self._has_newcomers.clear()
                await self._has_newcomers.wait()
            started = time.monotonic()
            await self._round()
            await asyncio.sleep(max(self._interval_s, time.monotonic() - started))

    async def _round(self) -> None:
        self._follow_boards()
        known: dict[Table, Stamp] = {}
        now = time.monotonic()
        due = [subscription for subscription in self._subscriptions if self._is_due(subscription, known, now)]
        for start in range(0, len(due), PLAYERS_PER_READ):
            share = due[start : start + PLAYERS_PER_READ]
            await self._refresh([subscription for subscription in share if subscription in self._subscriptions])

    def _follow_boards(self) -> None:
        if self._boards is not self._catalog.served:
            self._boards = self._catalog.served
            for subscription in list(self._subscriptions):
                subscription.watcher.renew(subscription.path)

    def _is_due(self, subscription: PlayerSubscription, known: dict[Table, Stamp], now: float) -> bool:
        return (
            subscription.stamps != self._stamps(subscription.query, known)
            or subscription.check_at <= now
            or self._changes.last_change(()) > subscription.read_at
            or self._has_new_profile(subscription)
        )

    def _has_new_profile(self, subscription: PlayerSubscription) -> bool:
        """A delayed board shows a profile late, so each lane that the view reads is asked."""
        query, since = subscription.query, subscription.read_at
        for view, visibility in query.views.values():
            if view.selector.board.delay or view.selector.board.teams_of:
                lane = self._reader.locate(view.selector, visibility).tracker.changes
                if lane.has_new_profile([view.players[0].encode()], since):
                    return True
        return self._changes.has_new_profile([query.player_id.encode()], since)

    def _stamps(self, query: PlayerQuery, known: dict[Table, Stamp]) -> list[Stamp]:
        """`known` has those that were looked up for other subscriptions at this moment."""
        stamps = []
        for view, visibility in query.views.values():
            table = view.selector, visibility
            if table not in known:
                known[table] = self._reader.locate(*table).stamp
            stamps.append(known[table])
        return stamps

    async def _refresh(self, subscriptions: list[PlayerSubscription]) -> None:
        """Stamps are taken before the read, so a change that lands during it is never missed."""
        known: dict[Table, Stamp] = {}
        read_at = next_tick()
        queries = [subscription.query for subscription in subscriptions]
        stamps = [self._stamps(query, known) for query in queries]
        outcomes = await self._read(queries)
        self._follow_boards()  # a board may have become private or delayed meanwhile
        for subscription, query, own_stamps, outcome in zip(subscriptions, queries, stamps, outcomes, strict=True):
            if subscription in self._subscriptions and subscription.query is query:
                subscription.stamps = None if isinstance(outcome, Refusal) else own_stamps
                subscription.read_at = read_at
                message = subscription.take(outcome)
                if message:
                    self.hub.metrics.counts["updates_sent"] += 1
                    subscription.watcher.push(subscription.path, message)

    async def _read(self, queries: list[PlayerQuery]) -> list[PlayerReading | Refusal]:
        """A fault that one player's data causes is that subscription's alone."""
        try:
            return await self._players.read(queries)
        except Refusal as refusal:
            return [refusal] * len(queries)
        except Exception:
            if len(queries) == 1:
                logger.exception("reading a player's view failed")
                return [Refusal("internal", "the view could not be read")]
        outcomes = []
        for query in queries:
            outcomes += await self._read([query])
        return outcomes
