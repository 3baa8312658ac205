"""The limit on open leaderboards, which keeps a reporter from filling the service with seasons or days."""

from collections.abc import Iterable

from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import Leaderboard, calendar_of
from boards.errors import Refusal
from boards.records import Result
from boards.text import quoted
from storage.rankings.reading import Rankings


def is_full(rankings: Rankings | None, limit: int) -> bool:
    """By the last known count. Each shard counts the leaderboards that it has players of."""
    return rankings is not None and any(state.tables >= limit for state in rankings.states)


async def require_room(rankings: Rankings, boards: StoredBoards, results: Iterable[Result], limit: int) -> None:
    """For a service that is full: refuses results that would open a leaderboard, other than a board's current ones."""
    named: set[Leaderboard] = set()
    for result in results:
        if result.board in boards:
            calendar = calendar_of(boards[result.board])
            named |= {*calendar.at(result.occurred_at, result.seasons)} - {*calendar.current(result.received_at)}
    for new in named - await rankings.with_results(list(named)) if named else ():
        fix = "close or delete some, or raise RANKCAST_MAX_LEADERBOARDS"
        raise Refusal("conflict", f"{quoted(new.name)} would be a new leaderboard, and {limit:,} are open; {fix}")
