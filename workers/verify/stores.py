"""Checking the ledger's totals, its final tables, and then every lane."""

import asyncio
import time
from collections.abc import AsyncIterator

from boards.definitions.leaderboards import leaderboard_in
from boards.errors import Unavailable
from boards.scoring.refold import reachable_standings, refold
from boards.scoring.tally import Tally
from pubsub.log import Gap
from storage.ledger.jobs import Jobs
from storage.ledger.periods import Periods
from storage.ledger.postgres import SNAPSHOT, transaction
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger, RulingsFollower
from storage.ledger.totals import Totals
from storage.rankings.generations import current_generation
from storage.rankings.reading import read_facts
from workers.maintenance.closing import ClosedTables
from workers.stores import Progress, Stores
from workers.verify.differences import Difference, compare
from workers.verify.lane import LaneCheck
from workers.verify.positions import STALL_S, until


async def verify(stores: Stores, connection: Connection, progress: Progress) -> AsyncIterator[Difference]:
    ledger = Ledger(connection)
    await _require_no_gap(stores, ledger)
    await until_jobs_are_done(stores, connection)
    await stores.follower.catch_up()
    boards, lanes = stores.catalog.stored, []
    for lane in stores.lanes:
        generation = await current_generation(stores.redis, lane)
        lanes.append(LaneCheck(ledger, boards, lane, generation, await read_facts(generation)))
    await until("apply", lanes[0].settled, await ledger.positions())
    async with transaction(connection, SNAPSHOT):
        follower = RulingsFollower()
        await follower.move_to(ledger, await ledger.positions())
        async for difference in _check_totals(stores, connection, follower, progress):
            yield difference
        async for difference in _check_finals(stores, connection, follower, progress):
            yield difference
    async for players in ledger.players():
        for check in lanes:
            for difference in await check.check(players):
                yield difference
        progress("Comparing Redis", len(players), None)
    for check in lanes:
        async for difference in check.check_tables(progress):
            yield difference


async def until_jobs_are_done(stores: Stores, connection: Connection) -> None:
    """Waits until the ledger has all that the log holds now, and no board or period is being ranked again."""
    ledger, jobs = Ledger(connection), Jobs(connection)
    await until("ledger", ledger.positions, await stores.log.ends())
    last, deadline = None, 0.0
    while await jobs.unfinished():
        progress = await ledger.positions(), await jobs.unfinished()
        if progress != last:
            last, deadline = progress, time.monotonic() + 3 * STALL_S
        elif time.monotonic() > deadline:
            raise Unavailable("a board or a period is waiting to be ranked again; see that both workers are running")
        await asyncio.sleep(0.1)


async def _require_no_gap(stores: Stores, ledger: Ledger) -> None:
    """A log that went back may end where the ledger stands, and yet hold reports that the ledger has never had."""
    gaps = await stores.log.gaps(*await ledger.bookmarks())
    if gaps:
        fix = "Bring back the log or a later ledger; `rankcast rebuild --accept-loss` goes on without them"
        raise Unavailable(f"{Gap(min(gaps))}, so results may be missing. {fix}")


async def _check_totals(
    stores: Stores, connection: Connection, follower: RulingsFollower, progress: Progress
) -> AsyncIterator[Difference]:
    ledger, totals, boards = Ledger(connection), Totals(connection), stores.catalog.stored
    size = await ledger.estimate_rows("results")
    in_use = [table for table in await totals.tables() if leaderboard_in(boards, table)]
    unaccounted = await totals.count(in_use)
    async for players in ledger.players():
        histories, expected = await ledger.histories(players), Tally()
        for player, history in histories.items():
            refold(boards, follower.of(player), history, expected)
        stored = await totals.read(reachable_standings(boards, histories), players)
        unaccounted -= len(stored.profiles) + sum(map(len, stored.standings.values()))
        for difference in compare("ledger", stored, expected):
            yield difference
        progress("Checking the ledger's totals", sum(map(len, histories.values())), size)
    if unaccounted:
        yield Difference("ledger", "", f"totals or profiles that no result accounts for: {unaccounted:,}")


async def _check_finals(
    stores: Stores, connection: Connection, follower: RulingsFollower, progress: Progress
) -> AsyncIterator[Difference]:
    """Compares the final tables with the totals, except those that are waiting to be ranked."""
    tables, closed = ClosedTables(stores, follower, connection), list(follower.rulings[0].closed)
    waiting = await Periods(connection).waiting(closed)
    for family in closed:
        for leaderboard, table in await tables.of(family) if family not in waiting else ():
            if not await table.is_stored():
                yield Difference("finals", "", f"the final table of {leaderboard.name} is wrong")
        progress("Checking closed periods", 1, len(closed))
