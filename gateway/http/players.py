"""What a game shows a player about themselves: their standings, their history, and a search by name."""

from urllib.parse import quote

from xxhash import xxh3_64_hexdigest

from boards.changes.drafts import ranked_id
from boards.errors import Refusal
from boards.names import search_form
from boards.reports.admit import MAX_NAME_BYTES
from boards.text import is_text, quoted
from gateway.http.call import Call
from gateway.http.reading import VIEW_HEADERS
from gateway.http.responses import JSON, Response, json_response
from gateway.push.sse import EventStream, event_stream
from gateway.views.history import possible_periods, standings_on
from gateway.views.players import parse_player_path
from gateway.views.search import Search


async def get_standings(call: Call) -> Response | EventStream:
    gateway, request = call.gateway, call.request
    if request.method == "GET" and "text/event-stream" in request.headers.get("accept", ""):
        return await event_stream(gateway, call.caller, call.target)
    path = parse_player_path(gateway.paths, call.target)
    query = path.seen_by(gateway.keys.from_token(path.token) if path.token else call.caller)
    gateway.metrics.counts["reads"] += 1
    (reading,) = await gateway.players.read([query])
    if isinstance(reading, Refusal):
        raise reading
    tag = f'"{xxh3_64_hexdigest(reading.body)}"'
    headers = [
        *VIEW_HEADERS,
        (b"rankcast-status", reading.status.encode()),
        (b"rankcast-leaderboard", quote(reading.leaderboards, ":,").encode()),
        (b"etag", tag.encode()),
    ]
    if tag in request.headers.get("if-none-match", ""):
        return Response(304, headers)
    return Response(200, [JSON, *headers], reading.body)


async def get_history(call: Call) -> Response:
    board, paging, window = call.board, call.paging(), call.request.query_params.get("window")
    visibility = call.viewer.visibility(board)
    if window and window not in board.windows:
        raise Refusal(
            "unknown_period", f"{board.name} has no window {quoted(window)}; use {' or '.join(board.windows)}"
        )
    player_id = ranked_id(board, call.id("player_id"))
    async with call.gateway.ledger(exact=False) as ledger:
        leaderboards = await possible_periods(ledger, board, player_id)
    if window:
        leaderboards = [leaderboard for leaderboard in leaderboards if leaderboard.window == window]
    return json_response(await standings_on(call.gateway.reader, leaderboards, player_id, visibility, paging))


async def search(call: Call) -> Response:
    gateway, name = call.gateway, call.request.query_params.get("name", "")
    ranking, token = gateway.paths.parse(_summary_target(call))
    visibility = ranking.visibility_for(gateway.keys.from_token(token) if token else call.caller)
    if not is_text(name, MAX_NAME_BYTES) or not search_form(name):
        raise Refusal("invalid_request", f"name must be the start of a name: 1 to {MAX_NAME_BYTES} bytes of text")
    attempt = Search(gateway.reader, gateway.postgres, ranking, visibility, name)
    rows = await attempt.run()
    if attempt.used_index and not rows:  # nobody is said to be absent just because the ledger is a moment behind
        async with gateway.ledger(exact=False):
            pass
        rows = await attempt.run()
    return json_response(rows)


def _summary_target(call: Call) -> str:
    """The URL of the summary of the same leaderboard, with the same split and token."""
    path, _, query = call.target.partition("?")
    return f"{path.removesuffix('/search')}?{query}"
