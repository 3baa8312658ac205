"""Looking a shard over for `verify`: its standings, and whether all that is derived from them agrees."""

from collections import Counter
from collections.abc import AsyncIterator, Collection
from typing import Any, NamedTuple

from boards.definitions.leaderboards import Leaderboard
from boards.scoring.histogram import bucket_of
from boards.scoring.order import smallest_order
from boards.scoring.tally import Wanted, changed_profiles, changed_standings
from storage.rankings.shard import READ, Batch, Shard, as_fields
from storage.rankings.standings import SEPARATOR, StoredTally, TallyRead, member_of, splits_of
from storage.rankings.state import Positions, parse_state

PAGE = 500


class Misplaced(NamedTuple):
    """A player who is absent from a ranking that they belong to, or stands in one where they do not."""

    leaderboard: Leaderboard
    split: str
    player_id: str


class Members(NamedTuple):
    """A page of one ranking's sorted set."""

    split: str
    members: list[bytes]

    @property
    def players(self) -> list[str]:
        return [member.rpartition(SEPARATOR)[2].decode(errors="replace") for member in self.members]


class Inspection:
    """Reports may go on meanwhile, so each comparison is between things that one script has read."""

    def __init__(self, shard: Shard) -> None:
        self._shard = shard

    async def tables(self, boards: Collection[str]) -> list[str]:
        """The tables of these boards that are not retired."""
        batch = Batch()
        batch.add_each([("SDIFF", self._shard.tables_key(board), self._shard.retired_key) for board in boards])
        return [table.decode() for tables in await self._shard.run(READ, batch, {}) for table in tables]

    async def standings(self, wanted: Wanted, players: list[str]) -> tuple[StoredTally, Positions]:
        """Some standings and profiles, with the positions that they stand at."""
        stored, (state,) = await self._read(wanted, players, [("HGETALL", self._shard.state_key)])
        return stored, parse_state(as_fields(state)).positions

    async def absent(self, stored: StoredTally, players: list[str]) -> list[Misplaced]:
        """Standings that a ranking lacks. One that has moved since it was read is no such case."""
        places, commands, scores = [], [], []
        for leaderboard, standings in stored.standings.items():
            for split, keys in splits_of(leaderboard, stored, standings).items():
                for player, key in keys.items():
                    places.append(Misplaced(leaderboard, split, player))
                    commands.append(("ZSCORE", self._key(leaderboard, "r", split), member_of(key, player)))
                    scores.append(b"%d" % key if isinstance(key, int) else b"0")
        wanted = {leaderboard: list(standings) for leaderboard, standings in stored.standings.items()}
        now, found = await self._read(wanted, players, commands)
        moved = set(changed_profiles(stored, now))
        for _, changed in changed_standings(stored, now):
            moved.update(changed)
        compared = zip(places, scores, found, strict=True)
        return [place for place, score, has in compared if has != score and place.player_id not in moved]

    async def members(self, leaderboard: Leaderboard) -> AsyncIterator[Members]:
        """Every member of each of a table's rankings."""
        for split in await self._splits(leaderboard):
            async for members in self._scan(self._key(leaderboard, "r", split)):
                yield Members(split, members)

    async def strays(self, leaderboard: Leaderboard, page: Members) -> list[Misplaced]:
        """Members that no standing accounts for."""
        players, ranking = page.players, self._key(leaderboard, "r", page.split)
        commands = [("ZSCORE", ranking, member) for member in page.members]
        stored, scores = await self._read({leaderboard: players}, players, commands)
        expected = {
            member_of(key, player) for player, key in splits_of(leaderboard, stored, players)[page.split].items()
        }
        compared = zip(players, page.members, scores, strict=True)
        strays = [player for player, member, score in compared if score and member not in expected]
        return [Misplaced(leaderboard, page.split, player) for player in strays if leaderboard in stored.sizes]

    async def has_sound_dense_index(self, leaderboard: Leaderboard) -> bool:
        """Whether each ranking's index has exactly the keys that its members have."""
        for split in await self._splits(leaderboard):
            ranking, index = self._key(leaderboard, "r", split), self._key(leaderboard, "d", split)
            async for members in self._scan(ranking):
                if not await self._index_agrees(
                    ranking, index, {member.rpartition(SEPARATOR)[0] for member in members}
                ):
                    return False
            async for keys in self._scan(index):
                if not await self._index_agrees(ranking, index, keys):
                    return False
        return True

    async def has_sound_histogram(self, leaderboard: Leaderboard) -> bool:
        """Whether each bucket counts as many players as the ranking has in its stretch, and all of them are counted.

        Buckets are in the order of the ranking, so it is enough that the first and last entry of each stretch fit.
        """
        histogram, ranking = self._key(leaderboard, "h"), self._key(leaderboard, "r")
        size, counts, edges = await self._shard.ask({}, "EDGES", histogram, ranking)
        order = smallest_order(leaderboard)
        keys = [int(score) if order.compact else member.rpartition(SEPARATOR)[0] for member, score in edges]
        found = [bucket_of(leaderboard.board, score) for score in order.scores(keys)]
        buckets = Counter({int(bucket): int(count) for bucket, count in as_fields(counts).items()})
        expected = [bucket for bucket in sorted(+buckets) for _ in ("first", "last")]
        return not -buckets and buckets.total() == size and found == expected

    def _key(self, leaderboard: Leaderboard, kind: str, split: str = "") -> bytes:
        return self._shard.table_key(leaderboard.table) + (kind + split).encode()

    async def _splits(self, leaderboard: Leaderboard) -> list[str]:
        return ["", *map(bytes.decode, await self._shard.ask({}, "ZRANGE", self._key(leaderboard, "s"), 0, -1))]

    async def _scan(self, key: bytes) -> AsyncIterator[list[bytes]]:
        cursor = None
        while cursor != b"0":
            cursor, words = await self._shard.ask({}, "ZSCAN", key, cursor or 0, "COUNT", PAGE)
            yield words[::2]

    async def _index_agrees(self, ranking: bytes, index: bytes, keys: Collection[bytes]) -> bool:
        batch = Batch()
        for key in keys:
            batch.add("ZLEXCOUNT", ranking, b"[" + key, b"(" + key + b"\xff")
            batch.add("ZSCORE", index, key)
        replies = await self._shard.run(READ, batch, {})
        return all(bool(members) == bool(score) for members, score in zip(replies[::2], replies[1::2], strict=True))

    async def _read(self, wanted: Wanted, players: list[str], commands: list[Any]) -> tuple[StoredTally, list[Any]]:
        """Standings and the replies to some commands, as of one moment."""
        batch = Batch()
        where = batch.add_each(commands)
        read = TallyRead(batch, self._shard, wanted, players)
        replies = await self._shard.run(READ, batch, {})
        return read.tally(replies), replies[where]
