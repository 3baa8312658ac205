"""The round of maintenance. A lock in PostgreSQL decides which process makes it."""

import logging
import time
from typing import NoReturn

from boards.definitions.parsing import changed_boards, require_same_rules
from boards.definitions.periods import now_ms
from pubsub.appender import Appender
from pubsub.log import Positions, reached
from storage.ledger.finals import discard_reopened
from storage.ledger.outbox import Outbox
from storage.ledger.reading import Ledger
from storage.rankings import state as fields
from storage.rankings.generations import Generation, Lane, Lost, current_generation, lanes_of, sweep
from storage.rankings.shard import FREE, Batch
from storage.rankings.state import State, token
from workers.maintenance.rebuild import rebuild_lane, require_shardable
from workers.maintenance.seasons import Seasons, retire_finals
from workers.retry import Retry
from workers.stores import Stores

INTERVAL_S = 0.5
HOUSEKEEPING_INTERVAL_S = 5.0
RESEND_AFTER_S = 5.0  # a gateway that has not sent a change by then has died or given up
REOPENED_KEEP_MS = 60_000  # gateways read a reopened period's finals until they have seen the rebuilt lane

logger = logging.getLogger(__name__)


class Maintenance:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._lanes = list(lanes_of(stores.boards).values())
        self._appender = Appender(stores.log)
        self._seasons = Seasons(stores)
        self._housekeeping_at = 0.0
        self._starts: Positions = {}  # the log's, at the last housekeeping
        self._ends: Positions | None = None

    async def run(self) -> NoReturn:
        await Retry("maintenance").for_ever(self._round, INTERVAL_S)

    async def _round(self) -> None:
        async with self._stores.postgres.connection() as connection, Ledger(connection).maintenance_lock() as held:
            if not held:
                return
            ledger, outbox = Ledger(connection), Outbox(connection)
            require_same_rules(self._stores.boards, await ledger.rules())
            for change in await outbox.unsent(int((time.time() - RESEND_AFTER_S) * 1e6)):
                await self._appender.append(change.records)
                await outbox.sent(change.revision)
            # Periods come first: a marker that is newer than they are then shows as a change when they are finalized.
            periods, positions = await ledger.periods(), await ledger.positions()
            await self._seasons.follow(ledger, positions)
            await self._seasons.finalize(ledger, periods)
            housekeeping = time.monotonic() >= self._housekeeping_at
            starts = self._starts = await self._stores.log.starts() if housekeeping else self._starts
            lanes = [await self._sound_lane(ledger, lane, starts) for lane in self._lanes]
            if housekeeping:
                if self._ends is None:
                    await sweep(self._stores.redis, self._lanes)
                elif reached(positions, self._ends):
                    await self._seasons.close_due(outbox, periods)
                await discard_reopened(connection, now_ms() - REOPENED_KEEP_MS)
                await self._trim(ledger, positions, starts, [states for _, states in lanes])
                for generation, states in lanes:
                    await self._rotate_fingerprints(generation, states)
                self._ends = await self._stores.log.ends()
                self._housekeeping_at = time.monotonic() + HOUSEKEEPING_INTERVAL_S

    async def _sound_lane(self, ledger: Ledger, lane: Lane, starts: Positions) -> tuple[Generation, list[State]]:
        while True:
            try:
                generation = await current_generation(self._stores.redis, lane)
                states = await generation.states()
                require_shardable(self._stores, len(states), generation.layout.partitions)
                if not reached(fields.by_partition(states, fields.SETTLED), starts):
                    cause = "the score log no longer reaches back to it"
                elif changed_boards(lane.boards, fields.stored_rules(states)):
                    cause = "it was ranked under other rules than the ledger"
                elif not await retire_finals(generation, states, lane, await ledger.periods()):
                    cause = "a period has reopened"
                else:
                    return generation, states
            except Lost:
                cause = "Redis does not have it"
            started = time.monotonic()
            await rebuild_lane(self._stores, ledger.connection, lane, None, lambda *_: None)
            logger.info("built the %s lane in %.1f s, because %s", lane.name, time.monotonic() - started, cause)

    async def _trim(self, ledger: Ledger, recorded: Positions, starts: Positions, lanes: list[list[State]]) -> None:
        log, now = self._stores.log, now_ms()
        await ledger.add_checkpoint(now + 1000)  # allows for the time since `now`, and for gateways' clocks
        keep_s = log.keep_s if self._stores.policy.log_keep_seconds is None else self._stores.policy.log_keep_seconds
        old_by = now - int(keep_s * 1000)
        old = recorded if not keep_s or await log.is_crowded() else await ledger.checkpoint(old_by)
        limits = [old, recorded, *(fields.by_partition(states, fields.SETTLED) for states in lanes)]
        safe = {partition: min(limit.get(partition, 0) for limit in limits) for partition in starts}
        if safe := {partition: position for partition, position in safe.items() if position > starts[partition]}:
            await log.trim(safe)
            await ledger.forget_trimmed(safe, old_by - max(lane.delay for lane in self._lanes) * 1000)

    async def _rotate_fingerprints(self, generation: Generation, states: list[State]) -> None:
        policy = self._stores.policy
        for shard, state in zip(generation.shards, states, strict=True):
            old_enough = now_ms() >= int(state[fields.FINGERPRINTS_SINCE]) + policy.fingerprint_keep_seconds * 1000
            if old_enough and int(state.get(fields.FINGERPRINTS_COUNT, 0)) > policy.fingerprint_budget // 2:
                number = int(state[fields.FINGERPRINTS])
                await generation.server.unlink_all(shard.fingerprints_key(number - 1))
                batch = Batch()
                batch.add("HSET", shard.state_key, fields.FINGERPRINTS, number + 1, fields.FINGERPRINTS_COUNT, 0)
                batch.add("HSET", shard.state_key, fields.FINGERPRINTS_SINCE, str(now_ms()), fields.EPOCH, token())
                await shard.run(FREE, batch, {fields.EPOCH: state[fields.EPOCH]})
