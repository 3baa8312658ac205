"""Applying one batch of the log to one shard: read its standings, fold, and commit them with the new positions."""

import time

from boards.definitions.leaderboards import Leaderboard
from boards.definitions.parsing import UNKNOWN_RULES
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
from boards.scoring.tally import Tally, Wanted, changed_countries, changed_profiles, wanted_by
from pubsub.log import Delivery
from storage.rankings import state as fields
from storage.rankings.shard import Batch
from storage.rankings.standings import ask_tally
from storage.rankings.state import State, token
from workers.apply.applier import Applier
from workers.apply.partition import hit

MAX_TAIL_BYTES = 8 << 20  # for all of a shard's partitions: seconds of a peak, by which the ledger may lag

# Partition, seq, record, the leaderboards that it counts on, and its message's set of skipped seqs.
Step = tuple[int, int, Result | ProfileChange, tuple[Leaderboard, ...], set[int]]


class Counting:
    """Lives for one batch."""

    def __init__(self, applier: Applier, deliveries: list[Delivery]) -> None:
        self._applier = applier
        self._deliveries = deliveries
        self._partitions = {delivery.partition for delivery in deliveries}
        self._steps: list[Step] = []
        self._writes = Batch()
        self._changed: State = {}

    async def apply(self) -> None:
        applier = self._applier
        due_at = decode_header(self._deliveries[0].data).sent_at + applier.lane.delay * 1000
        self._changed[fields.RECEIVED_AT] = str(due_at)
        async with applier.lock:
            for delivery in self._deliveries:
                self._take(delivery)
            before, after = await self._count()
            await applier.commit(self._partitions, before, after, self._writes, self._changed)

    def _take(self, delivery: Delivery) -> None:
        applier, number, skipped = self._applier, delivery.partition, set[int]()
        boards, finals, rulings = applier.lane.boards, applier.finals, applier.partitions[number].rulings
        add_step = self._steps.append
        for seq, record in enumerate(decode_message(delivery.data).records, delivery.offset << INDEX_BITS):
            if type(record) is Result:
                if record.revision:  # a replacement comes in by a refold, together with the void
                    continue
                found = () if record.held else rulings.leaderboards(boards, record, seq)
                if finals:
                    found = tuple([each for each in found if each.name not in finals])
                if not found and record.board not in applier.boards:
                    self._changed[fields.RULES + record.board] = UNKNOWN_RULES
                if record.board in rulings.frozen:
                    record.profile, found = None, rulings.shown(found, record.player_id)
                add_step((number, seq, record, found, skipped))
            elif type(record) is ProfileChange:
                add_step((number, seq, record, (), skipped))
            else:
                applier.operated_at = time.monotonic()
                if isinstance(record, Marker) and rulings.add(seq, record):
                    self._store_marker(number, seq, record)
        applier.partitions[number].advance(delivery, skipped, MAX_TAIL_BYTES // len(applier.partitions))
        self._changed[f"{fields.POSITION}{number}"] = str(delivery.offset + 1)

    def _store_marker(self, partition: int, seq: int, marker: Marker) -> None:
        shard = self._applier.shard
        self._writes.add("RPUSH", shard.markers_key(partition), encode((seq, marker)))
        if isinstance(marker, Closing):
            self._writes.add("SADD" if marker.closed else "SREM", shard.closed_key, *marker.leaderboards)
            self._changed[fields.CLOSINGS] = token()

    async def _count(self) -> tuple[Tally, Tally]:
        applier, steps, memory = self._applier, self._steps, self._applier.fingerprints()
        prints, buckets = memory.bucketed(
            [(record.match_id, fingerprint(record)) for _, _, record, _, _ in steps if type(record) is Result]
        )
        wanted = wanted_by([(record.player_id, found) for _, _, record, found, _ in steps])
        profiles = {record.player_id for _, _, record, _, _ in steps if record.profile}
        profiles.update(*(players for each, players in wanted.items() if "country" in each.board.split_by))

        reads = Batch()
        known_in = memory.ask(reads, buckets)
        tally_of = ask_tally(reads, applier.shard, applier.state, wanted, list(profiles))
        replies = await applier.read(self._partitions, reads)
        before = tally_of(replies)

        after = self._fold(before, prints, known_in(replies))
        memory.remember(self._writes, buckets)
        await self._add_movers(before, after, wanted)
        return before, after

    def _fold(self, before: Tally, prints: list[int], known: set[int]) -> Tally:
        """Skips the results whose fingerprints are known, and lists them as hits."""
        after, next_print = before.copy(), iter(prints).__next__
        hits: dict[int, list[object]] = {}
        for partition, seq, record, found, skipped in self._steps:
            if type(record) is Result:
                if (seen := next_print()) in known:
                    skipped.add(seq)
                    hits.setdefault(partition, []).extend((0, hit(seq, record.player_id)))
                    continue
                known.add(seen)
                after.count(record, found)
            if record.profile:
                after.update_profile(record.player_id, record.profile)
        for partition, words in hits.items():
            self._writes.add_all("ZADD", self._applier.shard.hits_key(partition), words)
        return after

    async def _add_movers(self, before: Tally, after: Tally, read: Wanted) -> None:
        """A player whose country changes moves on every open leaderboard, so both tallies need those standings."""
        if moved := changed_countries(before, after, changed_profiles(before, after)):
            split = [each for each in self._applier.open_leaderboards() if "country" in each.board.split_by]
            wanted = {each: players for each in split if (players := list(moved.difference(read.get(each, ()))))}
            if wanted:
                elsewhere = await self._applier.read_tally(self._partitions, wanted, [])
                before.include(elsewhere)
                after.include(elsewhere)
