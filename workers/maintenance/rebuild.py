"""Rebuilding: a new generation is filled from one snapshot of the ledger, catches up with the log, and takes over."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from boards.definitions.periods import now_ms
from boards.errors import ConfigError, Refusal, Unavailable
from boards.scoring.refold import refold
from boards.scoring.tally import Tally
from pubsub.log import Gap, reached
from storage.ledger.definitions import require_shardable
from storage.ledger.outbox import Outbox
from storage.ledger.periods import Periods
from storage.ledger.postgres import SNAPSHOT, transaction
from storage.ledger.queries import Connection
from storage.ledger.reading import Bookmarks, Ledger, RulingsFollower
from storage.ledger.totals import Totals
from storage.ledger.writing import LedgerWriter
from storage.rankings.generations import Generation, Lane, Lost, current_generation, sweep, switch_to
from workers.apply.worker import BATCH_BYTES, Appliers
from workers.backlog import Backlog
from workers.maintenance.loader import Loader
from workers.stores import Progress, Stores

CATCH_UP_ROUNDS = 10
CAUGHT_UP_S = 0.5


@asynccontextmanager
async def turn_at_maintenance(connection: Connection) -> AsyncIterator[None]:
    """Waits until no other process is doing maintenance, and keeps them from it meanwhile."""
    while True:
        async with Ledger(connection).maintenance_lock() as locked:
            if locked:
                yield
                return
        await asyncio.sleep(0.05)


async def rebuild_lanes(stores: Stores, connection: Connection, progress: Progress) -> None:
    """Every lane, on as many shards as the settings ask for. This and the next need maintenance's lock."""
    for lane in stores.lanes:
        await rebuild_lane(stores, connection, lane, stores.policy.shards, progress)


async def rebuild_lane(
    stores: Stores, connection: Connection, lane: Lane, shards: int | None, progress: Progress
) -> None:
    """Without `shards`, their number stays as it is."""
    partitions = (await stores.log.info()).partitions
    try:
        shards = shards or (await current_generation(stores.redis, lane)).layout.shards
    except Lost:
        shards = stores.policy.shards or min(await stores.redis.primaries(), partitions)
    _require_shardable(stores, shards, partitions)
    await sweep(stores.redis, stores.lanes)  # what an interrupted rebuild left
    async with transaction(connection, SNAPSHOT):
        ledger = Ledger(connection)
        recorded = await ledger.bookmarks()
        await stores.follower.catch_up()
        generation = Generation.new(stores.redis, shards, partitions, stores.catalog.revision, recorded.positions)
        await Loader(stores, ledger, lane, generation, progress).load(recorded)
    for _ in range(CATCH_UP_ROUNDS):  # each has only what arrived during the one before, so screens barely wait
        started = time.monotonic()
        await _catch_up(stores, lane, generation, progress)
        if time.monotonic() - started < CAUGHT_UP_S:
            break
    await switch_to(generation, lane)
    await sweep(stores.redis, stores.lanes)


async def seconds_still_hidden(stores: Stores, connection: Connection) -> float:
    """For how long a delay still hides the ledger's newest record.

    After a gap, a delayed lane has to start with that.
    """
    ledger, longest = Ledger(connection), max(stores.catalog.delays)
    if not longest or not await stores.log.gaps(*await ledger.bookmarks()):
        return 0
    newest_at = await ledger.last_checkpoint_at() or 0
    return min(max(longest - (now_ms() - newest_at) / 1000, 0), longest)


async def accept_loss(stores: Stores, connection: Connection) -> list[int]:
    """Moves the ledger past what the log no longer holds, and returns the partitions that had such a gap."""
    async with transaction(connection):
        writer = LedgerWriter(connection)
        await writer.lock_positions()
        positions, seals = await writer.bookmarks()
        moved = await stores.log.resume(positions, seals)
        await writer.advance(positions, Bookmarks(moved, {}))
        if moved:
            await Outbox(connection).forget_premises()  # the changes that claimed some of them may be among the lost
    return list(moved)


async def refold_ledger(stores: Stores, connection: Connection, progress: Progress) -> None:
    """Folds all the ledger's totals and profiles again from its results."""
    async with transaction(connection):
        ledger, totals, follower = Ledger(connection), Totals(connection), RulingsFollower()
        await ledger.lock_positions()
        await stores.follower.catch_up()
        await follower.move_to(ledger, await ledger.positions())
        await totals.clear()
        boards, size, touched = stores.catalog.stored, await ledger.estimate_rows("results"), set()
        async for players in ledger.players():
            tally, histories = Tally(), await ledger.histories(players)
            for player, history in histories.items():
                refold(boards, follower.of(player), history, tally)
            touched.update(await totals.write(Tally(), tally))
            progress("Folding the ledger's results", sum(map(len, histories.values())), size)
        await Periods(connection).touch(touched, now_ms())


def _require_shardable(stores: Stores, shards: int, partitions: int) -> None:
    if shards > partitions:
        raise ConfigError(f"RANKCAST_SHARDS: a shard owns whole partitions, and the log has {partitions}")
    try:
        for board in stores.catalog.stored.values():
            require_shardable(board, shards)
    except Refusal as refusal:
        raise ConfigError(refusal.message) from None


async def _catch_up(stores: Stores, lane: Lane, generation: Generation, progress: Progress) -> None:
    appliers = await Appliers.load(stores, lane, generation, range(generation.layout.partitions))
    ends = await stores.log.ends()
    if reached(appliers.positions(), ends):
        return
    async with stores.log.reader(None) as reader:
        backlog = Backlog(reader, BATCH_BYTES, delay_s=lane.delay)
        while not reached(appliers.positions(), ends):
            try:
                batch = await backlog.next_batch(appliers.positions(), appliers.seals())
            except Gap as gap:
                raise Unavailable(str(gap)) from None
            if not batch and lane.delay:  # the rest is not due
                return
            await appliers.apply(batch)
            progress("Catching up with the score log", len(batch), None)
