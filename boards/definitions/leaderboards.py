"""A leaderboard: one board in one period."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import msgspec

from boards.definitions import periods
from boards.definitions.board import Board, Boards
from boards.definitions.periods import THE_END, THE_START, WINDOWS, Window
from boards.errors import Refusal
from boards.text import is_text, quoted

EXAMPLES = {"monthly": "2026-10", "weekly": "2026-W41", "daily": "2026-10-05", "all-time": "all-time"}


class Leaderboard(msgspec.Struct, frozen=True, cache_hash=True):
    name: str
    board: Board
    window: Window
    period: str
    bounds: tuple[int, int] | None  # of a calendar period: its start, and the next one's
    time_range: tuple[int, int]  # "time reached" is clamped to this, first and last included


@lru_cache(maxsize=4096)
def leaderboard_of(board: Board, period: str, window: Window | None = None) -> Leaderboard:
    """The leaderboard of a period, which must belong to `window` if that is given."""
    found: Window = next((each for each in board.windows if periods.has_shape(each, period)), "named")
    if period == "all-time":
        found = "all-time"
    if found in board.windows and window in (None, found):
        if found == "all-time" or (found == "named" and period not in WINDOWS and is_text(period)):
            return _leaderboard(board, found, period, None)
        try:
            if found != "named":
                return _leaderboard(board, found, period, periods.bounds(found, period, board.zone))
        except (ValueError, OverflowError):
            pass
    forms = [EXAMPLES.get(each, "a name of up to 128 bytes") for each in ((window,) if window else board.windows)]
    raise Refusal("unknown_period", f"{quoted(period)} is not a period of {board.name}; use {' or '.join(forms)}")


def _leaderboard(board: Board, window: Window, period: str, bounds: tuple[int, int] | None) -> Leaderboard:
    if board.ties != "earliest":
        time_range = THE_START, THE_START
    elif bounds and board.max_total is not None:
        time_range = bounds[0], bounds[1] - 1
    else:
        time_range = THE_START, THE_END
    return Leaderboard(f"{board.name}:{period}", board, window, period, bounds, time_range)


def board_of(leaderboard: str) -> str:
    return leaderboard.partition(":")[0]


def find_leaderboards(boards: Boards, names: Iterable[str]) -> list[Leaderboard]:
    return [found for name in names if (found := find_leaderboard(boards, name))]


def find_leaderboard(boards: Boards, name: str) -> Leaderboard | None:
    """The leaderboard with a stored name, unless its board or window has left the configuration."""
    board, _, period = name.partition(":")
    try:
        return leaderboard_of(boards[board], period)
    except (KeyError, Refusal):
        return None


def find_board(boards: Boards, name: str | None) -> Board:
    board = next(iter(boards.values())) if name is None else boards.get(name)
    if board is None:
        raise Refusal("unknown_board", f"board {quoted(name)} does not exist; GET /v1/boards lists the boards")
    return board


class Calendar:
    """Finds a board's leaderboards for a time. Results come in runs from one day, so that day is kept."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self._from = self._until = 0
        self._today: tuple[Leaderboard, ...] = ()

    def at(self, ms: int, seasons: dict[Window, str] | None = None) -> tuple[Leaderboard, ...]:
        """One leaderboard for each window. `seasons` overrides the period of some."""
        board = self.board
        if not self._from <= ms < self._until:
            day = periods.day_at(ms, board.zone)
            self._from, self._until = periods.midnight(day, board.zone), periods.midnight(day + periods.DAY, board.zone)
            self._today = tuple(
                leaderboard_of(board, board.season if window == "named" else periods.period_of(window, day))
                for window in board.windows
            )
        if not seasons:
            return self._today
        found = []
        for each in self._today:
            with suppress(Refusal):  # a season that was named under earlier rules may fit no window now
                found.append(leaderboard_of(board, seasons.get(each.window, each.period), each.window))
        return tuple(found)


calendar_of = lru_cache(maxsize=None)(Calendar)
