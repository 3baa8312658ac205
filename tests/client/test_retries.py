"""Retries, against a server that follows a script."""

import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rankcast.client import Client, Match, RankcastError, Refused, Result, Unreachable, views

MATCH = Match("m", [Result("a", 1)])
HANG_UP = None
BUSY = b'{"error": {"code": "unavailable", "message": "The score log is down."}}'


class Scripted(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((time.monotonic(), self.headers.get("Idempotency-Key"), body))
        if step := self.server.script.pop(0):
            status, headers, content = step
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_a_report_is_sent_again_unchanged_and_no_sooner_than_asked(server, connect):
    server.script = [(503, {"Retry-After": "1"}, BUSY), HANG_UP, (202, {}, b'{"accepted": 1}')]
    assert connect(server.url).report(match for match in [MATCH]).accepted == 1
    times, _, bodies = zip(*server.seen, strict=True)
    assert bodies == (b'[{"match_id":"m","results":[{"player_id":"a","points":1}]}]',) * 3
    assert times[1] - times[0] >= 1


def test_an_operators_change_keeps_its_key_through_retries_and_the_next_has_another(server, connect):
    done = (200, {}, b'{"change": 7}')
    server.script = [HANG_UP, done, done]
    client = connect(server.url)
    assert client.void_match("cup", "m").change == 7
    client.void_match("cup", "m")
    first, retry, second = (key for _, key, _ in server.seen)
    assert first == retry != second


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        ((503, {"Retry-After": "3600"}, BUSY), Refused, "The score log is down"),
        ((422, {}, b'{"error": {"code": "invalid_field", "message": "points"}}'), Refused, "points"),
        ((404, {}, b"<html>"), Refused, "404 Not Found"),
        ((200, {}, b"<html>"), RankcastError, "not one of Rankcast's"),
    ],
)
def test_what_waiting_cannot_mend_is_raised_at_once(server, connect, step, error, message):
    server.script = [step]
    with pytest.raises(error, match=message):
        connect(server.url).report(MATCH)
    assert len(server.seen) == 1


def test_a_server_that_never_comes_is_given_up_on_without_showing_a_password(connect):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        client = connect(f"http://user:hunter2@{address}", retry_for=0.1)
        for call in (lambda: client.report(MATCH), lambda: next(client.subscribe(views.top("cup")))):
            with pytest.raises(Unreachable, match=f"Cannot reach http://{address}"):
                call()


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("example.test", {}),
        ("http://host:port", {}),
        ("http://example.test", {"ca": "ca.pem"}),
        ("http://example.test", {"key": "a\nb"}),
    ],
)
def test_settings_that_cannot_work_are_refused_when_the_client_is_made(url, options):
    with pytest.raises(ValueError, match=r"URL|key"):
        Client(url, **options)
