import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from rankcast.client import Client, Match, Result
from tests.harness import Stack, eventually

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def stack():
    with Stack(log="kafka") as stack:
        yield stack


@pytest.fixture
def client(stack):
    with Client(stack.url, stack.report_key) as client:
        yield client


def run(stack, name, *arguments):
    env = stack.env | {"RANKCAST_KEY": stack.report_key}
    done = subprocess.run([sys.executable, EXAMPLES / name, *arguments], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_game_server_reports_its_matches(stack, client):
    assert run(stack, "game_server.py", "--matches", "3", "--pause", "0").count("wins, and is number") == 3
    assert sum(row.score for row in client.friends("all-time", [f"p_{n}" for n in range(1, 7)])) == 3 * 20


def test_the_kafka_producers_match_is_ranked(stack, client):
    run(stack, "kafka_producer.py", "m_771", "p_42=30", "p_7=12")
    eventually(lambda: [row.score for row in client.friends("all-time", ["p_7", "p_42"])] == [30, 12])


def test_the_widget_shows_a_new_leader_as_text(stack, client, chromium, tmp_path):
    widget = tmp_path / "widget.html"
    widget.write_text((EXAMPLES / "widget.html").read_text().replace("http://127.0.0.1:8000", stack.url))
    with chromium.new_page() as page:
        page.goto(widget.as_uri())
        for number, name in enumerate(["Ada", "<b>Bob</b>"], 1):
            client.report(Match(name, [Result(name, number * 1000)]))
            expect(page.locator("tbody tr").first.locator("td")).to_have_text(["1", name, f"{number}000"])
