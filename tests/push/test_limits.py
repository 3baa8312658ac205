"""Each limit is refused clearly, and clients that misbehave cost the others little."""

import json
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode
from websockets.protocol import Protocol, Side

from tests.harness import eventually
from tests.http.calls import metrics, rank, scores
from tests.push.screens import HANDSHAKE, event_stream, raw_socket, raw_websocket, read_to_end, watching

QUIET = "/v1/leaderboards/laps:quiet/top"
MIB = 1 << 20


@pytest.fixture(scope="module", autouse=True)
def slow_waits(stack):
    """These run while the other tests do. Each gives what came, and after how many seconds."""

    def timed(wait):
        started = time.monotonic()
        return wait(), time.monotonic() - started

    def websocket():
        with watching(stack, QUIET) as screen:
            screen.receive()
            return timed(lambda: screen.receive(30))

    def sse():
        with event_stream(stack, QUIET) as events:
            next(events)
            return timed(lambda: next(events))

    def stalled(sent):
        with raw_socket(stack.ports[0], sent) as client:
            return timed(lambda: read_to_end(client))

    with ThreadPoolExecutor(4) as threads:
        yield {
            "websocket": threads.submit(websocket),
            "sse": threads.submit(sse),
            "silent": threads.submit(stalled, b""),
            "half a handshake": threads.submit(stalled, HANDSHAKE.format("/v1/ws")[:-9].encode()),
        }


def error_of(response):
    head, _, body = response.partition(b"\r\n\r\n")
    return int(head.split()[1]), *json.loads(body)["error"].values()


def assert_error(message, code, word):
    assert message["error"]["code"] == code
    assert word in message["error"]["message"]


def close_code(screen):
    with pytest.raises(ConnectionClosed) as caught:
        screen.until(lambda message: False)
    return caught.value.rcvd.code


def test_a_connection_takes_128_subscriptions(stack):
    with watching(stack) as screen:
        assert {screen.subscribe(f"{QUIET}?n={number}")["type"] for number in range(128)} == {"update"}
        assert_error(screen.subscribe(f"{QUIET}?n=128"), "too_many", "128")
        assert screen.subscribe(f"{QUIET}?n=0")["type"] == "update"
        screen.send("unsubscribe", path=f"{QUIET}?n=0")
        assert screen.subscribe(f"{QUIET}?n=128")["type"] == "update"


def test_a_connection_takes_ten_thousand_rows_and_a_gateway_half_a_million(stack):
    with ExitStack() as screens:
        for first in range(0, 490, 10):
            screen = screens.enter_context(watching(stack))
            paths = [f"{QUIET}?limit=1000&offset={offset}" for offset in range(first, first + 10)]
            for path in paths:
                screen.send("subscribe", path=path)
            assert [screen.receive()["type"] for _ in paths] == ["update"] * 10
        assert_error(screen.subscribe(QUIET), "too_many", "10,000 rows")
        last = screens.enter_context(watching(stack))
        answers = [last.subscribe(f"{QUIET}?limit=1000&offset={offset}") for offset in range(490, 500)]
        assert_error(answers[-1], "too_many", "500,000 distinct rows")  # the slow waits watch ten rows
        assert last.subscribe(paths[0])["type"] == "update"


def test_a_message_takes_64_kibibytes_and_a_path_8192_characters(stack):
    largest = json.dumps({"type": "subscribe", "path": QUIET}).ljust(64 * 1024)
    for too_large in (largest + " ", [largest, " "]):
        with watching(stack) as screen:
            assert_error(screen.subscribe(f"{QUIET}?x=".ljust(8193, "x")), "too_large", "8192")
            screen.connection.send(largest)
            assert screen.receive()["type"] == "update"
            with suppress(ConnectionClosed):
                screen.connection.send(too_large)
            assert_error(screen.receive(), "too_large", "64 KiB")
            assert close_code(screen) == 1009


def test_a_client_that_sends_too_fast_is_told_so_and_closed(stack):
    with watching(stack) as screen:
        with suppress(ConnectionClosed):
            for _ in range(1000):
                screen.send("unsubscribe", path=QUIET)
        assert_error(screen.receive(), "too_many", "50 messages a second")
        assert close_code(screen) == 1008


@pytest.mark.parametrize(
    ("request_bytes", "status", "code"),
    [
        (b"GET /healthz HTTP/1.1\r\nX: " + b"x" * 66_000, 413, "too_large"),
        (b"GET /healthz HTTP/1.1\r\nConnection: close\r\nX: " + b"x" * 66_000 + b"\r\n\r\n", 413, "too_large"),
        (b"GET /a b HTTP/1.1\r\n\r\n", 400, "invalid_request"),
        (b"\x16\x03\x01\x02\x00\x01", 400, "invalid_request"),
        (HANDSHAKE.format("/v1/ws").replace(": 13", ": 8").encode(), 400, "invalid_request"),
        (HANDSHAKE.format("/v1/ws?x=" + "x" * 9000).encode(), 413, "too_large"),
    ],
    ids=["endless headers", "large headers", "a space in the URL", "TLS", "an old WebSocket", "a long WebSocket URL"],
)
def test_a_malformed_or_oversized_request_gets_a_json_error(stack, request_bytes, status, code):
    with raw_socket(stack.ports[0], request_bytes) as client:
        assert error_of(read_to_end(client))[:2] == (status, code)


@pytest.mark.parametrize(
    "opening", [HANDSHAKE, "GET {} HTTP/1.1\r\nAccept: text/event-stream\r\n\r\n"], ids=["ws", "sse"]
)
def test_a_full_gateway_says_so_and_takes_clients_again_once_there_is_room(stack, opening):
    gateway = stack.add("gateway", env={"RANKCAST_MAX_CONNECTIONS": "10"}).start()
    with ExitStack() as clients:
        for _ in range(10):
            client = clients.enter_context(raw_socket(stack.ports[-1], opening.format(QUIET).encode()))
            assert client.recv(12) in (b"HTTP/1.1 101", b"HTTP/1.1 200")
        with raw_socket(stack.ports[-1]) as refused:
            assert error_of(read_to_end(refused)) == (
                503,
                "unavailable",
                "this gateway holds 10 connections, its limit",
            )
    eventually(lambda: stack.http.get(f"{stack.urls[-1]}/healthz").status_code == 200)
    gateway.kill()


def fill_table(stack, season, players):
    """Each row is over a kilobyte."""
    padded = {"points": 0, "metadata": {"padding": "x" * 1000}}
    rank(stack, {f"{season}{number}": padded for number in range(players)}, season=season)


def test_a_slow_reader_skips_to_the_newest_snapshot(stack):
    path = "/v1/leaderboards/cup:slow/top?limit=300"
    fill_table(stack, "slow", 300)
    with raw_websocket(stack.ports[0], path, small_window=True) as slow, watching(stack, path) as healthy:
        healthy.receive()
        for total in range(1, 7):
            rank(stack, {"ada": 1}, season="slow")
            assert scores(healthy.receive()["data"])[0] == ("ada", total)
        parser, leaders = Protocol(Side.CLIENT), []
        while 6 not in leaders:
            parser.receive_data(slow.recv(1 << 16))
            leaders += [json.loads(frame.data)["data"][0]["score"] for frame in parser.events_received()]
    assert leaders == [0, 6]
    assert metrics(stack)["rankcast_updates_skipped_total"] == 5


def test_a_healthy_client_is_served_among_two_thousand_bad_ones_and_memory_is_bounded(stack):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    port, gateway, path = (
        stack.ports[0],
        psutil.Process(stack["gateway"].pid),
        "/v1/leaderboards/cup:crowd/top?limit=30",
    )
    flood = Frame(Opcode.TEXT, json.dumps({"type": "subscribe", "path": path}).encode()).serialize(mask=True) * 600
    fill_table(stack, "crowd", 30)
    at_rest, sizes = gateway.memory_info().rss, []
    with ExitStack() as clients:
        for _ in range(1000):
            clients.enter_context(raw_socket(port, HANDSHAKE.format(path).encode(), small_window=True))
        eventually(lambda: metrics(stack)["rankcast_connections"] >= 1000)
        for _ in range(1000):
            clients.enter_context(raw_socket(port, HANDSHAKE.format(path)[:-9].encode()))
        for total in range(1, 13):
            if total % 4 == 0:
                for flooder in [clients.enter_context(raw_websocket(port)) for _ in range(100)]:
                    flooder.sendall(flood)
            started = time.monotonic()
            with watching(stack, path) as healthy:
                healthy.receive()
                rank(stack, {"ada": 1}, season="crowd")
                assert scores(healthy.receive()["data"])[0] == ("ada", total)
                assert time.monotonic() - started < 2
            sizes.append(gateway.memory_info().rss)
    # Keeping every update for those who never read would take 33 MiB more for each report.
    assert max(sizes) - at_rest < 120 * MIB
    assert sizes[-1] - sizes[4] < 30 * MIB
    eventually(lambda: metrics(stack)["rankcast_connections"] <= 2)


@pytest.mark.parametrize("client", ["silent", "half a handshake"])
def test_a_request_that_has_not_arrived_after_ten_seconds_gets_408(slow_waits, client):
    response, seconds = slow_waits[client].result()
    assert error_of(response)[:2] == (408, "timeout")
    assert 9.5 < seconds < 13


@pytest.mark.parametrize("client", ["websocket", "sse"])
def test_a_heartbeat_follows_fifteen_seconds_of_silence(slow_waits, client):
    message, seconds = slow_waits[client].result()
    assert message == {"type": "heartbeat"}
    assert 14 < seconds < 18
