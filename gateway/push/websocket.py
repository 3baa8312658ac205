"""WebSocket connections, straight on the transport.

uvicorn hands a socket over at the upgrade. From then on there is no task, queue or ASGI call for a connection, and a
frame that was encoded once is written to each. Compression stays off: it would cost each connection its own encoding.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

from websockets.datastructures import Headers
from websockets.exceptions import PayloadTooBig
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import Protocol, Side, State
from websockets.server import ServerProtocol

from boards.errors import Refusal, Unavailable
from boards.reports.bodies import parse
from gateway.access import ANYONE, UnknownKey
from gateway.http.responses import error_body
from gateway.push.messages import MAX_MESSAGE_BYTES, Auth, ClientMessage, Outgoing, Subscribe
from gateway.push.subscriber import MAX_PATH_CHARACTERS, Subscriber
from gateway.push.subscriptions import has_guess
from gateway.statuses import status_of

SOCKET_PATH = "/v1/ws"
MAX_TLS_BUFFERED_BYTES = 32 * 1024  # past this, a reader gets only the newest update of each view
FRAME_BURST = 300  # enough to subscribe to everything twice over
FRAMES_PER_S = 50
SLICE_BYTES = 2048  # parsed at a time, so that a flood is stopped before the rest of it is looked at
CLOSE_TIMEOUT_S = 2.0

_catching_up: set[asyncio.Task[None]] = set()  # the event loop keeps only weak references to tasks


class _CaughtUp(NamedTuple):
    """The gateway has read the newest boards and keys, or has failed to."""

    problem: Unavailable | None


class _Fragments(NamedTuple):
    """What has arrived of a message."""

    is_text: bool
    data: bytearray


class WebSocket(Subscriber, asyncio.Protocol):
    """One client's WebSocket, from its handshake on."""

    __slots__ = ("_allowance", "_counted_at", "_fragments", "_open", "_parser", "_transport", "_unframed", "_waiting")

    def __init__(self, app_state: dict[str, Any], config: Any, server_state: object) -> None:
        super().__init__(config.app.gateway, ANYONE)
        self._open: bool | None = None  # None until the handshake
        self._parser: Protocol | None = None  # only while a message is incomplete: it is most of a connection's size
        self._unframed = 0  # bytes that the parser holds of a frame that is not whole yet
        self._fragments: _Fragments | None = None
        self._allowance: float = FRAME_BURST  # frames that the client may still send
        self._counted_at = self.hub.now
        self._waiting: list[bytes] | None = None  # messages, while the gateway catches up for the first of them

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if transport.get_extra_info("sslcontext"):
            self._transport.set_write_buffer_limits(MAX_TLS_BUFFERED_BYTES)
        else:
            self._transport.set_write_buffer_limits(0)  # a reader is behind once the kernel takes no more
            self.descriptor = transport.get_extra_info("socket").fileno()
        self.hub.sockets += 1

    def connection_lost(self, exc: Exception | None) -> None:
        self.hub.sockets -= 1
        self._open = False
        self.end()

    def pause_writing(self) -> None:
        self.hold()

    def resume_writing(self) -> None:
        self.release()

    def release(self) -> None:
        super().release()
        if self.descriptor >= 0 and self._open and not self._transport.get_write_buffer_size():
            self.idle = self._transport

    def write(self, message: Outgoing) -> None:
        try:
            self._transport.write(message.frame())
        except RuntimeError:  # uvloop's word for a transport that has closed, before `connection_lost` has said so
            self._open = False

    def leave(self) -> None:
        self._close(CloseCode.SERVICE_RESTART, "the gateway is restarting; reconnect")

    def data_received(self, data: bytes) -> None:
        if self._open is None:
            self._handshake(data)
            return
        for start in range(0, len(data), SLICE_BYTES):
            if self._open:
                self._receive(data[start : start + SLICE_BYTES])

    def _handshake(self, data: bytes, caught_up: _CaughtUp | None = None) -> None:
        """Accepts or refuses the opening request, which uvicorn passes whole."""
        handshake = ServerProtocol()
        handshake.receive_data(data)
        self._open = False
        try:
            requests = cast(list[Request], handshake.events_received())
            if not requests:
                raise Refusal("too_large", f"a WebSocket's URL and each header take up to 8 KiB; use {SOCKET_PATH}")
            response = handshake.accept(requests[0])
            if response.status_code != 101:
                raise Refusal("invalid_request", f"not a WebSocket handshake: {handshake.handshake_exc}")
            self._doubt_guess(requests[0].path, caught_up)
            self._admit(requests[0].path, requests[0].headers)
            self._open = True
        except Refusal as error:
            if _may_be_news(error) and not caught_up:
                self._catch_up(partial(self._handshake, data))
                return
            refusal = _final(error, caught_up)
            self.hub.metrics.counts[refusal.code] += 1
            response = handshake.reject(status_of(refusal), error_body(refusal).decode())
            del response.headers["Content-Type"]
            response.headers["Content-Type"] = "application/json"
        self._transport.write(response.serialize())
        _free(handshake)
        if self._open:
            self.hub.members.add(self)
            self.release()
        else:
            self._transport.close()

    def _admit(self, target: str, headers: Headers) -> None:
        """Learns who the caller is, and subscribes to the view at whose URL the socket was opened."""
        authorizations = headers.get_all("Authorization")
        self._caller = self.hub.keys.from_header(authorizations[0] if authorizations else None)
        self.hold()  # nothing may be written before the response
        if target.partition("?")[0] != SOCKET_PATH:
            self.subscribe(target)
            return
        token = self.hub.paths.token(target)
        if token:
            self._caller = self.hub.keys.from_token(token)

    def _receive(self, data: bytes) -> None:
        """Parses what the client sent, and acts on each frame that is whole."""
        parser = self._parser = self._parser or Protocol(Side.SERVER, max_size=MAX_MESSAGE_BYTES)
        parser.receive_data(data)
        self._unframed += len(data)
        for frame in cast(list[Frame], parser.events_received()):
            self._unframed -= _size_on_the_wire(frame)
            if not self._spend():
                self.refuse(Refusal("too_many", f"send at most {FRAMES_PER_S} messages a second"))
                self._close(CloseCode.POLICY_VIOLATION, "too many messages")
                self._transport.pause_reading()
                return
            if frame.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
                self._take(frame)
            if not self._open:
                return
        if isinstance(parser.parser_exc, PayloadTooBig):
            self.refuse(Refusal("too_large", f"a message takes up to {MAX_MESSAGE_BYTES // 1024} KiB"))
        replies = b"".join(parser.data_to_send())  # pongs, or the answer to a close
        if replies:
            self._transport.write(replies)
        if parser.state is not State.OPEN:
            self._finish()
        elif not self._unframed and self._fragments is None:
            _free(parser)
            self._parser = None

    def _take(self, frame: Frame) -> None:
        """Adds a frame to the message that is arriving, and acts on that once it is whole."""
        message = self._fragments or _Fragments(frame.opcode is Opcode.TEXT, bytearray())
        message.data.extend(frame.data)
        self._fragments = None if frame.fin else message
        if not frame.fin:
            return
        if message.is_text and not _is_utf8(message.data):
            self._close(CloseCode.INVALID_DATA, "a text message must be UTF-8")
        elif self._waiting is None:
            self._obey(bytes(message.data))
        else:
            self._waiting.append(bytes(message.data))

    def _obey(self, text: bytes, caught_up: _CaughtUp | None = None) -> None:
        """Does what one message asks, or answers with its error."""
        path = None
        try:
            shape: Any = ClientMessage
            message = parse(text, shape)
            if isinstance(message, Auth):
                self.authenticate(message.token)
            elif isinstance(message, Subscribe):
                path = message.path
                self._doubt_guess(path, caught_up)
                self.subscribe(path, message.players)
            else:
                self.unsubscribe(message.path)
        except Refusal as refusal:
            if _may_be_news(refusal) and not caught_up:
                self._waiting = [text]
                self._catch_up(self._obey_waiting)
            else:
                self.refuse(_final(refusal, caught_up), path)

    def _obey_waiting(self, caught_up: _CaughtUp) -> None:
        """All of them had arrived before the catching up began, so it serves for all."""
        waiting, self._waiting = self._waiting or [], None
        for text in waiting:
            if self._open:
                self._obey(text, caught_up)

    def _doubt_guess(self, path: str, caught_up: _CaughtUp | None) -> None:
        if not caught_up and len(path) <= MAX_PATH_CHARACTERS and has_guess(self.hub.paths, path):
            raise Refusal("unknown_board", "it may be a new board")

    def _catch_up(self, then: Callable[[_CaughtUp], None]) -> None:
        """Has the gateway read the newest boards and keys, and meanwhile reads no more from the client."""

        async def wait() -> None:
            problem = None
            try:
                await self.gateway.catch_up()
            except Unavailable as error:
                problem = error
            if not self._transport.is_closing():
                self._transport.resume_reading()
                then(_CaughtUp(problem))

        self._transport.pause_reading()
        task = asyncio.create_task(wait())
        _catching_up.add(task)
        task.add_done_callback(_catching_up.discard)

    def _spend(self) -> bool:
        """Counts one frame, and says whether the client is still within its rate."""
        now = self.hub.now
        self._allowance = min(self._allowance + (now - self._counted_at) * FRAMES_PER_S, FRAME_BURST) - 1
        self._counted_at = now
        return self._allowance >= 0

    def _close(self, code: CloseCode, reason: str) -> None:
        if self._open and not self._transport.is_closing():
            closer = Protocol(Side.SERVER)
            closer.send_close(code, reason)
            self._transport.write(b"".join(closer.data_to_send()))
            self._finish()

    def _finish(self) -> None:
        """Ends the sending side first. Closing with unread input resets a connection, which could lose the reason."""
        self._open = False
        self.end()
        if self._transport.can_write_eof():
            self._transport.write_eof()
        else:
            self._transport.close()
        asyncio.get_running_loop().call_later(CLOSE_TIMEOUT_S, self._transport.abort)


def _may_be_news(refusal: Refusal) -> bool:
    """Whether it is about a board or a key that may have been made through another gateway a moment ago."""
    return refusal.code == "unknown_board" or isinstance(refusal, UnknownKey)


def _final(refusal: Refusal, caught_up: _CaughtUp | None) -> Refusal:
    """A gateway that could not catch up does not know that the board or the key does not exist."""
    if caught_up and caught_up.problem and _may_be_news(refusal):
        return caught_up.problem
    return refusal


def _size_on_the_wire(frame: Frame) -> int:
    """A client's frame has two bytes of header, four of mask, and more for a long payload's length."""
    size = len(frame.data)
    if size < 126:
        return size + 6
    return size + (8 if size < 65536 else 14)


def _is_utf8(data: bytearray) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _free(protocol: Protocol) -> None:
    """Lets a parser be freed at once. Its generator refers back to it, so it would wait for the garbage collector."""
    protocol.parser.close()
