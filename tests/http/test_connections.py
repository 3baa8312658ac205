"""Plain GETs of views take a shorter way through the gateway than other requests. No client may be able to tell."""

import json
import socket
import struct
import subprocess
from contextlib import closing
from http.client import HTTPResponse
from types import SimpleNamespace

import psutil
import pytest

from tests.harness import eventually
from tests.http.calls import bearer, match, metrics, rank, scores
from tests.push.screens import raw_socket, read_to_end

VIEWS = "/v1/leaderboards/cup:wire"
JAVA_CLIENT = """
import java.net.URI;
import java.net.http.*;

class Send {
    public static void main(String[] words) throws Exception {
        var client = HttpClient.newHttpClient();
        for (int at = 1; at < words.length; at += 3) {
            var request = HttpRequest.newBuilder(URI.create(words[at + 1]))
                .header("Authorization", "Bearer " + words[0])
                .method(words[at], HttpRequest.BodyPublishers.ofString(words[at + 2]));
            System.out.println(client.send(request.build(), HttpResponse.BodyHandlers.ofString()).statusCode());
        }
    }
}
"""
H2C = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"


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


@pytest.mark.parametrize("client", ["java", "curl"])
def test_a_client_that_offers_http2_has_its_bodies_read(stack, program, tmp_path, season, client):
    ada, reported = f"ada-{season}", {"match_id": season, "board": "cup", "season": season}
    calls = [
        ("POST", "/v1/scores", reported | {"results": [{"player_id": ada, "points": 1}]}),
        ("PUT", f"/v1/boards/cup/matches/{season}", {"season": season, "results": [{"player_id": ada, "points": 7}]}),
        ("PUT", f"/v1/players/{ada}", {"name": "Ada"}),
    ]
    calls = [(method, f"{stack.url}{path}?wait=true", json.dumps(body)) for method, path, body in calls]
    if client == "java":
        (tmp_path / "Send.java").write_text(JAVA_CLIENT)
        commands = [[program("java"), tmp_path / "Send.java", stack.admin_key, *sum(calls, ())]]
    else:
        curl = [
            program("curl"),
            "--http2",
            "--noproxy",
            "*",
            "--oauth2-bearer",
            stack.admin_key,
            "-so",
            tmp_path / "out",
        ]
        commands = [[*curl, "-w", "%{http_code}\\n", "-X", method, url, "-d", body] for method, url, body in calls]
    printed = "".join(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout for command in commands
    )
    assert printed.split() == ["200"] * 3
    (row,) = stack.http.get(f"/v1/leaderboards/cup:{season}/top").json()
    assert (row["name"], row["score"]) == ("Ada", 7)


@pytest.mark.parametrize("chunked", [False, True])
def test_an_offer_of_http2_leaves_the_connection_in_step_wherever_the_request_is_cut(stack, season, chunked):
    with raw_socket(stack.ports[0]) as client:
        for total, cut in enumerate([0, 40, -30, -1], 1):
            body = json.dumps(match({"ada": 1}, board="cup", season=season))
            framed = f"Content-Length: {len(body)}\r\n\r\n{body}"
            if chunked:
                framed = f"Transfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n{body}\r\n0\r\n\r\n"
            sent = f"POST /v1/scores?wait=true HTTP/1.1\r\nAuthorization: Bearer {stack.report_key}\r\n{H2C}{framed}"
            client.sendall(sent[:cut].encode())
            stack.http.get("/healthz")  # so that the pieces arrive apart
            client.sendall(f"{sent[cut:]}GET {VIEWS} HTTP/1.1\r\n{H2C}\r\n".encode())
            (_, reported), (_, summary) = responses(client, 2)
            assert scores(json.loads(reported)["standings"]) == [("ada", total)]
            assert json.loads(summary)["players"] == 1000


def test_events_reach_an_http_1_0_client_without_chunks(stack):
    request = f"GET {VIEWS} HTTP/1.0\r\nAccept: text/event-stream\r\n\r\n".encode()
    with raw_socket(stack.ports[0], request) as client, client.makefile("rb") as stream:
        head = b"".join(iter(stream.readline, b"\r\n"))
        assert b"transfer-encoding" not in head
        assert json.loads(stream.readline().removeprefix(b"data: "))["data"]["players"] == 1000
    with raw_socket(stack.ports[0], f"GET {VIEWS} HTTP/1.0\r\n\r\n".encode()) as client:
        assert read_to_end(client).partition(b"\r\n\r\n")[2] == stack.http.get(VIEWS).content


def test_a_malformed_request_is_not_taken_for_the_answer_to_the_one_before_it(stack):
    with raw_socket(stack.ports[0], get("/healthz") + b"GET /a b HTTP/1.1\r\n\r\n") as client:
        answered = read_to_end(client)
    assert answered.startswith(b"HTTP/1.1 200")
    assert answered.endswith(b'{"status":"ok"}')


def test_a_long_run_of_requests_is_not_taken_for_one_long_head(stack):
    with raw_socket(stack.ports[0], get(VIEWS)) as client:
        assert [status for status, _ in responses(client, 1)] == [200]
        padded = f"GET {VIEWS} HTTP/1.1\r\nX: {'x' * 5000}\r\n\r\n".encode()
        client.sendall(padded * 20 + padded[:-2])
        assert [status for status, _ in responses(client, 20)] == [200] * 20
        client.sendall(padded[-2:])
        assert [status for status, _ in responses(client, 1)] == [200]


def test_a_client_that_pipelines_and_leaves_leaves_nothing_behind(stack, season):
    events = f"GET /v1/leaderboards/cup:{season}/top HTTP/1.1\r\nAccept: text/event-stream\r\n\r\n".encode()
    for first in [events, get("/v1/boards"), get("/static/rankcast.js"), get(f"{VIEWS}/top?limit=999")] * 5:
        with raw_socket(stack.ports[0], first + get("/v1/boards") * 30) as client:
            client.recv(1)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # leaves with a reset
    rank(stack, {"ada": 1}, board="cup", season=season)
    eventually(lambda: metrics(stack)["rankcast_connections"] == 0)
    assert "Traceback" not in stack["gateway"].output
