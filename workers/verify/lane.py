"""Checking one lane of Redis."""

from collections.abc import AsyncIterator

from boards.definitions.board import Board, StoredBoards
from boards.definitions.leaderboards import Leaderboard, leaderboard_in
from boards.records import home_partition
from boards.scoring.refold import reachable_standings, refold_as_shown
from boards.scoring.tally import Tally, Wanted
from pubsub.log import Positions
from storage.ledger.reading import Ledger, RulingsFollower
from storage.rankings.facts import Facts
from storage.rankings.generations import Generation, Lane
from storage.rankings.inspection import Inspection, Misplaced
from storage.rankings.shard import Shard
from storage.rankings.state import settled_of
from workers.stores import Progress
from workers.verify.differences import Difference, compare
from workers.verify.positions import until

RECHECKS = 2


class LaneCheck:
    """Compares a lane with the histories as they stood at the lane's own positions."""

    def __init__(self, ledger: Ledger, boards: StoredBoards, lane: Lane, generation: Generation, facts: Facts) -> None:
        self._ledger = ledger
        self._boards = boards
        self._lane = lane
        self._generation = generation
        self._facts = facts
        self._follower = RulingsFollower()

    async def settled(self) -> Positions:
        return settled_of(await self._generation.states())

    async def check(self, players: list[str], also: Leaderboard | None = None) -> list[Difference]:
        """A difference may be a correction that is on its way, so it counts only if it outlasts that."""
        found = []
        for shard in self._generation.shards:
            suspects = [player for player in players if self._generation.home_of(player) is shard]
            differences: list[Difference] = []
            for _ in range(1 + RECHECKS):
                if suspects:
                    differences, positions = await self._check_shard(shard, suspects, also)
                    suspects = list({difference.player_id for difference in differences})
                if suspects:
                    await until("apply", self.settled, positions)
            found += differences
        return found

    async def check_tables(self, progress: Progress) -> AsyncIterator[Difference]:
        """Finds entries that no standing or result accounts for, and indexes that disagree with their rankings."""
        keys = [key for key, board in self._boards.items() if self._is_current(board)]
        for shard in self._generation.shards:
            inspection = Inspection(shard)
            for table in await inspection.tables(keys):
                leaderboard = leaderboard_in(self._boards, table)
                if leaderboard:
                    async for difference in self._check_table(inspection, leaderboard, progress):
                        yield difference

    def _is_current(self, board: Board) -> bool:
        """Whether the lane has the board under its present rules. A delayed one gets them only when they are due."""
        return self._lane.holds(board) and self._facts.served_ranking(board) == board.ranking

    async def _check_table(
        self, inspection: Inspection, leaderboard: Leaderboard, progress: Progress
    ) -> AsyncIterator[Difference]:
        async for page in inspection.members(leaderboard):
            for stray in await inspection.strays(leaderboard, page):
                yield _misplaced(stray, "has a stray entry in")
            if not page.split:
                explained = (await self._reachable(page.players)).get(leaderboard, ())
                for difference in await self.check(list(set(page.players).difference(explained)), leaderboard):
                    yield difference
            progress("Looking for stray entries", len(page.members), None)
        if leaderboard.board.ties == "dense" and not await inspection.has_sound_dense_index(leaderboard):
            yield Difference("Redis", "", f"the index of dense ranks is wrong on {leaderboard.name}")
        if leaderboard.board.approximate_beyond and not await inspection.has_sound_histogram(leaderboard):
            yield Difference("Redis", "", f"the histogram of scores is wrong on {leaderboard.name}")

    async def _reachable(self, players: list[str]) -> Wanted:
        wanted = reachable_standings(self._boards, await self._ledger.histories(players))
        return {leaderboard: some for leaderboard, some in wanted.items() if self._is_checked(leaderboard)}

    def _is_checked(self, leaderboard: Leaderboard) -> bool:
        return self._is_current(leaderboard.board) and leaderboard.key not in self._facts.finals

    async def _check_shard(
        self, shard: Shard, players: list[str], also: Leaderboard | None
    ) -> tuple[list[Difference], Positions]:
        inspection = Inspection(shard)
        wanted = await self._reachable(players) | ({also: players} if also else {})
        stored, own = await inspection.standings(wanted, players)
        await until("ledger", self._ledger.positions, own)
        await self._follower.move_to(self._ledger, own)
        positions = dict.fromkeys(range(self._generation.layout.partitions), 0) | own
        expected = Tally()
        for player, history in (await self._ledger.histories(players, positions)).items():
            rulings = self._follower.rulings[home_partition(player, len(positions))]
            refold_as_shown(self._boards, rulings, player, history, expected)
        expected.keep(stored.sizes.__contains__)
        absent = [_misplaced(place, "is not in place in") for place in await inspection.absent(stored, players)]
        return compare("Redis", stored, expected) + absent, own


def _misplaced(place: Misplaced, what: str) -> Difference:
    return Difference("Redis", place.player_id, f"{what} {place.leaderboard.name} {place.split}")
