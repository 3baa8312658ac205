"""Keeping a key that is for some boards to those boards.

A route that needs a key and names no board refuses such a key, unless it is listed here. So a new route is safe
before anyone has thought about it.
"""

from collections.abc import Iterable

from boards.definitions.board import name_of
from boards.definitions.catalog import board_of
from boards.definitions.leaderboards import find_board
from boards.records import Audit, Definition, Record
from boards.reports.bodies import Match
from gateway.http.call import Call
from gateway.views.paths import decoded

# Each of these says nothing of any board, or checks with a function below which boards it is about.
CHECK_FOR_THEMSELVES = frozenset(
    [
        "/v1/scores",
        "/v1/scores/compare",
        "/v1/reviews",
        "/v1/reviews/{review_id}/approve",
        "/v1/reviews/{review_id}/reject",
        "/v1/changes",
        "/v1/rejected",
        "/v1/status",
        "/v1/key",
    ]
)


def require_route(call: Call, route: str) -> None:
    """Checks the board that the path names, on a route that needs a key."""
    caller, named = call.caller, call.request.path_params
    if caller.has_every_board or caller.role == "metrics" or route in CHECK_FOR_THEMSELVES:
        return
    if "board" in named:
        _require_board(call, decoded(named["board"]))
    elif "leaderboard" in named:
        _require_board(call, call.gateway.paths.selector(named["leaderboard"]).board.name)
    else:
        caller.require_every_board()


def require_matches(call: Call, matches: Iterable[Match]) -> None:
    """Checks the boards of a report, before their rules can give anything away."""
    if not call.caller.has_every_board:
        for name in {match.board for match in matches}:
            _require_board(call, find_board(call.gateway.boards, None).name if name is None else name)


def require_records(call: Call, records: Iterable[Record]) -> None:
    """Checks what a change would do, whatever its path named: a team board's definition can reach into another."""
    if call.caller.has_every_board:
        return
    for record in records:
        if isinstance(record, Definition):
            board = board_of(record)
            call.caller.require_board(board.teams_of or board.name)
        elif isinstance(record, Audit) and record.board:
            _require_board(call, name_of(record.board))
        elif isinstance(record, Audit):
            call.caller.require_every_board()


def listed_boards(call: Call) -> list[str] | None:
    """The keys of the boards whose entries a list may have for this caller, or None for all."""
    if call.caller.has_every_board:
        return None
    return [key for key, board in call.gateway.catalog.stored.items() if call.caller.covers(board)]


def _require_board(call: Call, name: str) -> None:
    board = call.gateway.catalog.latest(name)
    call.caller.require_board(board.teams_of if board and board.teams_of else name)
