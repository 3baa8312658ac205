"""Recording a batch's markers, and finding the players whose standings they change."""

from collections.abc import Collection

from boards.changes.rulings import Rulings
from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import board_key_of, family_of
from boards.records import Ban, Clearing, Closing, Freeze, Marker, Redefinition, Result, Reveal, Void, home_partition
from storage.ledger.jobs import Job
from storage.ledger.writing import LedgerWriter, Placed
from workers.ledger.findings import Findings


class MarkerRecorder:
    """`firsts` are the batch's results, less the repeats. They must be in the ledger already."""

    def __init__(
        self,
        boards: StoredBoards,
        writer: LedgerWriter,
        findings: Findings,
        firsts: list[Placed[Result]],
        partitions: int,
    ) -> None:
        self._boards = boards
        self._writer = writer
        self._findings = findings
        self._firsts = firsts
        self._partitions = partitions

    async def record(self, markers: list[Placed[Marker]], rulings: dict[int, Rulings]) -> None:
        news = []
        thaws: dict[int, dict[int, str]] = {partition: {} for partition in rulings}  # by partition and seq: the board
        for placed in markers:
            partition, seq, marker = placed.partition, placed.seq, placed.record
            if rulings[partition].add(seq, marker):
                news.append(placed)
                self._findings.repair(partition, seq, await self._affected(partition, marker))
                if isinstance(marker, Freeze) and rulings[partition].thawed.get(marker.boards[0]) == seq:
                    thaws[partition][seq] = marker.boards[0]
        await self._writer.add_markers(news)
        for partition, ended in thaws.items():
            if rulings[partition].frozen or ended:
                await self._follow_freezes(partition, rulings[partition].frozen, ended)

    async def _affected(self, partition: int, marker: Marker) -> Collection[str]:
        """The players to refold at once. What may touch a whole table is left to a job."""
        match marker:
            case Ban():
                return [marker.player_id]
            case Void():
                board = self._boards.get(marker.boards[0])
                keys = [marker.boards[0], *(board.team_boards if board else ())]
                return await self._writer.players_of_match(partition, keys, marker.match_id)
            case Reveal():
                return [player for player in marker.player_ids if home_partition(player, self._partitions) == partition]
            case Closing():
                return await self._close_or_reopen(partition, marker)
            case Clearing():
                self._findings.jobs.append(Job(marker.leaderboard, "clear", marker.revision))
            case Redefinition():
                self._findings.jobs.append(Job(marker.board, "board", marker.revision))
        return ()

    async def _close_or_reopen(self, partition: int, closing: Closing) -> Collection[str]:
        family = closing.leaderboards[0]
        leaderboards = family_of(self._boards, family)
        self._findings.touched.update(leaderboards)
        if closing.closed:
            self._findings.unranked.add(family)
            return ()
        self._findings.jobs.append(Job(family, "reopen", closing.revision))
        turned_away = await self._writer.readmit(partition, [leaderboard.key for leaderboard in leaderboards])
        # The apply worker turned away this batch's earlier results too, which the ledger has not listed.
        return self._scorers(partition, {board_key_of(family)}).union(turned_away)

    async def _follow_freezes(self, partition: int, frozen: Collection[str], ended: dict[int, str]) -> None:
        """Notes who changes behind a freeze, and repairs them all when one ends. A player too many does no harm."""
        players = self._scorers(partition, {*frozen, *ended.values()}) | self._findings.repaired_in(partition)
        if ended:
            players.update(await self._writer.release_withheld(partition))
            self._findings.thawed.update(ended.values())
        for seq in ended:
            self._findings.repair(partition, seq, players)
        if frozen and players:
            await self._writer.withhold(partition, players)

    def _scorers(self, partition: int, sources: set[str]) -> set[str]:
        """Who has a result in this batch and partition on these boards or their team boards."""
        players = set()
        for placed in self._firsts:
            board = self._boards.get(placed.record.board)
            if placed.partition == partition and (board.source if board else placed.record.board) in sources:
                players.add(placed.record.player_id)
        return players
