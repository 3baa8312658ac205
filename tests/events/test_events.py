"""The list of events and the webhooks, on a running service."""

import secrets
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from boards.errors import ConfigError
from boards.events.webhooks import parse_webhooks
from tests.events.receiver import SECRET, Receiver
from tests.harness import Stack, eventually, free_port
from tests.seasons.calls import define, operate, report, scores
from workers.events.signing import Signer

CONFIG = """
[boards.global]

[webhooks.everything]
url = "{everything}"

[webhooks.flaky]
url = "{flaky}"
events = ["result.held"]

[webhooks.rewards]
url = "http://127.0.0.1:{port}"
events = ["period.closed", "period.revised"]
"""
NAMED = {"windows": ["named"]}
OTHER_SECRET = "whsec_" + "b3RoZXIh" * 5
EXAMPLE = Path(__file__).parents[2] / "examples" / "season_rewards.py"


@pytest.fixture(scope="module")
def hooks():
    with Receiver() as everything, Receiver() as flaky:
        yield SimpleNamespace(everything=everything, flaky=flaky, port=free_port())


@pytest.fixture(scope="module")
def stack(hooks):
    config = CONFIG.format(everything=hooks.everything.url, flaky=hooks.flaky.url, port=hooks.port)
    with Stack(config, gateways=2, ledgers=1, env={"RANKCAST_WEBHOOK_SECRET": f"{OTHER_SECRET},{SECRET}"}) as stack:
        yield stack


@pytest.fixture
def board():
    return f"b{secrets.token_hex(4)}"


def listed(stack, board=None):
    events = stack.reporter.get("/v1/events?limit=1000").raise_for_status().json()
    return [event for event in events if board in (None, event["leaderboard"].partition(":")[0])]


def wait_for_events(stack, board, count):
    eventually(lambda: len(listed(stack, board)) >= count)
    return listed(stack, board)


def flush(stack):
    """Returns once everything so far that may be published has been."""
    board = f"b{secrets.token_hex(4)}"
    define(stack, board, NAMED | {"review_above": 0})
    report(stack, board, {"marker": 1})
    wait_for_events(stack, board, 1)


def webhook_state(stack, name):
    return {state["name"]: state for state in stack.admin.get("/v1/webhooks").json()}[name]


def watch_top(stack, board, points, **keys):
    """Makes a board that announces overtakes, and returns once a gateway is watching its first rows."""
    define(stack, board, NAMED | keys)
    report(stack, board, points)
    first, second, *_ = points
    rivals = [first, second]

    def swap():
        rivals.reverse()
        top = scores(stack, f"{board}/top")
        report(stack, board, {rivals[0]: max(top.values()) - top[rivals[0]] + 1})
        return listed(stack, board)

    eventually(swap, interval=0.4)


def test_the_example_pays_each_reward_once_and_makes_up_for_a_revised_table(stack, hooks, board, tmp_path):
    database = tmp_path / "rewards.sqlite"
    env = stack.env | {"RANKCAST_KEY": stack.report_key, "RANKCAST_WEBHOOK_SECRET": SECRET}
    command = [sys.executable, EXAMPLE, board, "--port", str(hooks.port), "--database", database]

    def payments():
        with closing(sqlite3.connect(database)) as connection:
            return connection.execute("SELECT revision, player_id, coins FROM payments ORDER BY 1, 2").fetchall()

    define(stack, board, NAMED)
    report(stack, board, {"cheat": 99}, match_id="bad")
    report(stack, board, {"ada": 30, "bob": 20, "cy": 10})
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as example:
        try:
            operate(stack, "POST", f"/leaderboards/{board}/close")
            first = [(1, "ada", 50), (1, "bob", 25), (1, "cheat", 100)]
            eventually(lambda: payments() == first, ignore=[sqlite3.OperationalError])
            operate(stack, "DELETE", f"/boards/{board}/matches/bad")
            both = [*first, (2, "ada", 50), (2, "bob", 25), (2, "cheat", -100), (2, "cy", 25)]
            eventually(lambda: payments() == both)

            url = f"http://127.0.0.1:{hooks.port}"
            for event in listed(stack, board):
                body = httpx.Request("POST", url, json=event).content
                for secret, status in ((SECRET, 204), (OTHER_SECRET, 401)):
                    answer = httpx.post(url, content=body, headers=Signer(secret).headers(event["id"], body))
                    assert answer.status_code == status
            assert payments() == both
        finally:
            example.kill()


def test_a_closed_period_and_each_revision_of_it_is_one_event_whose_table_can_be_read(stack, hooks, board):
    define(stack, board, NAMED)
    report(stack, board, {"ada": 1})
    report(stack, board, {"bob": 2}, match_id="second")
    operate(stack, "POST", f"/leaderboards/{board}/close")
    wait_for_events(stack, board, 1)
    assert stack.http.get(f"/v1/leaderboards/{board}:main").json()["status"] == "final"
    operate(stack, "DELETE", f"/boards/{board}/matches/second")
    events = wait_for_events(stack, board, 2)
    assert [(event["type"], event["leaderboard"], event["data"]) for event in events] == [
        ("period.closed", f"{board}:main", {"revision": 1, "players": 2}),
        ("period.revised", f"{board}:main", {"revision": 2, "players": 1}),
    ]
    eventually(lambda: hooks.everything.taken(board) == events)


def test_a_held_result_is_one_event_with_its_review_however_often_it_is_reported(stack, board):
    define(stack, board, NAMED | {"review_above": 10, "decimals": 2})
    for _ in range(2):
        report(stack, board, {"ada": 10.25, "bob": 1}, match_id="m")
    flush(stack)
    [event] = listed(stack, board)
    [review] = [review for review in stack.admin.get("/v1/reviews").json() if review["board"] == board]
    assert (event["type"], event["leaderboard"], event["data"]["points"]) == ("result.held", f"{board}:main", 10.25)
    assert event["data"] | {"season": "main"} == review


def test_a_freeze_and_a_delay_keep_a_held_result_until_it_would_show(stack, board):
    define(stack, board, NAMED | {"review_above": 10, "delay": 2})
    reported_at = time.time()
    report(stack, board, {"ada": 11})
    wait_for_events(stack, board, 1)
    assert time.time() >= reported_at + 2

    operate(stack, "POST", f"/leaderboards/{board}/freeze")
    report(stack, board, {"bob": 12})
    hidden_until = time.time() + 2
    eventually(lambda: time.time() > hidden_until)
    flush(stack)
    assert len(listed(stack, board)) == 1
    thawed_at = time.time()
    operate(stack, "POST", f"/leaderboards/{board}/unfreeze")
    assert wait_for_events(stack, board, 2)[1]["data"]["player_id"] == "bob"
    assert time.time() >= thawed_at + 2


def test_an_overtake_within_the_top_is_announced_once_as_the_audience_sees_it(stack, board):
    watch_top(stack, board, {"ada": 30, "bob": 20, "cy": 10, "di": 5}, announce_top=2)
    operate(stack, "POST", f"/leaderboards/{board}/freeze")
    first, second, *_ = scores(stack, f"{board}/top")
    report(stack, board, {"di": 1000})
    flush(stack)
    assert [event for event in listed(stack, board) if event["data"]["by"] == "di"] == []

    operate(stack, "POST", f"/leaderboards/{board}/unfreeze")
    eventually(lambda: listed(stack, board)[-1]["data"]["by"] == "di")
    flush(stack)
    assert [event["data"] for event in listed(stack, board) if event["data"]["by"] == "di"] == [
        {"player_id": first, "by": "di", "rank": 2, "previous_rank": 1},
        {"player_id": second, "by": "di", "rank": 3, "previous_rank": 2},
    ]

    operate(stack, "DELETE", "/players/di")
    eventually(lambda: '"di"' not in stack.reporter.get("/v1/events?limit=1000").text)


def test_a_receiver_that_fails_gets_its_events_again_in_order_and_delays_no_other(stack, hooks, board):
    define(stack, board, NAMED | {"review_above": 0})
    eventually(lambda: webhook_state(stack, "flaky")["backlog"] == 0)
    earlier = len(hooks.flaky.attempts)
    hooks.flaky.status = 307
    for player_id in (f"{board}-gone", "bob", "cy"):
        report(stack, board, {player_id: 1})
    eventually(lambda: len(hooks.everything.taken(board)) == 3)
    eventually(lambda: webhook_state(stack, "flaky")["failures"] >= 2)

    state = webhook_state(stack, "flaky")
    assert (state["backlog"], state["events"]) == (3, ["result.held"])
    assert "307, and redirects are not followed" in state["last_error"]
    assert 'rankcast_webhook_backlog_events{webhook="flaky"} 3.0' in stack.admin.get("/metrics").text
    first, second, *_ = hooks.flaky.attempts[earlier:]
    assert first.event == second.event
    assert second.at - first.at >= 1

    operate(stack, "DELETE", f"/players/{board}-gone")
    eventually(lambda: len(listed(stack, board)) == 2)
    stack["ledger"].kill()
    hooks.flaky.status = 200
    stack["ledger"].start()
    eventually(lambda: hooks.flaky.taken(board) == listed(stack, board))
    eventually(lambda: webhook_state(stack, "flaky")["failures"] == 0)
    assert hooks.flaky.paths == {"/hook"}


def test_a_receiver_that_hangs_delays_no_other(stack, hooks, board):
    define(stack, board, NAMED | {"review_above": 0})
    hooks.flaky.answering.clear()
    try:
        for count, player_id in enumerate(("ada", "bob"), 1):
            report(stack, board, {player_id: 1})
            eventually(lambda count=count: len(hooks.everything.taken(board)) == count)
        assert hooks.flaky.taken(board) == []
    finally:
        hooks.flaky.answering.set()
    eventually(lambda: hooks.flaky.taken(board) == listed(stack, board))


def test_the_list_is_read_by_pages_with_the_report_key(stack, board):
    define(stack, board, NAMED | {"review_above": 0})
    report(stack, board, {f"p{number}": 1 for number in range(5)})
    first, *others = wait_for_events(stack, board, 5)
    assert [int(event["id"]) for event in listed(stack)] == sorted({int(event["id"]) for event in listed(stack)})
    assert stack.reporter.get(f"/v1/events?after={first['id']}&limit=2").json() == others[:2]
    assert stack.http.get("/v1/events").status_code == 401
    assert stack.reporter.get("/v1/webhooks").status_code == 403
    for after in ("evt_1", "9" * 19):
        assert "after" in stack.reporter.get(f"/v1/events?after={after}").json()["error"]["message"]


def test_an_old_event_is_kept_only_while_a_webhook_has_yet_to_take_it(stack):
    """The receiver of `rewards` is down, and stands before these events, which are from 1970."""
    stack.sql("UPDATE webhooks SET position = 0 WHERE name = 'rewards'")
    flush(stack)
    eventually(lambda: webhook_state(stack, "everything")["backlog"] + webhook_state(stack, "flaky")["backlog"] == 0)
    stack.sql(
        "INSERT INTO events (id, type, at, board, leaderboard, data) VALUES"
        " (1, 'period.closed', 0, 'old', 'old:1', '{}'), (2, 'result.held', 0, 'old', 'old:1', '{}')"
    )
    eventually(lambda: [event["id"] for event in listed(stack, "old")] == ["1"])


def test_a_ledger_worker_with_webhooks_and_no_secret_refuses_to_start(stack):
    refused = stack.cli("worker", "ledger", env={"RANKCAST_WEBHOOK_SECRET": "whsec_not base64"}, timeout=60)
    assert refused.returncode != 0
    assert "RANKCAST_WEBHOOK_SECRET" in refused.stderr


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"url": "https://example.com"}, "webhooks: give each webhook a table"),
        ({"a b": {"url": "https://example.com"}}, "name a webhook with"),
        ({"a": {}}, "webhooks.a.url: give an address"),
        ({"a": {"url": "file:///tmp/hook"}}, "webhooks.a.url"),
        ({"a": {"url": "https://example.com:port"}}, "webhooks.a.url"),
        ({"a": {"url": "https://example.com", "event": []}}, "did you mean `events`?"),
        ({"a": {"url": "https://example.com", "events": ["period.close"]}}, "webhooks.a.events: list one or more of"),
    ],
)
def test_a_webhook_that_cannot_work_is_refused_with_the_key_and_the_fix(tables, words):
    with pytest.raises(ConfigError) as refusal:
        parse_webhooks(tables)
    assert words in str(refusal.value)
