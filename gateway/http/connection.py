"""uvicorn's HTTP connection, with limits on slow and oversized requests and a direct path for reading views.

A task and the ASGI calls cost more than reading a view does, so a plain GET of one is answered without them, by the
same functions that the route table uses.
"""

import asyncio
import math
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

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


class _DirectCycle:
    """Stands where uvicorn keeps the request in progress, so that it queues pipelined requests behind this one."""

    message_event = asyncio.Event()  # uvicorn sets it; nothing waits on it
    more_body = response_started = response_complete = disconnected = False
    keep_alive = True

    def __init__(self, scope: object) -> None:
        self.scope = scope


class Connection(HttpToolsProtocol):
    max_connections = 0
    date_line = b""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._site = cast(App, self.config.app)
        self._hub = self._site.gateway.hub
        self._head_bytes = 0
        self._weigh_heads = False
        self._awaited: str | None = None  # from the client: "head", "body" or "request"
        self._due = math.inf

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await("head", HEAD_TIMEOUT_S)
        if len(self.connections) + self._hub.sockets > self.max_connections:
            self._refuse(Unavailable(f"this gateway holds {self.max_connections:,} connections, its limit"))

    def data_received(self, data: bytes) -> None:
        # Only a long read can hold a head that is both whole and too large.
        self._weigh_heads = self._head_bytes + len(data) > MAX_HEAD_BYTES
        super().data_received(data)
        cycle = self.cycle
        if cycle is not None and cycle.scope is self.scope:
            if cycle.more_body:
                self._await("body", BODY_TIMEOUT_S)
            elif cycle.response_complete:
                self._await("request", KEEP_ALIVE_S)
        elif self.transport.get_protocol() is not self:  # a WebSocket now
            self.parser = None  # type: ignore[assignment]  # it refers back to this, which can then be freed at once
        else:
            self._await("head", HEAD_TIMEOUT_S)
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and not self.pipeline:
                self._refuse(_head_too_large())

    def on_headers_complete(self) -> None:
        self._head_bytes, self._awaited, self._due = 0, None, math.inf
        url, parser = self.url, self.parser
        if (
            self._weigh_heads
            and len(url) + sum(len(name) + len(value) for name, value in self.headers) > MAX_HEAD_BYTES
        ):
            self._refuse(_head_too_large())
            raise ConnectionAbortedError  # stops the parser
        if url.startswith(VIEWS) and (self.cycle is None or self.cycle.response_complete):
            headers = dict(self.headers)
            if (
                parser.get_method() == b"GET"
                and parser.should_keep_alive()
                and parser.get_http_version() == "1.1"
                and NOT_PLAIN.isdisjoint(headers)
                and b"event-stream" not in headers.get(b"accept", b"")
                and not self.flow.write_paused
                and url.isascii()
            ):
                self._read_view(url.decode(), headers)
                return
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes, self._awaited, self._due = 0, None, math.inf
        if self.cycle is not None and self.cycle.scope is self.scope:
            self.cycle.more_body = False
            self.cycle.message_event.set()

    def send_400_response(self, msg: str) -> None:
        too_long = len(getattr(self, "url", b"")) >= MAX_HEAD_BYTES
        self._refuse(_head_too_large() if too_long else Refusal("invalid_request", "not HTTP; percent-encode the URL"))

    def tick(self) -> None:
        if self._hub.now >= self._due:
            if self._awaited == "request":
                self.transport.close()
            elif not self.pipeline:
                self._refuse(Refusal("timeout", f"the request's {self._awaited} did not arrive in time"))

    def _await(self, what: str, within_s: float) -> None:
        if self._awaited != what:
            self._awaited, self._due = what, self._hub.now + within_s

    def _read_view(self, target: str, headers: dict[bytes, bytes]) -> None:
        cycle, gateway = _DirectCycle(self.scope), self._site.gateway
        self.cycle = cycle  # type: ignore[assignment]
        view: View

        def answer(outcome: Reading | Exception) -> None:
            if isinstance(outcome, Reading):
                written = view_response(target, view, outcome, headers.get(b"if-none-match", b""))
            else:
                written = self._site.failure(outcome)
            cycle.response_complete = True
            if not self.transport.is_closing():
                self.transport.write(_wire(written, self.date_line))
                if not cycle.keep_alive:  # the server is shutting down
                    self.transport.close()
                elif self.pipeline:
                    self.on_response_complete()
                elif self._awaited is None:
                    self._await("request", KEEP_ALIVE_S)

        try:
            credentials = headers.get(b"authorization")
            caller = ANYONE if credentials is None else gateway.keys.from_header(credentials.decode("latin-1"))
            view, visibility = authorise(gateway, caller, target)
        except Exception as error:
            answer(error)
        else:
            gateway.views.ask(view, visibility, answer)

    def _refuse(self, refusal: Refusal) -> None:
        if not self.transport.is_closing():
            self.transport.write(_wire(self._site.failure(refusal), b"connection: close\r\n"))
            self.transport.close()


def _head_too_large() -> Refusal:
    return Refusal("too_large", "the URL and headers take up to 64 KiB; POST a long list of friends")


def _wire(answer: Response, more: bytes) -> bytes:
    headers = b"\r\n".join(map(b": ".join, answer.headers))
    length = b"" if answer.status == 304 else b"content-length: %d\r\n" % len(answer.body)
    return b"%b%b%b%b\r\n\r\n%b" % (STATUS_LINE[answer.status], more, length, headers, answer.body)
