"""Keeping each lane sound: built, switched to the right tables, and free of what nobody reads any more."""

import logging
import time

from pubsub.log import reached
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger
from storage.rankings.fingerprints import start_new_collection
from storage.rankings.generations import Lane, Lost, current_generation, sweep, sweep_outdated_format
from storage.rankings.retiring import delete_doomed
from storage.rankings.state import positions_of, seals_of, settled_of
from workers.maintenance.rebuild import rebuild_lane
from workers.maintenance.switches import make_switches
from workers.stores import Stores

DELETING_TURN_S = 0.5

logger = logging.getLogger(__name__)


class LaneKeeper:
    """Its methods are chores, which need maintenance's lock."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._swept_for: list[Lane] = []

    async def keep_up(self, connection: Connection) -> None:
        """Builds a lane that is missing or lacks a board, makes due switches, and deletes retired tables."""
        stores = self._stores
        for lane in stores.lanes:
            try:
                generation = await current_generation(stores.redis, lane)
                states = await generation.states()
            except Lost:
                await self._rebuild(connection, lane, "Redis does not have it")
                continue
            if lane.delay and stores.catalog.delay_changes.get(lane.delay, 0) > generation.layout.catalog:
                await self._rebuild(connection, lane, "a board with results has joined it")
                continue
            await make_switches(connection, stores.catalog.stored, lane, generation, states)
            deadline = time.monotonic() + DELETING_TURN_S
            for shard in generation.shards:
                while await delete_doomed(shard) and time.monotonic() < deadline:
                    pass

    async def check_against_log(self, connection: Connection) -> None:
        """Builds a lane again if the log cannot take it on from where it stands."""
        log = self._stores.log
        starts = await log.starts()
        for lane in self._stores.lanes:
            states = await (await current_generation(self._stores.redis, lane)).states()
            if not reached(settled_of(states), starts):
                await self._rebuild(connection, lane, "the score log no longer reaches back to it")
            elif await log.gaps(positions_of(states), seals_of(states)) and await self._is_ledger_whole(connection):
                logger.warning("the score log has gone back, so results may be missing that the ledger never had")
                await self._rebuild(connection, lane, "it had counted what the score log has lost")

    async def sweep_unused(self, connection: Connection) -> None:
        """Deletes the lanes of delays that no board has any more, and what an earlier Rankcast left."""
        await self._stores.follower.catch_up()
        lanes = self._stores.lanes
        if lanes != self._swept_for:
            await current_generation(self._stores.redis, lanes[0])  # the old keys stay until they are replaced
            await sweep(self._stores.redis, lanes)
            if not self._swept_for:
                await sweep_outdated_format(self._stores.redis)
            self._swept_for = lanes

    async def forget_fingerprints(self, now_ms: int) -> None:
        policy = self._stores.policy
        for lane in self._stores.lanes:
            generation = await current_generation(self._stores.redis, lane)
            for shard, state in zip(generation.shards, await generation.states(), strict=True):
                is_old_enough = now_ms >= state.fingerprints_since + policy.fingerprint_keep_seconds * 1000
                if is_old_enough and state.fingerprints_count > policy.fingerprint_budget // 2:
                    await start_new_collection(shard, state, now_ms)

    async def _is_ledger_whole(self, connection: Connection) -> bool:
        return not await self._stores.log.gaps(*await Ledger(connection).bookmarks())

    async def _rebuild(self, connection: Connection, lane: Lane, cause: str) -> None:
        started = time.monotonic()
        await rebuild_lane(self._stores, connection, lane, None, lambda *_: None)
        logger.info("built the %s lane in %.1f s, because %s", lane.name, time.monotonic() - started, cause)
