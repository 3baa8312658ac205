"""Recording one batch of the log in the ledger."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice

from boards.admit import for_teams
from boards.board import Boards
from boards.changes import difference, verdicts
from boards.config import UNKNOWN_RULES
from boards.leaderboards import Leaderboard, calendar_of
from boards.marks import Marks
from boards.records import (
    INDEX_BITS,
    Adjustment,
    Audit,
    Ban,
    Closing,
    Entry,
    Erasure,
    Freeze,
    Marker,
    ProfileChange,
    Record,
    Rejected,
    Result,
    Verdict,
    Void,
    decode_message,
    home_partition,
)
from boards.refold import History, refold
from boards.tally import Tally, Wanted, wanted_by
from pubsub.log import Delivery
from storage.books import Books, Placed, Rejection
from storage.outbox import Outbox, Posted

REFOLD_PAGE = 500
RECENT_MATCHES = 100


def reachable_standings(boards: Boards, histories: dict[str, History]) -> Wanted:
    """Every standing that these histories have or could have had."""
    return wanted_by(
        (player, tuple({each for _, entry in history for each in _periods_of(boards, entry)}))
        for player, history in histories.items()
    )


def _periods_of(boards: Boards, entry: Entry) -> tuple[Leaderboard, ...]:
    if isinstance(entry, Result | Adjustment) and entry.board in boards:
        return calendar_of(boards[entry.board]).at(entry.occurred_at, entry.seasons)
    return ()


class Bookkeeper:
    """Lives for one transaction. It updates `marks` as it goes, so after an error they must be loaded again."""

    def __init__(self, boards: Boards, books: Books, marks: dict[int, Marks], partitions: int) -> None:
        self._boards = boards
        self._books = books
        self._marks = marks
        self._partitions = partitions
        self._now = 0
        self._doubts: dict[tuple[int, int, str], bool] = {}  # True where it is only a repeat
        self._doubtful: set[str] = set()  # players who are refolded rather than counted on
        self._rejections: list[Rejection] = []
        self._touched: set[str] = set()
        self._reopened: set[str] = set()

    async def record(self, deliveries: list[Delivery]) -> None:
        results: list[Placed] = []
        others: list[tuple[int, int, Record]] = []
        for partition, offset, data in deliveries:
            message = decode_message(data)
            self._now = max(self._now, message.sent_at)
            for seq, record in enumerate(message.records, offset << INDEX_BITS):
                if type(record) is Result:
                    results.append((partition, seq, record))
                else:
                    others.append((partition, seq, record))
        firsts = await self._add_results(results)
        entries = await self._add_others(others, firsts)
        await self._follow_freezes(firsts, others)
        changes = [placed for placed in entries if isinstance(placed[2], ProfileChange)]
        await self._count(sorted([*firsts, *changes], key=lambda placed: placed[1]) if changes else [*firsts])
        doubtful = iter(self._doubtful)
        while page := list(islice(doubtful, REFOLD_PAGE)):
            await self._refold(page)
        await self._books.add_doubts([(*doubt, repeat) for doubt, repeat in self._doubts.items()])
        await self._books.add_rejections(self._rejections)
        for _, seq, entry in entries:
            if isinstance(entry, Erasure):
                await self._books.erase(entry.player_id, seq)
        await self._books.touch_periods(self._touched, self._now, self._reopened)
        await self._touch_boards(firsts, entries)

    async def _add_results(self, results: list[Placed]) -> list[Placed]:
        """Returns those that are not repeats."""
        repeats = await self._books.add_results(results)
        for index, first in repeats.items():
            partition, seq, repeat = results[index]
            self._doubts[partition, seq, repeat.player_id] = True
            if first and not repeat.scorer and (differs := difference(first, repeat)):
                self._reject(partition, f"a repeat that differs: {differs}; the first report stands", repeat)
            if repeat.team_id and not repeat.revision and (first is None or first.team_id != repeat.team_id):
                await self._strike_other_team(repeat)
        firsts = [placed for index, placed in enumerate(results) if index not in repeats] if repeats else results
        special = [placed for placed in firsts if placed[2].held or placed[2].revision]
        for partition, seq, result in special:
            self._doubt(partition, seq, [result.player_id])
        await self._books.add_reviews(placed for placed in special if placed[2].held and not placed[2].scorer)
        return firsts

    async def _strike_other_team(self, repeat: Result) -> None:
        """A repeat that names another team looks new in that team's partition, so a verdict is sent after it."""
        teams = for_teams(self._boards[repeat.board], repeat) if repeat.board in self._boards else []
        known = [first for first in (await self._books.first_results(teams)).values() if first]
        # If the player was erased, only the team's own earlier result shows that it is the same team.
        if teams and all(first.received_at == repeat.received_at for first in known):
            outbox, posted = Outbox(self._books.connection), False
            while not posted:
                revision = await outbox.next_revision()
                posted = await outbox.post(Posted(revision, None, verdicts(teams, False, revision)))

    async def _add_others(
        self, others: list[tuple[int, int, Record]], firsts: list[Placed]
    ) -> list[tuple[int, int, Entry]]:
        """Returns the entries among them."""
        entries: list[tuple[int, int, Entry]] = []
        markers: list[tuple[int, int, Marker]] = []
        for partition, seq, record in others:
            if isinstance(record, Rejected):
                self._reject(partition, record.reason, record)
            elif isinstance(record, Audit):
                await self._books.add_audit(record)
            elif isinstance(record, Marker):
                markers.append((partition, seq, record))
            else:
                if not isinstance(record, ProfileChange):
                    self._doubt(partition, seq, [record.player_id])
                if isinstance(record, Verdict):
                    await self._books.decide_review(record)
                if not isinstance(record, Erasure) or await self._books.is_new_erasure(record.revision):
                    entries.append((partition, seq, record))
        await self._books.add_entries(entries)
        for partition, seq, marker in markers:
            if self._marks[partition].add(seq, marker):
                await self._books.add_marker(partition, seq, marker)
                self._doubt(partition, seq, await self._affected(partition, marker, firsts))
        return entries

    async def _affected(self, partition: int, marker: Marker, firsts: list[Placed]) -> Collection[str]:
        """The players of a partition whose standings a marker changes."""
        if isinstance(marker, Ban):
            return [marker.player_id]
        if isinstance(marker, Void):
            return await self._books.players_of_match(partition, marker.boards, marker.match_id)
        if isinstance(marker, Closing):
            self._touched.update(marker.leaderboards)
            if marker.closed:
                return ()
            self._reopened.update(marker.leaderboards)
            # The apply worker turned away this batch's earlier results too, which the ledger has not listed.
            boards = {name.partition(":")[0] for name in marker.leaderboards}
            unlisted = [result.player_id for part, _, result in firsts if part == partition and result.board in boards]
            return unlisted + await self._books.readmit(partition, marker.leaderboards)
        if isinstance(marker, Freeze):
            return ()
        return [each for each in marker.player_ids if home_partition(each, self._partitions) == partition]

    async def _follow_freezes(self, firsts: list[Placed], others: list[tuple[int, int, Record]]) -> None:
        """Notes who changes behind a freeze, and doubts them all when one ends. A player too many does no harm."""
        thaws = [(part, seq, each) for part, seq, each in others if isinstance(each, Freeze) and not each.frozen]
        for partition, marks in self._marks.items():
            ended = [(seq, thaw) for part, seq, thaw in thaws if part == partition]
            if boards := {*marks.frozen, *(board for _, thaw in ended for board in thaw.boards)}:
                players = {
                    result.player_id for part, _, result in firsts if part == partition and result.board in boards
                }
                players |= {
                    player for (part, _, player), repeat in self._doubts.items() if part == partition and not repeat
                }
                if ended:
                    players.update(await self._books.release_withheld(partition))
                for seq, _ in ended:
                    self._doubt(partition, seq, players)
                if marks.frozen and players:
                    await self._books.withhold(partition, players)

    async def _count(self, placed: list[tuple[int, int, Entry]]) -> None:
        steps: list[tuple[Result | ProfileChange, tuple[Leaderboard, ...]]] = []
        boards, doubtful = self._boards, self._doubtful
        for partition, seq, entry in placed:
            found: tuple[Leaderboard, ...] = ()
            if type(entry) is Result:
                found = self._marks[partition].leaderboards(boards, entry, seq)
                if entry.board not in boards or len(found) < len(boards[entry.board].windows):
                    self._explain(partition, seq, entry)
            if entry.player_id not in doubtful:
                steps.append((entry, found))  # type: ignore[arg-type]
        wanted = wanted_by([(entry.player_id, found) for entry, found in steps])
        before = await self._books.read_tally(wanted, {entry.player_id for entry, _ in steps if entry.profile})
        after = before.copy()
        for step, found in steps:
            if step.profile:
                after.update_profile(step.player_id, step.profile)
            if type(step) is Result:
                after.count(step, found)
        self._touched.update(leaderboard.name for leaderboard in wanted)
        await self._write(before, after)

    async def _refold(self, players: list[str]) -> None:
        histories, after = await self._books.histories(players), Tally()
        for player, history in histories.items():
            refold(self._boards, self._marks[home_partition(player, self._partitions)], history, after)
        await self._write(await self._books.read_tally(reachable_standings(self._boards, histories), players), after)

    async def _write(self, before: Tally, after: Tally) -> None:
        self._touched |= await self._books.write_tally(before, after)
        for result, leaderboard, reason in after.set_aside:
            partition = home_partition(result.player_id, self._partitions)
            self._reject(partition, f"not counted on {leaderboard.name}: {reason}", result)

    def _explain(self, partition: int, seq: int, result: Result) -> None:
        """Lists a result that does not reach all of its leaderboards."""
        marks = self._marks[partition]
        if result.board not in self._boards:
            self._reject(partition, "its board is not in this worker's configuration", result)
        elif not result.revision and marks.revision_of(result.board, result.match_id, seq):
            if not result.scorer:
                self._reject(partition, "an operator has voided or replaced its match", result)
        elif not result.revision:
            for each in _periods_of(self._boards, result):
                if marks.closed.get(each.name, seq) < seq:
                    self._reject(partition, f"not counted on {each.name}: it is closed", result, each.name)

    async def _touch_boards(self, firsts: list[Placed], entries: list[tuple[int, int, Entry]]) -> None:
        matches: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for board, match_id in dict.fromkeys([(result.board, result.match_id) for *_, result in reversed(firsts)]):
            matches[board][match_id] = None
        for name in sorted({*matches, *(entry.board for *_, entry in entries if isinstance(entry, Adjustment))}):
            rules = self._boards[name].ranking_rules if name in self._boards else UNKNOWN_RULES
            await self._books.touch_board(name, rules, list(islice(matches[name], RECENT_MATCHES)))

    def _doubt(self, partition: int, seq: int, players: Collection[str]) -> None:
        self._doubtful.update(players)
        self._doubts.update({(partition, seq, player): False for player in players})

    def _reject(self, partition: int, reason: str, record: Result | Rejected, closed: str | None = None) -> None:
        self._rejections.append(Rejection(self._now, partition, reason, record, closed))
