"""The end of a period: closing it when its time is up, and ranking it for good in PostgreSQL."""

import time
from collections.abc import Collection
from functools import partial

from boards.changes.drafts import closing
from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import Leaderboard, board_key_of, family_of, find_leaderboard
from boards.definitions.periods import now_ms
from boards.events.kinds import NewEvent, period_event
from boards.records import Audit, Record
from storage.ledger.events import Events
from storage.ledger.finals import Finals
from storage.ledger.jobs import Jobs, Switch
from storage.ledger.outbox import Outbox
from storage.ledger.periods import KeyRange, Period, Periods
from storage.ledger.postgres import transaction
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger, RulingsFollower
from workers.maintenance.barrier import Barrier
from workers.maintenance.final_tables import FinalTable, Withheld
from workers.stores import Stores

CLOSED_AT_A_TIME = 2000
RANKED_AT_A_TIME = 500
RANKING_TURN_S = 2.0  # after which the other chores get theirs
LOOK_AGAIN_MS = 5000


class Closer:
    """Closes periods that have ended, and have not changed for a while."""

    def __init__(self, stores: Stores, follower: RulingsFollower) -> None:
        self._stores = stores
        self._follower = follower
        self._barrier = Barrier(stores.log)
        self._boards: StoredBoards = {}  # as they were when their periods were last given a time

    async def close_due(self, connection: Connection, now_ms: int) -> None:
        ledger, periods = Ledger(connection), Periods(connection)
        await self._follow_close_after(periods)
        if not await periods.to_check(now_ms, 1) or not await self._barrier.is_passed(ledger.positions):
            return
        await self._stores.follower.catch_up()
        await self._follower.move_to(ledger, await ledger.positions())
        due, next_checks = [], {}
        for period in await periods.to_check(now_ms, CLOSED_AT_A_TIME):
            leaderboard = find_leaderboard(self._stores.catalog.stored, period.leaderboard)
            closes_at = self._closes_at(leaderboard, period) if leaderboard else None
            next_checks[period] = closes_at
            if leaderboard and closes_at is not None and closes_at < now_ms:
                next_checks[period] = now_ms + LOOK_AGAIN_MS
                if not self._follower.is_frozen(leaderboard.board.source):
                    due.append(leaderboard)
        if due:
            await Outbox(connection).post_own(partial(_closings, due, now_ms))
        await periods.check_at(next_checks)

    async def _follow_close_after(self, periods: Periods) -> None:
        """Periods that wait to close are looked at again when their board's `close_after` changes."""
        boards = self._stores.catalog.stored
        if boards is not self._boards:
            for key, board in boards.items():
                known = self._boards.get(key)
                if board.close_after != (known and known.close_after):
                    await periods.check_again(KeyRange.of_board(key))
            self._boards = boards

    def _closes_at(self, leaderboard: Leaderboard, period: Period) -> int | None:
        """None for one that never closes by itself, or is closed already. A team board's closes with its source's."""
        is_closed = any(leaderboard.family in rulings.closed for rulings in self._follower.rulings.values())
        if is_closed or not leaderboard.bounds or leaderboard.board.teams_of:
            return None
        quiet_since = max(leaderboard.bounds[1], period.changed_at)
        usual = quiet_since + int(self._stores.policy.close_after_seconds * 1000)
        return leaderboard.board.closes_at(quiet_since) or usual


def _closings(leaderboards: list[Leaderboard], now_ms: int, revision: int) -> list[Record]:
    records: list[Record] = []
    for line, leaderboard in enumerate(leaderboards):
        audit = Audit(revision, now_ms, "close", leaderboard.board.key, leaderboard.name, "its time was up", line=line)
        records += [closing(leaderboard, True, revision), audit]
    return records


class Finalizer:
    """Writes a new revision of each closed leaderboard whose table has changed, and a switch that makes it public."""

    def __init__(self, stores: Stores, follower: RulingsFollower) -> None:
        self._stores = stores
        self._follower = follower
        self._barrier = Barrier(stores.log)
        self._waiting: dict[str, int] = {}  # periods, with their count of changes when the barrier was set

    async def rank_changed(self, connection: Connection) -> bool:
        """Returns whether there may be more to do.

        A correction reaches the partitions one by one. So a period is ranked only if it has not changed again by the
        time that the ledger has everything that was sent before its change was seen.
        """
        periods = Periods(connection)
        if not self._waiting:
            busy = [job.subject for job in await Jobs(connection).unfinished()]
            self._waiting = await periods.unranked(busy, RANKED_AT_A_TIME)
        if not self._waiting and not await Finals(connection).has_erased_players():
            return False
        if not await self._barrier.is_passed(Ledger(connection).positions):
            return True
        waiting, self._waiting = self._waiting, {}
        async with transaction(connection, "ISOLATION LEVEL REPEATABLE READ"):
            steady = dict(waiting.items() & (await periods.changes_of(waiting)).items())
            ranked = await self._rank(connection, steady)
        frozen = {family for family in ranked if self._follower.is_frozen(board_key_of(family))}
        await periods.mark_ranked({family: steady[family] for family in ranked}, frozen)
        return True

    async def _rank(self, connection: Connection, families: Collection[str]) -> list[str]:
        """Ranks as many of these periods as one turn allows, and returns those."""
        ledger, finals = Ledger(connection), Finals(connection)
        positions = await ledger.positions()
        await self._stores.follower.catch_up()
        await finals.drop_erased_players()
        await self._follower.move_to(ledger, positions)
        tables = ClosedTables(self._stores, self._follower, connection)
        deadline, ranked, switches = time.monotonic() + RANKING_TURN_S, [], []
        events: list[NewEvent] = []
        for family in families:
            for leaderboard, table in await tables.of(family):
                if not await table.is_stored():
                    revision, players = await table.write()
                    switches.append(Switch("final", leaderboard.key, revision))
                    events.append(period_event(leaderboard, revision, players, now_ms()))
                elif table.last and not table.last.is_served:  # it was reopened, and closed again as it had been
                    switches.append(Switch("final", leaderboard.key, table.last.revision))
            ranked.append(family)
            if time.monotonic() > deadline:
                break
        await Jobs(connection).add_switches(switches, positions)
        await Events(connection).add_behind_last_switch(events)
        return ranked


class ClosedTables:
    """The final tables that closed periods should have, as of one snapshot of the ledger and its rulings."""

    def __init__(self, stores: Stores, follower: RulingsFollower, connection: Connection) -> None:
        self._boards = stores.catalog.stored
        self._follower = follower
        self._connection = connection
        self._withheld: Withheld | None = None

    async def of(self, family: str) -> list[tuple[Leaderboard, FinalTable]]:
        """None for a period that is not closed everywhere, or for a board whose totals are being folded again."""
        if not all(family in rulings.closed for rulings in self._follower.rulings.values()):
            return []
        finals, jobs = Finals(self._connection), Jobs(self._connection)
        leaderboards = [found for found in family_of(self._boards, family) if await jobs.has_whole_totals(found.board)]
        last = await finals.last_revisions([leaderboard.key for leaderboard in leaderboards])
        withheld = None
        if self._follower.is_frozen(board_key_of(family)):
            self._withheld = self._withheld or await Withheld.read(
                Ledger(self._connection), self._boards, self._follower
            )
            withheld = self._withheld
        return [(found, FinalTable(finals, found, last.get(found.key), withheld)) for found in leaderboards]


async def rank_all_closed(stores: Stores, connection: Connection) -> None:
    """Writes a new revision of every final table that is not what its totals give. It needs maintenance's lock."""
    ledger, follower = Ledger(connection), RulingsFollower()
    await follower.move_to(ledger, await ledger.positions())
    await Periods(connection).mark_unranked(follower.rulings[0].closed)
    finalizer = Finalizer(stores, follower)
    while await finalizer.rank_changed(connection):
        pass
