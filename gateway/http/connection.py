"""uvicorn's HTTP connection, with limits on slow and oversized requests and a direct path for reading views.

A task and the ASGI calls cost more than reading a view does, so a plain GET of one is answered without them, by the
same functions that the route table uses. This is the only module that knows the insides of uvicorn's protocol.
"""

import asyncio
import math
from email.utils import formatdate
from functools import partial
from typing import Any, ClassVar, Literal, cast

import httptools
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

from boards.errors import Refusal, Unavailable
from gateway.access import ANYONE
from gateway.http.app import App
from gateway.http.reading import authorise, view_response
from gateway.http.responses import Response
from gateway.views.paths import PREFIX, View
from gateway.views.reader import Reading

HEAD_TIMEOUT_S = 10.0  # for a request's line and headers, a WebSocket's handshake included
BODY_TIMEOUT_S = 60.0
KEEP_ALIVE_S = 75  # longer than a load balancer's 60, so that the balancer is the one to close
MAX_HEAD_BYTES = 64 * 1024

VIEWS = PREFIX.encode()
NOT_PLAIN = frozenset([b"upgrade", b"content-length", b"transfer-encoding"])

Awaited = Literal["head", "body", "request"]  # what the client owes next


class _DirectCycle:
    """Stands where uvicorn keeps the request in progress, so that it queues pipelined requests behind this one."""

    message_event = asyncio.Event()  # uvicorn sets it; nothing waits on it
    more_body = response_started = response_complete = disconnected = False
    keep_alive = True

    def __init__(self, scope: object) -> None:
        self.scope = scope


class Connection(HttpToolsProtocol):
    """One client's HTTP connection, until it closes or becomes a WebSocket."""

    max_connections: ClassVar[int] = 0
    _date_line: ClassVar[bytes] = b""
    _all: ClassVar[set["Connection"]] = set()

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._site = cast(App, self.config.app)
        self._hub = self._site.gateway.hub
        self._running: RequestResponseCycle | None = None  # `cycle` is the last to arrive, which may be queued
        self._takes_requests = True
        self._head_bytes = 0  # that have arrived since the last head or request ended
        self._weigh_heads = False
        self._awaited: Awaited | None = None
        self._deadline = math.inf

    @classmethod
    def tick(cls) -> None:
        """Renews the Date header, and ends the connections whose clients are late. Called each second."""
        cls._date_line = b"date: %b\r\n" % formatdate(usegmt=True).encode()
        for connection in list(cls._all):
            connection._check_deadline()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._all.add(self)
        self._await("head", HEAD_TIMEOUT_S)
        if len(self._all) + self._hub.sockets > self.max_connections:
            self._refuse(Unavailable(f"this gateway holds {self.max_connections:,} connections, its limit"))

    def connection_lost(self, exc: Exception | None) -> None:
        self._all.discard(self)
        if self._running:
            _disconnect(self._running)
        self._running = None
        self.pipeline.clear()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._takes_requests:
            return
        self._head_bytes += len(data)
        # Only a long read can hold a head that is both whole and too large.
        self._weigh_heads = self._head_bytes > MAX_HEAD_BYTES
        if self.timeout_keep_alive_task:
            self._unset_keepalive_if_required()
        unparsed = data
        while unparsed:
            try:
                self.parser.feed_data(unparsed)
                break
            except httptools.HttpParserUpgrade as upgrade:
                unparsed = self._upgrade(unparsed[upgrade.args[0] :])
            except httptools.HttpParserError:
                self._refuse_malformed()
                return
        cycle = self.cycle
        if cycle is not None and cycle.scope is self.scope:
            if cycle.more_body:
                self._await("body", BODY_TIMEOUT_S)
            elif cycle.response_complete:
                self._await("request", KEEP_ALIVE_S)
        else:
            self._await("head", HEAD_TIMEOUT_S)
            if self._head_bytes > MAX_HEAD_BYTES:
                self._refuse(_head_too_large())

    def on_headers_complete(self) -> None:
        self._head_bytes, self._awaited, self._deadline = 0, None, math.inf
        if self._weigh_heads and self._head_size() > MAX_HEAD_BYTES:
            self._refuse(_head_too_large())
            raise ConnectionAbortedError  # stops the parser
        if self.url.startswith(VIEWS) and (self.cycle is None or self.cycle.response_complete):
            headers = dict(self.headers)
            if self._is_plain_get(headers) and self._answer_directly(self.url.decode(), headers):
                return
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes, self._awaited, self._deadline = 0, None, math.inf
        if self.cycle is not None and self.cycle.scope is self.scope:
            self.cycle.more_body = False
            self.cycle.message_event.set()

    def _upgrade(self, rest: bytes) -> bytes:
        """Deals with a request to change protocol, and returns what is left to parse as HTTP.

        A client that offers anything but a WebSocket, as Java's offers `h2c`, goes on in HTTP/1.1. The parser has
        skipped its body by now, so the request is parsed again without the offer.
        """
        method = self.parser.get_method()
        if method == b"CONNECT":
            self._refuse(Refusal("invalid_request", "this is no proxy, and takes no CONNECT"))
            return b""
        if not self._should_upgrade():
            lines = [b"%b %b HTTP/%b" % (method, self.url, self.parser.get_http_version().encode())]
            lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
            self.parser = httptools.HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's own parser is set
            return b"\r\n".join([*lines, b"", rest])
        if self._owes_earlier_response():
            self._close_after_responses()
            return b""
        self._all.discard(self)
        self.scope["method"] = method.decode()
        self.handle_websocket_upgrade()
        self.parser = None  # type: ignore[assignment]  # it refers back to this, which can then be freed at once
        return b""

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._running = cycle
        super()._start_asgi_task(cycle, partial(_run_app, app, cycle))

    def _is_plain_get(self, headers: dict[bytes, bytes]) -> bool:
        """Whether the request needs nothing but a view's bytes, on a connection that can take them and stays open."""
        parser = self.parser
        return (
            parser.get_method() == b"GET"
            and parser.should_keep_alive()
            and parser.get_http_version() == "1.1"
            and NOT_PLAIN.isdisjoint(headers)
            and b"event-stream" not in headers.get(b"accept", b"")
            and not self.flow.write_paused
            and self.url.isascii()
        )

    def _answer_directly(self, target: str, headers: dict[bytes, bytes]) -> bool:
        """Reads a view without a task. Returns False to leave the request to the application, which refuses it."""
        gateway = self._site.gateway
        authorization = headers.get(b"authorization")
        try:
            caller = ANYONE if authorization is None else gateway.keys.from_header(authorization.decode("latin-1"))
            view, visibility = authorise(gateway, caller, target)
        except Exception:
            return False
        cycle = _DirectCycle(self.scope)
        self.cycle = cycle  # type: ignore[assignment]
        known_tags = headers.get(b"if-none-match", b"")
        gateway.views.ask(view, visibility, partial(self._send_view, cycle, target, view, known_tags))
        return True

    def _send_view(
        self, cycle: _DirectCycle, target: str, view: View, known_tags: bytes, outcome: Reading | Exception
    ) -> None:
        if isinstance(outcome, Reading):
            try:
                response = view_response(target, view, outcome, known_tags)
            except Exception as error:  # it must not reach the others who wait for the same read
                response = self._site.failure(error)
        else:
            response = self._site.failure(outcome)
        cycle.response_complete = True
        if self.transport.is_closing():
            return
        self.transport.write(_serialise(response, self._date_line))
        if not cycle.keep_alive:
            self.transport.close()
        elif self.pipeline:
            self.on_response_complete()
        elif self._awaited is None:
            self._await("request", KEEP_ALIVE_S)

    def _await(self, what: Awaited, within_s: float) -> None:
        if self._awaited != what:
            self._awaited, self._deadline = what, self._hub.now + within_s

    def _check_deadline(self) -> None:
        if self._hub.now < self._deadline:
            return
        if self._awaited == "request":
            self.transport.close()
        elif not self.pipeline:
            self._refuse(Refusal("timeout", f"the request's {self._awaited} did not arrive in time"))

    def _head_size(self) -> int:
        return len(self.url) + sum(len(name) + len(value) for name, value in self.headers)

    def _refuse_malformed(self) -> None:
        if self.scope is not None and len(self.url) >= MAX_HEAD_BYTES:
            self._refuse(_head_too_large())
        else:
            self._refuse(Refusal("invalid_request", "not HTTP; percent-encode the URL"))

    def _refuse(self, refusal: Refusal) -> None:
        """Ends the connection over the request that is arriving, and says why unless an earlier one is unanswered.

        The client would take the refusal for the answer to that one.
        """
        if self._owes_earlier_response():
            self._close_after_responses()
        elif self.pipeline:
            self.transport.close()
        elif not self.transport.is_closing():
            self.transport.write(_serialise(self._site.failure(refusal), b"connection: close\r\n"))
            self.transport.close()

    def _owes_earlier_response(self) -> bool:
        cycle = self.cycle
        return cycle is not None and not cycle.response_complete and not cycle.more_body

    def _close_after_responses(self) -> None:
        self.cycle.keep_alive = False
        self.flow.pause_reading()
        self._takes_requests = False


async def _run_app(app: ASGIApp, cycle: RequestResponseCycle, scope: Scope, receive: Receive, send: Send) -> None:
    """Runs the application for one request, and mends two things in how uvicorn sends its response."""

    async def send_with_care(message: Message) -> None:
        if cycle.transport.is_closing():  # uvloop raises on a write, before `connection_lost` has told anyone
            _disconnect(cycle)
        if scope["http_version"] == "1.0":  # it has no chunks: a stream ends when its connection closes
            cycle.chunked_encoding = False
            cycle.expected_content_length = len(message.get("body", b""))
        await send(message)

    await app(scope, receive, send_with_care)


def _disconnect(cycle: RequestResponseCycle) -> None:
    cycle.disconnected = True
    cycle.message_event.set()


def _head_too_large() -> Refusal:
    return Refusal("too_large", "the URL and headers take up to 64 KiB; POST a long list of friends")


def _serialise(response: Response, more_headers: bytes) -> bytes:
    headers = b"\r\n".join(map(b": ".join, response.headers))
    length = b"" if response.status == 304 else b"content-length: %d\r\n" % len(response.body)
    return b"%b%b%b%b\r\n\r\n%b" % (STATUS_LINE[response.status], more_headers, length, headers, response.body)
