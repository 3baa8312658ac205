"""Reading a generation's rankings: many range queries at a time, in one script for each shard."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

from boards.definitions.leaderboards import Leaderboard
from boards.errors import Unavailable
from boards.scoring.histogram import Histogram
from boards.scoring.order import Order, smallest_order
from storage.pages import Page, RangeQuery, Ranking
from storage.rankings.facts import Facts
from storage.rankings.generations import Generation, Lost
from storage.rankings.range_queries import ShardPages, run_range_queries
from storage.rankings.shard import READ, Batch, Shard, Stale, as_fields, joined
from storage.rankings.state import EPOCH, Fields, ShardState, parse_state
from storage.sources import Source

REPLICA_TIMEOUT_S = 0.25
SHUN_S = 5.0  # for which a shard's replicas are passed over after one has failed


class Rankings(Source):
    """Raises Unavailable if a shard that a read needs is silent, so a rank never comes from the others alone."""

    def __init__(self, generation: Generation, states: list[ShardState]) -> None:
        self.generation = generation
        self.states = states  # the caller keeps these current
        self.shard_count = len(states)
        self._clocks = [0] * len(states)  # the latest that any read has seen
        self._shunned_until = [0.0] * len(states)

    def home_of(self, player_id: str) -> int:
        return self.generation.home_of(player_id).index

    def order_of(self, leaderboard: Leaderboard) -> Order:
        return smallest_order(leaderboard)

    async def answer(self, queries: list[RangeQuery]) -> list[Page | None]:
        shares: defaultdict[int, defaultdict[Ranking, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, query in enumerate(queries):
            shares[query.shard][query.ranking].append(number)
        pages: list[Page | None] = [None] * len(queries)

        async def answer_share(shard: int, share: dict[Ranking, list[int]]) -> None:
            asked = {ranking: [queries[number] for number in numbers] for ranking, numbers in share.items()}
            found = await self._ask_shard(self.generation.shards[shard], asked)
            for number, page in zip(chain(*share.values()), found.pages, strict=True):
                pages[number] = page

        calls = [answer_share(shard, share) for shard, share in shares.items()]
        await (calls[0] if len(calls) == 1 else asyncio.gather(*calls))
        return pages

    async def splits(self, leaderboard: Leaderboard) -> set[str]:
        shares = await self._ask_each("ZRANGE", leaderboard, b"s", 0, -1)
        return {split.decode() for share in shares for split in share}

    async def histogram(self, leaderboard: Leaderboard) -> Histogram:
        counts: Counter[int] = Counter()
        for share in await self._ask_each("HGETALL", leaderboard, b"h"):
            counts.update({int(bucket): int(count) for bucket, count in as_fields(share).items()})
        return Histogram(counts)

    async def profiles(self, players: Collection[bytes]) -> dict[bytes, bytes | None]:
        """These players' stored profiles, as this lane may show them."""
        homes: dict[Shard, list[bytes]] = defaultdict(list)
        for player in players:
            homes[self.generation.home_of(player.decode())].append(player)
        profiles: dict[bytes, bytes | None] = {}
        for shard, share in homes.items():
            batch = Batch()
            where = batch.add_all("HMGET", shard.profiles_key, share)
            profiles.update(zip(share, joined(await shard.run(READ, batch, self._epoch(shard)), where), strict=True))
        return profiles

    async def reasons(self, request: int) -> dict[int, str]:
        """Why results of a waiting request did not count, by their index."""
        shards = self.generation.shards
        calls = [shard.ask(self._epoch(shard), "HGETALL", shard.receipt_key(request)) for shard in shards]
        shares = map(as_fields, await asyncio.gather(*calls))
        return {int(index): reason for share in shares for index, reason in share.items()}

    async def periods(self, boards: Sequence[str], offset: int, limit: int) -> list[list[str]]:
        """For each of these boards, a page of its periods that have had results: those that began last come first."""
        skipped = offset if self.shard_count == 1 else 0  # Redis can skip only where there is nothing to merge
        began: list[dict[str, float]] = [{} for _ in boards]
        for shard in self.generation.shards:
            batch = Batch()
            for board in boards:
                batch.add("ZRANGE", shard.periods_key(board), skipped, offset + limit - 1, "REV", "WITHSCORES")
            for times, reply in zip(began, await shard.run(READ, batch, self._epoch(shard)), strict=True):
                for period, score in as_fields(reply).items():
                    times[period] = max(float(score), times.get(period, float("-inf")))
        newest_first = [sorted(times.items(), key=lambda item: item[::-1], reverse=True) for times in began]
        return [[period for period, _ in listed[offset - skipped :][:limit]] for listed in newest_first]

    async def with_results(self, leaderboards: Sequence[Leaderboard]) -> set[Leaderboard]:
        """Those of these leaderboards that have had results."""
        found = set()
        for shard in self.generation.shards:
            batch = Batch()
            for leaderboard in leaderboards:
                batch.add("ZSCORE", shard.periods_key(leaderboard.board.key), leaderboard.period)
            scores = await shard.run(READ, batch, self._epoch(shard))
            found.update([leaderboard for leaderboard, score in zip(leaderboards, scores, strict=True) if score])
        return found

    def _epoch(self, shard: Shard) -> Fields:
        return {EPOCH: self.states[shard.index].epoch}

    async def _ask_each(self, name: str, leaderboard: Leaderboard, suffix: bytes, *words: Any) -> list[Any]:
        shards, table = self.generation.shards, leaderboard.table
        calls = [shard.ask(self._epoch(shard), name, shard.table_key(table) + suffix, *words) for shard in shards]
        return await asyncio.gather(*calls)

    async def _ask_shard(self, shard: Shard, queries: dict[Ranking, list[RangeQuery]]) -> ShardPages:
        found = await self._ask_replica(shard, queries) if shard.server.has_replicas else None
        found = found or await run_range_queries(shard, self.states[shard.index].epoch, queries)
        if found is None:
            raise Stale
        self._clocks[shard.index] = max(self._clocks[shard.index], found.clock)
        return found

    async def _ask_replica(self, shard: Shard, queries: dict[Ranking, list[RangeQuery]]) -> ShardPages | None:
        """Nothing, unless the replica has every commit that this gateway has heard of or read."""
        state = self.states[shard.index]
        needed = max(self._clocks[shard.index], state.clock)
        if time.monotonic() < self._shunned_until[shard.index]:
            return None
        try:
            async with asyncio.timeout(REPLICA_TIMEOUT_S):
                found = await run_range_queries(shard, state.epoch, queries, replica=True)
        except (Unavailable, TimeoutError):
            self._shunned_until[shard.index] = time.monotonic() + SHUN_S
            return None
        return found if found and found.clock >= needed else None


async def read_with_facts(shard: Shard) -> tuple[ShardState, Fields]:
    """A shard's state and all its facts, as of one moment."""
    batch = Batch()
    batch.add("HGETALL", shard.state_key)
    batch.add("HGETALL", shard.facts_key)
    fields, facts = map(as_fields, await shard.run(READ, batch, {}))
    if EPOCH not in fields:
        raise Lost
    return parse_state(fields), facts


async def read_facts(generation: Generation) -> Facts:
    facts = Facts()
    for shard in generation.shards:
        facts.update((await read_with_facts(shard))[1])
    return facts
