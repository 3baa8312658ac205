"""Which of a match's provisional results still matter, of the thousands that it may have had."""

from boards.definitions.board import Board
from boards.definitions.leaderboards import calendar_of
from boards.records import Result


def without_superseded(results: list[Result]) -> list[Result]:
    """Keeps each player's last provisional result in a match that has no final one, and every final result.

    A held result supersedes only the held ones before it, since it may never count.
    """
    if all(result.provisional is None for result in results):
        return results
    finished = {_match_of(result) for result in results if result.provisional is None and not result.held}
    last: dict[tuple[object, ...], int] = {}
    for result in results:
        if result.provisional is not None:
            for held in {True, result.held}:
                series = _series_of(result, held)
                last[series] = max(result.provisional, last.get(series, 0))
    kept = []
    for result in results:
        is_last = result.provisional == last.get(_series_of(result, result.held))
        if result.provisional is None or (is_last and _match_of(result) not in finished):
            kept.append(result)
    return kept


def makes_redundant(board: Board, later: Result, earlier: Result) -> bool:
    """Whether a player's provisional result, wherever it counts, leaves no trace of their one before in that match."""
    if later.held or later.revision != earlier.revision or (later.provisional or 0) <= (earlier.provisional or 0):
        return False
    if board.max_total is not None:  # the later one may have been set aside
        return False
    calendar = calendar_of(board)
    if calendar.at(later.occurred_at, later.seasons) != calendar.at(earlier.occurred_at, earlier.seasons):
        return False
    if earlier.profile and (earlier.profile, _visibility(earlier)) != (later.profile, _visibility(later)):
        return False
    same_labels = earlier.group in (None, later.group) and earlier.team_id in (None, later.team_id)
    return same_labels and later.occurred_at >= earlier.occurred_at


def _visibility(result: Result) -> str:
    """Who may see the profile that a result carries."""
    if result.scope is None:
        return "public"
    return "private" if result.scope.until is None else "delayed"


def _match_of(result: Result) -> tuple[str, str, int]:
    return result.board, result.match_id, result.revision


def _series_of(result: Result, held: bool) -> tuple[object, ...]:
    return _match_of(result), result.scorer or result.player_id, held
