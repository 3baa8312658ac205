"""The parts of one gateway, and the background work that keeps them current."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple, NoReturn

from boards.definitions.board import Board, Boards
from boards.errors import Unavailable
from boards.records import Record
from gateway.access import Keys
from gateway.metrics import Metrics
from gateway.overload import Overload
from gateway.overtakes import OvertakeWatch
from gateway.push.hub import Hub
from gateway.push.player_feeds import PlayerFeeds
from gateway.views.board_lists import BoardLists
from gateway.views.cache import ViewCache
from gateway.views.log_watch import LogWatch
from gateway.views.paths import Paths
from gateway.views.players import PlayerReader
from gateway.views.reader import Reader
from gateway.views.tracker import POLL_INTERVAL_S, Tracker
from pubsub.following import CatalogFollower
from pubsub.log import Positions, ScoreLog, reached
from pubsub.notices import Notices
from storage.ledger.audit import AuditTrail
from storage.ledger.outbox import Outbox
from storage.ledger.postgres import Postgres
from storage.rankings import presence
from storage.rankings.generations import Lane
from storage.rankings.presence import Presence
from storage.rankings.server import RedisServer
from storage.rankings.state import CHANNEL, parse_notice

WAIT_S = 5.0  # for the workers, on a caller's behalf
START_TIMEOUT_S = 3.0


class GatewaySettings(NamedTuple):
    push_interval_s: float
    max_boards: int
    max_leaderboards: int


class Gateway:
    def __init__(
        self,
        follower: CatalogFollower,
        log: ScoreLog,
        redis: RedisServer,
        postgres: Postgres,
        keys: Keys,
        metrics: Metrics,
        settings: GatewaySettings,
    ) -> None:
        self.name = secrets.token_hex(6)
        self.follower = follower
        self.catalog = follower.catalog
        self.log = log
        self.redis = redis
        self.postgres = postgres
        self.keys = keys
        self.metrics = metrics
        self.settings = settings
        self.draining = False
        self.log_problem: Unavailable | None = None  # from the last append; a full log still answers other calls
        self.overload = Overload()
        self.paths = Paths(self.catalog)
        self.log_watch = LogWatch(log)
        self.trackers: dict[int, Tracker] = {}  # by delay
        self.reader = Reader(self.catalog, self.trackers, postgres)
        self.views = ViewCache(self.reader)
        self.board_lists = BoardLists()
        self.hub = Hub(self.reader, self.paths, keys, metrics, settings.push_interval_s)
        self._notices = Notices(redis.address.any_node, CHANNEL)
        self._default_name = ""
        self._lanes_changed = asyncio.Event()
        self._was_ready = False
        self._track_lanes()
        self.live = self.trackers[0]
        self.players = PlayerReader(self.reader, self.live, postgres)
        self.player_feeds = PlayerFeeds(
            self.hub, self.catalog, self.reader, self.players, self.live.changes, settings.push_interval_s
        )
        follower.on_keys = keys.learn
        follower.on_change = self._follow_boards

    @property
    def boards(self) -> Boards:
        return self.catalog.served

    @property
    def presence(self) -> Presence:
        return Presence(len(self.hub.members), self.hub.subscriptions)

    @property
    def problem(self) -> Unavailable | None:
        """Why it cannot take reports and serve reads.

        A lane that is being built for a new delay holds up only its own.
        """
        lanes = [tracker for tracker in self.trackers.values() if tracker.mirror.rankings or not self._was_ready]
        no_boards = None if self.boards else Unavailable("there are no boards yet; start `rankcast worker ledger`")
        problems = [
            self.log_watch.problem,
            self.log_problem,
            self.live.problem,
            *(lane.problem for lane in lanes),
            no_boards,
        ]
        problem = next(filter(None, problems), None)
        self._was_ready |= problem is None
        return problem

    async def catch_up(self) -> None:
        """Reads the newest definitions, as is due before a board is said not to exist."""
        await self.follower.catch_up()

    async def append(self, records: Sequence[Record]) -> Positions:
        try:
            positions = await self.follower.appender.append(records)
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
        """A store that is down is no obstacle."""
        for read in (self._watch_log, self._read_boards):
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(START_TIMEOUT_S):
                    await read()
        await asyncio.gather(*(tracker.refresh() for tracker in self.trackers.values()))

    async def run(self) -> NoReturn:
        tracking: dict[Tracker, asyncio.Task[NoReturn]] = {}
        overtakes = OvertakeWatch(self.catalog, self.reader, self.postgres, self.ledger, self.settings.push_interval_s)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(overtakes.run())
            tasks.create_task(self._notices.listen(self._hear))
            tasks.create_task(self.hub.run())
            tasks.create_task(self.player_feeds.run())
            tasks.create_task(self.follower.run())
            tasks.create_task(_every(POLL_INTERVAL_S, self._watch_log))
            tasks.create_task(_every(presence.INTERVAL_S, self._maintain))
            while True:
                for tracker in tracking.keys() - self.trackers.values():
                    tracking.pop(tracker).cancel()
                for tracker in self.trackers.values() - tracking.keys():
                    tracking[tracker] = tasks.create_task(tracker.run())
                await self._lanes_changed.wait()
                self._lanes_changed.clear()

    def _follow_boards(self, changed: list[Board]) -> None:
        """Open subscriptions go on under the new definitions, before a lane that they leave is let go."""
        self._track_lanes()
        self.paths.forget()
        default_name = self.catalog.default.name if self.catalog.default else ""
        self.hub.renew({board.name for board in changed} if default_name == self._default_name else None)
        self._default_name = default_name
        for delay in self.trackers.keys() - self.catalog.delays:
            del self.trackers[delay]
        self._lanes_changed.set()

    def _track_lanes(self) -> None:
        for delay in self.catalog.delays - self.trackers.keys():
            self.trackers[delay] = Tracker(self.redis, Lane(delay), self.log_watch, self.hub, self._notices.reconnect)

    async def _read_boards(self) -> None:
        """While the log is down, the ledger's copy lets a gateway that has just started serve reads."""
        if not self.log_watch.problem:
            await self.catch_up()
        elif not self.boards:
            async with self.postgres.connection() as connection:
                self.follower.take(await Outbox(connection).catalog())

    def _hear(self, message: bytes) -> None:
        heard = parse_notice(message)
        for tracker in self.trackers.values():
            tracker.hear(heard)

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
        if not self.boards:
            await self._read_boards()
        await presence.announce(self.redis, self.name, self.presence)


async def _every(interval_s: float, work: Callable[[], Awaitable[None]]) -> NoReturn:
    while True:
        with suppress(Unavailable):
            await work()
        await asyncio.sleep(interval_s)
