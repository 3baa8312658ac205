"""Recording a batch's markers, and finding the players whose standings they change."""

from collections.abc import Collection

from boards.leaderboards import board_of
from boards.marks import Marks
from boards.records import Ban, Closing, Freeze, Marker, Void, home_partition
from storage.books import Books, Placed
from workers.ledger.findings import Findings

PlacedMarker = tuple[int, int, Marker]


class Markers:
    """`firsts` are the batch's results, less the repeats. They must be in the ledger already."""

    def __init__(self, books: Books, findings: Findings, firsts: list[Placed], partitions: int) -> None:
        self.touched: set[str] = set()  # leaderboards that were closed or reopened
        self.reopened: set[str] = set()
        self._books = books
        self._findings = findings
        self._firsts = firsts
        self._partitions = partitions

    async def record(self, markers: list[PlacedMarker], marks: dict[int, Marks]) -> None:
        for partition, seq, marker in markers:
            if marks[partition].add(seq, marker):
                await self._books.add_marker(partition, seq, marker)
                self._findings.doubt(partition, seq, await self._affected(partition, marker))
        thaws = [(part, seq, each) for part, seq, each in markers if isinstance(each, Freeze) and not each.frozen]
        for partition in marks:
            ended = {seq: thaw for part, seq, thaw in thaws if part == partition}
            if marks[partition].frozen or ended:
                await self._follow_freezes(partition, marks[partition].frozen, ended)

    async def _affected(self, partition: int, marker: Marker) -> Collection[str]:
        if isinstance(marker, Ban):
            return [marker.player_id]
        if isinstance(marker, Void):
            return await self._books.players_of_match(partition, marker.boards, marker.match_id)
        if isinstance(marker, Closing):
            self.touched.update(marker.leaderboards)
            if marker.closed:
                return ()
            self.reopened.update(marker.leaderboards)
            # The apply worker turned away this batch's earlier results too, which the ledger has not listed.
            unlisted = self._scorers(partition, set(map(board_of, marker.leaderboards)))
            return unlisted.union(await self._books.readmit(partition, marker.leaderboards))
        if isinstance(marker, Freeze):
            return ()
        return [each for each in marker.player_ids if home_partition(each, self._partitions) == partition]

    async def _follow_freezes(self, partition: int, frozen: Collection[str], ended: dict[int, Freeze]) -> None:
        """Notes who changes behind a freeze, and doubts them all when one ends. A player too many does no harm."""
        boards = {*frozen, *(board for thaw in ended.values() for board in thaw.boards)}
        players = self._scorers(partition, boards) | self._findings.doubted_in(partition)
        if ended:
            players.update(await self._books.release_withheld(partition))
        for seq in ended:
            self._findings.doubt(partition, seq, players)
        if frozen and players:
            await self._books.withhold(partition, players)

    def _scorers(self, partition: int, boards: set[str]) -> set[str]:
        return {result.player_id for part, _, result in self._firsts if part == partition and result.board in boards}
