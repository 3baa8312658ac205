"""Rankings in PostgreSQL: closed leaderboards, and what lies behind a freeze."""

from collections.abc import Sequence
from typing import Any

from boards.definitions.leaderboards import Leaderboard
from boards.errors import Unavailable
from boards.scoring.order import byte_order
from storage.ledger.postgres import Postgres
from storage.ledger.queries import SQL, Connection
from storage.pages import Columns, Entry, Page, Ranking, among_themselves

READS = ("page", "friends", "splits")


async def write_finals(connection: Connection, leaderboard: Leaderboard, edition: int) -> None:
    """Ranks a closed leaderboard. Nothing is kept if its totals have changed since `edition`."""
    board = leaderboard.board
    await connection.execute("BEGIN; SET LOCAL enable_seqscan = on")
    write = SQL["write"].format(source=SQL["ranked"])
    await connection.execute(write, leaderboard.name, edition, board.ties, board.split_by)
    current = await connection.fetchval(SQL["publish"], leaderboard.name, edition)
    # Without fresh statistics, a player would be looked for by reading the whole leaderboard.
    await connection.execute("ANALYZE finals; COMMIT" if current else "ROLLBACK")


async def discard_reopened(connection: Connection, before_ms: int) -> None:
    await connection.execute(SQL["discard_reopened"], before_ms)


class LedgerRankings:
    """With `final`, reads the stored finals by index. Without, ranks the totals anew for each read."""

    def __init__(self, postgres: Postgres, final: bool) -> None:
        self._postgres = postgres
        self._final = final
        source, materialized = (SQL["final"], "NOT MATERIALIZED") if final else (SQL["ranked"], "MATERIALIZED")
        profile = "NULL::bytea" if final else SQL["profile"]  # see Rankings.with_profiles
        self._sql = {
            name: SQL[name].format(source=source, materialized=materialized, profile=profile) for name in READS
        }

    async def page(self, ranking: Ranking, place: int | str, before: int, after: int) -> Page | None:
        """The entries around an index, or around a player; None if there is no such player."""
        where = (None, place) if isinstance(place, str) else (place, None)
        rows = await self._fetch("page", ranking, *where, before, after)
        players, index, start, *_ = rows[0]
        if index is None:
            return None
        rows = [] if start is None else rows
        columns = Columns.of([_entry(*row[4:]) for row in rows])
        return Page(byte_order(ranking.leaderboard), players, start or 0, columns, [row[3] for row in rows], index)

    async def friends(self, ranking: Ranking, player_ids: Sequence[str]) -> Page:
        entries = [_entry(*row) for row in await self._fetch("friends", ranking, player_ids)]
        return among_themselves(byte_order(ranking.leaderboard), ranking.leaderboard.board.ties, entries)

    async def splits(self, leaderboard: Leaderboard) -> set[str]:
        return {row[0] for row in await self._fetch("splits", Ranking(leaderboard))}

    async def _fetch(self, name: str, ranking: Ranking, *arguments: object) -> list[Any]:
        leaderboard, board = ranking.leaderboard, ranking.leaderboard.board
        async with self._postgres.connection() as connection:
            if self._final and not await connection.fetchval(SQL["has_finals"], leaderboard.name):
                raise Unavailable(f"the ledger has not ranked {leaderboard.name} yet")  # it is a restored backup
            return await connection.fetch(
                self._sql[name], leaderboard.name, ranking.split, board.ties, board.split_by, *arguments
            )


def _entry(key: bytes, player_id: str, notes: bytes | None, profile: bytes | None) -> Entry:
    return key, player_id.encode(), profile, notes
