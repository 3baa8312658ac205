"""Final tables: a closed leaderboard, ranked once so that any rank is one look-up. Every revision is kept."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import NamedTuple

from boards.definitions.leaderboards import Leaderboard
from storage.ledger.queries import Queries

COLUMNS = "leaderboard revision split position rank ahead player_id key extras"


class FinalRevision(NamedTuple):
    """The last table that was written for a leaderboard."""

    revision: int
    ranking: int  # the board's, at the time
    ranked: int  # how many players it had then; it lacks those who were erased since
    is_served: bool  # False once the period has been reopened


class Total(NamedTuple):
    """A ranked standing, with the splits that it belongs to. Totals sort best first."""

    key: bytes
    player_id: str
    extras: bytes | None
    group: str | None
    team_id: str | None
    cohort: str | None
    country: str | None


class FinalRow(NamedTuple):
    split: str  # "" for the whole leaderboard
    position: int
    rank: int
    ahead: int | None  # under dense ranks: how many players rank above
    player_id: str
    key: bytes
    extras: bytes | None


class Finals(Queries):
    """Only maintenance writes these."""

    async def last_revisions(self, leaderboards: Collection[str]) -> dict[str, FinalRevision]:
        rows = await self._rows("last_final_revisions", list(leaderboards))
        return {leaderboard: FinalRevision(*rest) for leaderboard, *rest in rows}

    async def totals_in_order(self, leaderboard: Leaderboard) -> AsyncIterator[list[Total]]:
        """It needs a transaction."""
        board = leaderboard.board
        async for rows in self._stream("totals_in_order", leaderboard.table, "country" in board.split_by, board.source):
            yield list(map(Total._make, rows))

    async def countries(self, leaderboard: str, revision: int, players: list[str]) -> dict[str, str | None]:
        """The country under which a revision has each of these players, for those whom it has."""
        rows = await self._rows("final_countries", leaderboard, revision, players)
        return {player_id: split and split.partition("=")[2] for player_id, split in rows}

    async def rows(self, leaderboard: str, revision: int, split: str, start: int, stop: int) -> list[FinalRow]:
        return list(map(FinalRow._make, await self._rows("final_rows", leaderboard, revision, split, start, stop)))

    async def sizes(self, leaderboard: str, revision: int) -> dict[str, int]:
        """How many players each split has."""
        return dict(await self._rows("final_sizes", leaderboard, revision))

    async def add_rows(self, leaderboard: str, revision: int, rows: Sequence[FinalRow]) -> None:
        await self._copy("finals", COLUMNS, [(leaderboard, revision, *row) for row in rows])

    async def add_revision(self, leaderboard: Leaderboard, revision: int, sizes: Mapping[str, int]) -> None:
        about = leaderboard.key, revision, leaderboard.board.ranking, sizes.get("", 0)
        await self._execute("add_final_revision", *about, list(sizes), list(sizes.values()))

    async def has_erased_players(self) -> bool:
        return bool(await self._value("has_erased_players"))

    async def drop_erased_players(self) -> None:
        """Takes them out of every revision. The others keep the ranks that they had."""
        await self._execute("drop_erased_from_finals")

    async def delete(self, first: str, last: str) -> None:
        """Removes every revision of the leaderboards whose keys lie between these."""
        await self._execute("delete_finals", first, last)
