"""Giving events their ids, once the audience may know of them, and removing old ones."""

import asyncio
import time

from boards.definitions.periods import now_ms
from storage.ledger.events import Events
from storage.rankings.generations import Lane, current_generation
from workers.retry import Retry
from workers.stores import Stores

INTERVAL_S = 0.2
TRIM_INTERVAL_S = 5.0
KEEP_MS = 7 * 86_400_000
GATEWAYS_FOLLOW_MS = 1000  # by then every gateway has heard of a switch in its lane, or found it by its poll


class Publisher:
    """Every ledger worker runs one. They take turns by a lock in PostgreSQL."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._trim_at = 0.0

    async def run(self) -> None:
        """Releasing needs Redis, and publishing goes on without it."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(Retry("releasing events").for_ever(self._release, INTERVAL_S))
            tasks.create_task(Retry("publishing events").for_ever(self._publish, INTERVAL_S))

    async def _publish(self) -> None:
        async with self._stores.postgres.connection() as connection:
            has_due = await Events(connection).has_due(now_ms())
        if has_due:
            async with self._stores.postgres.transaction() as connection:
                await Events(connection).publish(now_ms())
        if time.monotonic() >= self._trim_at:
            async with self._stores.postgres.transaction() as connection:
                await Events(connection).trim(now_ms() - KEEP_MS)
            self._trim_at = time.monotonic() + TRIM_INTERVAL_S

    async def _release(self) -> None:
        """Gives a time to the events that were waiting for a freeze to end, or for a final table to be served."""
        async with self._stores.postgres.connection() as connection:
            waiting = await Events(connection).waiting()
        if waiting:
            await self._stores.follower.catch_up()
        switched: dict[int, int] = {}  # by delay: the last switch that its lane has made
        for key, awaits_switch in waiting:
            board = self._stores.catalog.stored.get(key)
            if board and awaits_switch and board.delay not in switched:
                generation = await current_generation(self._stores.redis, Lane(board.delay))
                switched[board.delay] = min(state.switched for state in await generation.states())
            async with self._stores.postgres.transaction() as connection:
                events = Events(connection)
                if board is None:
                    await events.drop_waiting(key)
                elif awaits_switch:
                    await events.release_switched(key, switched[board.delay], now_ms() + GATEWAYS_FOLLOW_MS)
                else:
                    await events.release_held(board)
