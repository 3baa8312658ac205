import asyncio
import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from websockets.frames import Frame, Opcode

from bench.load.audience import Audience, Screen
from bench.load.checks import CheckFailed, run_checked
from bench.load.game import Game
from bench.load.latency import Latencies
from bench.load.players import LEADER, LEADER_POINTS, Players, player_id
from bench.load.websocket import WebSocket
from bench.scenarios.chart import chart
from bench.scenarios.compare import TITLE

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads Linux's CPU clocks")


def top(gained=0, spoil=lambda rows: None):
    rows = [{"rank": n + 1, "player_id": player_id(n), "name": "", "score": 10 - n} for n in range(10)]
    rows[0]["score"] = LEADER_POINTS + gained
    spoil(rows)
    return json.dumps({"type": "update", "data": rows}).encode()


@pytest.fixture
def screen():
    """It shows the first of two reports."""
    players = Players()
    players.tracks[LEADER].due += [1.0, 2.0]
    screen = Screen(Audience(0, players), LEADER)
    screen.receive(top(1))
    return screen


@pytest.mark.parametrize(
    "frame",
    [
        top(0),
        top(3),
        top(2, list.pop),
        top(2, lambda rows: rows[4].update(rank=4)),
        top(2, lambda rows: rows[4].update(score=99)),
        b'{"type": "error"}',
    ],
    ids=["stale", "never reported", "short", "repeated rank", "unsorted", "error"],
)
def test_a_wrong_update_fails_the_check(screen, frame):
    with pytest.raises(CheckFailed):
        screen.receive(frame)


def test_latency_runs_from_when_each_report_was_due(screen, monkeypatch):
    screen.track.due.append(2.5)
    monkeypatch.setattr("time.monotonic", lambda: 3.0)
    screen.receive(top(3))
    latencies = Latencies.of([screen.track])
    assert [latencies.ms(50), latencies.ms(99)] == pytest.approx([500, 1000], abs=1)


def test_frames_are_read_wherever_they_are_split():
    texts, received = [b"a", b"b" * 700, b"c" * 70_000], []
    data = b"HTTP/1.1 101 OK\r\n\r\n" + b"".join(Frame(Opcode.TEXT, text).serialize(mask=False) for text in texts)

    async def feed():
        socket = WebSocket("/", b"", received.append)
        for at in range(0, len(data), 3):
            socket.data_received(data[at : at + 3])

    run_checked(feed())
    assert received == texts


def test_a_503_is_sent_again_and_a_wrong_answer_ends_the_run(monkeypatch):
    monkeypatch.setattr("bench.load.game.RETRY_S", 0)
    requests = []

    async def refuse_then_accept_too_few(reader, writer):
        with closing(writer):
            for status in (503, 202):
                requests.append(await reader.readuntil(b"]}]"))
                writer.write(b'HTTP/1.1 %d X\r\nContent-Length: 14\r\n\r\n{"accepted":9}' % status)

    async def report():
        async with await asyncio.start_server(refuse_then_accept_too_few, "127.0.0.1") as server:
            game = Game(server.sockets[0].getsockname()[1], "", Players())
            game.report(game.players.join(10))
            await asyncio.sleep(20)

    with pytest.raises(CheckFailed, match=r"got 202.*accepted.:9"):
        run_checked(report())
    assert requests[0] == requests[1]


def test_a_tiny_comparison_gives_figures_that_can_be_charted(tmp_path):
    figures, picture = tmp_path / "figures.json", tmp_path / "chart.svg"
    options = "--rounds 1 --players 2000 --seconds 0.3 --spectators 20 --watchers 10 --result-rate 5000 --rank-rate 500"
    parts = "--service rankcast --only result --only get-rank --only push-rank --only latency"
    command = [sys.executable, "-m", "bench", *options.split(), *parts.split(), "--json", figures]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    document = json.loads(figures.read_text())
    lines = document["tables"][TITLE]
    assert len(lines) == 5
    assert lines[0]["rankcast"] > 0
    assert lines[0]["measure"] in done.stdout

    arguments = [str(figures), "--output", str(picture)]
    assert "has no ratios" in CliRunner().invoke(chart, arguments).output
    lines[0] |= {"baseline": 2.5 * lines[0]["rankcast"], "times less": 2.5}
    figures.write_text(json.dumps(document))
    assert CliRunner().invoke(chart, arguments).exit_code == 0
    assert "2.5\N{MULTIPLICATION SIGN}" in ElementTree.parse(picture).getroot().itertext()
