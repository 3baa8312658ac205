"""A league's part in recording a batch: who waits for a cohort, the tables at a period's end, and placements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from boards.definitions.board import Board, StoredBoards
from boards.definitions.leaderboards import Leaderboard, calendar_of
from boards.definitions.periods import THE_END
from boards.records import Clearing, Erasure, Marker, Placement, home_partition
from boards.scoring.order import byte_order
from boards.scoring.refold import meant_for
from boards.scoring.standings import is_ranked, seat_of
from boards.scoring.tally import Tally, Wanted
from storage.ledger.leagues import LeaguePlayers
from storage.ledger.periods import KeyRange
from storage.ledger.totals import Totals
from storage.ledger.writing import LedgerWriter, Placed
from workers.ledger.findings import Findings
from workers.messages import OpenedMessage


def cut_at_period_ends(leagues: Sequence[Board], messages: list[OpenedMessage]) -> Iterator[list[OpenedMessage]]:
    """Parts of a batch that each lie wholly before or wholly after the end of any league's period."""
    start, turns_at = 0, _next_turn(leagues, messages[0].sent_at)
    for index, message in enumerate(messages):
        if message.sent_at >= turns_at:
            yield messages[start:index]
            start, turns_at = index, _next_turn(leagues, message.sent_at)
    yield messages[start:]


def _next_turn(leagues: Sequence[Board], ms: int) -> int:
    return min((calendar_of(board).next_turn(ms) for board in leagues), default=THE_END)


class LeagueRecorder:
    """It serves one batch, which was sent at `now_ms`."""

    def __init__(
        self, boards: StoredBoards, writer: LedgerWriter, findings: Findings, partitions: int, now_ms: int
    ) -> None:
        self._boards = boards
        self._writer = writer
        self._findings = findings
        self._partitions = partitions
        self._now_ms = now_ms
        self._players = LeaguePlayers(writer.connection)
        self._forgotten_at: dict[
            tuple[int, str], int
        ] = {}  # the seq of an erasure or a clearing, by partition and subject

    async def forget(self, markers: Sequence[Placed[Marker]], erasures: Sequence[Placed[Erasure]]) -> None:
        """Takes away the seats of erased players and of removed periods. It comes before the totals change."""
        for erasure in erasures:
            await self._players.erase(erasure.record.player_id)
            self._forgotten_at[erasure.partition, f"player {erasure.record.player_id}"] = erasure.seq
        for marker in markers:
            if isinstance(marker.record, Clearing):
                key = marker.record.leaderboard
                await self._players.delete(KeyRange(key, key), marker.partition)
                self._forgotten_at[marker.partition, f"period {key}"] = marker.seq

    async def note_totals(self, before: Tally, after: Tally) -> None:
        """Lists the players who need a cohort. Once a period has ended, it keeps what its totals were until then."""
        for leaderboard in before.standings.keys() | after.standings.keys():
            if leaderboard.league:
                has_ended = leaderboard.span.end <= self._now_ms
                homes = {}
                for player_id, standing in after.standings[leaderboard].items():
                    if is_ranked(standing) and not seat_of(standing):
                        homes[player_id] = home_partition(player_id, self._partitions)
                await self._players.add_waiting(leaderboard.key, leaderboard.span.start, has_ended, homes)
                if has_ended:
                    await self._keep_end_keys(leaderboard, before)

    async def record(self, placements: Sequence[Placed[Placement]]) -> tuple[Tally, Tally]:
        """Takes the placements of players who wait for one, and returns their standings before and after.

        Any other is a repeat, or came after an erasure. Redis may have taken it, so its player is repaired.
        """
        firsts: dict[tuple[str, str, str], Placed[Placement]] = {}
        for placed in placements:
            if not self._is_forgotten(placed):
                firsts.setdefault((placed.record.board, placed.record.period, placed.record.player_id), placed)
        candidates = list(firsts.values())
        taken = [candidates[index] for index in sorted(await self._players.seat([one.record for one in candidates]))]
        await self._writer.add_entries(taken)
        taken_at = {(placed.partition, placed.seq) for placed in taken}
        for placed in placements:
            if (placed.partition, placed.seq) not in taken_at:
                elsewhere = meant_for(self._boards, placed.record)
                self._findings.repair(placed.partition, placed.seq, [placed.record.player_id], elsewhere)
        return await self._placed_totals([placed.record for placed in taken])

    def _is_forgotten(self, placed: Placed[Placement]) -> bool:
        placement = placed.record
        subjects = f"player {placement.player_id}", f"period {placement.board}:{placement.period}"
        return any(placed.seq < self._forgotten_at.get((placed.partition, subject), 0) for subject in subjects)

    async def _placed_totals(self, placements: list[Placement]) -> tuple[Tally, Tally]:
        wanted: Wanted = defaultdict(list)
        for placement in placements:
            for leaderboard in meant_for(self._boards, placement):
                wanted[leaderboard].append(placement.player_id)
        before = await Totals(self._writer.connection).read(wanted, ())
        after = before.copy()
        for placement in placements:
            after.place(placement, meant_for(self._boards, placement))
        return before, after

    async def _keep_end_keys(self, leaderboard: Leaderboard, before: Tally) -> None:
        key_of = byte_order(leaderboard).key
        keys = {}
        for player_id, standing in before.standings[leaderboard].items():
            keys[player_id] = key_of(standing) if is_ranked(standing) else None
        await self._players.keep_end_keys(leaderboard, keys)
