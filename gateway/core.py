"""The parts of one gateway, and the background work that keeps them current."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

from boards.definitions.board import Boards
from boards.errors import Unavailable
from boards.records import Record
from gateway.access import Keys
from gateway.metrics import Metrics
from gateway.overload import Overload
from gateway.push.hub import Hub
from gateway.views.cache import ViewCache
from gateway.views.log_watch import LogWatch
from gateway.views.paths import Paths
from gateway.views.reader import Reader
from gateway.views.tracker import POLL_INTERVAL_S, Tracker
from pubsub.appender import Appender
from pubsub.log import Positions, ScoreLog, reached
from pubsub.notices import Notice, Notices
from storage.ledger.audit import AuditTrail
from storage.ledger.postgres import Postgres
from storage.rankings import presence
from storage.rankings.generations import lanes_of
from storage.rankings.presence import Presence
from storage.rankings.server import RedisServer

WAIT_S = 5.0  # for the workers, on a caller's behalf


class Gateway:
    def __init__(
        self,
        boards: Boards,
        log: ScoreLog,
        redis: RedisServer,
        postgres: Postgres,
        keys: Keys,
        metrics: Metrics,
        push_interval_s: float,
    ) -> None:
        self.name = secrets.token_hex(6)
        self.boards = boards
        self.log = log
        self.redis = redis
        self.postgres = postgres
        self.keys = keys
        self.metrics = metrics
        self.draining = False
        self.log_problem: Unavailable | None = None  # from the last append; a full log still answers other calls
        self.overload = Overload()
        self.paths = Paths(boards)
        self.log_watch = LogWatch(log)
        self._appender = Appender(log)
        self._notices = Notices(redis.address.any_node)
        self.trackers = {
            delay: Tracker(redis, lane, self.log_watch, self._notices.reconnect)
            for delay, lane in lanes_of(boards).items()
        }
        self.live = self.trackers[0]
        self.reader = Reader(self.trackers, postgres)
        self.views = ViewCache(self.reader)
        self.hub = Hub(self.reader, self.paths, keys, metrics, push_interval_s)
        for tracker in self.trackers.values():
            tracker.listener = self.hub.changed

    @property
    def presence(self) -> Presence:
        return Presence(len(self.hub.members), self.hub.subscriptions)

    async def append(self, records: Sequence[Record]) -> Positions:
        try:
            positions = await self._appender.append(records)
        except Unavailable as problem:
            self.log_problem = problem
            raise
        self.log_problem = None
        return positions

    @asynccontextmanager
    async def ledger(self, exact: bool = True) -> AsyncIterator[AuditTrail]:
        """The ledger once it has everything reported so far. Unless `exact`, one that is behind will do."""
        loop = asyncio.get_running_loop()
        ends = await self.log.ends() if exact or not self.log_watch.problem else {}
        deadline = loop.time() + (WAIT_S if exact else 1)
        while True:
            async with self.postgres.connection() as connection:
                trail = AuditTrail(connection)
                late = loop.time() > deadline
                if reached(await trail.positions(), ends) or (late and not exact):
                    yield trail
                    return
            if late:
                raise Unavailable("the ledger is behind the score log; see that `rankcast worker ledger` is running")
            await asyncio.sleep(0.03)

    def measure(self) -> None:
        gauges = self.metrics.gauges
        gauges["connections"].set(len(self.hub.members))
        gauges["subscriptions"].set(self.hub.subscriptions)
        gauges["views"].set(self.hub.views)
        self.metrics.flush()

    async def start(self) -> None:
        """Raises ConfigError if the stored rankings follow other rules. A store that is down is no obstacle."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.log_watch.sample(), 3)
        await asyncio.gather(*(tracker.refresh() for tracker in self.trackers.values()))

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._notices.listen(self._hear))
            tasks.create_task(self.hub.run())
            tasks.create_task(_every(POLL_INTERVAL_S, self._watch_log))
            tasks.create_task(_every(presence.INTERVAL_S, self._maintain))
            for tracker in self.trackers.values():
                tasks.create_task(tracker.run())

    def _hear(self, clock: int, notice: Notice) -> None:
        for tracker in self.trackers.values():
            tracker.hear(clock, notice)

    async def _watch_log(self) -> None:
        await self.log_watch.sample()
        self.overload.observe(
            sum(self.log_watch.ends.values()), sum(self.live.mirror.positions.values()), self.live.lag_s()
        )

    async def _maintain(self) -> None:
        self.measure()
        # A load balancer sends no reports to a gateway that is not ready, so none would show that the log is back.
        if self.log_problem and not await self.log.is_crowded():
            self.log_problem = None
        await presence.announce(self.redis, self.name, self.presence)


async def _every(interval_s: float, work: Callable[[], Awaitable[None]]) -> NoReturn:
    while True:
        with suppress(Unavailable):
            await work()
        await asyncio.sleep(interval_s)
