"""uvicorn's HTTP connection, with limits on slow and oversized requests."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from boards.errors import Refusal, Unavailable
from gateway.http.app import App
from gateway.http.responses import Answer

HEAD_TIMEOUT_S = 10.0  # for a request's line and headers, a WebSocket's handshake included
BODY_TIMEOUT_S = 60.0
MAX_HEAD_BYTES = 64 * 1024


class Connection(HttpToolsProtocol):
    max_connections = 0

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._site = cast(App, self.config.app)
        self._deadline: asyncio.TimerHandle | None = None
        self._head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) + len(self._site.gateway.hub.members) > self.max_connections:
            self._refuse(Unavailable(f"this gateway holds {self.max_connections:,} connections, its limit"))
        else:
            self._expect(HEAD_TIMEOUT_S)

    def connection_lost(self, exc: Exception | None) -> None:
        self._expect(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.transport.get_protocol() is not self:  # a WebSocket now
            self._expect(None)
            self.parser = None  # type: ignore[assignment]  # it refers back to this, which can then be freed at once
        elif self.cycle is None or self.cycle.scope is not self.scope or self.cycle.response_complete:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES and (self.cycle is None or self.cycle.scope is not self.scope):
                self._refuse(Refusal("too_large", "the URL and headers take up to 64 KiB; POST a long list of friends"))
            elif not self._deadline:
                self._expect(HEAD_TIMEOUT_S)
        elif not self.cycle.more_body:
            self._expect(None)

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._expect(BODY_TIMEOUT_S)
        super().on_headers_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(
            Refusal("invalid_request", "not a valid HTTP request; percent-encode the URL, and keep it under 64 KiB")
        )

    def _expect(self, within_s: float | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._deadline = None if within_s is None else self.loop.call_later(within_s, self._time_out)

    def _time_out(self) -> None:
        self._refuse(Refusal("timeout", "the request did not arrive in time"))

    def _refuse(self, refusal: Refusal) -> None:
        if not self.transport.is_closing():
            self.transport.write(_wire(self._site.failure(refusal), b"connection: close\r\n"))
            self.transport.close()


def _wire(answer: Answer, more: bytes) -> bytes:
    headers = b"".join([b"%b: %b\r\n" % header for header in answer.headers])
    return b"%b%b%bcontent-length: %d\r\n\r\n%b" % (
        STATUS_LINE[answer.status],
        headers,
        more,
        len(answer.body),
        answer.body,
    )
