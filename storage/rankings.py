"""Reading a generation's rankings: many plans at a time, in one script for each shard and round."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import msgpack

from boards.errors import Unavailable
from boards.histogram import Histogram
from boards.leaderboards import Leaderboard
from boards.order import smallest_order
from storage.generations import Generation
from storage.pages import Page, Ranking
from storage.plans import Plan, Probe
from storage.redis_server import Script
from storage.shard import Shard, Stale, as_state
from storage.state import CLOCK, EPOCH, State

PROBE = Script("probe", "no-writes")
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
            probes: list[Probe] = []
            asked = []
            for index, replies in waiting:
                try:
                    more = plans[index].send(replies)
                except StopIteration as finished:
                    pages[index] = finished.value
                else:
                    asked.append((index, len(probes), len(probes) + len(more)))
                    probes += more
            answers = await self._probe(probes) if probes else []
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
        for entry in page.entries:
            homes[self.generation.home_of(entry[1].decode())].append(entry[1])
        profiles: dict[bytes, bytes | None] = {}
        for shard, players in homes.items():
            stored = await shard.ask(self._epoch(shard), "HMGET", shard.profiles_key, *players)
            profiles.update(zip(players, stored, strict=True))
        page.entries = [(key, player, profiles[player], notes) for key, player, _, notes in page.entries]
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

    async def _probe(self, probes: list[Probe]) -> list[Any]:
        shares: dict[int, dict[Ranking, list[int]]] = {}
        for index, (shard, ranking, _) in enumerate(probes):
            shares.setdefault(shard, {}).setdefault(ranking, []).append(index)
        answers: list[Any] = [None] * len(probes)
        calls = [self._probe_shard(self.generation.shards[shard], shares[shard], probes, answers) for shard in shares]
        await (calls[0] if len(calls) == 1 else asyncio.gather(*calls))
        return answers

    async def _probe_shard(
        self, shard: Shard, share: dict[Ranking, list[int]], probes: list[Probe], answers: list[Any]
    ) -> None:
        words: list[Any] = [self.states[shard.index][EPOCH], shard.profiles_key]
        order = []
        for ranking, indexes in share.items():
            leaderboard = ranking.leaderboard
            keys = "numbers" if smallest_order(leaderboard).compact else "bytes"
            words += (
                shard.leaderboard_key(leaderboard.name),
                ranking.split,
                keys,
                leaderboard.board.ties,
                len(indexes),
            )
            for index in indexes:
                words += probes[index][2]
            order += indexes
        replies = await self._from_replica(shard, words) if shard.server.has_replicas else None
        replies = replies or await _run_probes(shard, words)
        if replies is None:
            raise Stale
        self._clocks[shard.index] = max(self._clocks[shard.index], int(replies[0]))
        for index, reply in zip(order, replies[1:], strict=True):
            answers[index] = reply

    async def _from_replica(self, shard: Shard, words: list[Any]) -> Any:
        """Nothing, unless the replica has every commit that this gateway has heard of or read."""
        needed = max(self._clocks[shard.index], int(self.states[shard.index].get(CLOCK, 0)))
        if time.monotonic() < self._shunned_until[shard.index]:
            return None
        try:
            async with asyncio.timeout(REPLICA_TIMEOUT_S):
                replies = await _run_probes(shard, words, replica=True)
        except (Unavailable, TimeoutError):
            self._shunned_until[shard.index] = time.monotonic() + SHUN_S
            return None
        return replies if replies and int(replies[0]) >= needed else None


async def _run_probes(shard: Shard, words: list[Any], replica: bool = False) -> Any:
    packed = await shard.server.run(PROBE, shard.state_key, words, replica)
    return packed and msgpack.unpackb(packed, raw=True)
