"""Views over HTTP, and the list of boards."""

from collections import defaultdict
from decimal import Decimal
from functools import lru_cache
from typing import Any, get_type_hints
from urllib.parse import quote

import msgspec
from xxhash import xxh3_64_hexdigest

from boards.board import Board
from boards.config import KEYS, describe
from boards.errors import Refusal, Unavailable
from boards.leaderboards import board_of, find_leaderboards
from boards.periods import Window
from boards.reports import Id, Input
from boards.spreadsheet import Sheet
from gateway.access import Caller, Sight
from gateway.core import Gateway
from gateway.http.call import Call
from gateway.http.responses import ANY_ORIGIN, JSON, Answer, error_body, json_answer
from gateway.push.sse import EventStream
from gateway.views.bodies import Number, Status
from gateway.views.paths import PREFIX, Selector, View
from gateway.views.reader import Reading
from gateway.views.tracker import Tracker

CSV = (b"content-type", b"text/csv; charset=utf-8")
VIEW_HEADERS = [
    ANY_ORIGIN,
    (b"access-control-expose-headers", b"ETag, Link, Rankcast-Status, Rankcast-Leaderboard"),
    (b"cache-control", b"no-cache"),  # a cache may keep it, but must ask with the caller's credentials each time
]
NO_STANDING = error_body(Refusal("no_standing", "the player has no standing on this leaderboard"))

_decode_rows = msgspec.json.Decoder(float_hook=Decimal).decode


class Friends(Input, kw_only=True):
    players: list[Id]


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


def authorise(gateway: Gateway, caller: Caller, target: str, friends: list[Id] | None = None) -> tuple[View, Sight]:
    view, token = gateway.paths.parse(target, friends)
    gateway.metrics.counts["reads"] += 1
    return view, (gateway.keys.from_token(token) if token else caller).sight(view.selector.board)


def view_answer(target: str, view: View, reading: Reading, known_tags: bytes) -> Answer:
    name, as_csv = _in_url(reading.leaderboard), view.kind == "top" and target.partition("?")[0].endswith(".csv")
    headers = [*VIEW_HEADERS, (b"rankcast-status", reading.status.encode()), (b"rankcast-leaderboard", name)]
    body = reading.body
    if body is None:
        return Answer(404, [JSON, *headers], NO_STANDING)
    if as_csv:
        sheet = Sheet(view.selector.board.tie_breakers)
        body = (sheet.header() + sheet.lines(_decode_rows(body))).encode()
    elif reading.next_page:
        split = "&" + quote(view.split, "").replace("%3D", "=", 1) if view.split else ""
        query = f"limit={view.size}{split}&{reading.next_page}"
        headers.append((b"link", b'<%b%b/top?%b>; rel="next"' % (PREFIX.encode(), name, query.encode())))
    tag = b'"%b"' % xxh3_64_hexdigest(body).encode()
    headers.append((b"etag", tag))
    if tag in known_tags:
        return Answer(304, headers)
    return Answer(200, [CSV if as_csv else JSON, *headers], body)


async def get_view(call: Call) -> Answer | EventStream:
    request = call.request
    if request.method == "GET" and "text/event-stream" in request.headers.get("accept", ""):
        return EventStream(call.gateway.hub, call.caller, call.target)
    friends = call.json(Friends).players if request.method == "POST" else None
    view, sight = authorise(call.gateway, call.caller, call.target, friends)
    known_tags = request.headers.get("if-none-match", "").encode("latin-1")
    return view_answer(call.target, view, await call.gateway.views.get(view, sight), known_tags)


async def list_boards(call: Call) -> Answer:
    token = call.gateway.paths.token(call.target)
    caller = call.gateway.keys.from_token(token) if token else call.caller
    # A game server needs the rules of a private board too, but not what has happened on it.
    boards = [board for board in call.gateway.boards.values() if caller.may_read(board) or caller.role == "report"]
    stored: defaultdict[tuple[Tracker, str], list[str]] = defaultdict(list)
    for tracker in call.gateway.trackers.values():
        for name in tracker.mirror.leaderboards():
            stored[tracker, board_of(name)].append(name)
    return json_answer([_describe(call.gateway, board, caller, stored) for board in boards])


@lru_cache(maxsize=256)
def _in_url(leaderboard: str) -> bytes:
    return quote(leaderboard, ":").encode()


def _describe(gateway: Gateway, board: Board, caller: Caller, stored: dict[tuple[Tracker, str], list[str]]) -> object:
    readable = caller.may_read(board)
    sight = caller.sight(board) if readable else "audience"
    current = [gateway.reader.outlook(Selector(board, index), sight) for index in range(len(board.windows))]
    tracker = current[0].tracker
    if tracker.mirror.rankings is None:
        raise Unavailable(str(tracker.problem))
    names = stored[tracker, board.name] if readable else []
    leaderboards = find_leaderboards(gateway.boards, names)
    leaderboards.sort(key=lambda each: (each.bounds or (0, 0), each.period), reverse=True)
    statuses = [gateway.reader.outlook(Selector(board, 0, each), sight).status for each in leaderboards]
    return BoardDescription(
        **describe(board),
        frozen=readable and board.name in tracker.mirror.freezes,
        current={each.leaderboard.window: each.leaderboard.period for each in current},
        periods=[
            PeriodDescription(each.period, each.window, status)
            for each, status in zip(leaderboards, statuses, strict=True)
        ],
    )
