"""A webhook receiver that checks signatures with the standardwebhooks library, and fails when it is told to."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from standardwebhooks import Webhook

from tests.harness.ports import HOST

SECRET = "whsec_" + "c2VjcmV0" * 5


class Attempt(NamedTuple):
    event: dict
    status: int
    at: float


class Receiver:
    """It answers with `status`. While `answering` is clear, it takes requests and leaves them waiting."""

    def __init__(self):
        self.status = 204
        self.answering = threading.Event()
        self.answering.set()
        self.attempts = []
        self.paths = set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                receiver.paths.add(self.path)
                event = Webhook(SECRET).verify(self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers))
                assert self.headers["webhook-id"] == event["id"]
                receiver.answering.wait()
                status = receiver.status
                receiver.attempts.append(Attempt(event, status, time.monotonic()))
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self._server.server_port}/hook"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def taken(self, board=None):
        """The events that got a 2xx, each once, in the order in which they first did."""
        events = {attempt.event["id"]: attempt.event for attempt in list(self.attempts) if attempt.status < 300}
        return [event for event in events.values() if board in (None, event["leaderboard"].partition(":")[0])]
