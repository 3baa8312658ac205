"""A screen on air: one WebSocket that reconnects, and remembers what it was shown."""

import json
import threading
from contextlib import suppress

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests.faults.model import rows_of


class Screen:
    def __init__(self, url, paths):
        self.updates = {}  # the last on each path, on the connection that is open now
        self.glitches = []  # what an audience must never see
        self.connections = 0
        self._url, self._paths = url.replace("http", "ws") + "/v1/ws", paths
        self._most_rows = dict.fromkeys(paths, 0)
        self._off = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()

    def close(self):
        self._off.set()
        self._thread.join()

    def statuses(self):
        return {self.updates.get(path, {}).get("status") for path in self._paths}

    def _watch(self):
        while not self._off.wait(0.05):
            with (
                suppress(OSError, WebSocketException),
                connect(self._url, open_timeout=2, close_timeout=0, ping_interval=None, proxy=None) as socket,
            ):
                self.connections += 1
                for path in self._paths:
                    socket.send(json.dumps({"type": "subscribe", "path": path}))
                while not self._off.is_set():
                    with suppress(TimeoutError):
                        self._show(json.loads(socket.recv(0.2)))
            self.updates = {}

    def _show(self, message):
        if message["type"] == "error" and message["error"]["code"] != "unavailable":
            self.glitches.append(message)
        if message["type"] == "update":
            path, rows = message["path"], len(rows_of(message["data"]))
            # No one ever leaves these tables, so a shorter one is a lost or a partial ranking.
            if rows < self._most_rows[path]:
                self.glitches.append(message)
            self._most_rows[path] = max(self._most_rows[path], rows if "/top" in path else min(rows, 3))
            self.updates[path] = message
