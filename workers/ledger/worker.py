"""Keeping the ledger up with the score log, through whatever becomes of the stores and the partitions."""

import asyncio
import time

from boards.changes.rulings import Rulings
from boards.errors import Unavailable
from pubsub.log import Delivery, Gap
from storage.ledger.reading import Bookmarks, Ledger
from storage.ledger.writing import LedgerWriter
from workers.backlog import Backlog
from workers.events.publisher import Publisher
from workers.events.webhooks import send_webhooks
from workers.leagues.decider import decide_leagues
from workers.leagues.recording import cut_at_period_ends
from workers.ledger.batch import LedgerBatch
from workers.ledger.opening import BoardsFile, open_ledger, open_stores_with
from workers.maintenance.rounds import Maintenance
from workers.messages import open_batch
from workers.retry import Retry
from workers.stores import Stores

BATCH_BYTES = 384 * 1024
BATCH_INTERVAL_S = 0.1  # a correction waits for the ledger, so this is part of its time to the screen
IDLE_CHECK_S = 1.0
GAP_FIX = "Bring back the log or a later ledger; `rankcast rebuild --accept-loss` goes on without them"


class LedgerWorker:
    """Records its share of the log, and takes its turn at maintenance."""

    def __init__(self, stores: Stores, file: BoardsFile | None) -> None:
        self._stores = stores
        self._file = file
        self._bookmarks: Bookmarks | None = None  # of its partitions; None when they must be read again
        self._rulings: dict[int, Rulings] = {}
        self._check_at = 0.0
        self._retry = Retry("keeping the ledger")

    async def run(self) -> None:
        await self._retry.until_done(lambda: open_stores_with(self._stores, self._file))
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._stores.follower.run())
            tasks.create_task(Publisher(self._stores).run())
            tasks.create_task(send_webhooks(self._stores.postgres, self._stores.policy.webhook_secret))
            tasks.create_task(Maintenance(self._stores).run())
            tasks.create_task(decide_leagues(self._stores))
            await self._retry.for_ever(self._consume)

    async def _consume(self) -> None:
        async with self._stores.log.reader("ledger") as reader:
            backlog = Backlog(reader, BATCH_BYTES, BATCH_INTERVAL_S)
            while True:
                try:
                    await self._step(backlog)
                    self._retry.succeeded()
                except Unavailable as error:
                    self._bookmarks = None
                    await self._retry.failed(error)
                except Gap as gap:
                    self._bookmarks = None
                    await self._retry.failed(Unavailable(f"{gap}, so results may be missing. {GAP_FIX}"))

    async def _step(self, backlog: Backlog) -> None:
        assigned = await backlog.reader.assigned()
        if self._bookmarks is None or self._bookmarks.positions.keys() != assigned:
            self._bookmarks = await self._load(assigned)
        batch = await backlog.next_batch(*self._bookmarks)
        if batch:
            await self._record(self._bookmarks, batch)
        elif time.monotonic() >= self._check_at:
            await self._check_idle(self._bookmarks)
            self._check_at = time.monotonic() + IDLE_CHECK_S

    async def _load(self, assigned: set[int]) -> Bookmarks:
        await open_ledger(self._stores)
        await self._stores.follower.catch_up()  # another worker may have passed the marker of a newer definition
        async with self._stores.postgres.connection() as connection:
            ledger = Ledger(connection)
            positions, seals = await ledger.bookmarks()
            own = Bookmarks(
                {number: positions[number] for number in assigned}, {number: seals[number] for number in assigned}
            )
            markers = await ledger.markers({}, own.positions)
        self._rulings = {partition: Rulings(history) for partition, history in markers.items()}
        return own

    async def _record(self, bookmarks: Bookmarks, batch: list[Delivery]) -> None:
        stores = self._stores
        messages, partitions = await open_batch(stores.follower, batch), (await stores.log.info()).partitions
        moved = Bookmarks({}, {})
        for delivery in batch:
            moved.positions[delivery.partition] = delivery.offset + 1
            moved.seals[delivery.partition] = delivery.seal
        async with stores.postgres.transaction() as connection:
            writer = LedgerWriter(connection)
            await writer.advance(bookmarks.positions, moved)
            for part in cut_at_period_ends(stores.catalog.having("league"), messages):
                sent_at = max(message.sent_at for message in part)
                await LedgerBatch(stores.catalog.stored, writer, self._rulings, partitions, sent_at).record(part)
        bookmarks.positions.update(moved.positions)
        bookmarks.seals.update(moved.seals)

    async def _check_idle(self, bookmarks: Bookmarks) -> None:
        """The ledger or the log may have been replaced, with no new message to show it."""
        for partition, start in (await self._stores.log.starts()).items():
            if bookmarks.positions.get(partition, start) < start:
                raise Gap(partition)
        async with self._stores.postgres.connection() as connection:
            if not (await Ledger(connection).positions()).items() >= bookmarks.positions.items():
                self._bookmarks = None
