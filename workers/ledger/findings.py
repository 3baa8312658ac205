"""What a batch turns up on its way into the ledger, to be written at its end."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from boards.definitions.leaderboards import Leaderboard
from boards.records import Rejected, Result
from storage.ledger.jobs import Job, Jobs
from storage.ledger.periods import Periods
from storage.ledger.reading import ListedRepair
from storage.ledger.writing import LedgerWriter, Rejection


class Findings:
    def __init__(self) -> None:
        self.to_refold: set[str] = set()  # players whose totals are worked out again, rather than counted on
        self.touched: set[Leaderboard] = set()
        self.unranked: set[str] = set()  # closed periods whose final tables may have to change
        self.thawed: set[str] = set()  # boards
        self.jobs: list[Job] = []
        self._repairs: defaultdict[int, dict[tuple[int, str], ListedRepair]] = defaultdict(dict)  # by partition
        self._rejections: list[Rejection] = []

    def repeat(self, partition: int, seq: int, player_id: str, elsewhere: Iterable[Leaderboard]) -> None:
        """The ledger's own totals are right, but Redis may have counted it."""
        keys = [leaderboard.key for leaderboard in elsewhere]
        self._repairs[partition][seq, player_id] = ListedRepair(partition, seq, player_id, True, keys)

    def repair(self, partition: int, seq: int, players: Collection[str], elsewhere: Iterable[Leaderboard] = ()) -> None:
        """These players are to be refolded, here and in every lane."""
        keys = [leaderboard.key for leaderboard in elsewhere]
        self.to_refold.update(players)
        for player_id in players:
            self._repairs[partition][seq, player_id] = ListedRepair(partition, seq, player_id, False, keys)

    def repaired_in(self, partition: int) -> set[str]:
        return {repair.player_id for repair in self._repairs[partition].values() if not repair.repeat}

    def reject(self, partition: int, reason: str, record: Result | Rejected, closed: str | None = None) -> None:
        self._rejections.append(Rejection(partition, reason, record, closed))

    async def write_lists(self, writer: LedgerWriter, now_ms: int) -> None:
        await writer.add_repairs([repair for repairs in self._repairs.values() for repair in repairs.values()])
        await writer.add_rejections(self._rejections, now_ms)

    async def write_shared_rows(self, writer: LedgerWriter, now_ms: int) -> None:
        """Comes last, since other workers may be waiting for the same rows."""
        periods = Periods(writer.connection)
        await periods.touch(self.touched, now_ms)
        await periods.mark_unranked(self.unranked, self.thawed)
        await Jobs(writer.connection).add(self.jobs)
