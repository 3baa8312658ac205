"""Filling a new generation. No reader or worker sees it until it is finished."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from boards.definitions.leaderboards import Leaderboard
from boards.records import Marker
from boards.scoring.tally import Tally
from storage.rankings.commits import Commit
from storage.rankings.fingerprints import Fingerprints, Sighting
from storage.rankings.generations import Generation
from storage.rankings.retiring import Switchover
from storage.rankings.shard import Shard
from storage.rankings.standings import StoredTally
from storage.rankings.state import BUILDING, EPOCH, FENCE, FINGERPRINTS_SINCE, SWITCHED, Fields, token


class Builder:
    """Each write waits only for the one before, so that Redis works on one page while the next is prepared."""

    def __init__(self, generation: Generation, now_ms: int) -> None:
        self._generation = generation
        self._now_ms = now_ms
        self._writing: asyncio.Future[Any] | None = None
        self._sizes: defaultdict[Shard, dict[str, int]] = defaultdict(dict)  # of the tables so far
        # Every write checks this field, so a flush during the load cannot leave a part that passes for the whole.
        self._building = {BUILDING: token()}

    async def begin(self) -> None:
        for shard in self._generation.shards:
            commit = Commit(shard)
            commit.fields |= self._building
            await commit.run({}, announce=False)

    async def add_partition(
        self, partition: int, position: int, seal: str, markers: list[tuple[int, Marker]], facts: Fields
    ) -> None:
        commit = Commit(self._generation.shard_of(partition))
        commit.add_markers(partition, markers)
        commit.advance(partition, position, seal)
        commit.settle(partition, position)
        commit.set_facts(facts)
        commit.fields[f"{FENCE}{partition}"] = token()
        await self._write([commit])

    async def add_tallies(self, tallies: Mapping[Shard, Tally], with_profiles: bool) -> None:
        """Adds standings that are new to their shards.

        Unless `with_profiles`, profiles only say who is in which split.
        """
        commits = []
        for shard, tally in tallies.items():
            before, sizes = StoredTally(), self._sizes[shard]
            before.profiles = {} if with_profiles else tally.profiles
            for leaderboard, standings in tally.standings.items():
                before.sizes[leaderboard] = sizes.get(leaderboard.table, 0)
                sizes[leaderboard.table] = before.sizes[leaderboard] + len(standings)
            commits.append(Commit(shard))
            commits[-1].write_tally(before, tally, self._now_ms)
        await self._write(commits)

    async def add_profiles(self, profiles: Mapping[Shard, Iterable[tuple[str, bytes]]]) -> None:
        commits = []
        for shard, share in profiles.items():
            commits.append(Commit(shard))
            commits[-1].batch.add_all("HSET", shard.profiles_key, [word for row in share for word in row])
        await self._write(commits)

    async def add_fingerprints(self, sightings: Mapping[Shard, Sighting]) -> None:
        commits = []
        for shard, sighting in sightings.items():
            commits.append(Commit(shard))
            Fingerprints(shard, 0).remember(commits[-1], sighting)
        await self._write(commits)

    async def set_began(self, began: Iterable[tuple[Leaderboard, int]]) -> None:
        """Corrects when periods began. One that has no standings here stays unlisted, as it may be hidden."""
        commits = [Commit(shard) for shard in self._generation.shards]
        for leaderboard, began_at in began:
            for commit in commits:
                key = commit.shard.periods_key(leaderboard.board.key)
                commit.batch.add("ZADD", key, "XX", str(began_at), leaderboard.period)
        await self._write(commits)

    async def finish(self, switchover: Switchover) -> None:
        """Makes the generation ready, with the outcome of the switches that lie before its positions."""
        commits = [Commit(shard) for shard in self._generation.shards]
        switchover.publish(commits[0])
        for commit in commits:
            commit.batch.add_all("SADD", commit.shard.retired_key, switchover.retired)
            commit.fields |= {EPOCH: token(), FINGERPRINTS_SINCE: str(self._now_ms), SWITCHED: str(switchover.last)}
        await self._write(commits)
        await self._write([])

    async def abandon(self) -> None:
        """Waits for a write that is under way, whatever comes of it."""
        if self._writing:
            await asyncio.gather(self._writing, return_exceptions=True)

    async def _write(self, commits: list[Commit]) -> None:
        if self._writing:
            await self._writing
        self._writing = asyncio.gather(*(commit.run(self._building, announce=False) for commit in commits))
