"""What the ledger worker does unasked: closing periods, trimming the log and expiring fingerprints."""

import pytest
import redis

from tests.harness import Stack, eventually
from tests.model import Rules, configuration
from tests.model.api import await_ranked, await_scores, await_status, change, match, read, report, scores, view

BOARDS = [
    Rules("league", ("monthly", "all-time", "named"), teams=True),
    Rules("held", ("monthly",)),
    Rules("cup", ("named", "all-time"), split_by=("country",), review_above=100, teams=True),
]
SETTINGS = {
    "RANKCAST_CLOSE_AFTER_SECONDS": 0.5,
    "RANKCAST_LOG_KEEP_SECONDS": 0,
    "RANKCAST_FINGERPRINT_KEEP_SECONDS": 0,
    "RANKCAST_FINGERPRINT_BUDGET": 0,
}


@pytest.fixture(scope="module")
def stack():
    with Stack(configuration(BOARDS), env=SETTINGS) as running:
        yield running


def logged(stack):
    return stack["stream"].call("XLEN", "rc1log:0")


def do_housekeeping(stack):
    """A ledger worker starts with it."""
    stack["ledger"].stop()
    stack["ledger"].start()


def await_empty_log(stack):
    await_ranked(stack)
    do_housekeeping(stack)
    eventually(lambda: logged(stack) == 0)


def test_only_a_calendar_period_that_is_over_and_not_frozen_closes_by_itself(stack):
    change(stack, "POST", view("held", "freeze"))
    played = {"ada": {"points": 3, "team_id": "red"}}
    report(
        stack,
        *(match(board, "old", played, occurred_at="2025-01-05T00:00:00Z") for board in ("held", "league")),
        match("league", "now", played),
    )
    await_status(stack, "league:2025-01", "final")
    await_status(stack, "league-teams:2025-01", "final")
    assert scores(stack, "league:2025-01") == [("ada", 3)]
    assert [each["target"] for each in read(stack.admin, "/v1/changes") if each["action"] == "close"] == [
        "league:2025-01"
    ]
    for name in ("league:monthly", "league:all-time", "league:main"):
        assert read(stack.http, view(name))["status"] == "live"


@pytest.mark.parametrize("worker", ["apply", "ledger"])
def test_the_log_is_not_trimmed_past_a_worker_that_is_behind(stack, worker, season):
    report(stack, match("cup", f"{season} 1", {"ada": 1}, season=season))
    await_ranked(stack)
    if worker == "apply":
        stack["apply"].stop()
    else:  # the ledger worker does the trimming, so it must run, yet be unable to record
        stack.sql("ALTER TABLE results RENAME TO elsewhere")
    report(stack, match("cup", season, {"ada": 2}, season=season))
    if worker == "apply":
        eventually(lambda: stack.admin.get(f"/v1/boards/cup/matches/{season}").is_success)
    else:
        await_scores(stack, f"cup:{season}", [("ada", 3)])
    do_housekeeping(stack)
    eventually(lambda: logged(stack) <= 1)
    assert logged(stack) == 1

    if worker == "apply":
        stack["apply"].start()
    else:
        stack.sql("ALTER TABLE elsewhere RENAME TO results")
    await_ranked(stack)
    assert scores(stack, f"cup:{season}") == [("ada", 3)]
    assert read(stack.admin, f"/v1/boards/cup/matches/{season}")["status"] == "counted"


def test_a_repeat_that_outlives_its_fingerprint_is_put_right_by_the_ledger(stack, season):
    first, fingerprints = match("cup", season, {"ada": 5}, season=season), "*}f[0-9]*"
    change(stack, "POST", "/v1/scores?wait=true", first)
    remembered = set(stack["redis"].call("KEYS", fingerprints))
    assert remembered
    (state,) = stack["redis"].call("KEYS", "*}state")
    for number in range(2):  # each round starts a new collection, and drops the one before last
        collection = stack["redis"].call("HGET", state, "fingerprints")
        change(stack, "POST", "/v1/scores?wait=true", match("cup", f"{season} {number}", {"bob": 1}, season=season))
        do_housekeeping(stack)
        eventually(lambda old=collection: stack["redis"].call("HGET", state, "fingerprints") != old)
    assert remembered.isdisjoint(stack["redis"].call("KEYS", fingerprints))

    stack["ledger"].stop()
    change(stack, "POST", "/v1/scores?wait=true", first)
    assert scores(stack, f"cup:{season}") == [("ada", 10), ("bob", 2)]
    stack["ledger"].start()
    await_scores(stack, f"cup:{season}", [("ada", 5), ("bob", 2)])


def traces(stack, words):
    """The tables and the Redis keys that hold any of these words."""
    found = set()
    for (table,) in stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        rows = " ".join(row for (row,) in stack.sql(f"SELECT each::text FROM {table} AS each"))
        found |= {table for word in words if word in rows or word.encode().hex() in rows}
    for store in ("redis", "stream"):
        stack[store].call("CONFIG", "SET", "rdbcompression", "no")
        with redis.Redis.from_url(stack[store].url) as client:
            for key in client.scan_iter():
                held = key + (client.dump(key) or b"")
                found |= {f"{store} {key}" for word in words if word.encode() in held}
    return found


def test_erasure_leaves_no_trace_of_an_id_or_a_name_once_the_log_is_trimmed(stack):
    player, name = "forget-me", "Grace Example"
    result = {"points": 5, "name": name, "country": "FR", "team_id": "red", "metadata": {"alias": name}}
    old = match("cup", "replaced", {player: result})
    report(
        stack,
        old,
        match("cup", "played", {player: result, "bob": 1}, season="over"),
        match("cup", "played", {player: result | {"points": 6}}, season="over"),
        match("cup", "reviewed", {player: result | {"points": 500}}),
    )
    change(stack, "PUT", f"/v1/players/{player}", {"name": name})
    change(stack, "PUT", "/v1/boards/cup/matches/replaced", {"results": [result | {"player_id": player}]})
    change(stack, "POST", "/v1/boards/cup/adjustments", {"adjustment_id": "bonus", "player_id": player, "points": 1})
    change(stack, "POST", view("cup:over", "close"))
    await_status(stack, "cup:over", "final")
    before = traces(stack, [player, name])
    assert before >= {"results", "entries", "totals", "profiles", "finals", "rejected", "reviews", "changes"}
    assert any(place.startswith("redis ") for place in before)

    change(stack, "DELETE", f"/v1/players/{player}")
    report(stack, old)
    await_scores(stack, "cup:over", [("bob", 1)])
    await_empty_log(stack)

    def gone():
        assert traces(stack, [player, name]) == set()

    eventually(gone, timeout=5)
    assert scores(stack, "cup-teams:over") == [("red", 5)]
