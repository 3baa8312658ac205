"""Plain GETs of views take a shorter way through the gateway than other requests. No client may be able to tell."""

from contextlib import closing
from http.client import HTTPResponse
from types import SimpleNamespace

import psutil
import pytest

from tests.http.calls import bearer, rank
from tests.push.screens import raw_socket

VIEWS = "/v1/leaderboards/cup:wire"


@pytest.fixture(scope="module", autouse=True)
def results(stack):
    rank(
        stack,
        {f"p{number}": {"points": number, "name": "x" * 200} for number in range(1000)},
        board="cup",
        season="wire",
    )


def responses(client, count):
    """The status and the body of each. One buffer serves them all, so it must outlive each response."""
    with client.makefile("rb") as stream:
        shared = SimpleNamespace(read=stream.read, readline=stream.readline, flush=lambda: None, close=lambda: None)
        for _ in range(count):
            with closing(HTTPResponse(SimpleNamespace(makefile=lambda mode: shared))) as response:
                response.begin()
                yield response.status, response.read()


def get(path):
    return f"GET {path} HTTP/1.1\r\nHost: test\r\n\r\n".encode()


@pytest.mark.parametrize("headers", [{}, {"If-None-Match": '"other"'}, bearer("wrong")], ids=["plain", "tag", "key"])
@pytest.mark.parametrize("view", ["", "/top?limit=2", "/top.csv", "/players/p1", "/players/none", "/top?limit=0"])
def test_a_view_is_the_same_on_a_connection_that_closes_after_it(stack, view, headers):
    def seen(more):
        answer = stack.http.get(VIEWS + view, headers=headers | more)
        assert "date" in answer.headers
        return answer.status_code, answer.content, dict(answer.headers) | {"date": "", "connection": ""}

    assert seen({}) == seen({"Connection": "close"})


def test_pipelined_requests_are_answered_in_order(stack):
    paths = [f"{VIEWS}/players/p{number}?around=1" for number in range(12)]
    paths = [*paths[:4], "/healthz", *paths, "/v1/none", f"{VIEWS}/top?limit=1000", *paths]
    with raw_socket(stack.ports[0]) as client:
        for _ in ("read from Redis", "read from memory"):
            client.sendall(b"".join(map(get, paths)))
            found = list(responses(client, len(paths)))
            assert found == [(answer.status_code, answer.content) for answer in map(stack.http.get, paths)]


def test_a_connection_goes_on_after_a_body_that_was_refused_unread(stack):
    with raw_socket(stack.ports[0], b"POST /v1/scores HTTP/1.1\r\nContent-Length: 200000\r\n\r\n") as client:
        assert [status for status, _ in responses(client, 1)] == [401]
        for piece in (b" " * 200_000, get(VIEWS)[:20], get(VIEWS)[20:]):
            client.sendall(piece)
            stack.http.get("/healthz")  # so that the pieces arrive apart
        assert [status for status, _ in responses(client, 1)] == [200]


def test_a_client_that_asks_without_reading_is_not_answered_into_memory(stack):
    gateway, path = psutil.Process(stack["gateway"].pid), f"{VIEWS}/top?limit=1000"
    assert len(stack.http.get(path).content) * 1000 > 200 << 20
    at_rest = gateway.memory_info().rss
    with raw_socket(stack.ports[0], get(path) * 1000, small_window=True) as client:
        assert [status for status, _ in responses(client, 1)] == [200]
        assert stack.http.get(path).status_code == 200
        assert gateway.memory_info().rss - at_rest < 30 << 20
