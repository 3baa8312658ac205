"""Facts: what a gateway must know before it reads a leaderboard. Each is a field of a hash, and "" removes it."""

import msgspec

from boards.definitions.board import Board
from storage.rankings.state import Fields

CLOSED = "closed"  # + a period's family name
FINAL = "final"  # + a leaderboard's key: the revision of its final table that is served
RANKING = "ranking"  # + a board's key: the ranking whose tables are served
FROZEN = "frozen"  # + a board's key, a space and a partition: how many players each leaderboard has revealed


def closed_fact(family: str, closed: bool) -> Fields:
    return {f"{CLOSED} {family}": "1" if closed else ""}


def final_fact(leaderboard: str, revision: int | None) -> Fields:
    return {f"{FINAL} {leaderboard}": str(revision or "")}


def ranking_fact(board: str, ranking: int | None) -> Fields:
    return {f"{RANKING} {board}": str(ranking or "")}


def frozen_fact(board: str, partition: int, revealed: dict[str, int] | None) -> Fields:
    return {f"{FROZEN} {board} {partition}": "" if revealed is None else msgspec.json.encode(revealed).decode()}


class Facts:
    """A copy of one lane's facts."""

    def __init__(self) -> None:
        self.closed: set[str] = set()
        self.finals: dict[str, int] = {}
        # A board is frozen as soon as one partition has seen its marker, and until the last has caught up after it.
        self.frozen: dict[str, dict[str, dict[str, int]]] = {}  # by board and partition: the counts of `revealed`
        self._rankings: dict[str, int] = {}

    def served_ranking(self, board: Board) -> int:
        """Differs from the board's own ranking while it is being ranked again."""
        return max(self._rankings.get(board.key, 0), board.first_ranking)

    def revealed(self, board: str, leaderboard: str) -> int | None:
        """How many players are live on a leaderboard, or None if its board is not frozen."""
        partitions = self.frozen.get(board)
        return max(counts.get(leaderboard, 0) for counts in partitions.values()) if partitions else None

    def update(self, fields: Fields) -> list[str]:
        """Takes in changed facts. Returns the keys of the boards and leaderboards that they are about."""
        subjects = []
        for field, value in fields.items():
            kind, _, subject = field.partition(" ")
            if kind == FROZEN:
                subject, _, partition = subject.partition(" ")
                self._update_freeze(subject, partition, value)
            elif kind == CLOSED:
                (self.closed.add if value else self.closed.discard)(subject)
            else:
                numbers = self.finals if kind == FINAL else self._rankings
                if value:
                    numbers[subject] = int(value)
                else:
                    numbers.pop(subject, None)
            subjects.append(subject)
        return subjects

    def _update_freeze(self, board: str, partition: str, value: str) -> None:
        partitions = self.frozen.setdefault(board, {})
        if value:
            partitions[partition] = msgspec.json.decode(value)
        else:
            partitions.pop(partition, None)
        if not partitions:
            del self.frozen[board]
