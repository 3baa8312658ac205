"""Reading a file of results for the console, by the rules of `rankcast import`."""

from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import msgspec
from anyio import BrokenWorkerProcess, CapacityLimiter, move_on_after, to_process
from starlette.datastructures import QueryParams

from boards.errors import Refusal
from boards.reports.admit import checked_seasons, reporting_board
from files.layout import Layout, parse_columns
from files.problems import BadFile
from files.reports import ReadColumns, RefusedFile, read_file
from files.tables import DateOrder, Mark, Source
from files.text import checked_encoding
from gateway.http.call import Call
from gateway.http.responses import Response, encoded_response, json_response

MAX_FILE_BYTES = 16 << 20
READ_TIMEOUT_S = 12  # the browser client waits for 15
PARAMETERS = (
    "name", "season", "column", "match", "matches", "match_prefix", "at",
    "sheet", "encoding", "decimal_mark", "date_order", "show_columns",
)  # fmt: skip

# Another process reads it: a large file takes seconds, and a small spreadsheet can unpack to gigabytes.
_readers = CapacityLimiter(2)


class FileError(msgspec.Struct, omit_defaults=True):
    """The usual error. On request it has the columns that were found, so that the operator can say what each holds."""

    code: str
    message: str
    columns: ReadColumns | None = None


async def read_upload(call: Call) -> Response:
    """Turn the request's body into reports. Nothing is reported."""
    board = reporting_board(call.gateway.boards, call.board.name)
    try:
        source, layout = _source(call.request.query_params), _layout(call.request.query_params)
    except BadFile as error:
        raise Refusal("invalid_field", str(error)) from None
    checked_seasons(board, layout.season, call.gateway.live.mirror.closed)
    outcome = None
    with move_on_after(READ_TIMEOUT_S), suppress(BrokenWorkerProcess):
        arguments = board, source, layout, call.body
        outcome = await to_process.run_sync(read_file, *arguments, cancellable=True, limiter=_readers)
    if outcome is None:
        raise Refusal("too_large", "the file takes too long or too much memory to read here; use `rankcast import`")
    if isinstance(outcome, RefusedFile):
        call.gateway.metrics.counts["invalid_field"] += 1
        message = "\n".join(map(str, outcome.problems)).encode(errors="replace").decode()
        columns = outcome.columns if call.request.query_params.get("show_columns") == "true" else None
        return json_response({"error": FileError("invalid_field", message, columns)}, 422)
    return encoded_response(outcome)


def _source(query: QueryParams) -> Source:
    return Source(
        Path(query.get("name", "")),
        checked_encoding(query.get("encoding") or "utf-8"),
        query.get("sheet") or None,
        _choice(query, "decimal_mark", Mark),
        _choice(query, "date_order", DateOrder),
    )


def _layout(query: QueryParams) -> Layout:
    return Layout(
        columns=parse_columns(filter(None, query.getlist("column"))),
        match=query.get("match") or None,
        matches=query.get("matches") or None,
        match_prefix=query.get("match_prefix", ""),
        season=query.get("season") or None,
        at=query.get("at") or None,
    )


def _choice(query: QueryParams, name: str, literal: object) -> Any:
    """The value of a parameter that is one of a Literal's, or None if it is not given."""
    value, choices = query.get(name) or None, get_args(literal)
    if value is not None and value not in choices:
        raise Refusal("invalid_field", f"{name} must be {' or '.join(map(repr, choices))}")
    return value
