"""A server that does only what the test tells it to, one step at a time."""

import http.client
import socket
import time
from typing import NamedTuple

from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.server import ServerProtocol
from websockets.utils import accept_key

from tests.clients.driver import TIMEOUT_S, decode, encode
from tests.harness.ports import HOST


class Request(NamedTuple):
    line: str  # the method and target
    headers: http.client.HTTPMessage
    body: bytes
    waited: float  # seconds since the last answer


class Stage:
    def __init__(self):
        self._listener = socket.create_server((HOST, 0))
        self._listener.settimeout(TIMEOUT_S)
        self._connections = []
        self._answered_at = time.monotonic()
        self.url = f"http://{HOST}:{self._listener.getsockname()[1]}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for connection in [self._listener, *self._connections]:
            connection.close()

    def accept(self):
        self.connection, _ = self._listener.accept()
        self._connections.append(self.connection)
        self.connection.settimeout(TIMEOUT_S)
        return self.connection

    def request(self):
        """Takes the next connection that sends a request. Earlier ones are left as they are."""
        while True:
            with self.accept().makefile("rb") as stream:
                line = stream.readline().decode().rpartition(" ")[0]
                if line:
                    headers = http.client.parse_headers(stream)
                    body = stream.read(int(headers.get("Content-Length", 0)))
                    return Request(line, headers, body, time.monotonic() - self._answered_at)

    def answer(self, status, body=None, text=None, headers=None, cut_after=None, stall=False):
        """`cut_after` sends only so many bytes of the body; with `stall`, the connection then stays open."""
        content = text.encode() if text else encode(body)
        fields = {"Content-Type": "text/html" if text else "application/json", "Content-Length": len(content)}
        self._answered_at = time.monotonic()
        self._send_head(status, fields | {"Connection": "close"} | (headers or {}))
        self.connection.sendall(content[:cut_after])
        if not stall:
            self.drop()

    def drop(self):
        self.connection.close()

    def socket(self):
        """Takes the next connection as a WebSocket."""
        request = self.request()
        accept = accept_key(request.headers["Sec-WebSocket-Key"])
        self._send_head(101, {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Accept": accept})
        self._protocol = ServerProtocol(state=State.OPEN)
        self._frames = []
        return request

    def receive(self):
        while not self._frames:
            data = self.connection.recv(65536)
            assert data, "the client closed its WebSocket"
            self._protocol.receive_data(data)
            self._frames += [frame for frame in self._protocol.events_received() if frame.opcode is Opcode.TEXT]
        return decode(self._frames.pop(0).data)

    def send(self, message):
        self.connection.sendall(Frame(Opcode.TEXT, encode(message)).serialize(mask=False))

    def _send_head(self, status, headers):
        lines = [f"HTTP/1.1 {status} {http.client.responses[status]}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        self.connection.sendall("\r\n".join([*lines, "", ""]).encode())
