"""A gateway's copy of one lane's state. Notices keep it current, and polling keeps it right when they are lost."""

from typing import NamedTuple

from boards.definitions.parsing import require_same_rules
from pubsub.log import Positions
from pubsub.notices import Notice
from storage.rankings import state as fields
from storage.rankings.generations import Generation, Lane, current_generation
from storage.rankings.reading import Rankings
from storage.rankings.server import RedisServer
from storage.rankings.state import Freezes, State, clock_of


class News(NamedTuple):
    fields: State  # those that changed
    everything: bool = False  # any view may have changed, whatever the fields say


class Mirror:
    def __init__(self, redis: RedisServer, lane: Lane) -> None:
        self.rankings: Rankings | None = None
        self.finals: dict[str, str] = {}
        self.closed: set[str] = set()
        self.freezes: Freezes = {}
        self.positions: Positions = {}
        self.settled: Positions = {}
        self._redis = redis
        self._lane = lane

    def leaderboards(self) -> set[str]:
        """The names of those that have results."""
        return {name for state in self._states for name in fields.named(state, fields.VERSION)} | self.finals.keys()

    def is_new(self, clock: int, notice: Notice) -> bool:
        if self.rankings is None or notice.generation != self.rankings.generation.layout.id:
            return False
        return clock != clock_of(self._states[notice.shard])

    def hear(self, clock: int, notice: Notice) -> News | None:
        """None if it takes a poll: a notice was missed, a period has closed, or a board's rules must be checked."""
        state = self._states[notice.shard]
        new_rules = any(name.startswith(fields.RULES) for name in notice.fields.keys() - state.keys())
        if clock != clock_of(state) + 1 or fields.CLOSINGS in notice.fields or new_rules:
            return None
        state |= notice.fields
        state[fields.CLOCK] = str(clock)
        self.positions |= fields.by_partition([notice.fields], fields.POSITION)
        self.settled |= fields.by_partition([notice.fields], fields.SETTLED)
        return self._news(notice.fields, renewed=False)

    async def poll(self) -> News:
        clocks = list(map(clock_of, self._states))
        generation = await current_generation(self._redis, self._lane)
        states = await generation.states()
        replaced = self.rankings is None or self.rankings.generation.layout != generation.layout
        renewed = replaced or any(map(_is_renewed, self._states, states))
        if renewed:
            await self._read_closings(generation, states)
        require_same_rules(self._lane.boards, fields.stored_rules(states))
        changed: State = {}
        if replaced:
            self.rankings = Rankings(generation, states)
        else:
            for old, new, asked_at in zip(self._states, states, clocks, strict=True):
                # Notices may have overtaken this reply. A clock below the one known before it was sent is a failover.
                if renewed or not asked_at <= clock_of(new) < clock_of(old):
                    changed |= new.items() - old.items()
                    old.clear()
                    old |= new
        self.positions = fields.by_partition(self._states, fields.POSITION)
        self.settled = fields.by_partition(self._states, fields.SETTLED)
        return self._news(changed, renewed)

    @property
    def _states(self) -> list[State]:
        return self.rankings.states if self.rankings else []

    async def _read_closings(self, generation: Generation, states: list[State]) -> None:
        finals: dict[str, str] = {}
        closed: set[str] = set()
        for shard, state in zip(generation.shards, states, strict=True):
            finals |= await shard.finals({fields.EPOCH: state[fields.EPOCH]})
            closed.update(map(bytes.decode, await shard.ask({}, "SMEMBERS", shard.closed_key)))
        self.finals, self.closed = finals, closed

    def _news(self, changed: State, renewed: bool) -> News:
        everything = renewed or bool(fields.named(changed, fields.FREEZES))
        if everything:
            self.freezes = fields.freezes_of(self._states)
        return News(changed, everything or fields.PROFILES in changed)


def _is_renewed(old: State, new: State) -> bool:
    return any(old.get(name) != new.get(name) for name in (fields.EPOCH, fields.CLOSINGS))
