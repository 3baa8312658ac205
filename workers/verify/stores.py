"""Checking the ledger, then every lane."""

from collections.abc import AsyncIterator

from boards.refold import refold
from boards.tally import Tally
from storage.books import Books
from storage.generations import current_generation, lanes_of
from storage.postgres import SNAPSHOT, Connection, transaction
from workers.bookkeeper import reachable_standings
from workers.stores import Progress, Stores
from workers.verify.differences import Difference, compare
from workers.verify.lane import LaneCheck
from workers.verify.positions import MarksAt, until


async def verify(stores: Stores, connection: Connection, progress: Progress) -> AsyncIterator[Difference]:
    books, marks = Books(connection), MarksAt(Books(connection))
    ends = await stores.log.ends()
    await until("ledger", books.positions, ends)
    lanes = [
        LaneCheck(books, marks, lane, await current_generation(stores.redis, lane))
        for lane in lanes_of(stores.boards).values()
    ]
    await until("apply", lanes[0].settled, ends)
    size = await books.estimate_rows("results")
    async with transaction(connection, SNAPSHOT):
        positions, unaccounted = await books.positions(), await books.count_standings(stores.boards)
        async for players in books.players():
            histories, expected = await books.histories(players), Tally()
            for player, history in histories.items():
                refold(stores.boards, await marks.of(player, positions), history, expected)
            stored = await books.read_tally(reachable_standings(stores.boards, histories), players)
            unaccounted -= len(stored.profiles) + sum(map(len, stored.standings.values()))
            for difference in compare("ledger", stored, expected):
                yield difference
            progress("Checking the ledger's totals", sum(map(len, histories.values())), size)
    if unaccounted:
        yield Difference("ledger", "", f"totals or profiles that no result accounts for: {unaccounted:,}")
    async for players in books.players():
        for lane in lanes:
            for difference in await lane.check(players):
                yield difference
        progress("Comparing Redis", len(players), None)
    for lane in lanes:
        async for difference in lane.strays(progress):
            yield difference
