"""An apply worker's claim on some partitions of one shard. Their fences prove at each call that it still stands."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import msgspec

from boards.records import Marker
from boards.scoring.tally import Wanted
from storage.rankings.commits import Commit, RecordKey
from storage.rankings.fingerprints import Fingerprints, Sighting
from storage.rankings.generations import Lost
from storage.rankings.shard import READ, Batch, Shard, joined
from storage.rankings.standings import SEPARATOR, StoredTally, TallyRead
from storage.rankings.state import EPOCH, FENCE, Fields, ShardState

_decode_marker = msgspec.msgpack.Decoder(tuple[int, Marker]).decode


class Found(NamedTuple):
    """What a batch needs to know before it is counted."""

    tally: StoredTally
    known: set[int]  # the fingerprints that the shard has seen before


class Claim:
    """Every call raises Stale once another worker has committed for one of the partitions, or Redis has gone back."""

    def __init__(self, shard: Shard, state: ShardState, partitions: Collection[int]) -> None:
        self.shard = shard
        self.fingerprints = Fingerprints(shard, state.fingerprints)
        self._expected: Fields = {EPOCH: state.epoch}
        for partition in partitions:
            self._expected[f"{FENCE}{partition}"] = state.fences[partition]

    @staticmethod
    async def state_of(shard: Shard) -> ShardState:
        state = await shard.state()
        if not state.epoch:
            raise Lost
        return state

    async def check(self) -> None:
        await self.shard.run(READ, Batch(), self._expected)

    async def markers(self, partition: int) -> list[tuple[int, Marker]]:
        stored = await self.shard.ask(self._expected, "LRANGE", self.shard.markers_key(partition), 0, -1)
        return list(map(_decode_marker, stored))

    async def read(self, wanted: Wanted, profiles: list[str], sighting: Sighting | None = None) -> Found:
        """Some standings and profiles, and which of some fingerprints are known, in one call."""
        batch = Batch()
        known_in = self.fingerprints.ask(batch, sighting) if sighting else None
        read = TallyRead(batch, self.shard, wanted, profiles)
        replies = await self.shard.run(READ, batch, self._expected)
        return Found(read.tally(replies), known_in(replies) if known_in else set())

    async def country_tables(self, players: Collection[str]) -> dict[str, Collection[str]]:
        """The tables split by country on which some of these players may stand, each with those who may."""
        batch = Batch()
        large = batch.add("SMEMBERS", self.shard.large_key)
        places = batch.add_all("STARTING", self.shard.places_key, [player.encode() + SEPARATOR for player in players])
        replies = await self.shard.run(READ, batch, self._expected)
        small: defaultdict[str, list[str]] = defaultdict(list)
        for place in joined(replies, places):
            player, _, table = place.decode().partition(SEPARATOR.decode())
            small[table].append(player)
        return {**small, **dict.fromkeys(map(bytes.decode, replies[large]), players)}

    async def hits(self, stops: Mapping[int, RecordKey], limit: int) -> dict[int, list[RecordKey]]:
        """By partition: the first few results before these that were skipped as repeats. It checks no fence."""
        batch = Batch()
        for partition, stop in stops.items():
            batch.add("ZRANGE", self.shard.hits_key(partition), "-", b"(" + stop.pack(), "BYLEX", "LIMIT", 0, limit)
        replies = await self.shard.run(READ, batch, {})
        return {partition: list(map(RecordKey.unpack, hits)) for partition, hits in zip(stops, replies, strict=True)}

    async def commit(self, commit: Commit, partitions: Iterable[int]) -> None:
        """Runs a commit, and renews the fences of the partitions that it is about."""
        fences = {f"{FENCE}{partition}": commit.notice.commit for partition in partitions}
        commit.fields |= fences
        await commit.run(self._expected)
        self._expected |= fences
