"""Finding players by name on one leaderboard.

There are two ways. One goes through the ledger's index of names, in order, and reads each candidate's row until it has
enough. The other reads the whole leaderboard. The first is quick unless few of the names that match are on this
leaderboard, so it is tried for about as long as the second would take. Either way every row is read as its caller
sees it, and counts only under the name that it shows. That is why a search reveals nothing that a table hides.
"""

import heapq

from msgspec.structs import replace

from boards.changes.drafts import ranked_id
from boards.names import search_form
from gateway.access import Visibility
from gateway.views.bodies import Row
from gateway.views.pages import SeenView, require_pages
from gateway.views.paths import MAX_LIMIT, View
from gateway.views.reader import Reader
from storage.ledger.names import IndexedName, NameIndex
from storage.ledger.postgres import Postgres

MAX_FOUND = 20
SMALL = MAX_LIMIT  # a leaderboard of up to this many players is one page, and needs no index
FIRST_CANDIDATES = 25
MAX_CANDIDATES = 500  # in one read, which holds Redis for a millisecond or two


class Search:
    """One search. `ranking` is any view of the leaderboard, within the split that is to be searched."""

    def __init__(self, reader: Reader, postgres: Postgres, ranking: View, visibility: Visibility, name: str) -> None:
        self._reader = reader
        self._postgres = postgres
        self._ranking = ranking
        self._visibility = visibility
        self._prefix = search_form(name)
        self.used_index = False

    async def run(self) -> list[Row]:
        """The first rows by name and then by id, given in order of name and then of rank."""
        (whole,) = await require_pages(self._reader, [self._seen(kind="summary")])
        players = whole.page.players if whole.page else 0
        rows = await self._through_index(most_candidates=players) if players > SMALL else None
        self.used_index = rows is not None
        if rows is None:
            rows = await self._through_leaderboard()
        return sorted(rows, key=lambda row: (search_form(row.name), row.rank))

    async def _through_index(self, most_candidates: int) -> list[Row] | None:
        """None if it has tried that many candidates and is not done."""
        board = self._ranking.selector.board
        found: list[IndexedName] = []
        last, count, tried = None, FIRST_CANDIDATES, 0
        while tried < most_candidates:
            async with self._postgres.connection() as connection:
                candidates = await NameIndex(connection).starting(self._prefix, last, board.delay, count)
            found += await self._shown_so(candidates)
            if len(found) >= MAX_FOUND or len(candidates) < count:
                return await self._rows_of(found[:MAX_FOUND])
            last, tried = candidates[-1], tried + count
            still_needed = (MAX_FOUND - len(found)) * tried // max(len(found), 1)  # at the rate so far
            count = min(FIRST_CANDIDATES + still_needed, MAX_CANDIDATES)
        return None

    async def _shown_so(self, candidates: list[IndexedName]) -> list[IndexedName]:
        """The candidates whom the leaderboard shows under that name. A view of friends is the cheapest way to ask."""
        if not candidates:
            return []
        board, players = self._ranking.selector.board, tuple({name.player_id for name in candidates})
        (found,) = await require_pages(self._reader, [self._seen(kind="friends", players=players)])
        shown = {(search_form(row.name), ranked_id(board, row.player_id)) for row in found.rows}
        return [name for name in candidates if name in shown]

    async def _rows_of(self, names: list[IndexedName]) -> list[Row]:
        """With their ranks on the whole leaderboard, less any player who has just left it or taken another name."""
        views = [self._seen(kind="row", players=(name.player_id,)) for name in names]
        rows = []
        for name, found in zip(names, await require_pages(self._reader, views), strict=True):
            rows += [row for row in found.rows if search_form(row.name) == name.name]
        return rows

    async def _through_leaderboard(self) -> list[Row]:
        best: list[Row] = []
        offset = 0
        while True:
            page = self._seen(kind="top", size=MAX_LIMIT, offset=offset)
            (found,) = await require_pages(self._reader, [page])
            matching = [row for row in found.rows if search_form(row.name).startswith(self._prefix)]
            by_id = {row.player_id: row for row in best + matching}  # one who was overtaken may come twice
            best = heapq.nsmallest(MAX_FOUND, by_id.values(), key=lambda row: (search_form(row.name), row.player_id))
            offset += MAX_LIMIT
            if not found.page or offset >= found.page.players:
                return best

    def _seen(self, **fields: object) -> SeenView:
        return SeenView(replace(self._ranking, **fields), self._visibility)
