"""What a batch turns up on its way into the ledger: players to refold, and records to list as set aside."""

from collections.abc import Collection

from boards.records import Rejected, Result
from storage.ledger.writing import LedgerWriter, Rejection


class Findings:
    def __init__(self) -> None:
        self.doubtful: set[str] = set()  # players who are refolded rather than counted on
        self._doubts: dict[tuple[int, int, str], bool] = {}  # True where it is only a repeat
        self._rejections: list[tuple[int, str, Result | Rejected, str | None]] = []

    def repeat(self, partition: int, seq: int, player_id: str) -> None:
        """The ledger's own totals are right, but Redis may have counted it."""
        self._doubts[partition, seq, player_id] = True

    def doubt(self, partition: int, seq: int, players: Collection[str]) -> None:
        self.doubtful.update(players)
        self._doubts.update({(partition, seq, player): False for player in players})

    def doubted_in(self, partition: int) -> set[str]:
        return {player for (part, _, player), repeat in self._doubts.items() if part == partition and not repeat}

    def reject(self, partition: int, reason: str, record: Result | Rejected, closed: str | None = None) -> None:
        self._rejections.append((partition, reason, record, closed))

    async def write(self, writer: LedgerWriter, now_ms: int) -> None:
        await writer.add_doubts([(*doubt, repeat) for doubt, repeat in self._doubts.items()])
        await writer.add_rejections(Rejection(now_ms, *each) for each in self._rejections)
