"""The leaderboards that a file's results reach."""

from boards.definitions.board import Board, name_of
from boards.definitions.leaderboards import calendar_of
from boards.definitions.periods import Window
from boards.records import Result

MAX_LISTED_PERIODS = 12  # More periods of one calendar window are named as a range.


class Reach:
    """Gathers the periods of admitted results, for a board and for its team boards."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._periods: dict[tuple[str, Window], set[str]] = {}

    def add(self, records: list[Result]) -> None:
        """Take the records of one report, which share their time and their season."""
        names = [self._board.name]
        if self._board.team_boards and any(record.team_id for record in records):
            names += map(name_of, self._board.team_boards)
        leaderboards = calendar_of(self._board).at(records[0].occurred_at, records[0].seasons)
        for name in names:
            for leaderboard in leaderboards:
                self._periods.setdefault((name, leaderboard.window), set()).add(leaderboard.period)

    def leaderboards(self) -> list[str]:
        """Their full names, window by window."""
        names = []
        for (board, _), periods in self._periods.items():
            names += [f"{board}:{period}" for period in sorted(periods)]
        return names

    def __str__(self) -> str:
        names = []
        for (board, window), periods in self._periods.items():
            if window not in ("named", "scheduled") and len(periods) > MAX_LISTED_PERIODS:
                names.append(f"{len(periods):,} leaderboards from {board}:{min(periods)} to {board}:{max(periods)}")
            else:
                names += [f"{board}:{period}" for period in sorted(periods)]
        *others, last = names or ["no leaderboard, since their times are in no period of the schedule"]
        return f"{', '.join(others)} and {last}" if others else last
