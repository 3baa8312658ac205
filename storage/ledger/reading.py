"""Reading the ledger, for refolds, rebuilds and maintenance."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from operator import itemgetter
from typing import Any, NamedTuple

from boards.amounts import LARGEST
from boards.records import INDEX_BITS, Marker, Result, decode_record, digest, home_partition
from boards.scoring.refold import History
from storage.ledger.queries import SQL, Queries

PLAYERS_PAGE = 500  # where their whole histories are read
PAGE = 5000  # rows, where a table is read whole

Identity = tuple[str, str, bytes, int]  # board, match, who, revision


class Period(NamedTuple):
    leaderboard: str
    changed_at: int
    changes: int
    edition: int | None
    is_final: bool


def identity_of(result: Result) -> Identity:
    return result.board, result.match_id, digest(result.player_id) + (result.scorer or b""), result.revision


class Ledger(Queries):
    async def positions(self) -> dict[int, int]:
        return dict(await self._rows("positions"))

    async def open_positions(self, partitions: int, origin: int) -> None:
        await self._execute("open_positions", partitions, origin)

    async def rules(self) -> dict[str, str]:
        return dict(await self._rows("rules"))

    async def markers(self, partition: int, start: int = 0, stop: int = LARGEST) -> list[tuple[int, Marker]]:
        """Those with a seq in that range."""
        return [(seq, decode_record(record)) for seq, record in await self._rows("markers", partition, start, stop)]

    async def first_results(self, results: Sequence[Result]) -> dict[int, Result | None]:
        """By index: what the ledger holds under each one's identity, if anything; None if that was erased."""
        rows = await self._rows("first_results", *zip(*map(identity_of, results), strict=True)) if results else []
        return {index: record and decode_record(record) for index, record in rows}

    async def histories(self, players: Collection[str], before: Mapping[int, int] | None = None) -> dict[str, History]:
        """`before` gives every partition's position, for histories as they stood then."""
        histories: dict[str, History] = defaultdict(list)
        for player_id, seq, record in sorted(await self._rows("histories", list(players)), key=itemgetter(1)):
            if before is None or seq >> INDEX_BITS < before[home_partition(player_id, len(before))]:
                histories[player_id].append((seq, decode_record(record)))
        return histories

    async def players(self) -> AsyncIterator[list[str]]:
        last = ""
        while players := await self._column("players_after", last, PLAYERS_PAGE):
            last = players[-1]
            yield players

    async def doubts(self, ranges: list[tuple[int, int, str, int]], limit: int) -> list[tuple[int, int, str, bool]]:
        """The first few of each range: a partition, the seq and player to start after, and the seq to stop before."""
        return await self._rows("doubts", *zip(*ranges, strict=True), limit)

    async def periods(self) -> list[Period]:
        return [Period(*row) for row in await self._rows("periods")]

    async def estimate_rows(self, table: str) -> int:
        return int(await self._value("estimate_rows", table))

    def totals(self, leaderboard: str, with_profiles: bool) -> AsyncIterator[list[Any]]:
        """Player, order key, notes and profile. This and the next two need a transaction."""
        return self._stream("totals_of", leaderboard, with_profiles)

    def profiles(self) -> AsyncIterator[list[Any]]:
        return self._stream("all_profiles")

    def fingerprints(self, since_ms: int) -> AsyncIterator[list[Any]]:
        """Partition, seq, match id and fingerprint."""
        return self._stream("fingerprints_since", since_ms)

    async def add_checkpoint(self, now_ms: int) -> None:
        await self._execute("add_checkpoint", now_ms)

    async def checkpoint(self, by_ms: int) -> dict[int, int]:
        """Positions before which everything had been received by that time; empty if none are known."""
        return dict(await self._rows("checkpoint", by_ms))

    async def forget_trimmed(self, starts: Mapping[int, int], by_ms: int) -> None:
        await self._execute("forget_trimmed", list(starts), list(starts.values()), INDEX_BITS, by_ms)

    async def lock_positions(self) -> None:
        """Holds every ledger worker until this transaction ends."""
        await self._execute("lock_positions")

    @asynccontextmanager
    async def maintenance_lock(self) -> AsyncIterator[bool]:
        """Whether this process may do maintenance now. An error drops the connection, and the lock with it."""
        held = await self._value("lock_maintenance")
        yield held
        if held:
            await self._execute("unlock_maintenance")

    async def _stream(self, name: str, *arguments: object) -> AsyncIterator[list[Any]]:
        await self.connection.execute("SET LOCAL enable_seqscan = on; SET LOCAL cursor_tuple_fraction = 1")
        cursor = await self.connection.cursor(SQL[name], *arguments)
        while rows := await cursor.fetch(PAGE):
            yield rows
