"""A tournament's views. Its scorecards are read whole and ranked once after each change, and each view is a slice."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import UNSET

from boards.definitions.leaderboards import Leaderboard
from boards.scoring.order import byte_order
from boards.scoring.profiles import decode_profile
from boards.scoring.standings import decode_extras
from boards.tournaments.field import Field
from boards.tournaments.table import Cell, Table, TableRow
from gateway.views.bodies import MatchCell, Row, number, profiled_rows, set_zones
from gateway.views.changes import Changes, next_tick
from gateway.views.paths import View
from storage import plans
from storage.ledger.sources import FinalSource
from storage.pages import Columns, Entrant, Page, Ranking
from storage.sources import Source

MAX_KEPT_RESULTS = 500_000  # in the snapshots that one gateway keeps; a result takes about 300 bytes
CELLS_PER_TURN = 500  # a view with more lets other callers have the event loop first
SNAPSHOT_RESULTS = 100  # what an empty snapshot counts as


class Slice(NamedTuple):
    """What a view shows of a table."""

    page: Page
    rows: list[Row]


class Snapshot:
    """One tournament leaderboard as one source had it."""

    def __init__(
        self,
        source: Source,
        leaderboard: Leaderboard,
        stored: dict[str, Entrant],
        read_at: int,
        earlier: "Snapshot | None",
    ) -> None:
        self.read_at = read_at  # a tick
        self.made_at = time.monotonic()
        self.players = [entrant.player for entrant in stored.values()]
        self._source = source
        self._leaderboard = leaderboard
        self._stored = stored
        self._final_tables: dict[str, Table] = {}
        board, entrants, countries = leaderboard.board, {}, {}
        for player_id, entrant in stored.items():
            before = earlier._stored.get(player_id) if earlier else None
            if earlier and before and before.extras == entrant.extras:
                entrants[player_id] = earlier.field.entrants[player_id]
            else:
                entrants[player_id] = decode_extras(entrant.extras or b"")
            if entrant.profile and "country" in board.split_by:
                country = decode_profile(entrant.profile).seen_on(board.source).country
                if country:
                    countries[player_id] = country
        self.field: Field = Field(board, entrants, countries, earlier.field if earlier else None)
        self.size = SNAPSHOT_RESULTS + sum(len(card.scores) for card in self.field.tournament.cards.values())

    @classmethod
    async def read(cls, source: Source, leaderboard: Leaderboard, earlier: "Snapshot | None") -> "Snapshot":
        read_at, stored = next_tick(), {}
        for page in await plans.everything(source, Ranking(leaderboard)):
            stored.update({entrant.player.decode(): entrant for entrant in page.columns.entrants()})
        return cls(source, leaderboard, stored, read_at, earlier)

    async def splits(self) -> set[str]:
        if isinstance(self._source, FinalSource):
            return await self._source.splits(self._leaderboard)
        return set(self.field.splits)

    async def slice(self, view: View) -> Slice | None:
        """None for the view of a player who is not in the table."""
        table = await self._table(view.split)
        if view.kind == "friends":
            table = self.field.table_among(view.split, table.ranks.keys() & view.players)
            start, place, stop = 0, 0, len(table.players)
        elif view.players:
            if view.players[0] not in table.ranks:
                return None
            place = table.indexes[view.players[0]]
            start, stop = max(place - view.size, 0), place + view.size + 1
        else:
            start = place = self._start_of(table, view)
            stop = start + view.size
        for later in range(min(view.matches, table.match_count) if view.ranks else 0):
            table.ranks_without(later)
            await asyncio.sleep(0)  # each may rank the whole table, so other callers get their turn between them
        players = table.players[start:stop]
        if len(players) * (1 + view.matches) > CELLS_PER_TURN:
            await asyncio.sleep(0)
        return self._slice(table, view, start, place, players)

    async def _table(self, split: str) -> Table:
        """A final table has the entrants and the ranks that were stored, whoever has moved or been erased since."""
        if not isinstance(self._source, FinalSource):
            return self.field.table(split)
        if split in self._final_tables:
            return self._final_tables[split]
        ranks = {}
        for page in await plans.everything(self._source, Ranking(self._leaderboard, split)):
            for player_id, rank in zip(map(bytes.decode, page.columns.ids), page.ranks, strict=True):
                if player_id in self.field.tournament.lines:
                    ranks[player_id] = rank
        table = self.field.table_among(split, set(ranks))
        table.ranks, table.players = ranks, list(ranks)
        if ranks:
            self._final_tables[split] = table
        return table

    def _start_of(self, table: Table, view: View) -> int:
        """A later page continues after the last row of the one before, or if that has moved, near where it was."""
        if view.after is None:
            return view.offset
        lines, sign, last = self.field.tournament.lines, self.field.board.sign, view.after.player.decode()
        if last in table.ranks and lines[last].score() == view.after.score:
            return table.indexes[last] + 1
        gaps = [sign * (lines[player_id].score() - view.after.score) for player_id in table.players]
        return min(max(view.offset, sum(gap < 0 for gap in gaps)), sum(gap <= 0 for gap in gaps))

    def _slice(self, table: Table, view: View, start: int, place: int, players: Sequence[str]) -> Slice:
        board, found = self.field.board, [table.row(player_id) for player_id in players]
        entrants = [self._stored[player_id] for player_id in players]
        keys = [self.field.key_of(row) for row in found]
        columns = Columns(keys, [entrant.player for entrant in entrants], [entrant.profile for entrant in entrants])
        page = Page(
            byte_order(self._leaderboard), len(table.players), start, columns, [row.rank for row in found], place
        )
        if board.ties == "dense" and view.kind == "player":
            page.ahead = list(table.ranks.values()).index(table.ranks[view.players[0]])
        rows = profiled_rows(board, page)
        set_zones(board, page, rows)
        for row, player_id, own in zip(rows, players, found, strict=True):
            row.show_extras(self.field.entrants[player_id])
            self._show_standing(row, own)
            if view.matches:
                row.matches = [self._match_cell(cell) for cell in table.cells(player_id, view.matches)]
                if view.ranks:
                    for cell, rank in zip(row.matches, table.ranks_by_match(player_id, view.matches), strict=True):
                        cell.rank = rank
        return Slice(page, rows)

    def _show_standing(self, row: Row, own: TableRow) -> None:
        board = self.field.board
        row.score = number(own.score, board.decimals)
        row.tie_breakers = own.stats[: len(board.breakers)] or UNSET
        row.stats = {stat.name: value for stat, value in zip(board.all_stats, own.stats, strict=True)}
        row.played, row.previous_rank = own.played, own.previous_rank
        row.match_point, row.champion = own.match_point or UNSET, own.champion or UNSET

    def _match_cell(self, cell: Cell) -> MatchCell:
        points = None if cell.points is None else number(cell.points, self.field.board.decimals)
        return MatchCell(cell.match_id, points, cell.placement, cell.counted, cell.provisional or UNSET)


class Snapshots:
    """The snapshots that were last used. Callers who want the same one at the same time share a read."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Snapshot] = OrderedDict()
        self._size = 0
        self._reads: dict[Hashable, asyncio.Task[Snapshot]] = {}

    def last_known(self, key: Hashable) -> Snapshot | None:
        return self._kept.get(key)

    async def get(
        self, key: Hashable, changes: Changes, changed_at: int, read: Callable[[Snapshot | None], Awaitable[Snapshot]]
    ) -> Snapshot:
        """One that was read after that tick, and has the profiles as they were by the time of this call."""
        asked_at, snapshot = next_tick(), self._kept.get(key)
        if (
            snapshot
            and snapshot.read_at > changed_at
            and not changes.has_new_profile(snapshot.players, snapshot.read_at)
        ):
            self._kept.move_to_end(key)
            return snapshot
        while snapshot is None or snapshot.read_at < asked_at:
            if key not in self._reads:
                self._reads[key] = asyncio.ensure_future(read(snapshot))
                self._reads[key].add_done_callback(partial(self._keep, key))
            snapshot = await asyncio.shield(self._reads[key])
            if snapshot.read_at > changed_at and not changes.has_new_profile(snapshot.players, snapshot.read_at):
                break
        return snapshot

    def _keep(self, key: Hashable, read: asyncio.Task[Snapshot]) -> None:
        del self._reads[key]
        if read.cancelled() or read.exception():
            return
        replaced = self._kept.pop(key, None)
        self._kept[key] = read.result()
        self._size += read.result().size - (replaced.size if replaced else 0)
        while self._size > MAX_KEPT_RESULTS and len(self._kept) > 1:
            self._size -= self._kept.popitem(last=False)[1].size
