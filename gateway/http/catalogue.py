"""The list of boards, with their rules and periods."""

from collections import defaultdict
from typing import Any, get_type_hints

import msgspec

from boards.definitions.board import Board
from boards.definitions.leaderboards import board_of, find_leaderboards
from boards.definitions.parsing import KEYS, describe
from boards.definitions.periods import Window
from boards.errors import Unavailable
from gateway.access import Caller
from gateway.core import Gateway
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.views.bodies import Number, Status
from gateway.views.paths import Selector
from gateway.views.tracker import Tracker


class PeriodDescription(msgspec.Struct):
    period: str
    window: Window
    status: Status


_AMOUNTS = {"min_points": Number, "max_points": Number, "max_total": Any, "review_above": Any}
BoardDescription: Any = msgspec.defstruct(
    "BoardDescription",
    [
        ("board", str),
        *((key, _AMOUNTS.get(key, get_type_hints(Board)[key])) for key in KEYS),
        ("frozen", bool),
        ("current", dict[Window, str]),
        ("periods", list[PeriodDescription]),
    ],
)


async def list_boards(call: Call) -> Response:
    token = call.gateway.paths.token(call.target)
    caller = call.gateway.keys.from_token(token) if token else call.caller
    # A game server needs the rules of a private board too, but not what has happened on it.
    boards = [board for board in call.gateway.boards.values() if caller.may_read(board) or caller.role == "report"]
    stored: defaultdict[tuple[Tracker, str], list[str]] = defaultdict(list)
    for tracker in call.gateway.trackers.values():
        for name in tracker.mirror.leaderboards():
            stored[tracker, board_of(name)].append(name)
    return json_response([_describe(call.gateway, board, caller, stored) for board in boards])


def _describe(gateway: Gateway, board: Board, caller: Caller, stored: dict[tuple[Tracker, str], list[str]]) -> object:
    readable = caller.may_read(board)
    visibility = caller.visibility(board) if readable else "audience"
    current = [gateway.reader.source(Selector(board, index), visibility) for index in range(len(board.windows))]
    tracker = current[0].tracker
    if tracker.mirror.rankings is None:
        raise Unavailable(str(tracker.problem))
    names = stored[tracker, board.name] if readable else []
    leaderboards = find_leaderboards(gateway.boards, names)
    leaderboards.sort(key=lambda each: (each.bounds or (0, 0), each.period), reverse=True)
    statuses = [gateway.reader.source(Selector(board, 0, each), visibility).status for each in leaderboards]
    return BoardDescription(
        **describe(board),
        frozen=readable and board.name in tracker.mirror.freezes,
        current={each.leaderboard.window: each.leaderboard.period for each in current},
        periods=[
            PeriodDescription(each.period, each.window, status)
            for each, status in zip(leaderboards, statuses, strict=True)
        ],
    )
