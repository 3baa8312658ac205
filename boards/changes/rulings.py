"""What the markers of one partition have decided so far, and so where a result counts."""

import math
from collections.abc import Iterable

from boards.definitions.board import Boards
from boards.definitions.leaderboards import Leaderboard, board_of, calendar_of
from boards.records import Ban, Closing, Freeze, Marker, Result, Void


class Rulings:
    def __init__(self, history: Iterable[tuple[int, Marker]] = ()) -> None:
        self.banned: set[str] = set()
        self.closed: dict[str, int] = {}  # leaderboard: the seq from which it is closed
        self.frozen: dict[str, int] = {}  # board: the seq from which it is frozen
        self.revealed: dict[str, frozenset[str]] = {}  # leaderboard: players
        self.thawed: dict[str, int] = {}  # board: the seq at which its last freeze ended
        self._voids: dict[tuple[str, str], list[tuple[int, int]]] = {}  # (board, match): [(seq, revision)]
        self._revisions: dict[str, int] = {}
        for seq, marker in history:
            self.add(seq, marker)

    def add(self, seq: int, marker: Marker) -> bool:
        """False if a later change to the same subject has already been seen, or this very one."""
        subject = subject_of(marker)
        if marker.revision <= self._revisions.get(subject, 0):
            return False
        self._revisions[subject] = marker.revision
        if isinstance(marker, Ban):
            (self.banned.add if marker.banned else self.banned.discard)(marker.player_id)
        elif isinstance(marker, Void):
            for board in marker.boards:
                self._voids.setdefault((board, marker.match_id), []).append((seq, marker.revision))
        elif isinstance(marker, Closing):
            for name in marker.leaderboards:
                if marker.closed:
                    self.closed.setdefault(name, seq)
                else:
                    self.closed.pop(name, None)
        elif isinstance(marker, Freeze):
            for board in marker.boards:
                if marker.frozen:
                    self.frozen.setdefault(board, seq)
                elif self.frozen.pop(board, None) is not None:
                    self.thawed[board] = seq
            self.revealed = {name: ids for name, ids in self.revealed.items() if board_of(name) in self.frozen}
        elif board_of(marker.leaderboard) in self.frozen:
            self.revealed[marker.leaderboard] = frozenset(marker.player_ids)
        return True

    def revision_of(self, board: str, match_id: str, before: float = math.inf) -> int:
        """The revision whose results count in a match: 0 until it is voided or replaced."""
        return max((revision for seq, revision in self._voids.get((board, match_id), ()) if seq < before), default=0)

    def leaderboards(
        self, boards: Boards, result: Result, seq: int, before: float = math.inf
    ) -> tuple[Leaderboard, ...]:
        """Where a result counts, unless it is held. `before` leaves later voids out of account."""
        board = boards.get(result.board)
        if board is None or result.player_id in self.banned:
            return ()
        if result.revision != (self.revision_of(result.board, result.match_id, before) if self._voids else 0):
            return ()
        found = calendar_of(board).at(result.occurred_at, result.seasons)
        if self.closed and not result.revision:  # an operator's correction reaches a closed period too
            return tuple([each for each in found if self.closed.get(each.name, seq) >= seq])
        return found

    def shown(self, leaderboards: tuple[Leaderboard, ...], player_id: str) -> tuple[Leaderboard, ...]:
        """Those of a frozen board's leaderboards on which a reveal has made this player live."""
        return tuple(each for each in leaderboards if player_id in self.revealed.get(each.name, ()))


def subject_of(marker: Marker) -> str:
    """What a marker is about: its kind, a space, and a name."""
    if isinstance(marker, Ban):
        return f"ban {marker.player_id}"
    if isinstance(marker, Void):
        return match_subject(marker.boards[0], marker.match_id)
    if isinstance(marker, Closing):
        return f"closing {marker.leaderboards[0]}"
    if isinstance(marker, Freeze):
        return f"freeze {marker.boards[0]}"
    return f"reveal {marker.leaderboard}"


def match_subject(board: str, match_id: str) -> str:
    return f"void {board}:{match_id}"
