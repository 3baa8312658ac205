"""Working off jobs: ranking a board again, reopening or removing a period, and purging a deleted board.

A job lists the players whom it concerns and sends them through the log to be refolded, a page at a time, like any other
repair. When all are done it leaves a switch, so readers keep the old table until the new one is whole.
"""

import time
from functools import partial

from boards.definitions.board import Board, name_of
from boards.definitions.leaderboards import Leaderboard, family_of, table_prefix
from boards.records import Entry, ProfileChange, Refold
from pubsub.log import Positions
from storage.ledger.finals import Finals
from storage.ledger.jobs import Job, Jobs, Switch
from storage.ledger.leagues import LeaguePlayers
from storage.ledger.outbox import Outbox
from storage.ledger.periods import KeyRange, Periods
from storage.ledger.postgres import transaction
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger, RulingsFollower
from storage.ledger.writing import LedgerWriter, Placed
from storage.rankings.generations import LIVE, Lost, current_generation
from storage.rankings.retiring import revive
from storage.rankings.state import settled_of
from workers.maintenance.barrier import Barrier
from workers.stores import Stores

PLAYERS_AT_A_TIME = 4000
RESULTS_AT_A_TIME = 5000
TURN_S = 1.0  # after which the other chores get theirs


class JobRunner:
    """Between any two steps the ledger and the live lane must pass all that the log held, which paces a large job."""

    def __init__(self, stores: Stores, follower: RulingsFollower) -> None:
        self._stores = stores
        self._follower = follower
        self._barrier = Barrier(stores.log)
        self._waited: set[Job] = set()  # those that had to wait for the barrier before they may be listed, or finish

    async def run(self, connection: Connection) -> None:
        ledger, deadline = Ledger(connection), time.monotonic() + TURN_S
        while time.monotonic() < deadline and await Jobs(connection).unfinished():
            if self._waited and not await self._barrier.is_passed(ledger.positions, partial(self._settled, ledger)):
                return
            await self._stores.follower.catch_up()
            unsent = {change.revision for change in await Outbox(connection).unsent()}
            jobs = [job for job in await Jobs(connection).unfinished() if job.revision not in unsent]
            waited, self._waited = self._waited, set()
            for job in jobs:
                await self._step(connection, job, job in waited)
            if not self._waited:
                return

    async def _settled(self, ledger: Ledger) -> Positions:
        try:
            return settled_of(await (await current_generation(self._stores.redis, LIVE)).states())
        except Lost:  # it will be built from the ledger
            return await ledger.positions()

    async def _step(self, connection: Connection, job: Job, has_waited: bool) -> None:
        jobs = Jobs(connection)
        if not job.listed:
            if not has_waited:
                await self._revive_tables(job)
            if not has_waited or not await self._list_players(connection, job):
                self._waited.add(job)
                return
            await jobs.mark_listed(job)
            job, has_waited = job._replace(listed=True), False
        players = await jobs.next_players(job, PLAYERS_AT_A_TIME)
        if players:
            await self._stores.follower.send(list(map(Refold, players)))
            await jobs.drop_players(job, players[-1])
        if players or not has_waited:
            self._waited.add(job)
        else:
            await self._finish(connection, job)

    def _family(self, job: Job) -> list[Leaderboard]:
        return family_of(self._stores.catalog.stored, job.subject) if job.kind in ("reopen", "clear") else []

    def _is_deleted(self, job: Job) -> bool:
        """Only a definition says so. A board that the catalog merely lacks is never purged."""
        latest = self._stores.catalog.latest(name_of(job.subject))
        return latest is not None and latest.revision >= job.revision and job.subject not in self._stores.catalog.stored

    async def _revive_tables(self, job: Job) -> None:
        """A period that was final has left Redis, and must be let back in before its players are refolded."""
        leaderboards = self._family(job)
        for lane in self._stores.lanes if leaderboards else ():
            if lane.holds(leaderboards[0].board):
                generation = await current_generation(self._stores.redis, lane)
                await revive(generation, [leaderboard.table for leaderboard in leaderboards])

    async def _list_players(self, connection: Connection, job: Job) -> bool:
        """False if it has more to do before they are all listed."""
        jobs = Jobs(connection)
        if job.kind != "board":
            await jobs.list_table_players(job.subject, [leaderboard.table for leaderboard in self._family(job)])
        elif self._is_deleted(job):
            return not await self._purge_some_results(connection, job)
        else:
            await jobs.list_board_players(job.subject)
        return True

    async def _purge_some_results(self, connection: Connection, job: Job) -> bool:
        """Returns whether there may be more. A name that a result brought stays the player's, unless it was private."""
        async with transaction(connection):
            writer, jobs = LedgerWriter(connection), Jobs(connection)
            await writer.lock_positions()  # so that no erasure passes a profile on its way from one table to the other
            taken = await jobs.take_results(job.subject, RESULTS_AT_A_TIME)
            kept: list[Placed[Entry]] = []
            scoped = set()
            for placed in taken:
                result = placed.record
                if result and result.profile:
                    if result.scope:
                        scoped.add(result.player_id)
                    if not result.scope or result.scope.until is not None:
                        kept.append(
                            Placed(placed.partition, placed.seq, ProfileChange(result.player_id, result.profile))
                        )
            await writer.add_entries(kept)
            await jobs.list_players(job.subject, scoped)
        return len(taken) == RESULTS_AT_A_TIME

    async def _finish(self, connection: Connection, job: Job) -> None:
        ledger, jobs, board = Ledger(connection), Jobs(connection), self._stores.catalog.stored.get(job.subject)
        async with transaction(connection):
            if not await jobs.finish(job):
                return
            positions = await ledger.positions()
            await self._follower.move_to(ledger, positions)
            if job.kind != "board":
                switches = await self._finish_period(connection, job)
            elif self._is_deleted(job):
                switches = await self._finish_purge(connection, job.subject)
            else:  # if the board has changed again meanwhile, another job follows
                is_current = board is not None and board.ranking <= job.revision
                switches = await self._finish_ranking(connection, board) if board and is_current else []
            await jobs.add_switches(switches, positions)

    async def _finish_period(self, connection: Connection, job: Job) -> list[Switch]:
        switches = []
        for leaderboard in self._family(job):
            switches.append(Switch("cleared" if job.kind == "clear" else "open", leaderboard.key))
            if job.kind == "clear":
                await Finals(connection).delete(leaderboard.key, leaderboard.key)
                await Periods(connection).delete_if_empty(leaderboard)
        if job.subject in self._follower.rulings[0].closed:  # it has been closed again meanwhile
            await Periods(connection).mark_unranked([job.subject])
        return switches

    async def _finish_ranking(self, connection: Connection, board: Board) -> list[Switch]:
        periods = Periods(connection)
        await Jobs(connection).delete_outdated_totals(board.key, table_prefix(board))
        await periods.check_again(KeyRange.of_board(board.key))
        known = await periods.within(KeyRange.of_board(board.source))
        await periods.mark_unranked({period.leaderboard for period in known} & self._follower.rulings[0].closed.keys())
        return [Switch("ranking", board.key, board.ranking)]

    async def _finish_purge(self, connection: Connection, board: str) -> list[Switch]:
        jobs, periods, finals, keys = (
            Jobs(connection),
            Periods(connection),
            Finals(connection),
            KeyRange.of_board(board),
        )
        with_finals = await finals.last_revisions([period.leaderboard for period in await periods.within(keys)])
        await jobs.purge(board)
        await jobs.delete_outdated_totals(board, None)
        await finals.delete(*keys)
        await periods.delete(keys)
        await LeaguePlayers(connection).delete(keys)
        return [*(Switch("open", leaderboard) for leaderboard in with_finals), Switch("deleted", board)]
