"""The one decider of placements and moves. While it is away, placements wait and nothing else does.

It keeps no state. Each round waits until the ledger has all that the log holds, its own last placements included. Then
it decides from the ledger, and writes the new placements to the log. So after a crash the next round simply goes on.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection
from typing import NoReturn

from boards.definitions.leaderboards import Leaderboard, find_leaderboard
from boards.definitions.periods import now_ms
from boards.leagues.moves import next_tiers
from boards.leagues.rules import Seat
from boards.leagues.seating import Seating
from boards.records import Placement
from pubsub.log import reached
from storage.ledger.jobs import Jobs
from storage.ledger.leagues import Leagues
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger
from workers.retry import Retry
from workers.stores import Stores

IDLE_S = 0.1
POLL_S = 0.02
IN_FLIGHT_MS = 250  # for a message that was stamped just before a period's end to reach the log
PLACED_AT_A_TIME = 10_000
MOVED_AT_A_TIME = 5000


async def decide_leagues(stores: Stores) -> NoReturn:
    async def decide() -> None:
        if not stores.catalog.having("league") or not await _try_round(stores):
            await asyncio.sleep(IDLE_S)

    await Retry("placing players in leagues").for_ever(decide)


async def _try_round(stores: Stores) -> bool:
    """Returns whether anything was decided."""
    async with stores.postgres.connection() as connection, Leagues(connection).deciding_lock() as locked:
        return locked and await Round(stores, connection).run()


class Round:
    """One round of decisions, about the periods that had started or ended when it began."""

    def __init__(self, stores: Stores, connection: Connection) -> None:
        self._stores = stores
        self._connection = connection
        self._leagues = Leagues(connection)
        self._now_ms = now_ms() - IN_FLIGHT_MS

    async def run(self) -> bool:
        if not await self._to_place() and not await self._to_move():
            return False
        ends = await self._stores.log.ends()
        while not reached(await Ledger(self._connection).positions(), ends):
            await asyncio.sleep(POLL_S)
        placements = []
        for leaderboard in await self._to_place():
            placements += await self._place(leaderboard)
        if placements:
            await self._stores.follower.send(placements)
        to_move = await self._to_move()
        for key in to_move:
            await self._move(key, await self._leagues.undecided_cohorts(key, MOVED_AT_A_TIME))
        return bool(placements or to_move)

    async def _to_place(self) -> list[Leaderboard]:
        """A period's placements wait for those of earlier periods that the moves depend on."""
        waiting = await self._leagues.with_waiting_players()
        leaderboards = [found for found in map(self._find, waiting) if found]
        ready, held_up = [], set()
        for leaderboard in sorted(leaderboards, key=lambda found: found.span):
            board = leaderboard.board
            if (
                leaderboard.span.start <= self._now_ms
                and board.key not in held_up
                and await self._is_whole(leaderboard)
            ):
                ready.append(leaderboard)
            if waiting[leaderboard.key]:
                held_up.add(board.key)
        return ready

    async def _to_move(self) -> list[str]:
        """The periods that have ended, and in which everyone who came in time has a cohort."""
        ended = []
        for key in await self._leagues.with_undecided_moves():
            leaderboard = self._find(key)
            if leaderboard and leaderboard.span.end <= self._now_ms and await self._is_whole(leaderboard):
                ended.append(key)
        waiting = await self._leagues.with_waiting_players() if ended else {}
        return [key for key in ended if not waiting.get(key)]

    async def _is_whole(self, leaderboard: Leaderboard) -> bool:
        """False while a board is being ranked again, when its totals lack some players."""
        return await Jobs(self._connection).has_whole_totals(leaderboard.board)

    def _find(self, key: str) -> Leaderboard | None:
        leaderboard = find_leaderboard(self._stores.catalog.stored, key)
        return leaderboard if leaderboard and leaderboard.league else None

    async def _place(self, leaderboard: Leaderboard) -> list[Placement]:
        league = leaderboard.league
        assert league
        players = await self._leagues.waiting_players(leaderboard.key, PLACED_AT_A_TIME)
        earned = await self._earned_tiers(leaderboard, players)
        seating = Seating(league.size, await self._leagues.newest_cohorts(leaderboard.key))
        placements = []
        for player_id in players:
            tier = league.entry_tier(earned.get(player_id))
            placements.append(Placement(leaderboard.board.key, leaderboard.period, player_id, tier, seating.seat(tier)))
        return placements

    async def _earned_tiers(self, leaderboard: Leaderboard, players: list[str]) -> dict[str, str]:
        """The tier of each of these players who has played before. Moves that are needed now are decided now."""
        last_seats = await self._leagues.last_seats(leaderboard.board.key, leaderboard.span.start, players)
        undecided: defaultdict[str, set[Seat]] = defaultdict(set)
        for last in last_seats.values():
            if last.next_tier is None:
                undecided[last.leaderboard].add(last.seat)
        decided = {key: await self._move(key, cohorts) for key, cohorts in undecided.items()}
        earned = {}
        for player_id, last in last_seats.items():
            earned[player_id] = last.next_tier or decided[last.leaderboard].get(player_id, last.seat.tier)
        return earned

    async def _move(self, key: str, cohorts: Collection[Seat]) -> dict[str, str]:
        """Decides and stores the next tiers of these cohorts' players. Nobody moves in a period that is no more."""
        leaderboard = self._find(key)
        if not leaderboard or not cohorts or leaderboard.span.end > self._now_ms:
            return {}
        tiers: dict[str, str] = {}
        for seat, members in (await self._leagues.members(key, leaderboard.table, cohorts)).items():
            tiers |= next_tiers(leaderboard.league, seat.tier, members)
        await self._leagues.set_next_tiers(key, tiers)
        return tiers
