"""Applying one batch of the log to one shard: read its standings, fold, and commit them with the new positions."""

import asyncio
import time
from collections import defaultdict

import msgspec

from boards.changes.rulings import Reach
from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import Leaderboard
from boards.records import Marker, Placement, ProfileChange, Result, fingerprint
from boards.scoring.refold import meant_for
from boards.scoring.tally import Tally, Wanted
from storage.rankings.commits import Commit, RecordKey
from storage.rankings.fingerprints import Sighting, known_on, sighting_of
from workers.apply.applier import Applier
from workers.apply.partition import AppliedMessage, Partition
from workers.messages import OpenedMessage

MAX_TAIL_BYTES = 8 << 20  # for all of a shard's partitions: seconds of a peak, by which the ledger may lag
NOWHERE = Reach(())


class Step(msgspec.Struct, gc=False):
    """A result, a profile change or a placement, with where it is to count."""

    message: AppliedMessage
    seq: int
    record: Result | ProfileChange | Placement
    leaderboards: tuple[Leaderboard, ...]
    is_frozen: bool = False  # for a placement


class Counting:
    """Counts one batch. Operators' changes only leave their markers here; their effect comes by repairs."""

    def __init__(self, applier: Applier, boards: StoredBoards, fingerprint_bits: int) -> None:
        self._applier = applier
        self._boards = boards
        self._fingerprint_bits = fingerprint_bits
        self._commit = Commit(applier.claim.shard)
        self._steps: list[Step] = []
        self._results: list[Result] = []  # those of the steps
        self._wanted: Wanted = defaultdict(list)
        self._reasons: dict[int, str] = {}  # by receipt: why a result does not count

    async def apply(self, messages: list[OpenedMessage]) -> None:
        applier, commit = self._applier, self._commit
        commit.notice.due_at = messages[0].sent_at + applier.lane.delay * 1000
        async with applier.turn():
            for message in messages:
                self._take(applier.partitions[message.delivery.partition], message)
            sighting = self._sighting(self._results)
            before, known = await applier.claim.read(self._wanted, self._profiles_to_read(), sighting)
            after = self._fold(before, sighting, known | await self._known_elsewhere())
            applier.claim.fingerprints.remember(commit, sighting)
            if self._reasons and not applier.lane.delay:
                commit.answer_receipts(self._reasons)
            partitions = {message.delivery.partition for message in messages}
            await applier.commit(commit, partitions, self._boards, self._wanted, before, after)

    def _take(self, partition: Partition, message: OpenedMessage) -> None:
        """Goes through a message in order, so that each result is judged by the markers before it."""
        applied, wanted = AppliedMessage(message.delivery, set()), self._wanted
        for seq, record in message.numbered():
            if isinstance(record, Result):
                if not record.revision:  # a replacement comes in by a repair, together with its void
                    leaderboards = self._judge(partition, seq, record)
                    self._steps.append(Step(applied, seq, record, leaderboards))
                    self._results.append(record)
                    for leaderboard in leaderboards:
                        wanted[leaderboard].append(record.player_id)
            elif isinstance(record, ProfileChange):
                self._steps.append(Step(applied, seq, record, ()))
            elif isinstance(record, Placement):
                self._take_placement(partition, applied, seq, record)
            else:
                self._applier.awaited_at = time.monotonic()
                if isinstance(record, Marker):
                    partition.add_marker(self._commit, seq, record)
        partition.advance(self._commit, applied, MAX_TAIL_BYTES // len(self._applier.partitions))

    def _take_placement(self, partition: Partition, message: AppliedMessage, seq: int, placement: Placement) -> None:
        meant = meant_for(self._boards, placement)
        leaderboards = tuple(found for found in meant if self._applier.lane.holds(found.board))
        is_frozen = placement.board in partition.rulings.frozen
        self._steps.append(Step(message, seq, placement, leaderboards, is_frozen))
        for leaderboard in leaderboards:
            self._wanted[leaderboard].append(placement.player_id)
        if is_frozen:
            partition.note_hidden_change(placement.board, seq)

    def _judge(self, partition: Partition, seq: int, result: Result) -> tuple[Leaderboard, ...]:
        """The leaderboards of this lane on which a result counts now, unless it is a repeat."""
        board, rulings = self._boards.get(result.board), partition.rulings
        reach = rulings.reach(board, result, seq) if board and self._applier.lane.holds(board) else NOWHERE
        if result.receipt and (reach.objection or result.held):
            self._reasons[result.receipt] = reach.objection or "held"
        leaderboards = () if result.held else reach.leaderboards
        if board and board.source in rulings.frozen:
            result.profile = None
            partition.note_hidden_change(board.source, seq)
            self._applier.awaited_at = time.monotonic()
            return rulings.shown(leaderboards, result.player_id)
        return leaderboards

    def _sighting(self, results: list[Result]) -> Sighting:
        marks = [
            (one.match_id, fingerprint(one.board, one.match_id, one.player_id, one.scorer, one.provisional))
            for one in results
        ]
        return sighting_of(marks, self._fingerprint_bits)

    def _profiles_to_read(self) -> list[str]:
        players = {step.record.player_id for step in self._steps if step.record.profile}
        for leaderboard, counted in self._wanted.items():
            if "country" in leaderboard.board.split_by:
                players.update(counted)
        return list(players)

    async def _known_elsewhere(self) -> set[int]:
        """A repeat that names another team comes to that team's shard, while the first result went to another."""
        others = [shard for shard in self._applier.generation.shards if shard is not self._applier.claim.shard]
        team_results = [result for result in self._results if result.scorer] if others else []
        if not team_results:
            return set()
        sighting = self._sighting(team_results)
        return set().union(*await asyncio.gather(*(known_on(shard, sighting) for shard in others)))

    def _fold(self, before: Tally, sighting: Sighting, known: set[int]) -> Tally:
        """Skips the results whose fingerprints are known, and lists them as hits."""
        after, next_fingerprint = before.copy(), iter(sighting.in_order).__next__
        hits: defaultdict[int, list[RecordKey]] = defaultdict(list)
        for step in self._steps:
            record = step.record
            if isinstance(record, Placement):
                after.place(record, step.leaderboards, step.is_frozen)
                continue
            if isinstance(record, Result):
                seen = next_fingerprint()
                if seen in known:
                    step.message.skipped.add(step.seq)
                    hits[step.message.delivery.partition].append(RecordKey(step.seq, record.player_id))
                    if record.receipt and self._reasons.get(record.receipt) not in ("voided", "replaced"):
                        self._reasons[record.receipt] = "repeat"
                    continue
                known.add(seen)
                after.count(record, step.leaderboards)
            if record.profile:
                after.update_profile(record, record.scope)
        for partition, keys in hits.items():
            self._commit.add_hits(partition, keys)
        for set_aside in after.set_aside:
            if isinstance(set_aside.record, Result) and set_aside.record.receipt:
                self._reasons.setdefault(set_aside.record.receipt, "overflow")
        return after
