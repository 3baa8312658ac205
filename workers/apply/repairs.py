"""Repairs: refolding from the ledger the players whose standings in Redis may be wrong.

The ledger lists a repair for each player whom an operator's change touches, and for each repeat. Redis lists each
fingerprint hit. A repeat that both saw needs nothing; one that only the ledger saw was counted twice; and a hit that
the ledger did not see was a collision.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import find_leaderboard
from boards.records import INDEX_BITS, Entry
from boards.scoring.refold import History, reachable_standings, refold_as_shown
from boards.scoring.tally import Tally, Wanted
from storage.ledger.reading import Ledger, ListedRepair, RepairRange
from storage.rankings.commits import Commit, RecordKey
from storage.rankings.standings import StoredTally
from workers.apply.applier import Applier
from workers.apply.partition import Partition
from workers.messages import open_message
from workers.stores import Stores

PAGE = 500  # repairs at a time, so that a large correction leaves room for live results


@dataclass
class RepairPage:
    """One partition's next repairs."""

    horizon: int  # the offset up to which both stores have come
    last: RecordKey | None  # where the page ends, if more lie between there and the horizon
    # The players to refold, each with the leaderboards on which Redis may have them though their history does not say
    # so.
    players: dict[str, set[str]] = field(default_factory=dict)


def next_page(listed: list[ListedRepair], hits: list[RecordKey], horizon: int) -> RepairPage:
    """Compares the first PAGE of each store's list.

    A list that is full may go on, so the page ends where the earlier of the full ones does. Up to there both are whole.
    """
    repairs = {RecordKey(repair.seq, repair.player_id): repair for repair in listed}
    page = RepairPage(horizon, min((max(keys) for keys in (repairs, hits) if len(keys) == PAGE), default=None))
    seen_by_redis = set(hits)
    for key in repairs.keys() | seen_by_redis:
        repair = repairs.get(key)
        is_agreed_repeat = repair is not None and repair.repeat and key in seen_by_redis
        if not is_agreed_repeat and (page.last is None or key <= page.last):
            page.players.setdefault(key.player_id, set()).update(repair.elsewhere if repair else ())
    return page


class Repairing:
    """One page of repairs for each of an applier's partitions."""

    def __init__(self, stores: Stores, applier: Applier) -> None:
        self._stores = stores
        self._applier = applier
        self._pages: dict[int, RepairPage] = {}
        self._histories: dict[str, History] = defaultdict(list)

    @property
    def has_more(self) -> bool:
        return any(page.last for page in self._pages.values())

    async def find(self) -> None:
        """Changes nothing, and holds nothing up while it waits for PostgreSQL."""
        async with self._applier.turn():
            partitions = self._applier.partitions.values()
            applied = {partition.number: partition.position for partition in partitions}
            unsettled = [partition for partition in partitions if partition.settled < partition.position]
        if not unsettled:
            return
        async with self._stores.postgres.connection() as connection:
            ledger = Ledger(connection)
            recorded = await ledger.positions()  # read first: what lies before these positions is then complete
            horizons = {number: min(position, applied.get(number, 0)) for number, position in recorded.items()}
            ready = [partition for partition in unsettled if horizons.get(partition.number, 0) > partition.settled]
            if ready:
                await self._read_pages(ledger, ready, horizons)
            players = {player for page in self._pages.values() for player in page.players}
            if players:
                self._histories = await ledger.histories(players, horizons)

    async def make(self) -> None:
        """Refolds the players who were found, and commits them with how far each partition is now settled."""
        applier, boards = self._applier, self._stores.catalog.stored
        async with applier.turn():
            pages = {number: page for number, page in self._pages.items() if self._has_tail_for(number, page)}
            if not pages:
                return
            after, commit = Tally(), Commit(applier.claim.shard)
            for number, page in pages.items():
                self._refold(boards, applier.partitions[number], page, after)
                self._move_on(applier.partitions[number], page, commit)
            players = [player for page in pages.values() for player in page.players]
            wanted = self._wanted(boards, list(pages.values()))
            before = (await applier.claim.read(wanted, players)).tally if players else StoredTally()
            await applier.commit(commit, pages, boards, wanted, before, after)

    async def _read_pages(self, ledger: Ledger, partitions: list[Partition], horizons: dict[int, int]) -> None:
        """One query and one script for all partitions, since nearly always there is nothing."""
        stops = {partition.number: RecordKey(horizons[partition.number] << INDEX_BITS) for partition in partitions}
        ranges = [RepairRange(one.number, *one.last_repair, stops[one.number].seq) for one in partitions]
        listed: defaultdict[int, list[ListedRepair]] = defaultdict(list)
        for repair in await ledger.repairs(ranges, PAGE):
            listed[repair.partition].append(repair)
        for number, hits in (await self._applier.claim.hits(stops, PAGE)).items():
            page = next_page(listed[number], hits, horizons[number])
            if self._has_tail_for(number, page):
                self._pages[number] = page

    def _has_tail_for(self, number: int, page: RepairPage) -> bool:
        """Whether the ledger and the tail together have the whole history.

        If not, the ledger must come further first.
        """
        return not page.players or self._applier.partitions[number].tail_start <= page.horizon

    def _refold(self, boards: StoredBoards, partition: Partition, page: RepairPage, after: Tally) -> None:
        if page.players:
            self._add_tail(partition, page)
        for player in page.players:
            refold_as_shown(boards, partition.rulings, player, self._histories[player], after)

    def _add_tail(self, partition: Partition, page: RepairPage) -> None:
        """What the ledger has yet to see is taken as the applier took it. If that was wrong, a later repair says so."""
        for delivery, skipped in partition.tail:
            if delivery.offset >= page.horizon:
                for seq, record in open_message(delivery).numbered():
                    if isinstance(record, Entry) and record.player_id in page.players and seq not in skipped:
                        self._histories[record.player_id].append((seq, record))

    def _move_on(self, partition: Partition, page: RepairPage, commit: Commit) -> None:
        commit.drop_hits(partition.number, page.last or RecordKey(page.horizon << INDEX_BITS))
        if page.players:
            commit.announce_behind_freeze(partition.rulings.frozen)
        if page.last:
            partition.last_repair = page.last
            commit.settle_some(partition.number, page.last)
        else:
            partition.settle(commit, page.horizon)
        partition.drop_tail(page.horizon)

    def _wanted(self, boards: StoredBoards, pages: list[RepairPage]) -> Wanted:
        """Every standing in this lane that the players have or should have, so only their own leaderboards are read."""
        elsewhere = {player: keys for page in pages for player, keys in page.players.items()}
        wanted = reachable_standings(boards, {player: self._histories[player] for player in elsewhere})
        for player, keys in elsewhere.items():
            for key in keys:
                leaderboard = find_leaderboard(boards, key)
                if leaderboard:
                    wanted[leaderboard].append(player)
        return {
            leaderboard: players
            for leaderboard, players in wanted.items()
            if self._applier.lane.holds(leaderboard.board)
        }
