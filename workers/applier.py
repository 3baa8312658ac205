"""Applying the log to one shard: read the batch's standings, fold, and commit them with the new positions."""

import asyncio
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import msgspec

from boards.config import UNKNOWN_RULES, require_same_rules
from boards.leaderboards import Leaderboard, find_leaderboard
from boards.marks import Marks
from boards.records import (
    INDEX_BITS,
    Closing,
    Marker,
    ProfileChange,
    Result,
    decode_header,
    decode_message,
    encode,
    fingerprint,
)
from boards.tally import Tally, Wanted, wanted_by
from pubsub.log import Delivery
from pubsub.notices import CHANNEL, Notice, encode_notice
from storage import state as fields
from storage.fingerprints import Fingerprints
from storage.generations import Generation, Lane, Lost
from storage.shard import READ, WRITE, Batch, Shard, pairs
from storage.standings import ask_tally, write_tally
from storage.state import State, named, token
from workers.stores import Stores

MAX_TAIL_BYTES = 8 << 20  # for all of a shard's partitions: seconds of a peak, by which the ledger may lag

# Partition, seq, record, the leaderboards that it counts on, and its message's set of skipped seqs.
Step = tuple[int, int, Result | ProfileChange, tuple[Leaderboard, ...], set[int]]

decode_marker = msgspec.msgpack.Decoder(tuple[int, Marker]).decode


@dataclass
class Progress:
    """What a worker holds for one partition. The fence proves at each commit that it is still true."""

    position: int
    marks: Marks
    # The latest messages, each with the seqs that were skipped as repeats. A refold needs those that the ledger lacks.
    tail: deque[tuple[Delivery, set[int]]] = field(default_factory=deque)
    tail_bytes: int = 0

    @property
    def tail_start(self) -> int:
        return self.tail[0][0].offset if self.tail else self.position

    def drop_tail(self, before: int, keep_bytes: int = MAX_TAIL_BYTES) -> None:
        while self.tail and (self.tail_start < before or self.tail_bytes > keep_bytes):
            self.tail_bytes -= len(self.tail.popleft()[0].data)


def hit(seq: int, player_id: str) -> bytes:
    """A fingerprint that was already known, as the shard lists it until the ledger has had its say."""
    return seq.to_bytes(8) + player_id.encode()


class Applier:
    """After any error its memory may be ahead of Redis: drop it, and load another."""

    def __init__(self, stores: Stores, lane: Lane, generation: Generation, shard: Shard) -> None:
        self.boards = stores.boards
        self.lane = lane
        self.generation = generation
        self.shard = shard
        self.lock = asyncio.Lock()  # held from a read to its commit
        self.state: State = {}
        self.partitions: dict[int, Progress] = {}
        self._bits = stores.policy.fingerprint_bits
        self._finals: Collection[str] = ()

    async def load(self, partitions: Iterable[int]) -> None:
        self.state = await self.shard.state()
        if fields.EPOCH not in self.state:
            raise Lost
        require_same_rules(self.lane.boards, fields.stored_rules([self.state]))
        self._finals = await self.shard.finals(self._expected([]))
        for partition in partitions:
            markers = await self.shard.ask(
                self._expected([partition]), "LRANGE", self.shard.markers_key(partition), 0, -1
            )
            position = int(self.state[f"{fields.POSITION}{partition}"])
            self.partitions[partition] = Progress(position, Marks(map(decode_marker, markers)))

    async def apply(self, deliveries: list[Delivery]) -> None:
        async with self.lock:
            writes, changed, steps = Batch(), State(), list[Step]()
            boards, finals = self.lane.boards, self._finals
            changed[fields.RECEIVED_AT] = str(decode_header(deliveries[0].data).sent_at + self.lane.delay * 1000)
            for delivery in deliveries:
                partition, skipped = delivery.partition, set[int]()
                progress = self.partitions[partition]
                marks = progress.marks
                for seq, record in enumerate(decode_message(delivery.data).records, delivery.offset << INDEX_BITS):
                    if type(record) is Result:
                        if record.revision:  # a replacement comes in by a refold, together with the void
                            continue
                        found = () if record.held else marks.leaderboards(boards, record, seq)
                        if finals:
                            found = tuple([each for each in found if each.name not in finals])
                        if not found and record.board not in self.boards:
                            changed[fields.RULES + record.board] = UNKNOWN_RULES
                        if record.board in marks.frozen:
                            record.profile, found = None, marks.shown(found, record.player_id)
                        steps.append((partition, seq, record, found, skipped))
                    elif type(record) is ProfileChange:
                        steps.append((partition, seq, record, (), skipped))
                    elif isinstance(record, Marker) and marks.add(seq, record):
                        changed |= self._note_marker(writes, partition, seq, record)
                progress.position = delivery.offset + 1
                changed[f"{fields.POSITION}{partition}"] = str(progress.position)
                progress.tail.append((delivery, skipped))
                progress.tail_bytes += len(delivery.data)
                progress.drop_tail(0, MAX_TAIL_BYTES // len(self.partitions))
            partitions = {delivery.partition for delivery in deliveries}
            before, after = await self._count(steps, writes, partitions)
            await self.commit(partitions, before, after, writes, changed)

    async def read(self, partitions: Iterable[int], wanted: Wanted, profiles: list[str]) -> Tally:
        reads = Batch()
        tally_of = ask_tally(reads, self.shard, self.state, wanted, profiles)
        return tally_of(await self.shard.run(READ, reads, self._expected(partitions)))

    async def commit(
        self, partitions: Collection[int], before: Tally, after: Tally, writes: Batch, changed: State
    ) -> None:
        changed |= write_tally(writes, self.shard, before, after)
        fence = token()
        for partition in partitions:
            settled = int(changed.get(f"{fields.SETTLED}{partition}") or self.state[f"{fields.SETTLED}{partition}"])
            freezes = fields.encode_freezes(self.partitions[partition].marks, settled)
            if freezes != self.state[f"{fields.FREEZES}{partition}"]:
                changed[f"{fields.FREEZES}{partition}"] = freezes
            changed[f"{fields.FENCE}{partition}"] = fence
        writes.add_all("HSET", self.shard.state_key, pairs(changed))
        writes.add("NOTIFY", CHANNEL, encode_notice(Notice(self.generation.layout.id, self.shard.index, changed)))
        await self.shard.run(WRITE, writes, self._expected(partitions))
        self.state |= changed

    def open_leaderboards(self) -> list[Leaderboard]:
        """Those on which this worker's players can have a standing."""
        names = named(self.state, fields.VERSION).keys() - self._finals
        return [found for name in names if (found := find_leaderboard(self.lane.boards, name))]

    def is_final(self, leaderboard: Leaderboard) -> bool:
        return leaderboard.name in self._finals

    async def _count(self, steps: list[Step], writes: Batch, partitions: set[int]) -> tuple[Tally, Tally]:
        memory = Fingerprints(self.shard, int(self.state[fields.FINGERPRINTS]), self._bits)
        results = [record for _, _, record, _, _ in steps if type(record) is Result]
        prints, buckets = memory.bucketed([(result.match_id, fingerprint(result)) for result in results])
        wanted = wanted_by([(record.player_id, found) for _, _, record, found, _ in steps if found])
        profiles = {record.player_id for _, _, record, _, _ in steps if record.profile}
        profiles.update(*(players for each, players in wanted.items() if "country" in each.board.split_by))

        reads = Batch()
        known_in, tally_of = (
            memory.ask(reads, buckets),
            ask_tally(reads, self.shard, self.state, wanted, list(profiles)),
        )
        replies = await self.shard.run(READ, reads, self._expected(partitions))
        known, before = known_in(replies), tally_of(replies)

        after, next_print = before.copy(), iter(prints).__next__
        hits: dict[int, list[object]] = {}
        for partition, seq, record, found, skipped in steps:
            if type(record) is Result:
                if (seen := next_print()) in known:
                    skipped.add(seq)
                    hits.setdefault(partition, []).extend((0, hit(seq, record.player_id)))
                    continue
                known.add(seen)
                after.count(record, found)
            if record.profile:
                after.update_profile(record.player_id, record.profile)
        memory.remember(writes, buckets)
        for partition, words in hits.items():
            writes.add_all("ZADD", self.shard.hits_key(partition), words)
        await self._add_movers(partitions, before, after, wanted)
        return before, after

    async def _add_movers(self, partitions: set[int], before: Tally, after: Tally, read: Wanted) -> None:
        """A player whose country changes moves on every open leaderboard, so both tallies need those standings."""
        moved = {
            player for player in {*before.profiles, *after.profiles} if before.country(player) != after.country(player)
        }
        if moved:
            split = [each for each in self.open_leaderboards() if "country" in each.board.split_by]
            wanted = {each: players for each in split if (players := list(moved.difference(read.get(each, ()))))}
            if wanted:
                elsewhere = await self.read(partitions, wanted, [])
                before.include(elsewhere)
                after.include(elsewhere)

    def _note_marker(self, writes: Batch, partition: int, seq: int, marker: Marker) -> State:
        writes.add("RPUSH", self.shard.markers_key(partition), encode((seq, marker)))
        if not isinstance(marker, Closing):
            return {}
        writes.add("SADD" if marker.closed else "SREM", self.shard.closed_key, *marker.leaderboards)
        return {fields.CLOSINGS: token()}

    def _expected(self, partitions: Iterable[int]) -> State:
        return {name: self.state[name] for name in (fields.EPOCH, *(f"{fields.FENCE}{each}" for each in partitions))}
