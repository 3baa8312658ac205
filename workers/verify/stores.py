"""Checking the ledger, then every lane."""

from collections.abc import AsyncIterator

from boards.scoring.refold import reachable_standings, refold
from boards.scoring.tally import Tally
from storage.ledger.postgres import SNAPSHOT, transaction
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger
from storage.ledger.totals import Totals
from storage.rankings.generations import current_generation, lanes_of
from workers.stores import Progress, Stores
from workers.verify.differences import Difference, compare
from workers.verify.lane import LaneCheck
from workers.verify.positions import RulingsAt, until


async def verify(stores: Stores, connection: Connection, progress: Progress) -> AsyncIterator[Difference]:
    ledger, totals = Ledger(connection), Totals(connection)
    rulings = RulingsAt(ledger)
    ends = await stores.log.ends()
    await until("ledger", ledger.positions, ends)
    lanes = [
        LaneCheck(ledger, rulings, lane, await current_generation(stores.redis, lane))
        for lane in lanes_of(stores.boards).values()
    ]
    await until("apply", lanes[0].settled, ends)
    size = await ledger.estimate_rows("results")
    async with transaction(connection, SNAPSHOT):
        positions, unaccounted = await ledger.positions(), await totals.count(stores.boards)
        async for players in ledger.players():
            histories, expected = await ledger.histories(players), Tally()
            for player, history in histories.items():
                refold(stores.boards, await rulings.of(player, positions), history, expected)
            stored = await totals.read(reachable_standings(stores.boards, histories), players)
            unaccounted -= len(stored.profiles) + sum(map(len, stored.standings.values()))
            for difference in compare("ledger", stored, expected):
                yield difference
            progress("Checking the ledger's totals", sum(map(len, histories.values())), size)
    if unaccounted:
        yield Difference("ledger", "", f"totals or profiles that no result accounts for: {unaccounted:,}")
    async for players in ledger.players():
        for lane in lanes:
            for difference in await lane.check(players):
                yield difference
        progress("Comparing Redis", len(players), None)
    for lane in lanes:
        async for difference in lane.strays(progress):
            yield difference
