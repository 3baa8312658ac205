"""Reading a file of results for the console, by the rules of `rankcast import`."""

from contextlib import suppress

from anyio import BrokenWorkerProcess, CapacityLimiter, move_on_after, to_process

from boards.errors import Refusal
from boards.reports.admit import checked_seasons, reporting_board
from files.reports import read_file
from gateway.http.call import Call
from gateway.http.responses import Response, encoded_response

MAX_FILE_BYTES = 16 << 20
READ_TIMEOUT_S = 12  # the browser client waits for 15

# Another process reads it: a large file takes seconds, and a small spreadsheet can unpack to gigabytes.
_readers = CapacityLimiter(2)


async def read_upload(call: Call) -> Response:
    board, query = reporting_board(call.gateway.boards, call.board.name), call.request.query_params
    season = query.get("season") or None
    checked_seasons(board, season, call.gateway.live.mirror.closed)
    outcome = None
    with move_on_after(READ_TIMEOUT_S), suppress(BrokenWorkerProcess):
        arguments = board, season, query.get("name", ""), call.body
        outcome = await to_process.run_sync(read_file, *arguments, cancellable=True, limiter=_readers)
    if outcome is None:
        raise Refusal("too_large", "the file takes too long or too much memory to read here; use `rankcast import`")
    if not isinstance(outcome, bytes):
        raise Refusal("invalid_field", "\n".join(map(str, outcome)).encode(errors="replace").decode())
    return encoded_response(outcome)
