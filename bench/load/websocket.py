"""The least of a WebSocket client: it sends one message, then reads."""

import asyncio
import socket
import struct
from collections.abc import Callable
from typing import cast

from websockets.frames import Frame, Opcode

from bench.load.checks import CheckFailed
from bench.load.http import request

UPGRADE = (
    "Upgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: cmFua2Nhc3QtYmVuY2htaw==\r\n"
)
WHOLE_TEXT, PING = 0x81, 0x89
RESET_ON_CLOSE = struct.pack("ii", 1, 0)  # leaves no TIME_WAIT, which would use up the ports


class WebSocket(asyncio.Protocol):
    def __init__(self, path: str, greeting: bytes, on_text: Callable[[bytes], None]) -> None:
        self.accepted: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._path = path
        self._greeting = greeting
        self._on_text = on_text
        self._open = False
        self._unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET_ON_CLOSE)
        self._transport.write(request("GET", self._path, headers=UPGRADE))

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.accepted.done():
            self.accepted.set_result(False)
        if self._open:
            raise CheckFailed(f"the service dropped a WebSocket ({exc})")

    def close(self) -> None:
        self._open = False
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        if self._unread:
            data = self._unread + data
        at = 0 if self._open else self._handshake(data)
        while self._open and len(data) - at >= 2:
            start, size = at + 2, data[at + 1]
            if size >= 126:
                start += 2 if size == 126 else 8
                size = int.from_bytes(data[at + 2 : start])
            if start + size > len(data):
                break
            kind, at = data[at], start + size
            if kind == WHOLE_TEXT:
                self._on_text(data[start:at])
            elif kind == PING:
                self._transport.write(Frame(Opcode.PONG, data[start:at]).serialize(mask=True))
            else:
                raise CheckFailed(f"an unexpected frame, {kind:#x}: {data[start:at]!r}")
        self._unread = data[at:]

    def _handshake(self, data: bytes) -> int:
        """Returns how many bytes it took."""
        head, complete, _ = data.partition(b"\r\n\r\n")
        if not complete or self.accepted.done():
            return 0
        self._open = head.startswith(b"HTTP/1.1 101")
        self.accepted.set_result(self._open)
        if not self._open:
            self.close()
        elif self._greeting:
            self._transport.write(Frame(Opcode.TEXT, self._greeting).serialize(mask=True))
        return len(head) + len(complete)
