"""Keeping the ledger up with the score log, through whatever becomes of the stores and the partitions."""

import asyncio
import time

from boards.changes.rulings import Rulings
from boards.definitions.parsing import require_same_rules
from boards.errors import ConfigError, Unavailable
from pubsub.log import Gap, Positions
from storage.ledger.reading import Ledger
from storage.ledger.writing import LedgerWriter
from workers.backlog import Backlog
from workers.ledger.batch import LedgerBatch
from workers.maintenance.rounds import Maintenance
from workers.retry import Retry
from workers.stores import Stores

BATCH_BYTES = 384 * 1024
BATCH_INTERVAL_S = 0.1  # a correction waits for the ledger, so this is part of its time to the screen
IDLE_CHECK_S = 1.0


async def open_ledger(stores: Stores) -> None:
    await stores.postgres.migrate()
    info = await stores.log.info()
    async with stores.postgres.connection() as connection:
        ledger = Ledger(connection)
        await ledger.open_positions(info.partitions, info.origin)
        if (known := len(await ledger.positions())) != info.partitions:
            raise ConfigError(
                f"the ledger was kept from a log of {known} partitions, and this log has {info.partitions}. "
                f"Use the original log, or make a new one with RANKCAST_PARTITIONS={known}."
            )


class LedgerWorker:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._positions: Positions | None = None
        self._rulings: dict[int, Rulings] = {}
        self._check_at = 0.0
        self._retry = Retry("keeping the ledger")

    async def run(self) -> None:
        await self._retry.until_done(lambda: open_ledger(self._stores))
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(Maintenance(self._stores).run())
            await self._retry.for_ever(self._consume)

    async def _consume(self) -> None:
        async with self._stores.log.reader("ledger") as reader:
            backlog = Backlog(reader, BATCH_BYTES, BATCH_INTERVAL_S)
            while True:
                try:
                    await self._step(backlog)
                    self._retry.succeeded()
                except Unavailable as error:
                    self._positions = None
                    await self._retry.failed(error)
                except Gap as gap:
                    self._positions = None
                    fix = "Bring back the log or a later ledger; `rankcast rebuild --accept-loss` goes on without them"
                    await self._retry.failed(Unavailable(f"{gap}, so results may be missing. {fix}"))

    async def _step(self, backlog: Backlog) -> None:
        stores, assigned = self._stores, await backlog.reader.assigned()
        if self._positions is None or self._positions.keys() != assigned:
            await open_ledger(stores)
            async with stores.postgres.connection() as connection:
                ledger = Ledger(connection)
                require_same_rules(stores.boards, await ledger.rules())
                # Markers come second: if they are newer than a position, the check of that position fails anyway.
                positions = {
                    each: position for each, position in (await ledger.positions()).items() if each in assigned
                }
                self._rulings = {partition: Rulings(await ledger.markers(partition)) for partition in assigned}
            self._positions = positions
        if batch := await backlog.next_batch(self._positions):
            moved = {delivery.partition: delivery.offset + 1 for delivery in batch}
            partitions = (await stores.log.info()).partitions
            async with stores.postgres.transaction() as connection:
                writer = LedgerWriter(connection)
                await writer.advance(self._positions, moved)
                require_same_rules(stores.boards, await writer.rules())
                await LedgerBatch(stores.boards, writer, self._rulings, partitions).record(batch)
            self._positions |= moved
        elif time.monotonic() >= self._check_at:
            await self._check_idle(self._positions)
            self._check_at = time.monotonic() + IDLE_CHECK_S

    async def _check_idle(self, positions: Positions) -> None:
        """The ledger or the log may have been replaced, with no new message to show it."""
        for partition, start in (await self._stores.log.starts()).items():
            if positions.get(partition, start) < start:
                raise Gap(partition)
        async with self._stores.postgres.connection() as connection:
            if not (await Ledger(connection).positions()).items() >= positions.items():
                self._positions = None
