"""What a gateway knows of one lane. Notices keep it current, and polling keeps it right when they are lost."""

import asyncio
import itertools
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NoReturn

from boards.config import require_same_rules
from boards.errors import Unavailable
from gateway.views.log_watch import LogWatch
from pubsub.log import Positions, reached
from pubsub.notices import Notice
from storage import state as fields
from storage.generations import Lane, current_generation
from storage.rankings import Rankings
from storage.redis_server import RedisServer
from storage.state import Freezes, State

POLL_INTERVAL_S = 0.5
UPDATING_AFTER_S = 1.5  # with the half second between samples of the log, the promised two seconds
START_GRACE_S = 10.0  # how long a new gateway prefers no table to an old one that is catching up
DEAF_POLLS = 6  # polls that found changes with no notice heard, after which the subscription is made anew

_ticks = itertools.count(1)

Listener = Callable[
    [Collection[str] | None, int], None
]  # the boards that changed or None for all; when it was reported


class Tracker:
    def __init__(self, redis: RedisServer, lane: Lane, log: LogWatch, on_deaf: Callable[[], None]) -> None:
        self.lane = lane
        self.rankings: Rankings | None = None
        self.problem: Unavailable | None = Unavailable("the rankings have not been read yet")
        self.behind = False
        self.caught_up = bool(lane.delay)  # has had everything that was reported before this gateway started
        self.finals: dict[str, str] = {}
        self.closed: set[str] = set()
        self.freezes: Freezes = {}
        self.positions: Positions = {}
        self.settled: Positions = {}
        self.last_commit = 0
        self.listener: Listener = lambda boards, received_at: None
        self._redis = redis
        self._log = log
        self._on_deaf = on_deaf
        self._unheard = 0
        self._changed: dict[str, int] = {}
        self._all_changed = 0
        self._furthest: tuple[Positions, Positions] = {}, {}
        self._grace_ends = time.monotonic() + START_GRACE_S
        self._settle_by = 0.0
        self._waiters: dict[asyncio.Future[None], tuple[Positions, bool]] = {}
        self._poll: asyncio.Task[None] | None = None
        self._poll_soon = asyncio.Event()

    def stamp(self, leaderboard: str) -> int:
        """Differs whenever a view of this leaderboard may."""
        return max(self._changed.get(leaderboard, 0), self._all_changed)

    def touch(self, leaderboard: str) -> None:
        self._changed[leaderboard] = next(_ticks)
        self.listener([leaderboard.partition(":")[0]], 0)

    def leaderboards(self) -> set[str]:
        """The names of those that have results."""
        states = self.rankings.states if self.rankings else []
        return {name for state in states for name in fields.named(state, fields.VERSION)} | self.finals.keys()

    def lag_s(self) -> float:
        return max(self._log.lag_s(self.positions) - self.lane.delay, 0)

    async def reach(self, target: Positions, timeout_s: float, settled: bool = False) -> bool:
        """Waits until the lane has applied the log up to there; with `settled`, operators' changes included."""
        done = asyncio.get_running_loop().create_future()
        self._waiters[done] = target, settled
        self._release_waiters()
        try:
            await asyncio.wait_for(done, timeout_s)
        except TimeoutError:
            return False
        finally:
            del self._waiters[done]
        return True

    async def run(self) -> NoReturn:
        while True:
            self._poll_soon.clear()
            await self.refresh()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._poll_soon.wait(), POLL_INTERVAL_S if self.rankings else 0.1)

    async def refresh(self) -> None:
        if self._poll is None or self._poll.done():
            self._poll = asyncio.create_task(self._read_state())
        await asyncio.shield(self._poll)

    def hear(self, clock: int, notice: Notice) -> None:
        self._unheard = 0
        if self.rankings and notice.generation == self.rankings.generation.layout.id:
            state = self.rankings.states[notice.shard]
            known = int(state.get(fields.CLOCK, 0))
            news = [name for name in notice.fields if name.startswith(fields.RULES) and name not in state]
            if clock == known + 1 and fields.CLOSINGS not in notice.fields and not news:
                state |= notice.fields
                state[fields.CLOCK] = str(clock)
                self._absorb(notice.fields, everything=False)
            elif clock != known:
                self._poll_soon.set()

    async def _read_state(self) -> None:
        known = self.rankings
        clocks = [int(state.get(fields.CLOCK, 0)) for state in known.states] if known else []
        try:
            generation = await current_generation(self._redis, self.lane)
            states = await generation.states()
            if known and known.generation.layout != generation.layout:
                known = None
            renewed = not known or any(
                old.get(name) != new.get(name)
                for old, new in zip(known.states, states, strict=True)
                for name in (fields.EPOCH, fields.CLOSINGS)
            )
            if renewed:
                shards = zip(generation.shards, states, strict=True)
                shares = [await shard.finals({fields.EPOCH: state[fields.EPOCH]}) for shard, state in shards]
                closed = [await shard.ask({}, "SMEMBERS", shard.closed_key) for shard in generation.shards]
                self.finals = {name: edition for share in shares for name, edition in share.items()}
                self.closed = {name.decode() for share in closed for name in share}
        except Unavailable as problem:
            self._set_condition(problem, self.behind)
            return
        require_same_rules(self.lane.boards, fields.stored_rules(states))
        changed: State = {}
        for index, new in enumerate(states if known else ()):
            old = known.states[index] if known else {}
            # Notices may have overtaken this reply. A clock below the one known before it was sent is a failover.
            if renewed or not clocks[index] <= int(new.get(fields.CLOCK, 0)) < int(old.get(fields.CLOCK, 0)):
                changed |= new.items() - old.items()
                old.clear()
                old |= new
        self.rankings = known or Rankings(generation, states)
        self._unheard += fields.CLOCK in changed
        if self._unheard >= DEAF_POLLS:
            self._unheard = 0
            self._on_deaf()
        self._absorb(changed, renewed, polled=True)

    def _absorb(self, changed: State, everything: bool, polled: bool = False) -> None:
        states = self.rankings.states if self.rankings else []
        if polled:
            self.positions = fields.by_partition(states, fields.POSITION)
            self.settled = fields.by_partition(states, fields.SETTLED)
        else:
            self.positions |= fields.by_partition([changed], fields.POSITION)
            self.settled |= fields.by_partition([changed], fields.SETTLED)
        if everything or fields.named(changed, fields.FREEZES):
            self.freezes, everything = fields.freezes_of(states), True
        names = fields.named(changed, fields.VERSION)
        if everything or changed:
            self.last_commit = next(_ticks)
            self._changed |= dict.fromkeys(names, self.last_commit)
        if polled or self.problem or self.behind:
            self._set_condition(self._regression(), self.lag_s() > UPDATING_AFTER_S or not self.caught_up)
        received_at = int(changed.get(fields.RECEIVED_AT, 0))
        if everything or fields.PROFILES in changed:
            self._all_changed = next(_ticks)
            self.listener(None, received_at)
        elif changed:
            self.listener({*self.freezes, *(name.partition(":")[0] for name in names)}, received_at)
        if not self.problem:
            self._furthest = dict(self.positions), dict(self.settled)
        self._release_waiters()

    def _regression(self) -> Unavailable | None:
        """A promoted replica, an old snapshot or a fresh rebuild may hold less than screens have already shown."""
        self.caught_up = self.caught_up or reached(self.positions, self._log.first or {})
        starting = not self.caught_up and time.monotonic() < self._grace_ends
        if starting or not reached(self.positions, self._furthest[0]):
            return Unavailable("the rankings are catching up with the score log")
        if self.problem and not reached(self.settled, self._furthest[1]) and time.monotonic() < self._settle_by:
            return self.problem
        return None

    def _set_condition(self, problem: Unavailable | None, behind: bool) -> None:
        differs = (problem is None, behind) != (self.problem is None, self.behind)
        if problem and problem is not self.problem:
            # Corrections are redone from the ledger, but rankings must not wait long for a PostgreSQL that is down.
            self._settle_by = time.monotonic() + UPDATING_AFTER_S
        self.problem, self.behind = problem, behind
        if differs:
            self._all_changed = next(_ticks)
            self.listener(None, 0)

    def _release_waiters(self) -> None:
        for done, (target, settled) in self._waiters.items():
            if not done.done() and not self.problem and reached(self.settled if settled else self.positions, target):
                done.set_result(None)
