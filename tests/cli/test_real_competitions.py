"""Published standings, from the results behind them, on each kind of score log."""

import csv
import json
import re
from contextlib import ExitStack
from decimal import Decimal

import pytest
from websockets.sync.client import connect

from rankcast.client import Client
from tests.harness import Stack

# Each set's board, under a name of its own so that one installation holds them all.
BOARDS = {
    "f1-2021": "drivers",
    "worldcup-2022-groups": "groups",
    "f1-career-1950-2024": "career",
    "f1-2020-teams": "drivers-2020",
}
LOGS = {"embedded": {}, "kafka": {"log": "kafka", "appliers": 2, "gateways": 2}}


@pytest.fixture(scope="module", params=LOGS)
def stack(request, shared_data):
    configs = {name: (shared_data / name / "rankcast.toml").read_text("utf-8") for name in BOARDS}
    configs["f1-2020-teams"] = re.sub(r'(?<=[."])drivers\b', "drivers-2020", configs["f1-2020-teams"])
    with Stack("\n".join(configs.values()), **LOGS[request.param]) as stack:
        yield stack


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def table(rows):
    return [(int(row["rank"]), row["player_id"], row["name"], Decimal(row["score"])) for row in rows]


def published(folder, board):
    """The table that each path should give."""
    tables = {}
    for row in read_csv(folder / "standings.csv"):
        split = f"&group={row['group']}" if "group" in row else ""
        tables.setdefault(f"/v1/leaderboards/{board}/top?limit=1000{split}", []).append(row)
    return {path: table(rows) for path, rows in tables.items()}


def get(stack, url, path):
    return table(stack.http.get(url + path).raise_for_status().json(parse_float=Decimal))


def receive(socket, shown, timeout=20):
    message = json.loads(socket.recv(timeout), parse_float=Decimal)
    if message["type"] != "heartbeat":
        shown[message["path"]] = table(message["data"])


@pytest.mark.parametrize("name", list(BOARDS)[:3])
def test_an_import_gives_the_published_standings_and_a_second_changes_nothing(stack, shared_data, name):
    expected = published(shared_data / name, BOARDS[name])
    command = ("import", shared_data / name / "results.csv", "--board", BOARDS[name])
    with ExitStack() as sockets:
        screens = {sockets.enter_context(connect(f"ws{url[4:]}/v1/ws", max_queue=None)): {} for url in stack.urls}
        for socket, shown in screens.items():
            for path in expected:
                socket.send(json.dumps({"type": "subscribe", "path": path}))
            while len(shown) < len(expected):
                receive(socket, shown)
            assert shown == {path: [] for path in expected}

        first = stack.cli(*command)
        assert first.returncode == 0, first.stderr
        assert {path: get(stack, stack.url, path) for path in expected} == expected
        for socket, shown in screens.items():
            while shown != expected:
                receive(socket, shown)

        again = stack.cli(*command, "--url", stack.urls[-1])
        assert again.returncode == 0, again.stderr
        assert "nothing new" in again.stdout
        for url in stack.urls:
            assert {path: get(stack, url, path) for path in expected} == expected
        for socket, shown in screens.items():
            with pytest.raises(TimeoutError):
                while shown == expected:
                    receive(socket, shown, timeout=0)
    assert stack.admin.get("/v1/rejected").json() == []


def test_results_and_a_penalty_give_the_published_constructors_table(stack, shared_data):
    folder = shared_data / "f1-2020-teams"
    done = stack.cli("import", folder / "results.csv", "--board", "drivers-2020")
    assert done.returncode == 0, done.stderr
    with Client(stack.url, stack.admin_key) as client:
        drivers = client.top("drivers-2020", 100)
        assert client.top("constructors")[2].player_id == "racing-point"
        for row in read_csv(folder / "adjustments.csv"):
            client.adjust("constructors", "ducts", row["player_id"], row["points"], reason=row["reason"], wait=True)
        assert [(row.rank, row.player_id, row.score) for row in client.top("constructors")] == [
            (rank, team, score) for rank, team, _, score in table(read_csv(folder / "standings.csv"))
        ]
        assert client.top("drivers-2020", 100) == drivers
