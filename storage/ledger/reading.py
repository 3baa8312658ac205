"""Reading the ledger, for refolds, rebuilds and maintenance."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from operator import itemgetter
from typing import Any, NamedTuple

from boards.changes.rulings import Rulings
from boards.records import INDEX_BITS, Marker, Result, decode_record, digest, home_partition
from boards.scoring.refold import History
from storage.ledger.queries import SQL, Queries

PLAYERS_PAGE = 500  # where their whole histories are read

Positions = dict[int, int]
Identity = tuple[str, str, bytes, int]  # of a result: board, match, who, revision


class Bookmarks(NamedTuple):
    """Where the ledger stands in each partition, and the seal of the message before that."""

    positions: Positions
    seals: dict[int, str]


class RepairRange(NamedTuple):
    """A stretch of one partition's repairs: those after a seq and player, and before a seq."""

    partition: int
    after_seq: int
    after_player: str
    stop_seq: int


class ListedRepair(NamedTuple):
    """A player whom the apply workers must refold, because of the record at this seq."""

    partition: int
    seq: int
    player_id: str
    repeat: bool  # the record is only a repeat, which needs nothing if Redis saw that too
    elsewhere: list[str]  # leaderboards on which Redis may hold the player, though their history does not name them


def identity_of(result: Result) -> Identity:
    who = digest(result.player_id) + (result.scorer or b"")
    return result.board, result.match_id, who if result.provisional is None else numbered(who, result), result.revision


def numbered(digests: bytes, result: Result) -> bytes:
    """A provisional result's `who` ends in its number. So its length is 8 more than a multiple of a digest's 16."""
    return digests if result.provisional is None else digests + result.provisional.to_bytes(8)


class Ledger(Queries):
    """The results, the markers, and how far the ledger has come."""

    async def positions(self) -> Positions:
        return dict(await self._rows("positions"))

    async def bookmarks(self) -> Bookmarks:
        rows = await self._rows("bookmarks")
        return Bookmarks({part: position for part, position, _ in rows}, {part: seal for part, _, seal in rows})

    async def open_positions(self, partitions: int, origin: int) -> None:
        await self._execute("open_positions", partitions, origin)

    async def markers(self, starts: Mapping[int, int], stops: Mapping[int, int]) -> dict[int, list[tuple[int, Marker]]]:
        """For each partition of `stops`, the markers between two positions, each with its seq."""
        partitions = list(stops)
        firsts = [starts.get(partition, 0) << INDEX_BITS for partition in partitions]
        lasts = [stops[partition] << INDEX_BITS for partition in partitions]
        markers: dict[int, list[tuple[int, Marker]]] = {partition: [] for partition in partitions}
        for partition, seq, record in await self._rows("markers", partitions, firsts, lasts):
            markers[partition].append((seq, decode_record(record)))
        return markers

    async def first_results(self, identities: Sequence[Identity]) -> dict[int, Result | None]:
        """By index: what the ledger holds under each identity, if anything; None if that was erased."""
        rows = await self._rows("first_results", *zip(*identities, strict=True)) if identities else []
        return {index: record and decode_record(record) for index, record in rows}

    async def histories(self, players: Collection[str], before: Mapping[int, int] | None = None) -> dict[str, History]:
        """`before` gives every partition's position, for histories as they stood then."""
        histories: dict[str, History] = defaultdict(list)
        for player_id, seq, record in sorted(await self._rows("histories", list(players)), key=itemgetter(1)):
            if before is None or seq >> INDEX_BITS < before[home_partition(player_id, len(before))]:
                histories[player_id].append((seq, decode_record(record)))
        return histories

    async def players(self) -> AsyncIterator[list[str]]:
        """Everyone who has a history, a page at a time."""
        players = await self._column("players_after", "", PLAYERS_PAGE)
        while players:
            yield players
            players = await self._column("players_after", players[-1], PLAYERS_PAGE)

    async def players_of_board(self, board: str) -> AsyncIterator[list[str]]:
        """It needs a transaction."""
        async for rows in self._stream("players_of_board", board, page=PLAYERS_PAGE):
            yield [row[0] for row in rows]

    async def boards_with_results(self, boards: Collection[str]) -> set[str]:
        return set(await self._column("boards_with_results", list(boards)))

    async def repairs(self, ranges: Sequence[RepairRange], limit: int) -> list[ListedRepair]:
        """The first few of each range."""
        return [ListedRepair(*row) for row in await self._rows("repairs", *zip(*ranges, strict=True), limit)]

    async def withheld(self) -> list[str]:
        """The players whose standings may have changed behind a freeze."""
        return await self._column("withheld")

    async def estimate_rows(self, table: str) -> int:
        return int(await self._value("estimate_rows", table))

    async def profiles(self) -> AsyncIterator[list[Any]]:
        """Pages of player and stored profile. This and the next need a transaction."""
        await self.connection.execute(SQL["read_whole_tables"])
        async for rows in self._stream("all_profiles"):
            yield rows

    async def fingerprints(self, since_ms: int) -> AsyncIterator[list[Any]]:
        """Pages of partition, seq, board, match id, fingerprint and scorer."""
        await self.connection.execute(SQL["read_whole_tables"])
        async for rows in self._stream("fingerprints_since", since_ms):
            yield rows

    async def add_checkpoint(self, now_ms: int) -> None:
        await self._execute("add_checkpoint", now_ms)

    async def checkpoint(self, by_ms: int) -> Positions:
        """Positions before which everything had been received by that time; empty if none are known."""
        return dict(await self._rows("checkpoint", by_ms))

    async def last_checkpoint_at(self) -> int | None:
        """About when the ledger last took a record."""
        at: int | None = await self._value("last_checkpoint_at")
        return at

    async def forget_trimmed(self, starts: Mapping[int, int], by_ms: int) -> None:
        await self._execute("forget_trimmed", list(starts), list(starts.values()), INDEX_BITS, by_ms)

    async def trimmed_erasures(self, starts: Mapping[int, int]) -> list[int]:
        """The revisions of the erasures that the log has been trimmed past since they were last forgotten."""
        return await self._column("trimmed_erasures", list(starts), list(starts.values()), INDEX_BITS)

    async def forget_erasure_places(self, revisions: list[int]) -> None:
        await self._execute("forget_erasure_places", revisions)

    async def lock_positions(self) -> None:
        """Holds every ledger worker until this transaction ends."""
        await self._execute("lock_positions")

    @asynccontextmanager
    async def maintenance_lock(self) -> AsyncIterator[bool]:
        """Whether this process may do maintenance now. An error drops the connection, and the lock with it."""
        locked = await self._value("lock_maintenance")
        yield locked
        if locked:
            await self._execute("unlock_maintenance")


class RulingsFollower:
    """Each partition's rulings at the position last asked for. It reads only the markers that are new to it."""

    def __init__(self) -> None:
        self.rulings: dict[int, Rulings] = {}
        self._positions: Positions = {}

    async def move_to(self, ledger: Ledger, positions: Mapping[int, int]) -> None:
        moved = {part: position for part, position in positions.items() if position != self._positions.get(part)}
        for partition, position in moved.items():
            if position < self._positions.get(partition, position + 1):  # it is new, or the ledger has gone back
                self.rulings[partition], self._positions[partition] = Rulings(), 0
        if moved:
            for partition, markers in (await ledger.markers(self._positions, moved)).items():
                for seq, marker in markers:
                    self.rulings[partition].add(seq, marker)
            self._positions |= moved

    def is_frozen(self, board: str) -> bool:
        """In any partition."""
        return any(board in rulings.frozen for rulings in self.rulings.values())

    def of(self, player_id: str) -> Rulings:
        """Those of a player's partition. It must be following them all."""
        return self.rulings[home_partition(player_id, len(self.rulings))]
