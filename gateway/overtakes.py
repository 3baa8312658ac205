"""Watching the top of the boards that have `announce_top`, as the audience sees it. One gateway at a time does."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import NamedTuple, NoReturn

import msgspec

from boards.changes.drafts import ranked_id
from boards.definitions.catalog import Catalog
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import now_ms
from boards.errors import Refusal
from boards.events.kinds import NewEvent, overtake_event
from boards.events.overtakes import Ranks, overtakes
from gateway.views.paths import Selector, View
from gateway.views.reader import Reader, Stamp
from storage.ledger.events import Events
from storage.ledger.postgres import Postgres, transaction
from storage.ledger.queries import Queries

IDLE_S = 1.0

# Opens the ledger once it has everything that was reported so far.
LedgerOpener = Callable[[], AbstractAsyncContextManager[Queries]]

logger = logging.getLogger(__name__)


class _Ranked(msgspec.Struct):
    player_id: str
    rank: int


_decode_top = msgspec.json.Decoder(list[_Ranked]).decode
_decode_row = msgspec.json.Decoder(_Ranked).decode


class Look(NamedTuple):
    """The top of a leaderboard at one moment."""

    stamp: Stamp
    ranking: int  # ranks under other rules are not to be compared
    ranks: Ranks


class OvertakeWatch:
    """Compares each top with its last look at it, as often as a view is pushed."""

    def __init__(
        self, catalog: Catalog, reader: Reader, postgres: Postgres, open_ledger: LedgerOpener, interval_s: float
    ) -> None:
        self._catalog = catalog
        self._reader = reader
        self._postgres = postgres
        self._open_ledger = open_ledger
        self._interval_s = interval_s

    async def run(self) -> NoReturn:
        while True:
            try:
                if self._catalog.having("announce_top"):
                    await self._watch_while_locked()
            except Refusal:
                pass  # PostgreSQL is down, which /metrics and the workers' logs tell
            except Exception:
                logger.exception("watching for overtakes failed")
            await asyncio.sleep(IDLE_S)

    async def _watch_while_locked(self) -> None:
        looks: dict[str, Look] = {}  # by leaderboard
        async with self._postgres.connection() as connection, Events(connection).watching_lock() as locked:
            while locked and self._catalog.having("announce_top"):
                await Events(connection).check_connection()
                with suppress(Refusal):  # the next round compares with the same looks
                    looks = await self._round(looks)
                await asyncio.sleep(self._interval_s)

    async def _round(self, before: dict[str, Look]) -> dict[str, Look]:
        looks, events = {}, []
        for leaderboard in self._watched():
            last = before.get(leaderboard.key)
            try:
                look = await self._look(leaderboard, last)
                if last and last.ranking == look.ranking and last.ranks != look.ranks:
                    events += await self._events(leaderboard, last.ranks, look.ranks)
                looks[leaderboard.key] = look
            except Refusal:  # one that cannot be read now holds up no other
                if last:
                    looks[leaderboard.key] = last
        if events:
            async with self._open_ledger() as ledger, transaction(ledger.connection):
                await Events(ledger.connection).add_unless_erased(events)
        return looks

    def _watched(self) -> list[Leaderboard]:
        watched = []
        for board in self._catalog.having("announce_top"):
            if board.status == "served":
                for window in range(len(board.windows)):
                    watched.append(self._reader.locate(Selector(board, window), "audience").leaderboard)
        return watched

    async def _look(self, leaderboard: Leaderboard, last: Look | None) -> Look:
        selector = Selector(leaderboard.board, 0, leaderboard)
        if last and last.stamp == self._reader.locate(selector, "audience").stamp:
            return last
        top = View("top", selector, size=leaderboard.board.announce_top or 0)
        stamp, (reading,) = await self._reader.read(selector, "audience", [top])
        ranks = {row.player_id: row.rank for row in _decode_top(reading.body or b"[]")}
        return Look(stamp, reading.board.ranking, ranks)

    async def _events(self, leaderboard: Leaderboard, before: Ranks, after: Ranks) -> list[NewEvent]:
        """Those who have left the top are looked up, to tell being pushed out from being banned."""
        board = leaderboard.board
        selector = Selector(board, 0, leaderboard)
        views = [View("row", selector, players=(ranked_id(board, player),)) for player in before.keys() - after.keys()]
        readings = (await self._reader.read(selector, "audience", views))[1] if views else []
        pushed_out = sorted(
            (_decode_row(reading.body) for reading in readings if reading.body), key=lambda row: row.rank
        )
        after = after | {row.player_id: row.rank for row in pushed_out}
        return [overtake_event(leaderboard, overtake, now_ms()) for overtake in overtakes(before, after)]
