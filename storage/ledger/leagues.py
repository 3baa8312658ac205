"""The players of leagues: who waits for a cohort, who sits where, and which tier each has earned."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from boards.definitions.leaderboards import Leaderboard
from boards.leagues.moves import Member
from boards.leagues.rules import Seat
from boards.leagues.seating import Cohort
from boards.records import Placement
from storage.ledger.periods import KeyRange
from storage.ledger.queries import Queries


class LastSeat(NamedTuple):
    """Where a player sat in the last period that they played."""

    leaderboard: str  # its key
    seat: Seat
    next_tier: str | None  # None until their cohort's moves are decided


class LeaguePlayers(Queries):
    """What the ledger worker writes as it records a batch."""

    async def add_waiting(self, leaderboard: str, starts_at: int, is_late: bool, homes: Mapping[str, int]) -> None:
        """`homes` gives each player's partition. A late player got their standing after the period's end."""
        await self._insert("add_league_players", list(homes.items()), leaderboard, starts_at, is_late)

    async def keep_end_keys(self, leaderboard: Leaderboard, keys: Mapping[str, bytes | None]) -> None:
        """Keeps order keys that are about to change, unless earlier ones are kept already."""
        await self._insert("keep_end_keys", list(keys.items()), leaderboard.key, leaderboard.table)

    async def seat(self, placements: Sequence[Placement]) -> set[int]:
        """Seats those of these players who are waiting, and returns their indexes."""
        rows = [(f"{one.board}:{one.period}", one.player_id, one.tier, one.cohort) for one in placements]
        return set(await self._column("seat_league_players", *zip(*rows, strict=True))) if rows else set()

    async def erase(self, player_id: str) -> None:
        await self._execute("erase_league_player", player_id)

    async def delete(self, keys: KeyRange, partition: int | None = None) -> None:
        await self._execute("delete_league_players", *keys, partition)


class Leagues(Queries):
    """What the decider reads and writes."""

    def deciding_lock(self) -> AbstractAsyncContextManager[bool]:
        """Whether this process is the one that decides."""
        return self._session_lock("leagues")

    async def with_waiting_players(self) -> dict[str, bool]:
        """The leaderboards on which players wait for a cohort, each with whether any of those came in time."""
        return dict(await self._rows("leaderboards_with_waiting_players"))

    async def with_undecided_moves(self) -> list[str]:
        return await self._column("leaderboards_with_undecided_moves")

    async def waiting_players(self, leaderboard: str, limit: int) -> list[str]:
        """In the order in which they came."""
        return await self._column("waiting_league_players", leaderboard, limit)

    async def last_seats(self, board: str, before_ms: int, players: list[str]) -> dict[str, LastSeat]:
        seats = {}
        for player_id, leaderboard, tier, cohort, next_tier in await self._rows(
            "last_seats", f"{board}:", before_ms, players
        ):
            seats[player_id] = LastSeat(leaderboard, Seat(tier, cohort), next_tier)
        return seats

    async def newest_cohorts(self, leaderboard: str) -> list[Cohort]:
        """That of each tier."""
        return [Cohort(*row) for row in await self._rows("newest_cohorts", leaderboard)]

    async def undecided_cohorts(self, leaderboard: str, players: int) -> list[Seat]:
        """Some cohorts whose moves are not decided, with about so many players in all."""
        return [Seat(*row) for row in await self._rows("undecided_cohorts", leaderboard, players)]

    async def members(self, leaderboard: str, table: str, cohorts: Collection[Seat]) -> dict[Seat, list[Member]]:
        members = defaultdict(list)
        for tier, cohort, *member in await self._rows(
            "cohort_members", leaderboard, table, *zip(*cohorts, strict=True)
        ):
            members[Seat(tier, cohort)].append(Member(*member))
        return members

    async def set_next_tiers(self, leaderboard: str, tiers: Mapping[str, str]) -> None:
        await self._insert("set_next_tiers", list(tiers.items()), leaderboard)
