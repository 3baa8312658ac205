"""Answers as plain values, which both Starlette and the direct path for views can send."""

import msgspec
from starlette.types import Receive, Scope, Send

from boards.errors import Refusal
from boards.reports.bodies import to_json
from gateway.statuses import status_of
from gateway.views.bodies import Problem

Header = tuple[bytes, bytes]

# Credentials travel in a header that a page must set itself, never in a cookie, so no origin needs keeping out.
ANY_ORIGIN = (b"access-control-allow-origin", b"*")
JSON = (b"content-type", b"application/json")
NO_STORE = (b"cache-control", b"no-store")
EXPOSED = (b"access-control-expose-headers", b"ETag, Link")
EXTRA_HEADERS = {401: [(b"www-authenticate", b"Bearer")], 429: [(b"retry-after", b"1")], 503: [(b"retry-after", b"1")]}


class Failure(msgspec.Struct):
    error: Problem


class Response(msgspec.Struct, gc=False):
    status: int
    headers: list[Header]
    body: bytes = b""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        length = [] if self.status in (204, 304) else [(b"content-length", b"%d" % len(self.body))]
        await send({"type": "http.response.start", "status": self.status, "headers": self.headers + length})
        await send({"type": "http.response.body", "body": self.body})


def json_response(value: object, status: int = 200) -> Response:
    return encoded_response(to_json(value), status)


def encoded_response(json: bytes, status: int = 200) -> Response:
    return Response(status, [JSON, NO_STORE, ANY_ORIGIN, EXPOSED, *EXTRA_HEADERS.get(status, ())], json)


def error_body(refusal: Refusal) -> bytes:
    return to_json(Failure(Problem(refusal.code, refusal.message)))


def error_response(refusal: Refusal) -> Response:
    return encoded_response(error_body(refusal), status_of(refusal))


PREFLIGHT = Response(
    204,
    [
        ANY_ORIGIN,
        (b"access-control-allow-methods", b"GET, POST, PUT, PATCH, DELETE"),
        (
            b"access-control-allow-headers",
            b"Authorization, Content-Type, Idempotency-Key, If-Match, If-None-Match, Prefer",
        ),
        (b"access-control-max-age", b"86400"),
    ],
)
