"""Recording one batch of the log in the ledger."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from boards.changes.rulings import Reach, Rulings
from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import Leaderboard
from boards.events.kinds import held_event
from boards.records import (
    Adjustment,
    Audit,
    Entry,
    Erasure,
    Marker,
    Placement,
    ProfileChange,
    Refold,
    Rejected,
    Result,
    Verdict,
    home_partition,
)
from boards.scoring.refold import reachable_standings, refold
from boards.scoring.tally import Tally, Wanted
from storage.ledger.events import Events
from storage.ledger.names import NameIndex
from storage.ledger.reading import PLAYERS_PAGE
from storage.ledger.totals import Totals
from storage.ledger.writing import NOT_COUNTED, LedgerWriter, Placed, review_id
from workers.leagues.recording import LeagueRecorder
from workers.ledger.findings import Findings
from workers.ledger.markers import MarkerRecorder
from workers.ledger.results import ResultRecorder
from workers.messages import OpenedMessage


class LedgerBatch:
    """Records a batch within one transaction.

    It updates `rulings` as it goes, so after an error they must be read again.
    """

    def __init__(
        self, boards: StoredBoards, writer: LedgerWriter, rulings: dict[int, Rulings], partitions: int, now_ms: int
    ) -> None:
        self._boards = boards
        self._writer = writer
        self._rulings = rulings
        self._partitions = partitions
        self._totals = Totals(writer.connection)
        self._findings = Findings()
        self._leagues = LeagueRecorder(boards, writer, self._findings, partitions, now_ms)
        self._now_ms = now_ms

    async def record(self, messages: list[OpenedMessage]) -> None:
        results: list[Placed[Result]] = []
        others: list[Placed[Any]] = []
        for message in messages:
            partition = message.delivery.partition
            for seq, record in message.numbered():
                if isinstance(record, Result):
                    results.append(Placed(partition, seq, record))
                else:
                    others.append(Placed(partition, seq, record))
        firsts = await ResultRecorder(self._boards, self._writer, self._findings).record(results)
        await self._note_unusual([placed for placed in firsts if placed.record.held or placed.record.revision])
        entries = await self._add_others(others)
        markers = [placed for placed in others if isinstance(placed.record, Marker)]
        recorder = MarkerRecorder(self._boards, self._writer, self._findings, firsts, self._partitions)
        await recorder.record(markers, self._rulings)
        erasures = [placed for placed in entries if isinstance(placed.record, Erasure)]
        await self._note_where_erased_stood(erasures)
        await self._leagues.forget(markers, erasures)

        changes = [placed for placed in entries if isinstance(placed.record, ProfileChange)]
        await self._count(sorted([*firsts, *changes], key=lambda placed: placed.seq) if changes else firsts)
        to_refold = list(self._findings.to_refold)
        for start in range(0, len(to_refold), PLAYERS_PAGE):
            await self._refold(to_refold[start : start + PLAYERS_PAGE])
        placements = [placed for placed in others if isinstance(placed.record, Placement)]
        if placements:
            self._touch(await self._totals.write(*await self._leagues.record(placements)))

        now_ms = self._now_ms
        await self._findings.write_lists(self._writer, now_ms)
        for placed in erasures:
            await self._writer.erase(placed.record.player_id, placed.seq)
            await NameIndex(self._writer.connection).erase(placed.record.player_id)
            await Events(self._writer.connection).erase(placed.record.player_id)
        await self._announce_held([placed for placed in firsts if placed.record.held], erasures)
        await self._findings.write_shared_rows(self._writer, now_ms)

    async def _note_unusual(self, results: list[Placed[Result]]) -> None:
        """Held and replacing results count by a refold, if at all."""
        for placed in results:
            self._findings.repair(placed.partition, placed.seq, [placed.record.player_id])
        await self._writer.add_reviews(placed for placed in results if placed.record.held and not placed.record.scorer)

    async def _announce_held(self, held: list[Placed[Result]], erasures: list[Placed[Erasure]]) -> None:
        """An event for each report that waits for review, unless its player was erased later in the batch."""
        erased_at = {placed.record.player_id: placed.seq for placed in erasures}
        events = []
        for placed in held:
            result, board = placed.record, self._boards.get(placed.record.board)
            if board is None or result.scorer or result.revision or placed.seq < erased_at.get(result.player_id, 0):
                continue
            if not self._rulings[placed.partition].last_void(board.key, result.match_id):
                events.append(held_event(board, result, review_id(result)))
        await Events(self._writer.connection).add(events)

    async def _add_others(self, others: list[Placed[Any]]) -> list[Placed[Any]]:
        """Records all but results, markers and placements. Returns the entries among them."""
        entries = []
        for placed in others:
            partition, seq, record = placed.partition, placed.seq, placed.record
            if isinstance(record, Rejected):
                self._findings.reject(partition, record.reason, record)
            if isinstance(record, Adjustment | Verdict | Erasure | Refold):
                self._findings.repair(partition, seq, [record.player_id])
            if isinstance(record, Erasure) and not await self._writer.is_new_erasure(record.revision, partition, seq):
                continue
            if isinstance(record, Entry) and not isinstance(record, Placement):
                entries.append(placed)
        await self._writer.add_entries(entries)
        await self._writer.add_audit(placed.record for placed in others if isinstance(placed.record, Audit))
        await self._writer.decide_reviews([placed.record for placed in entries if isinstance(placed.record, Verdict)])
        return entries

    async def _note_where_erased_stood(self, erasures: list[Placed[Erasure]]) -> None:
        """Their histories are about to go, and the apply workers must know which leaderboards to take them off."""
        for placed in erasures:
            players = [placed.record.player_id]
            reached = reachable_standings(self._boards, await self._writer.histories(players))
            self._findings.repair(placed.partition, placed.seq, players, reached)

    async def _count(self, entries: Sequence[Placed[Any]]) -> None:
        """Counts results and profile changes on to the totals, for the players who are not to be refolded anyway."""
        counted: list[tuple[Placed[Any], tuple[Leaderboard, ...]]] = []
        wanted: Wanted = defaultdict(list)
        to_refold = self._findings.to_refold
        for placed in entries:
            entry = placed.record
            leaderboards = self._judge(placed) if isinstance(entry, Result) else ()
            if entry.player_id not in to_refold:
                counted.append((placed, leaderboards))
                for leaderboard in leaderboards:
                    wanted[leaderboard].append(entry.player_id)
        before = await self._totals.read(
            wanted, {placed.record.player_id for placed, _ in counted if placed.record.profile}
        )
        after = before.copy()
        for placed, leaderboards in counted:
            entry = placed.record
            if isinstance(entry, ProfileChange):
                after.update_profile(entry, None)
                continue
            after.count(entry, leaderboards)
            if entry.profile:
                scope = self._rulings[placed.partition].scope_of(self._boards.get(entry.board), entry, placed.seq)
                after.update_profile(entry, scope)
        self._touch(wanted)
        await self._write(before, after)

    def _judge(self, placed: Placed[Result]) -> tuple[Leaderboard, ...]:
        """Where a result counts. A report that does not reach all of its leaderboards is listed as set aside."""
        result, rulings = placed.record, self._rulings[placed.partition]
        board = self._boards.get(result.board)
        if board is None:
            self._findings.reject(placed.partition, "its board does not exist", result)
            return ()
        reach = rulings.reach(board, result, placed.seq)
        if reach.objection and not result.revision:
            self._list_objection(placed, rulings.reach(board, result, placed.seq, before=placed.seq))
        return reach.leaderboards

    def _list_objection(self, placed: Placed[Result], on_arrival: Reach) -> None:
        partition, result = placed.partition, placed.record
        if on_arrival.objection in ("voided", "replaced") and not result.scorer:
            self._findings.reject(partition, "an operator has voided or replaced its match", result)
        if on_arrival.is_between_periods and not result.scorer:
            self._findings.reject(partition, "not counted in the scheduled window: its time is in no period", result)
        for leaderboard in on_arrival.closed:
            self._findings.reject(partition, f"{NOT_COUNTED}{leaderboard.name}: it is closed", result, leaderboard.key)

    async def _refold(self, players: list[str]) -> None:
        histories, after = await self._writer.histories(players), Tally()
        for player, history in histories.items():
            refold(self._boards, self._rulings[home_partition(player, self._partitions)], history, after)
        await self._writer.forget_misfits(players)
        reachable = reachable_standings(self._boards, histories)
        # Behind a freeze, a final table can change though the totals do not.
        frozen = {board for rulings in self._rulings.values() for board in rulings.frozen}
        self._mark_if_closed(leaderboard for leaderboard in reachable if leaderboard.board.source in frozen)
        await self._write(await self._totals.read(reachable, players), after)

    async def _write(self, before: Tally, after: Tally) -> None:
        await self._leagues.note_totals(before, after)
        self._touch(await self._totals.write(before, after))
        for record, leaderboard, reason in after.set_aside:
            listed = record if isinstance(record, Result) else _as_result(record)
            partition = home_partition(record.player_id, self._partitions)
            self._findings.reject(partition, f"{NOT_COUNTED}{leaderboard.name}: {reason}", listed)

    def _touch(self, leaderboards: Iterable[Leaderboard]) -> None:
        new = set(leaderboards) - self._findings.touched
        self._findings.touched |= new
        self._mark_if_closed(new)

    def _mark_if_closed(self, leaderboards: Iterable[Leaderboard]) -> None:
        families = {leaderboard.family for leaderboard in leaderboards}
        for rulings in self._rulings.values():
            self._findings.unranked |= families & rulings.closed.keys()


def _as_result(adjustment: Adjustment) -> Result:
    """An adjustment in the form in which the rejected list keeps things."""
    name, at = f"adjustment {adjustment.adjustment_id}", adjustment.occurred_at
    return Result(adjustment.board, name, adjustment.player_id, adjustment.points, adjustment.decimals, at, at)
