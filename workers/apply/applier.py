"""One worker's partitions of one shard: what counting and repairing have in common."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager

from boards.changes.rulings import Rulings
from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import leaderboard_in
from boards.definitions.periods import now_ms
from boards.scoring.tally import Tally, Wanted, changed_countries, changed_profiles
from storage.rankings.claims import Claim
from storage.rankings.commits import Commit
from storage.rankings.generations import Generation, Lane
from storage.rankings.shard import Shard, Stale
from storage.rankings.standings import StoredTally
from workers.apply.partition import Partition


class Applier:
    """After any error its memory may be ahead of Redis: drop it, and load another."""

    def __init__(self, lane: Lane, generation: Generation, claim: Claim, partitions: dict[int, Partition]) -> None:
        self.lane = lane
        self.generation = generation
        self.claim = claim
        self.partitions = partitions
        self._lock = asyncio.Lock()
        self._has_failed = False
        self.awaited_at = time.monotonic()  # when something last came by whose repair somebody may be waiting for

    @classmethod
    async def load(cls, lane: Lane, generation: Generation, shard: Shard, numbers: Collection[int]) -> "Applier":
        state = await Claim.state_of(shard)
        claim = Claim(shard, state, numbers)
        partitions = {number: Partition(number, state, Rulings(await claim.markers(number))) for number in numbers}
        return cls(lane, generation, claim, partitions)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Taken from a read to its commit. After a turn that failed, every other raises Stale.

        A commit that Redis refused leaves the fences as they were. They would not stop the next turn from storing
        what only the memory has applied, which would then be counted again.
        """
        async with self._lock:
            if self._has_failed:
                raise Stale
            try:
                yield
            except BaseException:
                self._has_failed = True
                raise

    async def commit(
        self,
        commit: Commit,
        partitions: Iterable[int],
        boards: StoredBoards,
        wanted: Wanted,
        before: StoredTally,
        after: Tally,
    ) -> None:
        """Writes the difference between two tallies, with whatever else the commit holds. `wanted` is what was read."""
        after.keep(before.sizes.__contains__)  # the others are retired
        if before.has_country_splits:
            await self._add_movers(boards, wanted, before, after)
        commit.write_tally(before, after, now_ms())
        await self.claim.commit(commit, partitions)

    async def _add_movers(self, boards: StoredBoards, read: Wanted, before: StoredTally, after: Tally) -> None:
        """A player whose country changes moves on every open leaderboard, so both tallies need those standings."""
        moved = changed_countries(before, after, changed_profiles(before, after))
        if not moved:
            return
        wanted: Wanted = defaultdict(list)
        for table, players in (await self.claim.country_tables(moved)).items():
            leaderboard = leaderboard_in(boards, table)
            if leaderboard:
                unread = set(players).difference(read.get(leaderboard, ()))
                if unread:
                    wanted[leaderboard] += unread
        if wanted:
            elsewhere = (await self.claim.read(wanted, [])).tally
            before.sizes = elsewhere.sizes | before.sizes
            before.include(elsewhere)
            after.include(elsewhere)
