"""Rankings that are read from PostgreSQL: closed leaderboards, and what lies behind a freeze."""

from abc import abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, NamedTuple

from boards.definitions.leaderboards import Leaderboard
from boards.errors import Unavailable
from boards.scoring.order import byte_order, ranks_of
from storage.ledger.postgres import Postgres
from storage.ledger.queries import SQL
from storage.pages import Columns, Page, RangeQuery, Ranking
from storage.sources import Source

Rows = list[Any]
ProfileReader = Callable[[Collection[bytes]], Awaitable[dict[bytes, bytes | None]]]


class _Found(NamedTuple):
    """The rows that answer one range query, by column."""

    number: Sequence[int]
    players: Sequence[int | None]
    place: Sequence[int]
    position: Sequence[Any]  # this and the rest are None in the one row that stands for no entry
    rank: Sequence[int]  # of totals, the dense rank
    ahead: Sequence[int]
    key: Sequence[bytes]
    player_id: Sequence[str]
    extras: Sequence[bytes | None]
    profile: Sequence[bytes | None]


class _LedgerSource(Source):
    """Answers all the range queries about one ranking with one statement."""

    def __init__(self, postgres: Postgres) -> None:
        self._postgres = postgres

    async def answer(self, queries: list[RangeQuery]) -> list[Page | None]:
        numbers: defaultdict[Ranking, list[int]] = defaultdict(list)
        for number, query in enumerate(queries):
            numbers[query.ranking].append(number)
        pages: list[Page | None] = [None] * len(queries)
        for ranking, own in numbers.items():
            asked = [_columns_of(queries[number]) for number in own]
            by_query: defaultdict[int, Rows] = defaultdict(list)
            for row in await self._select(ranking, *zip(*asked, strict=True)):
                by_query[own[row["number"]]].append(row)
            for number, rows in by_query.items():
                pages[number] = None if rows[0]["place"] is None else self._page(ranking, rows)
        return pages

    @abstractmethod
    async def _select(self, ranking: Ranking, *asked: Sequence[Any]) -> Rows:
        """For each query its entries in order, or one row without an entry."""

    @abstractmethod
    def _ranks(self, ranking: Ranking, found: _Found) -> Sequence[int]: ...

    async def _fetch(self, name: str, *arguments: object) -> Rows:
        async with self._postgres.connection() as connection:
            return await connection.fetch(SQL[name], *arguments)

    def _page(self, ranking: Ranking, rows: Rows) -> Page:
        found = _Found(*zip(*rows, strict=True))
        order, players, place = byte_order(ranking.leaderboard), found.players[0] or 0, found.place[0]
        if found.position[0] is None:
            return Page(order, players, place, Columns(), (), place)
        start = place - bisect_left(found.position, place)
        columns = Columns(found.key, list(map(str.encode, found.player_id)), found.profile, found.extras)
        page = Page(order, players, start, columns, self._ranks(ranking, found), place)
        if ranking.leaderboard.board.ties == "dense" and place < page.stop:
            page.ahead = found.ahead[place - start]
        return page


def _columns_of(query: RangeQuery) -> tuple[Any, ...]:
    index = query.index if query.place == "index" else None
    return index, query.key, query.player.decode() or None, query.before, query.after


class TotalsSource(_LedgerSource):
    """Ranks the ledger's totals anew for each call, which suits a tournament and is slow for millions of players."""

    async def splits(self, leaderboard: Leaderboard) -> set[str]:
        rows = await self._fetch("splits_of_totals", leaderboard.table, leaderboard.board.source)
        return {split for row in rows for split in row if split}

    async def _select(self, ranking: Ranking, *asked: Sequence[Any]) -> Rows:
        kind, _, value = ranking.split.partition("=")
        leaderboard = ranking.leaderboard
        return await self._fetch("ranked_totals", leaderboard.table, leaderboard.board.source, kind, value, *asked)

    def _ranks(self, ranking: Ranking, found: _Found) -> Sequence[int]:
        ties = ranking.leaderboard.board.ties
        first_rank = found.rank[0] if ties == "dense" else found.ahead[0] + 1
        return ranks_of(ties, found.key, found.position[0], first_rank)


class FinalSource(_LedgerSource):
    """Reads one revision of final tables by index. Profiles come from a lane, since the ledger's may be ahead of it."""

    def __init__(self, postgres: Postgres, revision: int, read_profiles: ProfileReader) -> None:
        super().__init__(postgres)
        self._revision = revision
        self._read_profiles = read_profiles

    async def ranking_of(self, leaderboard: Leaderboard) -> int | None:
        """The board's ranking under which this revision was written, or None if there is no such revision."""
        rows = await self._fetch("final_ranking", leaderboard.key, self._revision)
        return rows[0][0] if rows else None

    async def splits(self, leaderboard: Leaderboard) -> set[str]:
        splits = {row[0] for row in await self._fetch("final_splits", leaderboard.key, self._revision)}
        if not splits:
            await self._require_revision(leaderboard)
        return splits

    async def answer(self, queries: list[RangeQuery]) -> list[Page | None]:
        pages = await super().answer(queries)
        asked = {query.ranking.leaderboard for query in queries}
        answered = {
            query.ranking.leaderboard for query, page in zip(queries, pages, strict=True) if page and page.players
        }
        for leaderboard in asked - answered:
            await self._require_revision(leaderboard)
        found = [page.columns for page in pages if page]
        profiles = await self._read_profiles({player for columns in found for player in columns.ids})
        for columns in found:
            columns.profiles = [profiles[player] for player in columns.ids]
        return pages

    async def _require_revision(self, leaderboard: Leaderboard) -> None:
        """A ledger that was restored from a backup may lack it, and then an empty table would be a lie."""
        if await self.ranking_of(leaderboard) is None:
            raise Unavailable(f"the ledger has not ranked {leaderboard.name} yet")

    async def _select(self, ranking: Ranking, *asked: Sequence[Any]) -> Rows:
        return await self._fetch("final_entries", ranking.leaderboard.key, self._revision, ranking.split, *asked)

    def _ranks(self, ranking: Ranking, found: _Found) -> Sequence[int]:
        return found.rank
