"""A leaderboard: one board in one period."""

from contextlib import suppress
from typing import NamedTuple

import msgspec

from boards.definitions import periods
from boards.definitions.board import Board, Boards, StoredBoards
from boards.definitions.periods import THE_END, THE_START, WINDOWS, Window
from boards.definitions.schedule import Timetable, period_name, period_number
from boards.errors import Refusal, Unavailable
from boards.leagues.rules import League
from boards.text import is_text, quoted

EXAMPLES = {
    "monthly": "2026-10",
    "weekly": "2026-W41",
    "daily": "2026-10-05",
    "all-time": "all-time",
    "scheduled": "s1",
}
RANKING = "@"  # in the name of a table, between a board's key and its ranking

Seasons = dict[Window, str]  # the periods of a record that its time does not decide


class Span(NamedTuple):
    start: int
    end: int


class Leaderboard(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    """One board's ranking in one period. Each of its four names is some name of the board, a colon and the period."""

    name: str  # what callers call it
    key: str  # what the stores call it
    family: str  # what markers call it: they name the board that takes the reports, and its team boards follow
    table: str  # where its standings are kept; a board that is ranked again gets new tables
    board: Board
    window: Window
    period: str
    bounds: tuple[int, int] | None  # of a period that ends: its start and its end
    time_range: tuple[int, int]  # "time reached" is clamped to this, first and last included

    @property
    def span(self) -> Span:
        """Its bounds, or all time."""
        return Span(*(self.bounds or (THE_START, THE_END)))

    @property
    def league(self) -> League | None:
        """A league is played in a board's first window."""
        return self.board.league if self.window == self.board.windows[0] else None

    def began_at(self, first_result_at: int) -> int:
        """What lists of periods are ordered by. A named one begins with its first result."""
        if self.bounds:
            return self.bounds[0]
        return first_result_at if self.window == "named" else THE_START


def leaderboard_of(board: Board, period: str, window: Window | None = None) -> Leaderboard:
    """The leaderboard of a period, which must belong to `window` if that is given."""
    found = _window_of(board, period)
    if found in board.windows and window in (None, found):
        if found == "all-time" or (found == "named" and period not in WINDOWS and is_text(period)):
            return _leaderboard(board, found, period, None)
        if found != "named":
            with suppress(ValueError, OverflowError):
                return _leaderboard(board, found, period, _bounds(board, found, period))
    forms = [EXAMPLES.get(name, "a name of up to 128 bytes") for name in ((window,) if window else board.windows)]
    raise Refusal("unknown_period", f"{quoted(period)} is not a period of {board.name}; use {' or '.join(forms)}")


def _window_of(board: Board, period: str) -> Window:
    if period == "all-time":
        return "all-time"
    for window in board.windows:
        if periods.has_shape(window, period):
            return window
    return "scheduled" if board.schedule and period_number(period) else "named"


def _bounds(board: Board, window: Window, period: str) -> tuple[int, int]:
    if window == "scheduled" and board.timetable:
        return board.timetable.bounds(period_number(period) or 0)
    return periods.bounds(window, period, board.zone)


def earlier(leaderboard: Leaderboard, count: int) -> Leaderboard | None:
    """The leaderboard so many periods before one that ends, or None if its window does not go back so far."""
    board, window = leaderboard.board, leaderboard.window
    try:
        if window == "scheduled":
            period = period_name((period_number(leaderboard.period) or 0) - count)
        else:
            period = periods.period_before(window, leaderboard.period, count)
        return leaderboard_of(board, period, window)
    except (ValueError, OverflowError, Refusal):
        return None


def next_start(leaderboard: Leaderboard) -> int | None:
    """When the period after a scheduled one starts."""
    timetable, number = leaderboard.board.timetable, period_number(leaderboard.period)
    return timetable.start_ms(number + 1) if timetable and number else None


def is_between_periods(board: Board, meant: tuple[Leaderboard, ...]) -> bool:
    """Whether a record that is meant for these leaderboards has missed every period of its board's schedule."""
    return board.schedule is not None and all(leaderboard.window != "scheduled" for leaderboard in meant)


def _leaderboard(board: Board, window: Window, period: str, bounds: tuple[int, int] | None) -> Leaderboard:
    if board.ties != "earliest":
        time_range = THE_START, THE_START
    elif bounds and board.max_total is not None:
        time_range = bounds[0], bounds[1] - 1
    else:
        time_range = THE_START, THE_END
    name, key, family = f"{board.name}:{period}", f"{board.key}:{period}", f"{board.source}:{period}"
    table = f"{table_prefix(board)}{period}" if board.ranking else key
    return Leaderboard(name, key, family, table, board, window, period, bounds, time_range)


def table_prefix(board: Board) -> str:
    """What the names of a board's present tables start with."""
    return f"{board.key}{RANKING}{board.ranking}:" if board.ranking else f"{board.key}:"


def board_key_of(stored_name: str) -> str:
    """The board's key in a leaderboard's key or in a table's name."""
    return stored_name.partition(":")[0].partition(RANKING)[0]


def ranking_of(table: str) -> int:
    return int(table.partition(":")[0].partition(RANKING)[2] or 0)


def period_of(stored_name: str) -> str:
    return stored_name.partition(":")[2]


def find_leaderboard(boards: StoredBoards, stored_name: str) -> Leaderboard | None:
    """The leaderboard with this key or table under today's rules, unless its board or its window is gone."""
    try:
        return leaderboard_of(boards[board_key_of(stored_name)], period_of(stored_name))
    except (KeyError, Refusal):
        return None


def leaderboard_in(boards: StoredBoards, table: str) -> Leaderboard | None:
    """The leaderboard that is kept in this table, unless the table is one of earlier rules."""
    leaderboard = find_leaderboard(boards, table)
    return leaderboard if leaderboard and leaderboard.table == table else None


def family_of(boards: StoredBoards, family: str) -> list[Leaderboard]:
    """One period's leaderboard on a board, and on each of its team boards."""
    board = boards.get(board_key_of(family))
    keys = (board.key, *board.team_boards) if board else ()
    found = [find_leaderboard(boards, f"{key}:{period_of(family)}") for key in keys]
    return [leaderboard for leaderboard in found if leaderboard]


def find_board(boards: Boards, name: str | None) -> Board:
    """The board that a caller names, or the default one."""
    if not boards:
        raise Unavailable(
            "there are no boards yet; `rankcast worker ledger` stores those of rankcast.toml as it starts"
        )
    board = next(iter(boards.values())) if name is None else boards.get(name)
    if board is None:
        raise Refusal("unknown_board", f"board {quoted(name)} does not exist; GET /v1/boards lists the boards")
    return board


class Calendar:
    """Finds a board's leaderboards for a time. Results come in runs from one day and season, so the last are kept."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._from = self._until = 0
        self._shown: tuple[Leaderboard, ...] = ()  # one for each window
        self._of_day: tuple[Leaderboard, ...] = ()  # the same, less a scheduled period that is not running
        self._seasons: Seasons | None = None
        self._of_seasons: tuple[Leaderboard, ...] = ()
        self._present_season: Seasons | None = {"named": board.season} if "named" in board.windows else None

    def current(self, now_ms: int) -> tuple[Leaderboard, ...]:
        """What each window shows now. Between scheduled periods that is the last, and before them the first."""
        running = self.at(now_ms, self._present_season)
        return self._shown if self._board.schedule else running

    def at(self, ms: int, seasons: Seasons | None = None) -> tuple[Leaderboard, ...]:
        """Where a record of this time counts. `seasons` overrides the period of some windows."""
        if not self._from <= ms < self._until:
            self._turn_to(ms)
        if not seasons:
            return self._of_day
        if seasons != self._seasons:
            self._seasons, self._of_seasons = seasons, self._overridden(seasons)
        return self._of_seasons

    def next_turn(self, ms: int) -> int:
        """A later time, before which no period starts or ends."""
        self.at(ms)
        return self._until

    def _turn_to(self, ms: int) -> None:
        board = self._board
        day = periods.day_at(ms, board.zone)
        self._from = periods.midnight(day, board.zone)
        self._until = periods.midnight(day + periods.DAY, board.zone)
        season = board.first_season or board.season
        names = {window: season if window == "named" else periods.period_of(window, day) for window in board.windows}
        is_running = True
        if board.timetable:
            names["scheduled"], is_running = self._follow_schedule(board.timetable, ms)
        self._shown = tuple(leaderboard_of(board, name) for name in names.values())
        self._of_day = tuple(found for found in self._shown if is_running or found.window != "scheduled")
        self._seasons = None

    def _follow_schedule(self, timetable: Timetable, ms: int) -> tuple[str, bool]:
        """The period to show, and whether it is running. What is kept then holds only until either changes."""
        number = max(timetable.last_begun(ms), 1)
        start, end = timetable.bounds(number)
        for turn in (start, end, timetable.start_ms(number + 1)):
            if turn <= ms:
                self._from = max(self._from, turn)
            else:
                self._until = min(self._until, turn)
        return period_name(number), start <= ms < end

    def _overridden(self, seasons: Seasons) -> tuple[Leaderboard, ...]:
        found = []
        for usual in self._shown:
            if usual.window not in seasons and usual not in self._of_day:
                continue
            period = seasons.get(usual.window, usual.period)
            try:
                found.append(usual if period == usual.period else leaderboard_of(self._board, period, usual.window))
            except Refusal:  # a season that was named under earlier rules may fit no window now
                continue
        return tuple(found)


def calendar_of(board: Board) -> Calendar:
    calendar: Calendar | None = board.derived.get(Calendar)
    if calendar is None:
        calendar = board.derived[Calendar] = Calendar(board)
    return calendar
