"""Views over HTTP."""

from functools import lru_cache
from urllib.parse import quote

from xxhash import xxh3_64_hexdigest

from boards.errors import Refusal
from boards.reports.bodies import Id, Input
from files.spreadsheet import to_csv
from gateway.access import Caller, Visibility
from gateway.core import Gateway
from gateway.http.call import Call
from gateway.http.responses import ANY_ORIGIN, JSON, Response, error_body
from gateway.push.sse import EventStream, event_stream
from gateway.views.paths import PREFIX, View
from gateway.views.reader import Reading

CSV = (b"content-type", b"text/csv; charset=utf-8")
VIEW_HEADERS = [
    ANY_ORIGIN,
    (b"access-control-expose-headers", b"ETag, Link, Rankcast-Status, Rankcast-Leaderboard, Rankcast-Revision"),
    (b"cache-control", b"no-cache"),  # a cache may keep it, but must ask with the caller's credentials each time
]
NO_STANDING = error_body(Refusal("no_standing", "the player has no standing on this leaderboard"))


class Friends(Input, kw_only=True):
    players: list[Id]


def authorise(gateway: Gateway, caller: Caller, target: str) -> tuple[View, Visibility]:
    """For the direct path.

    A bare name may be a board that this gateway has yet to hear of, so that is left to the routes.
    """
    view, visibility = _authorised(gateway, caller, target, None)
    if view.selector.guessed:
        raise Refusal("unknown_board", "it may be a new board")
    return view, visibility


def _authorised(gateway: Gateway, caller: Caller, target: str, friends: list[Id] | None) -> tuple[View, Visibility]:
    view, token = gateway.paths.parse(target, friends)
    visibility = view.visibility_for(gateway.keys.from_token(token) if token else caller)
    gateway.metrics.counts["reads"] += 1
    return view, visibility


def view_response(target: str, view: View, reading: Reading, known_tags: bytes) -> Response:
    name, as_csv = _in_url(reading.leaderboard), view.kind == "top" and target.partition("?")[0].endswith(".csv")
    headers = [*VIEW_HEADERS, (b"rankcast-status", reading.status.encode()), (b"rankcast-leaderboard", name)]
    body = reading.body
    if body is None:
        return Response(404, [JSON, *headers], NO_STANDING)
    if reading.revision:
        headers.append((b"rankcast-revision", b"%d" % reading.revision))
    if as_csv:
        body = to_csv(reading.board, body)
    elif reading.next_page:
        split = "&" + quote(view.split, "").replace("%3D", "=", 1) if view.split else ""
        revision = f"&revision={view.selector.revision}" if view.selector.revision else ""
        matches = f"&matches={view.matches}&ranks={str(view.ranks).lower()}" if view.matches else ""
        query = f"limit={view.size}{split}{revision}{matches}&{reading.next_page}"
        headers.append((b"link", b'<%b%b/top?%b>; rel="next"' % (PREFIX.encode(), name, query.encode())))
    tag = b'"%b"' % xxh3_64_hexdigest(body).encode()
    headers.append((b"etag", tag))
    if tag in known_tags:
        return Response(304, headers)
    return Response(200, [CSV if as_csv else JSON, *headers], body)


async def get_view(call: Call) -> Response | EventStream:
    request = call.request
    if request.method == "GET" and "text/event-stream" in request.headers.get("accept", ""):
        return await event_stream(call.gateway, call.caller, call.target)
    friends = call.json(Friends).players if request.method == "POST" else None
    view, visibility = _authorised(call.gateway, call.caller, call.target, friends)
    known_tags = request.headers.get("if-none-match", "").encode("latin-1")
    return view_response(call.target, view, await call.gateway.views.get(view, visibility), known_tags)


@lru_cache(maxsize=256)
def _in_url(leaderboard: str) -> bytes:
    return quote(leaderboard, ":").encode()
