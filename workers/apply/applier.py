"""One worker's hold on its partitions of one shard: reading standings, and committing them under the fences."""

import asyncio
import time
from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from boards.changes.rulings import Rulings
from boards.definitions.leaderboards import Leaderboard, find_leaderboards
from boards.definitions.parsing import require_same_rules
from boards.records import Marker
from boards.scoring.tally import Tally, Wanted
from pubsub.notices import CHANNEL, Notice, encode_notice
from storage.rankings import state as fields
from storage.rankings.fingerprints import Fingerprints
from storage.rankings.generations import Generation, Lane, Lost
from storage.rankings.shard import READ, WRITE, Batch, Shard, pairs
from storage.rankings.standings import ask_tally, write_tally
from storage.rankings.state import State, named, token
from workers.apply.partition import Partition
from workers.stores import Stores

decode_marker = msgspec.msgpack.Decoder(tuple[int, Marker]).decode


class Applier:
    """After any error its memory may be ahead of Redis: drop it, and load another."""

    def __init__(self, stores: Stores, lane: Lane, generation: Generation, shard: Shard) -> None:
        self.boards = stores.boards
        self.lane = lane
        self.generation = generation
        self.shard = shard
        self.lock = asyncio.Lock()  # held from a read to its commit
        self.state: State = {}
        self.partitions: dict[int, Partition] = {}
        self.finals: Collection[str] = ()
        self.operated_at = time.monotonic()  # when an operator's change last came by, or may have
        self._fingerprint_bits = stores.policy.fingerprint_bits

    async def load(self, partitions: Iterable[int]) -> None:
        self.state = await self.shard.state()
        if fields.EPOCH not in self.state:
            raise Lost
        require_same_rules(self.lane.boards, fields.stored_rules([self.state]))
        self.finals = await self.shard.finals(self._expected([]))
        for partition in partitions:
            key = self.shard.markers_key(partition)
            markers = await self.shard.ask(self._expected([partition]), "LRANGE", key, 0, -1)
            position = int(self.state[f"{fields.POSITION}{partition}"])
            self.partitions[partition] = Partition(position, Rulings(map(decode_marker, markers)))

    def fingerprints(self) -> Fingerprints:
        return Fingerprints(self.shard, int(self.state[fields.FINGERPRINTS]), self._fingerprint_bits)

    def open_leaderboards(self) -> list[Leaderboard]:
        """Those on which this worker's players can have a standing."""
        return find_leaderboards(self.lane.boards, named(self.state, fields.VERSION).keys() - self.finals)

    async def read(self, partitions: Iterable[int], reads: Batch) -> list[Any]:
        return await self.shard.run(READ, reads, self._expected(partitions))

    async def read_tally(self, partitions: Iterable[int], wanted: Wanted, profiles: list[str]) -> Tally:
        reads = Batch()
        tally_of = ask_tally(reads, self.shard, self.state, wanted, profiles)
        return tally_of(await self.read(partitions, reads))

    async def commit(
        self, partitions: Collection[int], before: Tally, after: Tally, writes: Batch, changed: State
    ) -> None:
        changed |= write_tally(writes, self.shard, before, after)
        fence = token()
        for partition in partitions:
            settled = int(changed.get(f"{fields.SETTLED}{partition}") or self.state[f"{fields.SETTLED}{partition}"])
            freezes = fields.encode_freezes(self.partitions[partition].rulings, settled)
            if freezes != self.state[f"{fields.FREEZES}{partition}"]:
                changed[f"{fields.FREEZES}{partition}"] = freezes
            changed[f"{fields.FENCE}{partition}"] = fence
        writes.add_all("HSET", self.shard.state_key, pairs(changed))
        writes.add("NOTIFY", CHANNEL, encode_notice(Notice(self.generation.layout.id, self.shard.index, changed)))
        await self.shard.run(WRITE, writes, self._expected(partitions))
        self.state |= changed

    def _expected(self, partitions: Iterable[int]) -> State:
        return {name: self.state[name] for name in (fields.EPOCH, *(f"{fields.FENCE}{each}" for each in partitions))}
