"""Which of a match's provisional results are still worth listing, of the thousands that it may have had."""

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


def _match_of(result: Result) -> tuple[str, str, int]:
    return result.board, result.match_id, result.revision


def _series_of(result: Result, held: bool) -> tuple[object, ...]:
    return _match_of(result), result.scorer or result.player_id, held
