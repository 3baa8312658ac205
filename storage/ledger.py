"""Reading the ledger, for refolds, rebuilds and upkeep."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from operator import itemgetter
from typing import Any, NamedTuple

from boards.amounts import LARGEST
from boards.records import INDEX_BITS, Marker, decode_record, home_partition
from boards.refold import History
from storage.postgres import Connection, queries

SQL = queries("ledger")
PAGE = 5000  # rows, where a table is read whole


class Period(NamedTuple):
    leaderboard: str
    changed_at: int
    changes: int
    edition: int | None
    is_final: bool


class Ledger:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    async def positions(self) -> dict[int, int]:
        return dict(await self._fetch("positions"))

    async def open_positions(self, partitions: int, origin: int) -> None:
        await self.connection.execute(SQL["open_positions"], partitions, origin)

    async def rules(self) -> dict[str, str]:
        return dict(await self._fetch("rules"))

    async def markers(self, partition: int, start: int = 0, stop: int = LARGEST) -> list[tuple[int, Marker]]:
        """Those with a seq in that range."""
        return [(seq, decode_record(record)) for seq, record in await self._fetch("markers", partition, start, stop)]

    async def histories(self, players: Collection[str], before: Mapping[int, int] | None = None) -> dict[str, History]:
        """`before` gives every partition's position, for histories as they stood then."""
        histories: dict[str, History] = defaultdict(list)
        for player_id, seq, record in sorted(await self._fetch("histories", list(players)), key=itemgetter(1)):
            if before is None or seq >> INDEX_BITS < before[home_partition(player_id, len(before))]:
                histories[player_id].append((seq, decode_record(record)))
        return histories

    async def players(self, page: int = 500) -> AsyncIterator[list[str]]:
        last = ""
        while rows := await self._fetch("players_after", last, page):
            last = rows[-1][0]
            yield [row[0] for row in rows]

    async def doubts(self, ranges: list[tuple[int, int, str, int]], limit: int) -> list[tuple[int, int, str, bool]]:
        """The first few of each range: a partition, the seq and player to start after, and the seq to stop before."""
        return await self._fetch("doubts", *zip(*ranges, strict=True), limit)

    async def periods(self) -> list[Period]:
        return [Period(*row) for row in await self._fetch("periods")]

    async def estimate_rows(self, table: str) -> int:
        return int(await self.connection.fetchval(SQL["estimate_rows"], table))

    async def count_standings(self, boards: Collection[str]) -> int:
        """The totals of these boards, and the profiles."""
        names = [name for (name,) in await self._fetch("named_in_totals") if name.partition(":")[0] in boards]
        return int(await self.connection.fetchval(SQL["count_standings"], names))

    def totals(self, leaderboard: str, with_profiles: bool) -> AsyncIterator[list[Any]]:
        """Player, order key, notes and profile. This and the next two need a transaction."""
        return self._stream("totals_of", leaderboard, with_profiles)

    def profiles(self) -> AsyncIterator[list[Any]]:
        return self._stream("all_profiles")

    def fingerprints(self, since_ms: int) -> AsyncIterator[list[Any]]:
        """Partition, seq, match id and fingerprint."""
        return self._stream("fingerprints_since", since_ms)

    async def add_checkpoint(self, now_ms: int) -> None:
        await self.connection.execute(SQL["add_checkpoint"], now_ms)

    async def checkpoint(self, by_ms: int) -> dict[int, int]:
        """Positions before which everything had been received by that time; empty if none are known."""
        return dict(await self._fetch("checkpoint", by_ms))

    async def forget_trimmed(self, starts: Mapping[int, int], by_ms: int) -> None:
        await self.connection.execute(SQL["forget_trimmed"], list(starts), list(starts.values()), INDEX_BITS, by_ms)

    async def lock_positions(self) -> None:
        """Holds every ledger worker until this transaction ends."""
        await self.connection.execute(SQL["lock_positions"])

    @asynccontextmanager
    async def upkeep_lock(self) -> AsyncIterator[bool]:
        """Whether this process may do upkeep now. An error drops the connection, and the lock with it."""
        held = await self.connection.fetchval(SQL["lock_upkeep"])
        yield held
        if held:
            await self.connection.execute(SQL["unlock_upkeep"])

    async def _fetch(self, name: str, *arguments: object) -> list[Any]:
        return await self.connection.fetch(SQL[name], *arguments)

    async def _stream(self, name: str, *arguments: object) -> AsyncIterator[list[Any]]:
        await self.connection.execute("SET LOCAL enable_seqscan = on; SET LOCAL cursor_tuple_fraction = 1")
        cursor = await self.connection.cursor(SQL[name], *arguments)
        while rows := await cursor.fetch(PAGE):
            yield rows
