"""Reading boards: their rules, and their periods."""

from collections import defaultdict
from itertools import islice
from typing import Any, get_type_hints
from urllib.parse import urlencode

import msgspec

from boards.definitions.board import Board, Rules, name_of
from boards.definitions.leaderboards import find_leaderboard
from boards.definitions.parsing import KEYS, describe
from boards.definitions.periods import Window
from boards.errors import Unavailable
from boards.reports.bodies import to_json
from gateway.access import Caller, Visibility
from gateway.core import Gateway
from gateway.http.call import Call
from gateway.http.responses import Response, encoded_response, json_response
from gateway.views.board_lists import ListPage
from gateway.views.bodies import JsonObject, Number, Status
from gateway.views.paths import Selector
from gateway.views.tracker import Tracker
from storage.ledger.audit import Paging

PAGE = 100  # of boards and of periods, by default; and the periods that a board's entry has


class PeriodDescription(msgspec.Struct):
    period: str
    window: Window
    status: Status


_AMOUNTS = {"min_points": Number, "max_points": Number, "max_total": Any, "review_above": Any}
BoardDescription: Any = msgspec.defstruct(
    "BoardDescription",
    [
        ("board", str),
        *((key, _AMOUNTS.get(key, get_type_hints(Rules)[key])) for key in KEYS),
        ("frozen", bool),
        ("current", dict[Window, str]),
        ("periods", list[PeriodDescription]),
        ("team_boards", list[str]),
        ("revision", int),
        ("definition", JsonObject),
    ],
)


async def list_boards(call: Call) -> Response:
    gateway, caller, paging = call.gateway, call.viewer, call.paging(PAGE)
    if not gateway.boards:
        await gateway.catch_up()
    kept = gateway.board_lists.current(gateway.boards, gateway.trackers.values())
    if (caller, paging) not in kept:
        known = (board for board in gateway.boards.values() if caller.may_know_rules(board))
        boards = list(islice(known, paging.offset, paging.offset + paging.limit + 1))
        entries = await _describe(gateway, boards[: paging.limit], caller)
        kept[caller, paging] = ListPage(to_json(entries), has_more=len(boards) > paging.limit)
    return _page(call, paging, kept[caller, paging])


async def get_board(call: Call) -> Response:
    board, caller = call.board, call.viewer
    if not caller.may_know_rules(board):
        caller.visibility(board)  # raises
    (description,) = await _describe(call.gateway, [board], caller)
    return json_response(description)


async def list_periods(call: Call) -> Response:
    board, paging = call.board, call.paging(PAGE)
    visibility = call.viewer.visibility(board)
    tracker = call.gateway.reader.locate(Selector(board), visibility).tracker
    (periods,) = await _periods(tracker, [board], Paging(paging.limit + 1, paging.offset))
    described = _describe_periods(call.gateway, board, visibility, periods[: paging.limit])
    return _page(call, paging, ListPage(to_json(described), has_more=len(periods) > paging.limit))


def _page(call: Call, paging: Paging, page: ListPage) -> Response:
    response = encoded_response(page.body)
    if page.has_more:
        query = urlencode({"limit": paging.limit, "offset": paging.offset + paging.limit})
        response.headers.append((b"link", f'<{call.request.scope["path"]}?{query}>; rel="next"'.encode("latin-1")))
    return response


async def _periods(tracker: Tracker, boards: list[Board], paging: Paging) -> list[list[str]]:
    if tracker.mirror.rankings is None:
        await tracker.refresh()
    if tracker.mirror.rankings is None:
        raise Unavailable(str(tracker.problem))
    return await tracker.mirror.rankings.periods([board.key for board in boards], paging.offset, paging.limit)


async def _describe(gateway: Gateway, boards: list[Board], caller: Caller) -> list[object]:
    """What has happened on a board is told only to those who may read it, and as they see it."""
    readable = {board: caller.visibility(board) for board in boards if caller.may_read(board)}
    by_lane: defaultdict[Tracker, list[Board]] = defaultdict(list)
    for board, visibility in readable.items():
        by_lane[gateway.reader.locate(Selector(board), visibility).tracker].append(board)
    periods: dict[Board, list[str]] = {}
    for tracker, own in by_lane.items():
        is_new_lane = tracker.mirror.rankings is None and gateway.live.mirror.rankings is not None
        if not is_new_lane:  # one that is being built for a new delay must not fail the whole list
            periods.update(zip(own, await _periods(tracker, own, Paging(PAGE, 0)), strict=True))
    return [_entry(gateway, board, readable.get(board), periods.get(board, [])) for board in boards]


def _entry(gateway: Gateway, board: Board, visibility: Visibility | None, periods: list[str]) -> object:
    windows = range(len(board.windows))
    current = [gateway.reader.locate(Selector(board, window), visibility or "audience") for window in windows]
    return BoardDescription(
        **describe(board),
        frozen=visibility is not None and board.source in current[0].tracker.mirror.facts.frozen,
        current={target.leaderboard.window: target.leaderboard.period for target in current},
        periods=_describe_periods(gateway, board, visibility or "audience", periods),
        team_boards=[name for name in map(name_of, board.team_boards) if name in gateway.boards],
        revision=board.revision,
        definition=msgspec.Raw(board.given),
    )


def _describe_periods(
    gateway: Gateway, board: Board, visibility: Visibility, periods: list[str]
) -> list[PeriodDescription]:
    described = []
    for period in periods:
        leaderboard = find_leaderboard({board.key: board}, f"{board.key}:{period}")
        if leaderboard:
            status = gateway.reader.locate(Selector(board, 0, leaderboard), visibility).status
            described.append(PeriodDescription(period, leaderboard.window, status))
    return described
