"""The round of maintenance. A lock in PostgreSQL decides which process makes it."""

import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import NoReturn

from boards.errors import Unavailable
from boards.records import Profile, ProfileChange
from storage.ledger.outbox import Outbox
from storage.ledger.periods import KeyRange, Periods
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger, RulingsFollower
from storage.ledger.totals import Totals
from workers.ledger.opening import share_catalog
from workers.maintenance.clock import SteadyClock
from workers.maintenance.closing import Closer, Finalizer
from workers.maintenance.jobs import JobRunner
from workers.maintenance.lanes import LaneKeeper
from workers.maintenance.pruning import Pruner
from workers.maintenance.trimming import trim_log
from workers.retry import Retry
from workers.stores import Stores

INTERVAL_S = 0.4
SLOW_INTERVAL_S = 5.0
SHARE_CATALOG_INTERVAL_S = 600.0
RESEND_AFTER_S = 5.0  # a gateway that has not sent a change by then has died or given up
PUBLICATIONS_AT_A_TIME = 20_000


class Chore:
    """One piece of maintenance. One that fails is tried again at its next turn, and holds up no other."""

    def __init__(self, name: str, work: Callable[[Connection], Awaitable[object]], interval_s: float = 0) -> None:
        self.work = work
        self.interval_s = interval_s
        self.due_at = 0.0
        self.retry = Retry(name)


class Maintenance:
    """Everything that one process at a time must do."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._clock = SteadyClock(None)
        self._unsent_since: dict[int, float] = {}  # by revision
        self._catalog_shared = (0, 0.0)  # the log's origin then, and when
        follower, lanes = RulingsFollower(), LaneKeeper(stores)
        closer, pruner = Closer(stores, follower), Pruner(stores)
        self._chores = [
            Chore("sending operators' changes", self._send_unsent),
            Chore("closing periods", lambda connection: closer.close_due(connection, self._clock.now_ms()), 1),
            Chore("ranking boards and periods again", JobRunner(stores, follower).run),
            Chore("ranking closed periods", Finalizer(stores, follower).rank_changed),
            Chore("keeping the rankings", lanes.keep_up),
            Chore("publishing delayed profiles", self._publish_profiles, 1),
            Chore("sharing the catalog", self._share_catalog, SLOW_INTERVAL_S),
            Chore("checking the rankings against the log", lanes.check_against_log, SLOW_INTERVAL_S),
            Chore("deleting unused rankings", lanes.sweep_unused, SLOW_INTERVAL_S),
            Chore("pruning provisional results", lambda connection: pruner.prune(connection, self._clock.now_ms()), 2),
            Chore("trimming the score log", self._trim, SLOW_INTERVAL_S),
            Chore(
                "forgetting fingerprints", lambda _: lanes.forget_fingerprints(self._clock.now_ms()), SLOW_INTERVAL_S
            ),
        ]

    async def run(self) -> NoReturn:
        retry = Retry("maintenance")
        await retry.until_done(self._start)
        await retry.for_ever(self._round, INTERVAL_S)

    async def _start(self) -> None:
        async with self._stores.postgres.connection() as connection:
            self._clock = SteadyClock(await Ledger(connection).last_checkpoint_at())
            await Periods(connection).check_again(KeyRange())
        self._catalog_shared = (await self._stores.log.info()).origin, time.monotonic()

    async def _round(self) -> None:
        due = deque(chore for chore in self._chores if chore.due_at <= time.monotonic())
        while due:
            chore = None
            try:
                async with (
                    self._stores.postgres.connection() as connection,
                    Ledger(connection).maintenance_lock() as locked,
                ):
                    while due and locked:
                        chore = due.popleft()
                        chore.due_at = time.monotonic() + chore.interval_s
                        await chore.work(connection)
                        chore.retry.succeeded()
                return
            except Unavailable as error:  # the connection is dropped, so the others go on with a new one
                if chore is None:
                    raise
                chore.retry.note_failure(error)

    async def _send_unsent(self, connection: Connection) -> None:
        """Sends the changes that workers have posted, and those that a gateway has had time to send and has not."""
        outbox, now = Outbox(connection), time.monotonic()
        unsent = await outbox.unsent()
        self._unsent_since = {change.revision: self._unsent_since.get(change.revision, now) for change in unsent}
        for change in unsent:
            if change.request is None or now >= self._unsent_since[change.revision] + RESEND_AFTER_S:
                await self._stores.follower.send(change.records)
                await outbox.mark_sent(change.revision)

    async def _publish_profiles(self, connection: Connection) -> None:
        totals = Totals(connection)
        due = await totals.due_publications(self._clock.now_ms(), PUBLICATIONS_AT_A_TIME)
        if due:
            await self._stores.follower.send([ProfileChange(player_id, Profile(), due_at) for due_at, player_id in due])
            await totals.forget_publications(due)

    async def _share_catalog(self, connection: Connection) -> None:
        """At once for a new log, and otherwise now and then, in case a store has gone back unnoticed."""
        origin, now = (await self._stores.log.info()).origin, time.monotonic()
        shared_origin, shared_at = self._catalog_shared
        if origin != shared_origin or now > shared_at + SHARE_CATALOG_INTERVAL_S:
            await share_catalog(self._stores)
            self._catalog_shared = origin, now

    async def _trim(self, connection: Connection) -> None:
        ledger, now_ms = Ledger(connection), self._clock.now_ms()
        await ledger.add_checkpoint(now_ms + 1000)  # allows for the time since now, and for gateways' clocks
        await trim_log(self._stores, ledger, now_ms)
