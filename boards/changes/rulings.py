"""What the markers of one partition have decided so far, and so where a result counts."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard, board_key_of, calendar_of, is_between_periods
from boards.records import Ban, Clearing, Closing, Freeze, Marker, Result, Reveal, Scope, Void

Objection = Literal["voided", "replaced", "closed"]


class Reach(msgspec.Struct, gc=False):
    """Where a result counts once it has passed any review, and what keeps it from the rest of its leaderboards."""

    leaderboards: tuple[Leaderboard, ...]
    objection: Objection | None = None
    closed: tuple[Leaderboard, ...] = ()
    is_between_periods: bool = False  # of the board's schedule


class _Voiding(NamedTuple):
    seq: int
    void: Void


class Rulings:
    """Boards are named by the key of the one that takes the reports, and periods by their `family` name."""

    def __init__(self, history: Iterable[tuple[int, Marker]] = ()) -> None:
        self.banned: set[str] = set()
        self.closed: dict[str, int] = {}  # period: the seq from which it is closed
        self.frozen: dict[str, int] = {}  # board: the seq from which it is frozen
        self.thawed: dict[str, int] = {}  # board: the seq at which its last freeze ended
        self.revealed: dict[str, frozenset[str]] = {}  # a leaderboard's key: the players who are live on it
        self._cleared: dict[str, int] = {}  # period: the seq before which nothing counts there
        self._revealed_on: dict[str, set[str]] = {}  # board: the keys of `revealed` that end with its freeze
        self._sources: dict[str, str] = {}  # by team board, as far as freezes have listed them
        self._voidings: dict[tuple[str, str], list[_Voiding]] = {}  # by board and match, oldest first
        self._revisions: dict[str, int] = {}  # by subject
        for seq, marker in history:
            self.add(seq, marker)

    def add(self, seq: int, marker: Marker) -> bool:
        """Takes in a marker. False if a later change to the same subject has already been seen, or this very one."""
        subject = subject_of(marker)
        if marker.revision <= self._revisions.get(subject, 0):
            return False
        self._revisions[subject] = marker.revision
        match marker:
            case Ban(banned=True):
                self.banned.add(marker.player_id)
            case Ban():
                self.banned.discard(marker.player_id)
            case Void():
                self._voidings.setdefault((marker.boards[0], marker.match_id), []).append(_Voiding(seq, marker))
            case Closing(closed=True):
                self.closed.setdefault(marker.leaderboards[0], seq)
            case Closing():
                self.closed.pop(marker.leaderboards[0], None)
            case Clearing():
                self._cleared[marker.leaderboard] = seq
            case Freeze(frozen=True):
                self._freeze(seq, marker)
            case Freeze():
                self._thaw(seq, marker.boards[0])
            case Reveal():
                self._reveal(marker)
        return True

    def reach(self, board: Board, result: Result, seq: int, before: float = math.inf) -> Reach:
        """Judges a result at its place in the log. `before` leaves later voids out of account."""
        if self._voidings or result.revision:
            objection = self.objection_to(board.source, result, before)
            if objection:
                return Reach((), objection)
        if result.player_id in self.banned:
            return Reach(())
        meant = calendar_of(board).at(result.occurred_at, result.seasons)
        if board.schedule and is_between_periods(board, meant):
            reach = self._reach_among(meant, result, seq)
            return Reach(reach.leaderboards, "closed", reach.closed, is_between_periods=True)
        for leaderboard in meant:
            if leaderboard.family in self.closed or leaderboard.family in self._cleared:
                return self._reach_among(meant, result, seq)
        return Reach(meant)

    def objection_to(
        self, board: str, result: Result, before: float = math.inf
    ) -> Literal["voided", "replaced"] | None:
        """Why a result is not of the revision that counts in its match, if it is not."""
        void = self.last_void(board, result.match_id, before)
        if result.revision == (void.revision if void else 0):
            return None
        return "replaced" if void and void.replaced else "voided"

    def last_revision(self, subject: str) -> int:
        return self._revisions.get(subject, 0)

    def last_void(self, board: str, match_id: str, before: float = math.inf) -> Void | None:
        """The change whose revision counts in a match, if an operator has voided or replaced it."""
        for seq, void in reversed(self._voidings.get((board, match_id), ())):
            if seq < before:
                return void
        return None

    def revision_of(self, board: str, match_id: str) -> int:
        """The revision whose results count in a match: 0 until it is voided or replaced."""
        void = self.last_void(board, match_id)
        return void.revision if void else 0

    def is_cleared(self, leaderboard: Leaderboard, seq: int) -> bool:
        return seq < self._cleared.get(leaderboard.family, 0)

    def scope_of(self, board: Board | None, result: Result, seq: int) -> Scope | None:
        """Who may see the profile that a result carries. Behind a freeze that is its board alone, while it lasts."""
        source = board.source if board else result.board
        return Scope(source, None) if seq > self.frozen.get(source, seq) else result.scope

    def shown(self, leaderboards: tuple[Leaderboard, ...], player_id: str) -> tuple[Leaderboard, ...]:
        """Those of a frozen board's leaderboards on which a reveal has made this player live."""
        return tuple(found for found in leaderboards if player_id in self.revealed.get(found.key, ()))

    def reveal_counts(self, board: str) -> dict[str, int]:
        """How many players each leaderboard of a frozen board has revealed."""
        return {key: len(self.revealed[key]) for key in self._revealed_on.get(board, ())}

    def _reach_among(self, meant: tuple[Leaderboard, ...], result: Result, seq: int) -> Reach:
        reach = Reach(())
        for leaderboard in meant:
            if self.is_cleared(leaderboard, seq):
                continue
            # An operator's correction reaches a closed period too.
            if not result.revision and self.closed.get(leaderboard.family, seq) < seq:
                reach.objection = "closed"
                reach.closed += (leaderboard,)
            else:
                reach.leaderboards += (leaderboard,)
        return reach

    def _freeze(self, seq: int, freeze: Freeze) -> None:
        self.frozen.setdefault(freeze.boards[0], seq)
        for team_board in freeze.boards[1:]:
            self._sources[team_board] = freeze.boards[0]

    def _thaw(self, seq: int, board: str) -> None:
        if self.frozen.pop(board, None) is not None:
            self.thawed[board] = seq
        for key in self._revealed_on.pop(board, ()):
            del self.revealed[key]

    def _reveal(self, reveal: Reveal) -> None:
        board = self.frozen_board_of(reveal)
        if board in self.frozen:
            self.revealed[reveal.leaderboard] = frozenset(reveal.player_ids)
            self._revealed_on.setdefault(board, set()).add(reveal.leaderboard)

    def frozen_board_of(self, reveal: Reveal) -> str:
        """The board whose freeze a reveal belongs to.

        One of format 1 does not say, but its freeze lists team boards.
        """
        own = board_key_of(reveal.leaderboard)
        return reveal.source or self._sources.get(own, own)


def subject_of(marker: Marker) -> str:
    """What a marker is about: its kind, a space, and a name."""
    match marker:
        case Ban():
            return f"ban {marker.player_id}"
        case Void():
            return match_subject(marker.boards[0], marker.match_id)
        case Closing():
            return f"closing {marker.leaderboards[0]}"
        case Clearing():
            return f"clearing {marker.leaderboard}"
        case Freeze():
            return f"freeze {marker.boards[0]}"
        case Reveal():
            return f"reveal {marker.leaderboard}"
    return f"redefinition {marker.board}"


def match_subject(board: str, match_id: str) -> str:
    return f"void {board}:{match_id}"
