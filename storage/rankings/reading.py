"""Reading a generation's rankings: many plans at a time, in one script for each shard and round."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, starmap
from typing import Any

from boards.definitions.leaderboards import Leaderboard
from boards.errors import Unavailable
from boards.scoring.histogram import Histogram
from storage.pages import Page, Ranking
from storage.rankings.generations import Generation
from storage.rankings.plans import Ask, Plan
from storage.rankings.range_queries import Answers, RangeQuery, run_range_queries
from storage.rankings.shard import Shard, Stale, as_state
from storage.rankings.state import EPOCH, State, clock_of

REPLICA_TIMEOUT_S = 0.25
SHUN_S = 5.0  # for which a shard's replicas are passed over after one has failed


class Rankings:
    """Raises Unavailable if a shard that a read needs is silent, so a rank never comes from the others alone."""

    def __init__(self, generation: Generation, states: list[State]) -> None:
        self.generation = generation
        self.states = states  # the caller keeps these current
        self._clocks = [0] * len(states)  # the latest that any read has seen
        self._shunned_until = [0.0] * len(states)

    async def read(self, plans: Sequence[Plan]) -> list[Page | None]:
        pages: list[Page | None] = [None] * len(plans)
        waiting: list[tuple[int, Any]] = [(index, None) for index in range(len(plans))]
        while waiting:
            asks: list[Ask] = []
            asked = []
            for index, replies in waiting:
                try:
                    more = plans[index].send(replies)
                except StopIteration as finished:
                    pages[index] = finished.value
                else:
                    asked.append((index, len(asks), len(asks) + len(more)))
                    asks += more
            answers = await self._answer(asks) if asks else []
            waiting = [(index, answers[start:stop]) for index, start, stop in asked]
        return pages

    async def splits(self, leaderboard: Leaderboard) -> set[str]:
        shares = await self._ask_each("ZRANGE", leaderboard, b"s", 0, -1)
        return {split.decode() for share in shares for split in share}

    async def histogram(self, leaderboard: Leaderboard) -> Histogram:
        counts: Counter[int] = Counter()
        for share in await self._ask_each("HGETALL", leaderboard, b"h"):
            counts.update({int(bucket): int(count) for bucket, count in as_state(share).items()})
        return Histogram(counts)

    async def with_profiles(self, page: Page) -> Page:
        """For a page from the ledger, whose profiles may be ahead of what this lane may show."""
        homes: dict[Shard, list[bytes]] = defaultdict(list)
        for player in page.columns.ids:
            homes[self.generation.home_of(player.decode())].append(player)
        profiles: dict[bytes, bytes | None] = {}
        for shard, players in homes.items():
            stored = await shard.ask(self._epoch(shard), "HMGET", shard.profiles_key, *players)
            profiles.update(zip(players, stored, strict=True))
        page.columns.profiles = [profiles[player] for player in page.columns.ids]
        return page

    def _epoch(self, shard: Shard) -> State:
        return {EPOCH: self.states[shard.index][EPOCH]}

    async def _ask_each(self, name: str, leaderboard: Leaderboard, suffix: bytes, *words: Any) -> list[Any]:
        return await asyncio.gather(
            *(
                shard.ask(self._epoch(shard), name, shard.leaderboard_key(leaderboard.name) + suffix, *words)
                for shard in self.generation.shards
            )
        )

    async def _answer(self, asks: list[Ask]) -> list[Page | None]:
        shares: defaultdict[int, defaultdict[Ranking, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, (shard, ranking, _) in enumerate(asks):
            shares[shard][ranking].append(index)
        pages: list[Page | None] = [None] * len(asks)

        async def answer_share(shard: int, share: dict[Ranking, list[int]]) -> None:
            probes = {ranking: [asks[index][2] for index in indexes] for ranking, indexes in share.items()}
            answers = await self._probe(self.generation.shards[shard], probes)
            for index, page in zip(chain(*share.values()), answers.pages, strict=True):
                pages[index] = page

        calls = list(starmap(answer_share, shares.items()))
        await (calls[0] if len(calls) == 1 else asyncio.gather(*calls))
        return pages

    async def _probe(self, shard: Shard, probes: dict[Ranking, list[RangeQuery]]) -> Answers:
        answers = await self._from_replica(shard, probes) if shard.server.has_replicas else None
        answers = answers or await run_range_queries(shard, self.states[shard.index][EPOCH], probes)
        if answers is None:
            raise Stale
        self._clocks[shard.index] = max(self._clocks[shard.index], answers.clock)
        return answers

    async def _from_replica(self, shard: Shard, probes: dict[Ranking, list[RangeQuery]]) -> Answers | None:
        """Nothing, unless the replica has every commit that this gateway has heard of or read."""
        state = self.states[shard.index]
        needed = max(self._clocks[shard.index], clock_of(state))
        if time.monotonic() < self._shunned_until[shard.index]:
            return None
        try:
            async with asyncio.timeout(REPLICA_TIMEOUT_S):
                answers = await run_range_queries(shard, state[EPOCH], probes, replica=True)
        except (Unavailable, TimeoutError):
            self._shunned_until[shard.index] = time.monotonic() + SHUN_S
            return None
        return answers if answers and answers.clock >= needed else None
