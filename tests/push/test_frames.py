"""Whatever a client sends, and however it is cut up, only its own connection is affected."""

import json
import socket
from contextlib import suppress
from itertools import count, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.frames import Frame, Opcode
from websockets.protocol import Protocol, Side

from tests.harness import eventually
from tests.http.calls import metrics, rank, scores
from tests.push.screens import raw_websocket, read_to_end, watching

TOP = "/v1/leaderboards/cup:frames/top"
SUBSCRIBE = json.dumps({"type": "subscribe", "path": TOP}).encode()

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)
cuts = st.lists(st.floats(0, 1), max_size=8)


def pieces(data, shares):
    return [data[start:stop] for start, stop in pairwise([0, *sorted(int(each * len(data)) for each in shares), None])]


def send_in_pieces(client, data, shares):
    for piece in pieces(data, shares):
        client.sendall(piece)
        client.settimeout(0.001)  # a pause, so that the pieces arrive apart
        with suppress(TimeoutError):
            client.recv(1, socket.MSG_PEEK)
        client.settimeout(20)


@st.composite
def any_frame(draw):
    """Mostly well-formed. The first byte holds the opcode and the FIN and reserved bits."""
    payload = draw(st.just(SUBSCRIBE) | st.binary(max_size=130) | st.sampled_from([b" " * 3000, b" " * 70_000]))
    first = draw(st.sampled_from([0x81, 0x81, 0x82, 0x01, 0x00, 0x80, 0x88, 0x89, 0x8A]) | st.integers(0, 255))
    return bytes([first]) + Frame(Opcode.BINARY, payload).serialize(mask=draw(st.integers(0, 9)) < 9)[1:]


def test_arbitrary_frames_neither_crash_the_gateway_nor_disturb_another_client(stack):
    totals = count(1)

    @seeded
    @given(st.lists(any_frame() | st.binary(max_size=20), max_size=6), cuts)
    def send(frames, shares):
        with raw_websocket(stack.ports[0]) as client, suppress(ConnectionError):
            send_in_pieces(client, b"".join(frames), shares)
            client.shutdown(socket.SHUT_WR)
            parser = Protocol(Side.CLIENT)
            parser.receive_data(read_to_end(client))
            assert parser.parser_exc is None
        rank(stack, {"ada": 1}, season="frames")
        next(totals)

    with watching(stack, TOP) as healthy:
        send()
        expected = [("ada", next(totals) - 1)]
        healthy.until(lambda message: scores(message["data"]) == expected)
        assert {message["type"] for message in healthy.messages} == {"update"}
        eventually(lambda: metrics(stack)["rankcast_subscriptions"] == metrics(stack)["rankcast_connections"] == 1)
    assert "Traceback" not in stack["gateway"].output


@seeded
@given(st.sampled_from([0, 60, 2040, 60_000]), st.lists(cuts, min_size=1, max_size=3), cuts)
def test_messages_are_understood_however_they_are_fragmented_and_cut(stack, padding, fragmentations, shares):
    frames, paths = [], [f"{TOP}?n={number}" for number in range(len(fragmentations))]
    for path, fragmentation in zip(paths, fragmentations, strict=True):
        parts = pieces(json.dumps({"type": "subscribe", "path": path}).encode() + b" " * padding, fragmentation)
        for index, part in enumerate(parts):
            frames.append(Frame(Opcode.CONT if index else Opcode.TEXT, part, fin=index == len(parts) - 1))
            frames.append(Frame(Opcode.PING, b"%d" % len(frames)))
    pings = [frame.data for frame in frames if frame.opcode is Opcode.PING]
    parser, answers = Protocol(Side.CLIENT), []
    with raw_websocket(stack.ports[0]) as client:
        send_in_pieces(client, b"".join(frame.serialize(mask=True) for frame in frames), shares)
        while len(answers) < len(pings) + len(paths):
            parser.receive_data(data := client.recv(1 << 16))
            assert data, answers
            answers += parser.events_received()
    assert [frame.data for frame in answers if frame.opcode is Opcode.PONG] == pings
    updates = [json.loads(frame.data) for frame in answers if frame.opcode is Opcode.TEXT]
    assert sorted((each["type"], each["path"]) for each in updates) == [("update", path) for path in paths]


@pytest.mark.parametrize(
    ("frames", "closes"),
    [
        ([Frame(Opcode.TEXT, b'"\xff"')], True),
        ([Frame(Opcode.TEXT, b'"a', fin=False), Frame(Opcode.CONT, b"\xc3")], True),
        ([Frame(Opcode.TEXT, b'"\xc3', fin=False), Frame(Opcode.CONT, b'\xa9"')], False),
        ([Frame(Opcode.BINARY, b'"\xff"')], False),
    ],
    ids=["invalid", "cut short", "a character in two frames", "binary"],
)
def test_a_text_message_that_is_not_utf8_closes_with_1007(stack, frames, closes):
    parser = Protocol(Side.CLIENT)
    with raw_websocket(stack.ports[0]) as client:
        client.sendall(b"".join(frame.serialize(mask=True) for frame in frames))
        client.shutdown(socket.SHUT_WR)
        parser.receive_data(read_to_end(client))
    (answer,) = parser.events_received()
    if closes:
        assert parser.close_rcvd.code == 1007
    else:
        assert json.loads(answer.data)["type"] == "error"
