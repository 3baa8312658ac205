"""Filling a new generation from one snapshot of the ledger."""

from collections import defaultdict
from collections.abc import Collection

from boards.changes.rulings import Rulings
from boards.definitions.leaderboards import Leaderboard, find_leaderboard
from boards.definitions.periods import now_ms
from boards.errors import Unavailable
from boards.records import INDEX_BITS, fingerprint, home_partition
from boards.scoring.refold import refold_as_shown
from boards.scoring.tally import Tally
from pubsub.log import Positions
from storage.ledger.jobs import Jobs
from storage.ledger.periods import KeyRange, Periods
from storage.ledger.reading import Bookmarks, Ledger
from storage.ledger.totals import Totals
from storage.rankings.building import Builder
from storage.rankings.facts import closed_fact, frozen_fact, ranking_fact
from storage.rankings.fingerprints import sighting_of
from storage.rankings.generations import Generation, Lane
from storage.rankings.retiring import Switchover
from storage.rankings.shard import Shard
from workers.maintenance.switches import due_by, switchover_of
from workers.stores import Progress, Stores


class Loader:
    """The ledger's connection must be in a snapshot, and the catalog at least as new as that."""

    def __init__(self, stores: Stores, ledger: Ledger, lane: Lane, generation: Generation, progress: Progress) -> None:
        self._stores = stores
        self._boards = stores.catalog.stored
        self._ledger = ledger
        self._lane = lane
        self._generation = generation
        self._progress = progress
        self._builder = Builder(generation, now_ms())

    async def load(self, recorded: Bookmarks) -> None:
        positions = await self._starting_positions(recorded)
        is_at_end = positions == recorded.positions
        switchover, has_whole_totals = await self._switchover(positions)
        began = await self._open_periods(set(switchover.retired))
        await self._builder.begin()
        try:
            rulings = await self._load_partitions(positions, recorded.seals if is_at_end else {})
            if is_at_end and has_whole_totals and not any(partition.frozen for partition in rulings):
                await self._load_totals(began)
                await self._load_profiles()
            else:
                await self._load_histories(rulings, positions, set(switchover.retired))
            await self._builder.set_began(began.items())
            await self._load_fingerprints(positions)
            await self._builder.finish(switchover)
        finally:
            await self._builder.abandon()

    async def _starting_positions(self, recorded: Bookmarks) -> Positions:
        """A delayed lane starts from a time that its audience may already see."""
        if await self._stores.log.gaps(*recorded):
            raise Unavailable("the score log no longer holds the next record that the ledger needs")
        if not self._lane.delay:
            return recorded.positions
        starts = await self._stores.log.starts()
        earlier = await self._ledger.checkpoint(now_ms() - self._lane.delay * 1000)
        return {part: min(max(start, earlier.get(part, 0)), recorded.positions[part]) for part, start in starts.items()}

    async def _switchover(self, positions: Positions) -> tuple[Switchover, bool]:
        """Which tables are to be served, and whether the ledger's totals are whole under every board's present rules.

        If they are not, the lane is folded from the histories, so its tables are whole either way.
        """
        jobs = Jobs(self._ledger.connection)
        switches = due_by(await jobs.switches_after(0), positions)
        switchover = await switchover_of(self._ledger.connection, self._boards, self._lane, switches)
        are_whole = not await jobs.unfinished()
        for board in self._boards.values():
            if board.ranking != board.first_ranking and self._lane.holds(board):
                are_whole = are_whole and await jobs.has_whole_totals(board)
                switchover.facts |= ranking_fact(board.key, board.ranking)
        return switchover, are_whole

    async def _open_periods(self, retired: Collection[str]) -> dict[Leaderboard, int]:
        """The lane's leaderboards that are kept in Redis, each with when it began."""
        began = {}
        for period in await Periods(self._ledger.connection).within(KeyRange()):
            leaderboard = find_leaderboard(self._boards, period.leaderboard)
            if leaderboard and self._lane.holds(leaderboard.board) and leaderboard.table not in retired:
                began[leaderboard] = leaderboard.began_at(period.began_at)
        return began

    async def _load_partitions(self, positions: Positions, seals: dict[int, str]) -> list[Rulings]:
        every = []
        for partition, markers in sorted((await self._ledger.markers({}, positions)).items()):
            rulings, facts = Rulings(markers), dict[str, str]()
            for board in rulings.frozen:
                facts |= frozen_fact(board, partition, rulings.reveal_counts(board))
            for family in rulings.closed if partition == 0 else ():
                facts |= closed_fact(family, True)
            await self._builder.add_partition(partition, positions[partition], seals.get(partition, ""), markers, facts)
            every.append(rulings)
        return every

    async def _load_totals(self, leaderboards: Collection[Leaderboard]) -> None:
        size, totals = await self._ledger.estimate_rows("totals"), Totals(self._ledger.connection)
        for by_country in (False, True):
            alike = [found for found in leaderboards if ("country" in found.board.split_by) == by_country]
            async for tally in totals.stream(alike, with_profiles=by_country):
                await self._builder.add_tallies(self._by_shard(tally), with_profiles=False)
                self._progress("Loading standings", sum(map(len, tally.standings.values())), size)

    async def _load_profiles(self) -> None:
        size = await self._ledger.estimate_rows("profiles")
        async for rows in self._ledger.profiles():
            shares: defaultdict[Shard, list[tuple[str, bytes]]] = defaultdict(list)
            for row in rows:
                shares[self._generation.home_of(row[0])].append(row)
            await self._builder.add_profiles(shares)
            self._progress("Loading profiles", len(rows), size)

    async def _load_histories(self, rulings: list[Rulings], positions: Positions, retired: Collection[str]) -> None:
        size = await self._ledger.estimate_rows("results")
        async for players in self._ledger.players():
            histories, tallies = await self._ledger.histories(players, positions), defaultdict[Shard, Tally](Tally)
            for player, history in histories.items():
                partition = home_partition(player, len(rulings))
                refold_as_shown(
                    self._boards, rulings[partition], player, history, tallies[self._generation.shard_of(partition)]
                )
            for tally in tallies.values():
                tally.keep(lambda leaderboard: self._lane.holds(leaderboard.board) and leaderboard.table not in retired)
            await self._builder.add_tallies(tallies, with_profiles=True)
            self._progress("Folding results", sum(map(len, histories.values())), size)

    async def _load_fingerprints(self, positions: Positions) -> None:
        policy, shards = self._stores.policy, self._generation.shards
        size = await self._ledger.estimate_rows("results")
        fits_budget = size < policy.fingerprint_budget * len(shards)
        since = 0 if fits_budget else now_ms() - int(policy.fingerprint_keep_seconds * 1000)
        stops = [positions[partition] << INDEX_BITS for partition in sorted(positions)]
        async for rows in self._ledger.fingerprints(since):
            shares: list[list[tuple[str, int]]] = [[] for _ in shards]
            for partition, seq, board, match_id, stored, scorer in rows:
                if seq < stops[partition]:
                    # Schema 1 stored a team's fingerprint by its team, so it is worked out again.
                    mark = fingerprint(board, match_id, "", scorer) if scorer else stored
                    shares[partition % len(shards)].append((match_id, mark))
            sightings = {shard: sighting_of(shares[shard.index], policy.fingerprint_bits) for shard in shards}
            await self._builder.add_fingerprints(sightings)
            self._progress("Loading fingerprints", len(rows), size)

    def _by_shard(self, tally: Tally) -> dict[Shard, Tally]:
        if len(self._generation.shards) == 1:
            return {self._generation.shards[0]: tally}
        shares: defaultdict[Shard, Tally] = defaultdict(Tally)
        for leaderboard, standings in tally.standings.items():
            for player, standing in standings.items():
                shares[self._generation.home_of(player)].standings[leaderboard][player] = standing
        for share in shares.values():
            share.profiles = tally.profiles
        return shares
