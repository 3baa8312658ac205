"""Keeping each lane up with the score log, through whatever becomes of the stores and the partitions."""

import asyncio
import time

from boards.errors import Unavailable
from pubsub.log import Delivery, Gap, Positions
from storage.rankings.generations import Generation, Lane, current_generation, lanes_of
from storage.rankings.shard import Batch, Stale
from workers.apply.applier import Applier
from workers.apply.counting import Counting
from workers.apply.repairs import find_doubts, settle
from workers.backlog import Backlog
from workers.retry import Retry
from workers.stores import Stores

BATCH_BYTES = 256 * 1024  # about 4,000 results, which hold Redis for some 15 ms
BATCH_INTERVAL_S = 0.02
# Doubts are looked for often after an operator's change, which somebody is waiting to see. Other doubts are rare.
SETTLE_INTERVAL_S = 0.1
HURRY_S = 2.0
ROUTINE_SETTLE_INTERVAL_S = 0.5
IDLE_CHECKS = 4  # after this many empty batches, see whether Redis is still as it was left


class Appliers:
    """One for each shard that some partitions fall on."""

    def __init__(self, appliers: list[Applier]) -> None:
        self.each = appliers

    @classmethod
    async def load(cls, stores: Stores, lane: Lane, generation: Generation, partitions: set[int]) -> "Appliers":
        appliers = []
        for shard in {generation.shard_of(partition) for partition in partitions}:
            appliers.append(Applier(stores, lane, generation, shard))
            await appliers[-1].load(each for each in partitions if generation.shard_of(each) is shard)
        return cls(appliers)

    def positions(self) -> Positions:
        return {each: held.position for applier in self.each for each, held in applier.partitions.items()}

    async def apply(self, batch: list[Delivery]) -> None:
        shares = [(applier, [each for each in batch if each.partition in applier.partitions]) for applier in self.each]
        calls = [Counting(applier, share).apply() for applier, share in shares if share]
        for outcome in await asyncio.gather(*calls, return_exceptions=True):
            if outcome is not None:
                raise outcome


class LaneWorker:
    def __init__(self, stores: Stores, lane: Lane) -> None:
        self._stores = stores
        self._lane = lane
        self._appliers: Appliers | None = None
        self._routine_at = 0.0
        self._retry = Retry(f"applying the {lane.name} lane")

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            correcting = Retry(f"correcting the {self._lane.name} lane")
            tasks.create_task(correcting.for_ever(self._settle, SETTLE_INTERVAL_S))
            await self._retry.for_ever(self._consume)

    async def _consume(self) -> None:
        async with self._stores.log.reader(f"apply-{self._lane.name}") as reader:
            backlog = Backlog(reader, BATCH_BYTES, BATCH_INTERVAL_S, self._lane.delay, eager=True)
            idle = 0
            while True:
                try:
                    idle = 0 if await self._step(backlog, check=idle % IDLE_CHECKS == IDLE_CHECKS - 1) else idle + 1
                    self._retry.succeeded()
                except (Unavailable, Gap) as error:
                    self._appliers = None
                    cause = (
                        Unavailable(f"{error}; the ledger worker rebuilds Redis") if isinstance(error, Gap) else error
                    )
                    await self._retry.failed(cause)

    async def _step(self, backlog: Backlog, check: bool) -> bool:
        assigned, appliers = await backlog.reader.assigned(), self._appliers
        if appliers is None or appliers.positions().keys() != assigned:
            generation = await current_generation(self._stores.redis, self._lane)
            appliers = self._appliers = await Appliers.load(self._stores, self._lane, generation, assigned)
        elif check:  # a failover may have set Redis back, or a rebuild replaced it, with no new message to show it
            for applier in appliers.each:
                if (await current_generation(self._stores.redis, self._lane)).layout != applier.generation.layout:
                    raise Stale
                async with applier.lock:
                    await applier.read(applier.partitions, Batch())
        batch = await backlog.next_batch(appliers.positions())
        await appliers.apply(batch)
        return bool(batch)

    async def _settle(self) -> None:
        now = time.monotonic()
        operated = self._appliers and any(now < each.operated_at + HURRY_S for each in self._appliers.each)
        if not operated and now < self._routine_at:
            return
        self._routine_at, more = now + ROUTINE_SETTLE_INTERVAL_S, True
        while more and (appliers := self._appliers):
            more = False
            for applier in appliers.each:
                found, histories = await find_doubts(applier, self._stores.postgres)
                try:
                    await settle(applier, found, histories)
                except Unavailable:
                    if self._appliers is appliers:
                        self._appliers = None
                    raise
                more |= any(doubts.last for doubts in found.values())


async def run_apply_worker(stores: Stores) -> None:
    async with asyncio.TaskGroup() as tasks:
        for lane in lanes_of(stores.boards).values():
            tasks.create_task(LaneWorker(stores, lane).run())
