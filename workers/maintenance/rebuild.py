"""Rebuilding: a new generation is filled from one snapshot of the ledger, catches up with the log, and takes over."""

import asyncio
import time

from boards.changes.rulings import Rulings
from boards.definitions.leaderboards import board_of
from boards.definitions.parsing import changed_boards
from boards.definitions.periods import now_ms
from boards.errors import ConfigError, Unavailable
from boards.records import home_partition
from boards.scoring.refold import refold
from boards.scoring.tally import Tally
from pubsub.log import Gap, reached
from storage.ledger.postgres import SNAPSHOT, transaction
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger
from storage.ledger.totals import Totals
from storage.ledger.writing import LedgerWriter
from storage.rankings.generations import Generation, Lane, Lost, current_generation, lanes_of, sweep, switch_to
from workers.apply.worker import BATCH_BYTES, Appliers
from workers.backlog import Backlog
from workers.maintenance.loader import Loader
from workers.stores import Progress, Stores

CATCH_UP_ROUNDS = 10
CAUGHT_UP_S = 0.5


async def rebuild(stores: Stores, connection: Connection, progress: Progress, refold_all: bool = False) -> None:
    """Every lane, once this process has the lock. Boards whose rules have changed are folded anew first."""
    while True:
        async with Ledger(connection).maintenance_lock() as held:
            if held:
                await refold_ledger(stores, connection, progress, refold_all)
                for lane in lanes_of(stores.boards).values():
                    await rebuild_lane(stores, connection, lane, stores.policy.shards, progress)
                return
        await asyncio.sleep(0.05)


async def accept_loss(stores: Stores, connection: Connection) -> list[int]:
    """Moves the ledger past what the log no longer holds, and returns the partitions that had such a gap."""
    starts = await stores.log.starts()
    async with transaction(connection):
        writer = LedgerWriter(connection)
        await writer.lock_positions()
        positions = await writer.positions()
        moved = {partition: start for partition, start in starts.items() if positions[partition] < start}
        await writer.advance(positions, moved)
    return list(moved)


async def rebuild_lane(
    stores: Stores, connection: Connection, lane: Lane, shards: int | None, progress: Progress
) -> None:
    """Needs maintenance's lock. Without `shards`, their number stays as it is."""
    lanes, info = list(lanes_of(stores.boards).values()), await stores.log.info()
    try:
        shards = shards or (await current_generation(stores.redis, lane)).layout.shards
    except Lost:
        shards = stores.policy.shards or min(await stores.redis.primaries(), info.partitions)
    require_shardable(stores, shards, info.partitions)
    await sweep(stores.redis, lanes)  # what an interrupted rebuild left
    generation = Generation.new(stores.redis, shards, info.partitions)
    async with transaction(connection, SNAPSHOT):
        await Loader(stores, Ledger(connection), lane, generation, progress).load()
    for _ in range(CATCH_UP_ROUNDS):  # each has only what arrived during the one before, so screens barely wait
        started = time.monotonic()
        await _catch_up(stores, lane, generation, progress)
        if time.monotonic() - started < CAUGHT_UP_S:
            break
    await switch_to(generation, lane)
    await sweep(stores.redis, lanes)


def require_shardable(stores: Stores, shards: int, partitions: int) -> None:
    if shards > partitions:
        raise ConfigError(f"RANKCAST_SHARDS: a shard owns whole partitions, and the log has {partitions}")
    for board in stores.boards.values():
        if shards > 1 and board.ties == "dense":
            raise ConfigError(
                f"boards.{board.name}.ties: dense ranks cannot be added up over {shards} shards; "
                'use ties = "shared", or RANKCAST_SHARDS=1'
            )


async def refold_ledger(stores: Stores, connection: Connection, progress: Progress, every_board: bool = False) -> None:
    """Folds the ledger's totals again from its results, for the boards whose rules have changed."""
    async with transaction(connection):
        writer, totals = LedgerWriter(connection), Totals(connection)
        await writer.lock_positions()
        names = list(stores.boards) if every_board else changed_boards(stores.boards, await writer.rules())
        if not names:
            return
        boards = {name: stores.boards[name] for name in names}
        rulings = [Rulings(await writer.markers(partition)) for partition in sorted(await writer.positions())]
        await totals.clear({name: board.ranking_rules for name, board in boards.items()})
        touched = {each.leaderboard for each in await writer.periods() if board_of(each.leaderboard) in boards}
        size = await writer.estimate_rows("results")
        async for players in writer.players():
            tally, histories = Tally(), await writer.histories(players)
            for player, history in histories.items():
                refold(boards, rulings[home_partition(player, len(rulings))], history, tally)
            touched |= await totals.write(Tally(), tally)
            progress("Folding the ledger's results", sum(map(len, histories.values())), size)
        # Closed periods are ranked anew too. Until then they are served from Redis.
        await writer.touch_periods(touched, now_ms(), reopened=touched)


async def _catch_up(stores: Stores, lane: Lane, generation: Generation, progress: Progress) -> None:
    appliers = await Appliers.load(stores, lane, generation, set(range(generation.layout.partitions)))
    ends = await stores.log.ends()
    if reached(appliers.positions(), ends):
        return
    async with stores.log.reader(None) as reader:
        backlog = Backlog(reader, BATCH_BYTES, delay_s=lane.delay)
        while not reached(appliers.positions(), ends):
            try:
                batch = await backlog.next_batch(appliers.positions())
            except Gap as gap:
                raise Unavailable(str(gap)) from None
            if not batch and lane.delay:  # the rest is not due
                return
            await appliers.apply(batch)
            progress("Catching up with the score log", len(batch), None)
