"""Rebuilding: a new generation is filled from one snapshot of the ledger, catches up with the log, and takes over."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any, TypeVar

from boards.config import changed_boards, require_same_rules
from boards.errors import ConfigError, Unavailable
from boards.leaderboards import find_leaderboard
from boards.marks import Marks
from boards.periods import now_ms
from boards.records import INDEX_BITS, decode_profile, encode, home_partition
from boards.refold import refold, refold_as_shown
from boards.tally import Tally
from pubsub.log import Gap, Positions, reached
from storage import state as fields
from storage.books import Books, stored_standing
from storage.fingerprints import Fingerprints
from storage.generations import Generation, Lane, Lost, current_generation, lanes_of, sweep, switch_to
from storage.ledger import Ledger
from storage.postgres import SNAPSHOT, Connection, transaction
from storage.shard import WRITE, Batch, Shard, pairs
from storage.standings import write_tally
from storage.state import State, token
from workers.apply import BATCH_BYTES, Appliers
from workers.backlog import Backlog
from workers.stores import Stores

T = TypeVar("T")
Progress = Callable[[str, int, int | None], None]  # a step, how much more of it is done, and roughly its size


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
        await _Loader(stores, Ledger(connection), lane, generation, progress).load()
    await _catch_up(stores, lane, generation, progress)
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
        books = Books(connection)
        await books.lock_positions()
        names = list(stores.boards) if every_board else changed_boards(stores.boards, await books.rules())
        if not names:
            return
        boards = {name: stores.boards[name] for name in names}
        marks = [Marks(await books.markers(partition)) for partition in sorted(await books.positions())]
        await books.clear_totals({name: board.ranking_rules for name, board in boards.items()})
        touched = {each.leaderboard for each in await books.periods() if each.leaderboard.partition(":")[0] in boards}
        size = await books.estimate_rows("results")
        async for players in books.players():
            tally, histories = Tally(), await books.histories(players)
            for player, history in histories.items():
                refold(boards, marks[home_partition(player, len(marks))], history, tally)
            touched |= await books.write_tally(Tally(), tally)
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


class _Loader:
    def __init__(self, stores: Stores, ledger: Ledger, lane: Lane, generation: Generation, progress: Progress) -> None:
        self._stores = stores
        self._ledger = ledger
        self._lane = lane
        self._generation = generation
        self._progress = progress
        self._states: defaultdict[Shard, State] = defaultdict(dict)
        self._writing: asyncio.Future[Any] | None = None
        # Every write checks this field, so a flush during the load cannot leave a part that passes for the whole.
        self._building = {"building": token()}

    async def load(self) -> None:
        ledger, generation = self._ledger, self._generation
        require_same_rules(self._lane.boards, await ledger.rules())
        recorded = await ledger.positions()
        positions = await self._start(recorded)
        periods = [each for each in await ledger.periods() if each.leaderboard.partition(":")[0] in self._lane.boards]
        finals = {each.leaderboard: str(each.edition) for each in periods if each.is_final}
        for shard in generation.shards:
            first = Batch()
            first.add("HSET", shard.state_key, *pairs(self._building))
            first.add_all("HSET", shard.finals_key, pairs(finals))
            await shard.run(WRITE, first, {})
        try:
            marks = [await self._load_marks(partition, positions[partition]) for partition in sorted(positions)]
            if positions == recorded and not any(each.frozen for each in marks):
                await self._load_totals([each.leaderboard for each in periods if not each.is_final])
            else:
                await self._load_histories(marks, positions, finals)
            await self._load_fingerprints(positions)
            ready = {fields.EPOCH: token(), fields.FINGERPRINTS: "0", fields.FINGERPRINTS_SINCE: str(now_ms())}
            batches = {shard: Batch() for shard in generation.shards}
            for shard, batch in batches.items():
                batch.add_all("HSET", shard.state_key, pairs(self._states[shard] | ready))
            await self._write(batches)
            await self._write({})
        finally:
            if self._writing:
                await asyncio.gather(self._writing, return_exceptions=True)

    async def _start(self, recorded: Positions) -> Positions:
        """A delayed lane starts from a time that its audience may already see."""
        starts = await self._stores.log.starts()
        if not reached(recorded, starts):
            raise Unavailable("the score log no longer holds the next record that the ledger needs")
        if not self._lane.delay:
            return recorded
        earlier = await self._ledger.checkpoint(now_ms() - self._lane.delay * 1000)
        return {each: min(max(start, earlier.get(each, 0)), recorded[each]) for each, start in starts.items()}

    async def _load_marks(self, partition: int, position: int) -> Marks:
        markers = await self._ledger.markers(partition, 0, position << INDEX_BITS)
        marks, shard, batch = Marks(markers), self._generation.shard_of(partition), Batch()
        batch.add_all("RPUSH", shard.markers_key(partition), list(map(encode, markers)))
        batch.add_all("SADD", shard.closed_key, list(marks.closed))
        await self._write({shard: batch})
        self._states[shard] |= {
            f"{fields.POSITION}{partition}": str(position),
            f"{fields.SETTLED}{partition}": str(position),
            f"{fields.FENCE}{partition}": token(),
            f"{fields.FREEZES}{partition}": fields.encode_freezes(marks, position),
        }
        return marks

    async def _load_totals(self, names: list[str]) -> None:
        size = await self._ledger.estimate_rows("totals")
        for leaderboard in filter(None, (find_leaderboard(self._lane.boards, name) for name in names)):
            async for rows in self._ledger.totals(leaderboard.name, "country" in leaderboard.board.split_by):
                tallies = {}
                for shard, share in self._by_shard(rows):
                    before = Tally()
                    before.profiles = {player: decode_profile(profile) for player, _, _, profile in share if profile}
                    after = before.copy()
                    after.standings[leaderboard] = {
                        row[0]: stored_standing(leaderboard, row[1], row[2]) for row in share
                    }
                    tallies[shard] = before, after
                await self._write_tallies(tallies)
                self._progress("Loading standings", len(rows), size)
        async for rows in self._counted("Loading profiles", "profiles", self._ledger.profiles()):
            batches = defaultdict[Shard, Batch](Batch)
            for shard, share in self._by_shard(rows):
                batches[shard].add_all("HSET", shard.profiles_key, [word for row in share for word in row])
            await self._write(batches)

    async def _load_histories(self, marks: list[Marks], positions: Positions, finals: dict[str, str]) -> None:
        size = await self._ledger.estimate_rows("results")
        async for players in self._ledger.players():
            histories, tallies = await self._ledger.histories(players, positions), defaultdict[Shard, Tally](Tally)
            for player, history in histories.items():
                partition = home_partition(player, len(marks))
                tally = tallies[self._generation.shard_of(partition)]
                refold_as_shown(self._lane.boards, marks[partition], player, history, tally)
            for tally in tallies.values():
                for leaderboard in [each for each in tally.standings if each.name in finals]:
                    del tally.standings[leaderboard]
            await self._write_tallies({shard: (Tally(), tally) for shard, tally in tallies.items()})
            self._progress("Folding results", sum(map(len, histories.values())), size)

    async def _load_fingerprints(self, positions: Positions) -> None:
        policy, shards = self._stores.policy, self._generation.shards
        few = await self._ledger.estimate_rows("results") < policy.fingerprint_budget * len(shards)
        since = 0 if few else now_ms() - int(policy.fingerprint_keep_s * 1000)
        stops = [positions[partition] << INDEX_BITS for partition in sorted(positions)]
        async for rows in self._counted("Loading fingerprints", "results", self._ledger.fingerprints(since)):
            shares: list[list[tuple[str, int]]] = [[] for _ in shards]
            for partition, seq, match_id, fingerprint in rows:
                if seq < stops[partition]:
                    shares[partition % len(shards)].append((match_id, fingerprint))
            batches = {shard: Batch() for shard in shards}
            for shard, batch in batches.items():
                memory = Fingerprints(shard, 0, policy.fingerprint_bits)
                memory.remember(batch, memory.bucketed(shares[shard.index])[1])
            await self._write(batches)

    async def _counted(self, step: str, table: str, pages: AsyncIterator[list[T]]) -> AsyncIterator[list[T]]:
        size = await self._ledger.estimate_rows(table)
        async for page in pages:
            yield page
            self._progress(step, len(page), size)

    def _by_shard(self, rows: list[Any]) -> Iterable[tuple[Shard, list[Any]]]:
        if len(self._generation.shards) == 1:
            return [(self._generation.shards[0], rows)]
        shares = defaultdict[Shard, list[Any]](list)
        for row in rows:
            shares[self._generation.home_of(row[0])].append(row)
        return shares.items()

    async def _write_tallies(self, tallies: dict[Shard, tuple[Tally, Tally]]) -> None:
        batches = {shard: Batch() for shard in tallies}
        for shard, (before, after) in tallies.items():
            self._states[shard] |= write_tally(batches[shard], shard, before, after)
        await self._write(batches)

    async def _write(self, batches: dict[Shard, Batch]) -> None:
        """Waits only for the write before, so that Redis works on one page while the next is prepared."""
        if self._writing:
            await self._writing
        self._writing = asyncio.gather(*(shard.run(WRITE, batch, self._building) for shard, batch in batches.items()))
