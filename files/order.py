"""Keeping a file's matches in its order where their times do not say which came first.

The server orders results by time, to the millisecond, so such matches are set a millisecond apart.
"""

from collections.abc import Iterator

from boards.definitions.board import Board
from boards.definitions.leaderboards import calendar_of
from boards.definitions.periods import THE_END, THE_START
from files.spool import Spool

MAX_LEAD_MS = 5000  # The longest that an import waits for the clock to catch up with the times that it gives.


def first_stamp(board: Board, now_ms: int, matches: int, spent_ms: int = 0) -> int:
    """The time for the first of so many matches that have none. Each of the others is a millisecond later.

    They come after whatever was reported before the work on the file began, `spent_ms` ago. A very long run starts
    earlier rather than end far in the future, but never in an earlier period.
    """
    head_start = max(min(spent_ms, matches), matches - MAX_LEAD_MS)
    period_start, _ = _shared_period(board, now_ms)
    return max(now_ms + 1 - head_start, period_start)


def separate_equal_times(spool: Spool, board: Board, default_ms: int | None) -> None:
    """Set matches of one time apart, in the same way whenever the file is read.

    `default_ms` is the time that --at gave to rows without one. A time that the file gives is moved only in a
    tournament, and only as far as it takes, since the server puts matches of one time in the order of their ids.
    """
    if default_ms is not None or board.is_tournament:
        spool.move_times(_moves(spool, board, default_ms))


def _moves(spool: Spool, board: Board, default_ms: int | None) -> Iterator[tuple[str, int, int]]:
    """Give each match that must move, with its old time and its new one."""
    previous_id, previous_ms = "", THE_START
    for match_id, time_ms in spool.match_times():
        if time_ms != default_ms and not board.is_tournament:
            continue
        must_be_later = time_ms == default_ms or match_id < previous_id
        new_ms = max(time_ms, previous_ms + 1 if must_be_later else previous_ms)
        if new_ms != time_ms:
            _, period_end = _shared_period(board, time_ms)
            new_ms = min(new_ms, period_end - 1)
            yield match_id, time_ms, new_ms
        previous_id, previous_ms = match_id, new_ms


def _shared_period(board: Board, ms: int) -> tuple[int, int]:
    """The start and the end of the stretch of time that falls in the same periods as this moment."""
    start, end = THE_START, THE_END
    for leaderboard in calendar_of(board).at(ms):
        if leaderboard.bounds:
            start, end = max(start, leaderboard.bounds[0]), min(end, leaderboard.bounds[1])
    return start, end
