"""A gateway's copy of one lane's state and facts. Notices keep it current, and polling finds out when they have not."""

import asyncio
from collections import deque

from pubsub.log import Positions
from storage.rankings.facts import Facts
from storage.rankings.generations import Generation, Lane, current_generation
from storage.rankings.reading import Rankings, read_with_facts
from storage.rankings.server import RedisServer
from storage.rankings.state import Fields, HeardNotice, ShardState, positions_of, settled_of

NOTICE_GRACE_S = 0.1  # for which a commit that a poll has seen may still be on its way as a notice
RECENT_NOTICES = 64


class Mirror:
    """Each notice names the commit before it, so the mirror knows when it has missed one.

    Then it reads everything anew.
    """

    def __init__(self, redis: RedisServer, lane: Lane) -> None:
        self.rankings: Rankings | None = None
        self.facts = Facts()
        self.positions: Positions = {}
        self.settled: Positions = {}
        self.is_out_of_step = False
        self._redis = redis
        self._lane = lane
        self._recent: deque[HeardNotice] = deque(maxlen=RECENT_NOTICES)  # some may have come during a reload

    @property
    def closed(self) -> set[str]:
        """The family names of closed periods."""
        return self.facts.closed

    def hear(self, heard: HeardNotice) -> list[str] | None:
        """Takes in a notice that follows on, and returns the subjects of the facts that it changed.

        None for any other.
        """
        self._recent.append(heard)
        notice = heard.notice
        if self.rankings is None or notice.generation != self.rankings.generation.layout.id:
            return None
        state = self.rankings.states[notice.shard]
        if heard.previous != state.commit:
            self.is_out_of_step |= heard.clock > state.clock
            return None
        state.clock, state.commit = heard.clock, notice.commit
        self.positions |= notice.positions
        self.settled |= notice.settled
        if not notice.facts:
            return []
        state.facts = notice.commit
        return self.facts.update(notice.facts)

    async def poll(self) -> bool:
        """Compares the copy with Redis.

        Returns whether it had to be read anew, in which case anything may have changed.
        """
        generation = await current_generation(self._redis, self._lane)
        rankings = self.rankings
        is_same = rankings is not None and rankings.generation.layout == generation.layout
        if rankings and is_same and not self.is_out_of_step and await self._is_in_step(rankings):
            return False
        await self._reload(generation, rankings if is_same else None)
        return True

    async def _is_in_step(self, rankings: Rankings) -> bool:
        clocks_when_asked = [state.clock for state in rankings.states]
        polled = await rankings.generation.states()
        for known, found, clock_when_asked in zip(rankings.states, polled, clocks_when_asked, strict=True):
            has_gone_back = found.clock < clock_when_asked
            has_forked = found.clock == known.clock and found.commit != known.commit
            if has_gone_back or has_forked or found.epoch != known.epoch:
                return False
        if _is_ahead(polled, rankings.states):
            await asyncio.sleep(NOTICE_GRACE_S)
        for known, found in zip(rankings.states, polled, strict=True):
            known.tables, known.switched = found.tables, found.switched  # no notice tells of these
        return not _is_ahead(polled, rankings.states)

    async def _reload(self, generation: Generation, known: Rankings | None) -> None:
        """The facts can be many, so they are read only if they differ."""
        states, facts = await generation.states(), self.facts
        if known is None or [state.facts for state in states] != [state.facts for state in known.states]:
            shards: list[tuple[ShardState, Fields]] = await asyncio.gather(*map(read_with_facts, generation.shards))
            states, facts = [state for state, _ in shards], Facts()
            for _, fields in shards:
                facts.update(fields)
        self.rankings, self.facts = Rankings(generation, states), facts
        self.positions, self.settled = positions_of(states), settled_of(states)
        for heard in list(self._recent):
            self.hear(heard)
        self._recent.clear()
        self.is_out_of_step = False


def _is_ahead(polled: list[ShardState], known: list[ShardState]) -> bool:
    return any(found.clock > state.clock for found, state in zip(polled, known, strict=True))
