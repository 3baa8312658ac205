"""Filling a new generation from one snapshot of the ledger."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from typing import Any, TypeVar

from boards.changes.rulings import Rulings
from boards.definitions.leaderboards import board_of, find_leaderboards
from boards.definitions.parsing import require_same_rules
from boards.definitions.periods import now_ms
from boards.errors import Unavailable
from boards.records import INDEX_BITS, decode_profile, encode, home_partition
from boards.scoring.refold import refold_as_shown
from boards.scoring.tally import Tally
from pubsub.log import Positions, reached
from storage.ledger.reading import Ledger
from storage.ledger.totals import stored_standing
from storage.rankings import state as fields
from storage.rankings.fingerprints import Fingerprints
from storage.rankings.generations import Generation, Lane
from storage.rankings.shard import WRITE, Batch, Shard, pairs
from storage.rankings.standings import write_tally
from storage.rankings.state import State, token
from workers.stores import Progress, Stores

T = TypeVar("T")


class Loader:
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
        periods = [each for each in await ledger.periods() if board_of(each.leaderboard) in self._lane.boards]
        finals = {each.leaderboard: str(each.edition) for each in periods if each.is_final}
        for shard in generation.shards:
            first = Batch()
            first.add("HSET", shard.state_key, *pairs(self._building))
            first.add_all("HSET", shard.finals_key, pairs(finals))
            await shard.run(WRITE, first, {})
        try:
            rulings = [await self._load_rulings(partition, positions[partition]) for partition in sorted(positions)]
            if positions == recorded and not any(each.frozen for each in rulings):
                await self._load_totals([each.leaderboard for each in periods if not each.is_final])
            else:
                await self._load_histories(rulings, positions, finals)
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

    async def _load_rulings(self, partition: int, position: int) -> Rulings:
        markers = await self._ledger.markers(partition, 0, position << INDEX_BITS)
        rulings, shard, batch = Rulings(markers), self._generation.shard_of(partition), Batch()
        batch.add_all("RPUSH", shard.markers_key(partition), list(map(encode, markers)))
        batch.add_all("SADD", shard.closed_key, list(rulings.closed))
        await self._write({shard: batch})
        self._states[shard] |= {
            f"{fields.POSITION}{partition}": str(position),
            f"{fields.SETTLED}{partition}": str(position),
            f"{fields.FENCE}{partition}": token(),
            f"{fields.FREEZES}{partition}": fields.encode_freezes(rulings, position),
        }
        return rulings

    async def _load_totals(self, names: list[str]) -> None:
        size = await self._ledger.estimate_rows("totals")
        for leaderboard in find_leaderboards(self._lane.boards, names):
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

    async def _load_histories(self, rulings: list[Rulings], positions: Positions, finals: dict[str, str]) -> None:
        size = await self._ledger.estimate_rows("results")
        async for players in self._ledger.players():
            histories, tallies = await self._ledger.histories(players, positions), defaultdict[Shard, Tally](Tally)
            for player, history in histories.items():
                partition = home_partition(player, len(rulings))
                tally = tallies[self._generation.shard_of(partition)]
                refold_as_shown(self._lane.boards, rulings[partition], player, history, tally)
            for tally in tallies.values():
                tally.drop(finals)
            await self._write_tallies({shard: (Tally(), tally) for shard, tally in tallies.items()})
            self._progress("Folding results", sum(map(len, histories.values())), size)

    async def _load_fingerprints(self, positions: Positions) -> None:
        policy, shards = self._stores.policy, self._generation.shards
        few = await self._ledger.estimate_rows("results") < policy.fingerprint_budget * len(shards)
        since = 0 if few else now_ms() - int(policy.fingerprint_keep_seconds * 1000)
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
