"""Clients that watch views, and a gateway whose clock a test can set."""

import json
import socket
import time
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.harness.ports import HOST

HANDSHAKE = (
    "GET {} HTTP/1.1\r\nHost: test\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
SHIFTED_CLOCK = """
import pathlib, time
real, shift = time.time_ns, pathlib.Path(__file__).with_name("shift")
time.time_ns = lambda: real() + int(shift.read_text()) * 10**9
"""


class Screen:
    def __init__(self, connection):
        self.connection = connection
        self.messages = []

    def send(self, kind, **fields):
        self.connection.send(json.dumps({"type": kind, **fields}))

    def receive(self, timeout=10):
        self.messages.append(json.loads(self.connection.recv(timeout)))
        return self.messages[-1]

    def until(self, holds, timeout=10):
        deadline = time.monotonic() + timeout
        while not holds(message := self.receive(max(deadline - time.monotonic(), 0))):
            pass
        return message

    def subscribe(self, path, **fields):
        """Returns the first answer, which is an update or an error."""
        self.send("subscribe", path=path, **fields)
        return self.until(lambda message: message.get("path") == path)

    def during(self, seconds):
        """Every message but heartbeats that has arrived, or arrives within that time."""
        start = len(self.messages)
        try:
            self.until(lambda message: False, seconds)
        except TimeoutError:
            return [message for message in self.messages[start:] if message["type"] != "heartbeat"]


@contextmanager
def watching(stack, path="/v1/ws", gateway=0, **options):
    url = f"ws://{HOST}:{stack.ports[gateway]}{path}"
    with connect(url, proxy=None, ping_interval=None, max_queue=None, max_size=None, **options) as connection:
        yield Screen(connection)


@contextmanager
def event_stream(stack, path, headers=None):
    """Yields an iterator over the messages."""
    with stack.http.stream("GET", path, headers={"Accept": "text/event-stream"} | (headers or {})) as answer:
        assert (answer.status_code, answer.headers["content-type"]) == (200, "text/event-stream")
        lines = answer.iter_lines()
        try:
            yield (json.loads(line.removeprefix("data: ")) for line in lines if line)
        finally:
            lines.close()


def raw_socket(port, sent=b"", small_window=False):
    """With `small_window`, the kernel takes little on behalf of a client that does not read."""
    client = socket.socket()
    client.settimeout(20)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if small_window:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.connect((HOST, port))
    client.sendall(sent)
    return client


def raw_websocket(port, path="/v1/ws", **options):
    """A socket just after the handshake."""
    client, head = raw_socket(port, HANDSHAKE.format(path).encode(), **options), b""
    while not head.endswith(b"\r\n\r\n"):
        head += (byte := client.recv(1))
        assert byte, head
    assert head.startswith(b"HTTP/1.1 101"), head
    return client


def read_to_end(client):
    return b"".join(iter(lambda: client.recv(1 << 16), b""))


class ShiftedGateway:
    """One more gateway, whose calendar and times of receipt are some seconds ahead."""

    def __init__(self, stack, seconds):
        self._folder = stack.folder / f"clock-{len(stack.ports)}"
        self._folder.mkdir()
        (self._folder / "sitecustomize.py").write_text(SHIFTED_CLOCK)
        self.shift(seconds)
        self.process = stack.add("gateway", env={"PYTHONPATH": str(self._folder)}).start()
        self.url = stack.urls[-1]
        stack.wait_ready()

    def shift(self, seconds):
        (self._folder / "next").write_text(str(seconds))
        (self._folder / "next").replace(self._folder / "shift")
