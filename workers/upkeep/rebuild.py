"""Rebuilding: a new generation is filled from one snapshot of the ledger, catches up with the log, and takes over."""

import asyncio
import time

from boards.config import changed_boards
from boards.errors import ConfigError, Unavailable
from boards.leaderboards import board_of
from boards.marks import Marks
from boards.periods import now_ms
from boards.records import home_partition
from boards.refold import refold
from boards.tally import Tally
from pubsub.log import Gap, reached
from storage.books import Books
from storage.generations import Generation, Lane, Lost, current_generation, lanes_of, sweep, switch_to
from storage.ledger import Ledger
from storage.postgres import SNAPSHOT, transaction
from storage.queries import Connection
from storage.totals import Totals
from workers.apply.worker import BATCH_BYTES, Appliers
from workers.backlog import Backlog
from workers.stores import Progress, Stores
from workers.upkeep.loader import Loader

CATCH_UP_ROUNDS = 10
CAUGHT_UP_S = 0.5


async def rebuild(stores: Stores, connection: Connection, progress: Progress, refold_all: bool = False) -> None:
    """Every lane, once it is this process's turn at upkeep. Boards whose rules have changed are folded anew first."""
    while True:
        async with Ledger(connection).upkeep_lock() as held:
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
        books = Books(connection)
        await books.lock_positions()
        positions = await books.positions()
        moved = {partition: start for partition, start in starts.items() if positions[partition] < start}
        await books.advance(positions, moved)
    return list(moved)


async def rebuild_lane(
    stores: Stores, connection: Connection, lane: Lane, shards: int | None, progress: Progress
) -> None:
    """Needs upkeep's lock. Without `shards`, their number stays as it is."""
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
        books, totals = Books(connection), Totals(connection)
        await books.lock_positions()
        names = list(stores.boards) if every_board else changed_boards(stores.boards, await books.rules())
        if not names:
            return
        boards = {name: stores.boards[name] for name in names}
        marks = [Marks(await books.markers(partition)) for partition in sorted(await books.positions())]
        await totals.clear({name: board.ranking_rules for name, board in boards.items()})
        touched = {each.leaderboard for each in await books.periods() if board_of(each.leaderboard) in boards}
        size = await books.estimate_rows("results")
        async for players in books.players():
            tally, histories = Tally(), await books.histories(players)
            for player, history in histories.items():
                refold(boards, marks[home_partition(player, len(marks))], history, tally)
            touched |= await totals.write(Tally(), tally)
            progress("Folding the ledger's results", sum(map(len, histories.values())), size)
        # Closed periods are ranked anew too. Until then they are served from Redis.
        await books.touch_periods(touched, now_ms(), reopened=touched)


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
