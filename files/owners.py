"""Whether a match that the server has under an id is the one that a file means, or one of another season."""

from boards.definitions.board import Board
from boards.definitions.leaderboards import calendar_of
from boards.definitions.periods import now_ms
from boards.reports.admit import checked_seasons
from files.spool import Dating


def other_owner(board: Board, datings: list[Dating], known_periods: list[str]) -> str | None:
    """Return the period that has the id, if the file puts none of the match's rows in it.

    `known_periods` are those in which the server counts the match, that of the board's first window first.
    """
    for dating in datings:
        if all(period in known_periods for period in _stated_periods(board, dating)):
            return None
    return known_periods[0] if board.windows[0] != "all-time" else " and ".join(known_periods)


def _stated_periods(board: Board, dating: Dating) -> list[str]:
    """The seasons that rows are meant for. Without a time or a season, that is the current one, but no month or day."""
    time_ms = now_ms() if dating.time_ms is None else dating.time_ms
    is_dated = dating != Dating(None, None)
    periods = []
    for leaderboard in calendar_of(board).at(time_ms, checked_seasons(board, dating.season, ())):
        if leaderboard.window in ("named", "scheduled") or (leaderboard.window == board.windows[0] and is_dated):
            periods.append(leaderboard.period)
    return periods
