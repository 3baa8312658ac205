"""Keeping each lane up with the score log, through whatever becomes of the stores and the partitions."""

import asyncio
import time
from collections.abc import Collection
from typing import NoReturn

from boards.errors import Unavailable
from pubsub.following import POLL_INTERVAL_S
from pubsub.log import Delivery, Gap, Positions
from storage.rankings.generations import Generation, Lane, current_generation
from storage.rankings.shard import Stale
from workers.apply.applier import Applier
from workers.apply.counting import Counting
from workers.apply.repairs import Repairing
from workers.backlog import Backlog
from workers.messages import open_batch
from workers.retry import Retry
from workers.stores import Stores

BATCH_BYTES = 256 * 1024  # about 4,000 results, which hold Redis for some 15 ms
BATCH_INTERVAL_S = 0.02
# Repairs are looked for often after an operator's change, which somebody is waiting to see. Other repairs are rare.
REPAIR_INTERVAL_S = 0.1
HURRY_S = 2.0
ROUTINE_REPAIR_INTERVAL_S = 0.5
IDLE_CHECKS = 4  # after this many empty batches, see whether Redis is still as it was left


class Appliers:
    """One for each shard that some partitions fall on."""

    def __init__(self, stores: Stores, appliers: list[Applier]) -> None:
        self.all = appliers
        self._stores = stores

    @classmethod
    async def load(cls, stores: Stores, lane: Lane, generation: Generation, partitions: Collection[int]) -> "Appliers":
        await stores.follower.catch_up()  # so that it knows every board that the generation was built with
        appliers = []
        for shard in {generation.shard_of(partition) for partition in partitions}:
            own = [partition for partition in partitions if generation.shard_of(partition) is shard]
            appliers.append(await Applier.load(lane, generation, shard, own))
        return cls(stores, appliers)

    def positions(self) -> Positions:
        return {number: one.position for applier in self.all for number, one in applier.partitions.items()}

    def seals(self) -> dict[int, str]:
        return {number: one.seal for applier in self.all for number, one in applier.partitions.items()}

    async def apply(self, batch: list[Delivery]) -> None:
        messages = await open_batch(self._stores.follower, batch)
        boards, bits = self._stores.catalog.stored, self._stores.policy.fingerprint_bits
        calls = []
        for applier in self.all:
            share = [message for message in messages if message.delivery.partition in applier.partitions]
            if share:
                calls.append(Counting(applier, boards, bits).apply(share))
        for outcome in await asyncio.gather(*calls, return_exceptions=True):
            if outcome is not None:
                raise outcome


class LaneWorker:
    """Counts a lane's share of the log, and makes its repairs."""

    def __init__(self, stores: Stores, lane: Lane) -> None:
        self._stores = stores
        self._lane = lane
        self._appliers: Appliers | None = None
        self._routine_at = 0.0
        self._retry = Retry(f"applying the {lane.name} lane")

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(Retry(f"correcting the {self._lane.name} lane").for_ever(self._repair, REPAIR_INTERVAL_S))
            await self._retry.for_ever(self._consume)

    async def _consume(self) -> None:
        async with self._stores.log.reader(f"apply-{self._lane.name}") as reader:
            backlog = Backlog(reader, BATCH_BYTES, BATCH_INTERVAL_S, self._lane.delay, eager=True)
            idle = 0
            while True:
                try:
                    was_busy = await self._step(backlog, check=idle % IDLE_CHECKS == IDLE_CHECKS - 1)
                    idle = 0 if was_busy else idle + 1
                    self._retry.succeeded()
                except Unavailable as error:
                    self._appliers = None
                    await self._retry.failed(error)
                except Gap as gap:
                    self._appliers = None
                    await self._retry.failed(Unavailable(f"{gap}; the ledger worker rebuilds Redis"))

    async def _step(self, backlog: Backlog, check: bool) -> bool:
        assigned, appliers = await backlog.reader.assigned(), self._appliers
        if appliers is None or appliers.positions().keys() != assigned:
            generation = await current_generation(self._stores.redis, self._lane)
            appliers = self._appliers = await Appliers.load(self._stores, self._lane, generation, assigned)
        elif check:
            await self._check(appliers)
        batch = await backlog.next_batch(appliers.positions(), appliers.seals())
        if batch:
            await appliers.apply(batch)
        return bool(batch)

    async def _check(self, appliers: Appliers) -> None:
        """A failover may have set Redis back, or a rebuild replaced it, with no new message to show it."""
        for applier in appliers.all:
            if (await current_generation(self._stores.redis, self._lane)).layout != applier.generation.layout:
                raise Stale
            async with applier.turn():
                await applier.claim.check()

    async def _repair(self) -> None:
        now, appliers = time.monotonic(), self._appliers
        is_awaited = appliers and any(now < applier.awaited_at + HURRY_S for applier in appliers.all)
        if not is_awaited and now < self._routine_at:
            return
        self._routine_at = now + ROUTINE_REPAIR_INTERVAL_S
        while appliers and appliers is self._appliers:
            has_more = [await self._repair_page(appliers, applier) for applier in appliers.all]
            if not any(has_more):
                return

    async def _repair_page(self, appliers: Appliers, applier: Applier) -> bool:
        repairing = Repairing(self._stores, applier)
        await repairing.find()
        try:
            await repairing.make()
        except Unavailable:
            if self._appliers is appliers:
                self._appliers = None
            raise
        return repairing.has_more


async def run_apply_worker(stores: Stores) -> NoReturn:
    """Runs a worker for each lane that the boards need, as they come and go."""
    workers: dict[Lane, asyncio.Task[None]] = {}
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(stores.follower.run())
        while True:
            for lane in workers.keys() - stores.lanes:
                workers.pop(lane).cancel()
            for lane in stores.lanes - workers.keys():
                workers[lane] = tasks.create_task(LaneWorker(stores, lane).run())
            await asyncio.sleep(POLL_INTERVAL_S)
