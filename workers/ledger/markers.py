"""Recording a batch's markers, and finding the players whose standings they change."""

from collections.abc import Collection

from boards.changes.rulings import Rulings
from boards.definitions.leaderboards import board_of
from boards.records import Ban, Closing, Freeze, Marker, Void, home_partition
from storage.ledger.writing import LedgerWriter, Placed
from workers.ledger.findings import Findings

PlacedMarker = tuple[int, int, Marker]


class Markers:
    """`firsts` are the batch's results, less the repeats. They must be in the ledger already."""

    def __init__(self, writer: LedgerWriter, findings: Findings, firsts: list[Placed], partitions: int) -> None:
        self.touched: set[str] = set()  # leaderboards that were closed or reopened
        self.reopened: set[str] = set()
        self._writer = writer
        self._findings = findings
        self._firsts = firsts
        self._partitions = partitions

    async def record(self, markers: list[PlacedMarker], rulings: dict[int, Rulings]) -> None:
        for partition, seq, marker in markers:
            if rulings[partition].add(seq, marker):
                await self._writer.add_marker(partition, seq, marker)
                self._findings.doubt(partition, seq, await self._affected(partition, marker))
        thaws = [(part, seq, each) for part, seq, each in markers if isinstance(each, Freeze) and not each.frozen]
        for partition in rulings:
            ended = {seq: thaw for part, seq, thaw in thaws if part == partition}
            if rulings[partition].frozen or ended:
                await self._follow_freezes(partition, rulings[partition].frozen, ended)

    async def _affected(self, partition: int, marker: Marker) -> Collection[str]:
        if isinstance(marker, Ban):
            return [marker.player_id]
        if isinstance(marker, Void):
            return await self._writer.players_of_match(partition, marker.boards, marker.match_id)
        if isinstance(marker, Closing):
            self.touched.update(marker.leaderboards)
            if marker.closed:
                return ()
            self.reopened.update(marker.leaderboards)
            # The apply worker turned away this batch's earlier results too, which the ledger has not listed.
            unlisted = self._scorers(partition, set(map(board_of, marker.leaderboards)))
            return unlisted.union(await self._writer.readmit(partition, marker.leaderboards))
        if isinstance(marker, Freeze):
            return ()
        return [each for each in marker.player_ids if home_partition(each, self._partitions) == partition]

    async def _follow_freezes(self, partition: int, frozen: Collection[str], ended: dict[int, Freeze]) -> None:
        """Extras who changes behind a freeze, and doubts them all when one ends. A player too many does no harm."""
        boards = {*frozen, *(board for thaw in ended.values() for board in thaw.boards)}
        players = self._scorers(partition, boards) | self._findings.doubted_in(partition)
        if ended:
            players.update(await self._writer.release_withheld(partition))
        for seq in ended:
            self._findings.doubt(partition, seq, players)
        if frozen and players:
            await self._writer.withhold(partition, players)

    def _scorers(self, partition: int, boards: set[str]) -> set[str]:
        return {result.player_id for part, _, result in self._firsts if part == partition and result.board in boards}
