"""Recording one batch of the log in the ledger."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import islice
from operator import itemgetter

from boards.changes.drafts import difference, verdicts
from boards.changes.rulings import Rulings
from boards.definitions.board import Boards
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.parsing import UNKNOWN_RULES
from boards.records import (
    INDEX_BITS,
    Adjustment,
    Audit,
    Entry,
    Erasure,
    Marker,
    ProfileChange,
    Record,
    Rejected,
    Result,
    Verdict,
    decode_message,
    home_partition,
)
from boards.reports.admit import for_teams
from boards.scoring.refold import periods_of, reachable_standings, refold
from boards.scoring.tally import Tally, wanted_by
from pubsub.log import Delivery
from storage.ledger.outbox import Outbox
from storage.ledger.totals import Totals
from storage.ledger.writing import LedgerWriter, Placed
from workers.ledger.findings import Findings
from workers.ledger.markers import Markers

REFOLD_PAGE = 500
RECENT_MATCHES = 100


class LedgerBatch:
    """Lives for one transaction. It updates `rulings` as it goes, so after an error they must be loaded again."""

    def __init__(self, boards: Boards, writer: LedgerWriter, rulings: dict[int, Rulings], partitions: int) -> None:
        self._boards = boards
        self._writer = writer
        self._rulings = rulings
        self._partitions = partitions
        self._totals = Totals(writer.connection)
        self._findings = Findings()
        self._touched: set[str] = set()  # leaderboards

    async def record(self, deliveries: list[Delivery]) -> None:
        results: list[Placed] = []
        others: list[tuple[int, int, Record]] = []
        now = 0
        for partition, offset, data, _ in deliveries:
            message = decode_message(data)
            now = max(now, message.sent_at)
            for seq, record in enumerate(message.records, offset << INDEX_BITS):
                if type(record) is Result:
                    results.append((partition, seq, record))
                else:
                    others.append((partition, seq, record))
        firsts = await self._add_results(results)
        entries = await self._add_others(others)
        markers = Markers(self._writer, self._findings, firsts, self._partitions)
        await markers.record(
            [(part, seq, each) for part, seq, each in others if isinstance(each, Marker)], self._rulings
        )
        changes = [(part, seq, each) for part, seq, each in entries if isinstance(each, ProfileChange)]
        await self._count(sorted([*firsts, *changes], key=itemgetter(1)) if changes else firsts)
        doubtful = iter(self._findings.doubtful)
        while page := list(islice(doubtful, REFOLD_PAGE)):
            await self._refold(page)
        await self._findings.write(self._writer, now)
        for _, seq, entry in entries:
            if isinstance(entry, Erasure):
                await self._writer.erase(entry.player_id, seq)
        await self._writer.touch_periods(self._touched | markers.touched, now, markers.reopened)
        await self._touch_boards(firsts, entries)

    async def _add_results(self, results: list[Placed]) -> list[Placed]:
        """Returns those that are not repeats."""
        repeats = await self._writer.add_results(results)
        for index, first in repeats.items():
            partition, seq, repeat = results[index]
            self._findings.repeat(partition, seq, repeat.player_id)
            if first and not repeat.scorer and (differs := difference(first, repeat)):
                self._findings.reject(partition, f"a repeat that differs: {differs}; the first report stands", repeat)
            if repeat.team_id and not repeat.revision and (first is None or first.team_id != repeat.team_id):
                await self._strike_other_team(repeat)
        firsts = [placed for index, placed in enumerate(results) if index not in repeats] if repeats else results
        special = [placed for placed in firsts if placed[2].held or placed[2].revision]
        for partition, seq, result in special:
            self._findings.doubt(partition, seq, [result.player_id])
        await self._writer.add_reviews(placed for placed in special if placed[2].held and not placed[2].scorer)
        return firsts

    async def _strike_other_team(self, repeat: Result) -> None:
        """A repeat that names another team looks new in that team's partition, so a verdict is sent after it."""
        teams = for_teams(self._boards[repeat.board], repeat) if repeat.board in self._boards else []
        known = [first for first in (await self._writer.first_results(teams)).values() if first]
        # If the player was erased, only the team's own earlier result shows that it is the same team.
        if teams and all(first.received_at == repeat.received_at for first in known):
            await Outbox(self._writer.connection).post_own(partial(verdicts, teams, False))

    async def _add_others(self, others: list[tuple[int, int, Record]]) -> list[tuple[int, int, Entry]]:
        """All but the markers. Returns the entries among them."""
        entries: list[tuple[int, int, Entry]] = []
        for partition, seq, record in others:
            if isinstance(record, Rejected):
                self._findings.reject(partition, record.reason, record)
            elif isinstance(record, Audit):
                await self._writer.add_audit(record)
            elif not isinstance(record, Marker):
                if not isinstance(record, ProfileChange):
                    self._findings.doubt(partition, seq, [record.player_id])
                if isinstance(record, Verdict):
                    await self._writer.decide_review(record)
                if not isinstance(record, Erasure) or await self._writer.is_new_erasure(record.revision):
                    entries.append((partition, seq, record))
        await self._writer.add_entries(entries)
        return entries

    async def _count(self, placed: Sequence[tuple[int, int, Result | ProfileChange]]) -> None:
        steps: list[tuple[Result | ProfileChange, tuple[Leaderboard, ...]]] = []
        boards, doubtful = self._boards, self._findings.doubtful
        for partition, seq, entry in placed:
            found: tuple[Leaderboard, ...] = ()
            if type(entry) is Result:
                found = self._rulings[partition].leaderboards(boards, entry, seq)
                if entry.board not in boards or len(found) < len(boards[entry.board].windows):
                    self._explain(partition, seq, entry)
            if entry.player_id not in doubtful:
                steps.append((entry, found))
        wanted = wanted_by([(entry.player_id, found) for entry, found in steps])
        before = await self._totals.read(wanted, {entry.player_id for entry, _ in steps if entry.profile})
        after = before.copy()
        for step, found in steps:
            if step.profile:
                after.update_profile(step.player_id, step.profile)
            if type(step) is Result:
                after.count(step, found)
        self._touched.update(leaderboard.name for leaderboard in wanted)
        await self._write(before, after)

    async def _refold(self, players: list[str]) -> None:
        histories, after = await self._writer.histories(players), Tally()
        for player, history in histories.items():
            refold(self._boards, self._rulings[home_partition(player, self._partitions)], history, after)
        await self._write(await self._totals.read(reachable_standings(self._boards, histories), players), after)

    async def _write(self, before: Tally, after: Tally) -> None:
        self._touched |= await self._totals.write(before, after)
        for result, leaderboard, reason in after.set_aside:
            partition = home_partition(result.player_id, self._partitions)
            self._findings.reject(partition, f"not counted on {leaderboard.name}: {reason}", result)

    def _explain(self, partition: int, seq: int, result: Result) -> None:
        """Lists a result that does not reach all of its leaderboards."""
        rulings = self._rulings[partition]
        if result.board not in self._boards:
            self._findings.reject(partition, "its board is not in this worker's configuration", result)
        elif not result.revision and rulings.revision_of(result.board, result.match_id, seq):
            if not result.scorer:
                self._findings.reject(partition, "an operator has voided or replaced its match", result)
        elif not result.revision:
            for each in periods_of(self._boards, result):
                if rulings.closed.get(each.name, seq) < seq:
                    self._findings.reject(partition, f"not counted on {each.name}: it is closed", result, each.name)

    async def _touch_boards(self, firsts: list[Placed], entries: list[tuple[int, int, Entry]]) -> None:
        matches: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for board, match_id in dict.fromkeys([(result.board, result.match_id) for *_, result in reversed(firsts)]):
            matches[board][match_id] = None
        for name in sorted({*matches, *(entry.board for *_, entry in entries if isinstance(entry, Adjustment))}):
            rules = self._boards[name].ranking_rules if name in self._boards else UNKNOWN_RULES
            await self._writer.touch_board(name, rules, list(islice(matches[name], RECENT_MATCHES)))
