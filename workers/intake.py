"""The intake worker: admits what producers write to the public Kafka topic, as a POST would."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from typing import Any, NoReturn

from aiokafka.errors import CommitFailedError, IllegalStateError

from boards.definitions.leaderboards import find_board
from boards.definitions.periods import now_ms
from boards.errors import Refusal, Unavailable
from boards.records import Record, Rejected, Result
from boards.reports.admit import admit
from boards.reports.bodies import MAX_REQUEST_BYTES, parse_report
from pubsub.kafka import DEFAULT_PARTITIONS
from pubsub.kafka_cluster import INTAKE_GROUP, KafkaCluster, reachable, running
from storage.rankings.generations import LIVE, current_generation
from storage.rankings.reading import Rankings
from storage.rankings.room import is_full, require_room
from workers.retry import Retry
from workers.stores import Stores
from workers.tournament_limits import TournamentLimits

EXCERPT_BYTES = 4096
MAX_MATCHES = 2000
# Fetching and appending cost as much as some dozens of matches do, so while they keep coming they are let gather.
BATCH_INTERVAL_S = 0.05
COMMIT_INTERVAL_S = 1.0
COUNT_INTERVAL_S = 1.0

logger = logging.getLogger(__name__)


class IntakeWorker:
    def __init__(self, stores: Stores, cluster: KafkaCluster) -> None:
        self._stores = stores
        self._cluster = cluster
        self._retry = Retry("intake")
        self._last_batch_at = 0.0
        self._rankings: Rankings | None = None  # as last seen, for the count of leaderboards
        self._tournaments = TournamentLimits(None)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._stores.follower.run())
            tasks.create_task(self._watch_rankings())
            await self._retry.for_ever(self._consume)

    async def _watch_rankings(self) -> NoReturn:
        while True:
            with suppress(Unavailable):
                generation = await current_generation(self._stores.redis, LIVE)
                self._rankings = Rankings(generation, await generation.states())
                self._tournaments = TournamentLimits(self._rankings)
            await asyncio.sleep(COUNT_INTERVAL_S)

    async def _consume(self) -> None:
        """After an error a new consumer starts from the committed offsets, and what it repeats counts once."""
        await self._cluster.ensure_topic(self._cluster.public_topic, DEFAULT_PARTITIONS, {})
        await self._stores.follower.catch_up()
        find_board(self._stores.catalog.served, None)  # raises Unavailable until there are boards
        consumer = self._cluster.consumer(INTAKE_GROUP, 500, isolation_level="read_committed")
        consumer.subscribe([self._cluster.public_topic])
        async with running(consumer):
            commit_at = math.inf
            while True:
                records = await self._next_batch(consumer)
                if records:
                    await self._stores.follower.appender.append(await self._admit_all(records))
                    commit_at = min(commit_at, self._last_batch_at + COMMIT_INTERVAL_S)
                if time.monotonic() >= commit_at:
                    commit_at = math.inf
                    await _commit(consumer)
                self._retry.succeeded()

    async def _next_batch(self, consumer: Any) -> list[Any]:
        records = await _fetch(consumer, COMMIT_INTERVAL_S)
        pause_s = self._last_batch_at + BATCH_INTERVAL_S - time.monotonic()
        if 0 < len(records) < MAX_MATCHES and pause_s > 0:
            await asyncio.sleep(pause_s)
            # The consumer fetched ahead only the first that came. The second call brings the others.
            records += await _fetch(consumer, 0) + await _fetch(consumer, BATCH_INTERVAL_S / 5)
        if records:
            self._last_batch_at = time.monotonic()
        return records

    async def _admit_all(self, records: list[Any]) -> list[Record]:
        """A record cannot be sent again, so it is refused only by the newest definitions."""
        admitted: list[Record] = []
        now, has_caught_up = now_ms(), False
        for record in records:
            outcome = await self._admit(record, now)
            if isinstance(outcome, Rejected) and not has_caught_up:
                await self._stores.follower.catch_up()
                outcome, has_caught_up = await self._admit(record, now), True
            admitted += [outcome] if isinstance(outcome, Rejected) else outcome
        return admitted

    async def _admit(self, record: Any, now: int) -> list[Result] | Rejected:
        value, catalog, limit = record.value or b"", self._stores.catalog, self._stores.policy.max_leaderboards
        try:
            if len(value) > MAX_REQUEST_BYTES:
                raise Refusal("too_large", "a record takes up to 1 MiB")
            results = admit(catalog.served, parse_report(value), now)
            if self._rankings and is_full(self._rankings, limit):
                await require_room(self._rankings, catalog.stored, results, limit)
            await self._tournaments.require_room(catalog.stored, results)
        except Unavailable:
            raise
        except Refusal as refusal:
            source = f"{record.topic} partition {record.partition} offset {record.offset}"
            reason = refusal.message.encode(errors="replace").replace(b"\0", b"?").decode()
            return Rejected(source, reason, value[:EXCERPT_BYTES].decode(errors="replace"))
        return results


async def _fetch(consumer: Any, wait_s: float) -> list[Any]:
    async with reachable(60):
        fetched = await consumer.getmany(timeout_ms=int(wait_s * 1000), max_records=MAX_MATCHES)
    return [record for records in fetched.values() for record in records]


async def _commit(consumer: Any) -> None:
    async with reachable():
        try:
            await consumer.commit()
        except (CommitFailedError, IllegalStateError):
            logger.info("a partition of the public topic moved; its new reader repeats the last records")
