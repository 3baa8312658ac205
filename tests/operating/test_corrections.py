"""Operators' changes: what each does to a table, and what the audit trail says of it."""

import asyncio
import time
from datetime import UTC, datetime
from random import Random

import asyncpg
import pytest

from tests.harness import Stack, eventually, eventually_async, run_async
from tests.model import Model, Rules, configuration
from tests.model.api import (
    Screen,
    await_ranked,
    await_scores,
    await_status,
    change,
    match,
    read,
    report,
    scores,
    send,
    view,
)
from tests.model.checks import assert_table, assert_views
from tests.model.random_rules import random_reports

CUP = Rules("cup", ("named", "all-time"), split_by=("country",), review_above=100, teams=True)
ARCHIVES = [
    Rules(f"archive-{ties}", ("monthly",), ties=ties, split_by=("country", "group", "team_id"), teams=True, **more)
    for ties, more in {
        "earliest": {"max_total": 1000, "order": "lowest"},
        "shared": {"decimals": 2, "scoring": "best"},
        "dense": {"tie_breakers": ("-deaths", "kills:max")},
    }.items()
]


@pytest.fixture(scope="module")
def stack():
    boards = [CUP, Rules("laps", scoring="best"), Rules("final"), *ARCHIVES]
    with Stack(configuration(boards) + "[boards.delayed]\ndelay = 600\n", env={"RANKCAST_PARTITIONS": 4}) as running:
        yield running


def rejected(stack, match_id):
    return [each for each in read(stack.admin, "/v1/rejected") if each["match_id"] == match_id]


def test_a_void_straight_after_its_report_is_on_screen_within_two_seconds(stack, season):
    with Screen(stack, top := view(f"cup:{season}", "top")) as screen:
        eventually(lambda: screen.last(top))
        report(
            stack,
            match("cup", f"{season} kept", {"bob": 1}, season=season),
            match("cup", season, {"ada": 9}, season=season),
        )
        sent = time.monotonic()
        change(stack, "DELETE", f"/v1/boards/cup/matches/{season}")
        eventually(lambda: screen.scores(top) == [("bob", 1)])
        assert time.monotonic() - sent < 2


def test_the_audit_trail_keeps_every_version_of_a_match_and_each_reason(stack, season):
    path, player = f"/v1/boards/cup/matches/{season}", f"{season}-ada"
    report(stack, match("cup", season, {player: 91}, season=season, occurred_at="2025-03-01T10:00:00Z"))
    assert read(stack.admin, path)["status"] == "counted"
    change(stack, "PUT", f"{path}?wait=true", {"results": [{"player_id": player, "points": 19}], "reason": "typo"})
    assert scores(stack, f"cup:{season}") == [(player, 19)]
    trail = read(stack.admin, path)
    assert trail["status"] == "replaced"
    assert [(each["points"], each["status"], each["season"], each["occurred_at"]) for each in trail["results"]] == [
        (91, "replaced", season, "2025-03-01T10:00:00Z"),
        (19, "counted", season, "2025-03-01T10:00:00Z"),
    ]

    voided = change(stack, "DELETE", f"{path}?wait=true&reason=replayed")["change"]
    assert scores(stack, f"cup:{season}") == []
    trail = read(stack.admin, path)
    assert trail["status"] == "voided"
    assert [(each["action"], each["reason"]) for each in trail["changes"]] == [
        ("void", "replayed"),
        ("replace", "typo"),
    ]
    newest = read(stack.admin, "/v1/changes")[0]
    assert (newest["change"], newest["board"], newest["target"]) == (voided, "cup", season)
    own = read(stack.admin, f"/v1/boards/cup/players/{player}/results")
    assert [(each["points"], each["status"]) for each in own["results"]] == [(19, "voided"), (91, "voided")]

    change(stack, "PUT", f"{path}?wait=true")
    assert scores(stack, f"cup:{season}") == [(player, 19)]


def test_a_report_for_a_match_that_was_voided_beforehand_is_set_aside(stack, season):
    change(stack, "DELETE", f"/v1/boards/cup/matches/{season}")
    change(stack, "POST", "/v1/scores?wait=true", match("cup", season, {"ada": 9}, season=season))
    assert scores(stack, f"cup:{season}") == []
    (listed,) = rejected(stack, season)
    assert "voided" in listed["reason"]


def test_a_late_retry_with_the_same_idempotency_key_does_not_undo_a_later_change(stack, season):
    path, once = f"/v1/boards/cup/matches/{season}?wait=true", {"Idempotency-Key": season}
    report(stack, match("cup", season, {"ada": 9}, season=season))
    first = change(stack, "DELETE", path, headers=once)
    change(stack, "PUT", path)
    assert change(stack, "DELETE", path, headers=once) == first
    assert scores(stack, f"cup:{season}") == [("ada", 9)]
    assert len(read(stack.admin, f"/v1/boards/cup/matches/{season}")["changes"]) == 2

    reused = send(stack, "PUT", "/v1/players/ada/ban", headers=once)
    assert (reused.status_code, "Idempotency-Key" in reused.text) == (409, True)


def test_a_repeat_that_differs_is_listed_and_an_equal_one_is_not(stack, season):
    first = match("cup", season, {"ada": 9, "bob": 1}, season=season)
    report(stack, first)
    report(stack, first, match("cup", season, {"ada": 90, "bob": 1}, season=season))
    await_ranked(stack)
    assert scores(stack, f"cup:{season}") == [("ada", 9), ("bob", 1)]
    (listed,) = rejected(stack, season)
    assert (listed["board"], listed["player_id"], listed["record"]["points"]) == ("cup", "ada", 90)
    assert "points" in listed["reason"]


@pytest.mark.parametrize("erased", [False, True], ids=["player kept", "player erased"])
def test_a_repeat_that_names_another_team_gives_that_team_nothing(stack, season, erased):
    player, other = f"{season}-ada", f"{season}-blue"
    report(
        stack,
        match("cup", f"{season} own", {"bob": {"points": 1, "team_id": other, "team_name": "Blue"}}, season=season),
        match("cup", season, {player: {"points": 9, "team_id": "red"}}, season=season),
    )
    if erased:
        change(stack, "DELETE", f"/v1/players/{player}?wait=true")
    repeat = {"points": 9, "team_id": other, "team_name": "Wrong"}
    report(stack, match("cup", season, {player: repeat}, season=season))
    await_ranked(stack)

    def put_right():
        table = read(stack.http, view(f"cup-teams:{season}", "top"))
        assert [(row["name"], row["score"]) for row in table] == [("red", 9), ("Blue", 1)]

    eventually(put_right, timeout=5)


async def test_a_restored_match_has_nothing_of_such_a_repeat_even_before_it_was_struck(stack, season):
    path = f"/v1/boards/cup/matches/{season}?wait=true"
    blocker = await asyncpg.connect(stack.env["RANKCAST_POSTGRES_URL"])
    try:
        await blocker.execute("SELECT pg_advisory_lock(7263002)")  # upkeep's, which sends the verdict
        for team in ("red", "blue"):
            report(stack, match("cup", season, {"ada": {"points": 9, "team_id": team}}, season=season))
        change(stack, "DELETE", path)
        change(stack, "PUT", path)
    finally:
        await blocker.close()
    await_scores(stack, f"cup-teams:{season}", [("red", 9)])


def test_an_adjustment_counts_once_on_its_own_board_and_can_be_undone(stack, season):
    report(stack, match("cup", season, {"ada": {"points": 9, "team_id": "red"}}, season=season))
    body = {"adjustment_id": season, "player_id": "ada", "points": -5000, "season": season, "reason": "foul"}
    for _ in range(2):
        change(stack, "POST", "/v1/boards/cup/adjustments?wait=true", body)
    assert (scores(stack, f"cup:{season}"), scores(stack, f"cup-teams:{season}")) == ([("ada", -4991)], [("red", 9)])
    assert send(stack, "POST", "/v1/boards/cup/adjustments", body | {"points": 1}).status_code == 409
    assert body | {"undone": False} in read(stack.admin, "/v1/boards/cup/adjustments")

    change(stack, "DELETE", f"/v1/boards/cup/adjustments/{season}?wait=true")
    assert scores(stack, f"cup:{season}") == [("ada", 9)]


def test_under_best_an_adjustment_waits_for_a_result_to_add_to(stack, season):
    body = {"adjustment_id": season, "player_id": "ada", "points": 5, "season": season}
    change(stack, "POST", "/v1/boards/laps/adjustments?wait=true", body)
    assert scores(stack, f"laps:{season}") == []
    report(stack, *(match("laps", f"{season} {lap}", {"ada": lap}, season=season) for lap in (10, 12, 11)))
    await_scores(stack, f"laps:{season}", [("ada", 17)])


def test_a_held_result_reaches_no_leaderboard_until_it_is_approved(stack, season):
    results = {
        player: {"points": points, "team_id": "red"} for player, points in {"ada": 101, "bob": 102, "cy": 100}.items()
    }
    change(stack, "POST", "/v1/scores?wait=true", match("cup", season, results, season=season))
    assert (scores(stack, f"cup:{season}"), scores(stack, f"cup-teams:{season}")) == ([("cy", 100)], [("red", 100)])
    held = {each["player_id"]: each["id"] for each in read(stack.admin, "/v1/reviews")}
    assert held.keys() == {"ada", "bob"}

    change(stack, "POST", f"/v1/reviews/{held['ada']}/approve")
    change(stack, "POST", f"/v1/reviews/{held['bob']}/reject?wait=true")
    assert scores(stack, f"cup:{season}") == [("ada", 101), ("cy", 100)]
    assert scores(stack, f"cup-teams:{season}") == [("red", 201)]
    assert read(stack.admin, "/v1/reviews") == []
    trail = read(stack.admin, f"/v1/boards/cup/matches/{season}")["results"]
    assert {each["player_id"]: each["status"] for each in trail} == {
        "ada": "counted",
        "bob": "rejected",
        "cy": "counted",
    }


def test_an_erased_player_stays_banned_and_their_team_keeps_its_points(stack, season):
    old = match("cup", season, {season: {"points": 9, "team_id": "red"}}, season=season)
    report(stack, old)
    change(stack, "PUT", f"/v1/players/{season}/ban")
    change(stack, "DELETE", f"/v1/players/{season}")
    report(stack, old, match("cup", f"{season} new", {season: 2}, season=season))
    await_ranked(stack)
    assert (scores(stack, f"cup:{season}"), scores(stack, f"cup-teams:{season}")) == ([], [("red", 9)])
    assert {"player_id": season} in read(stack.admin, "/v1/bans")

    change(stack, "DELETE", f"/v1/players/{season}/ban?wait=true")
    assert scores(stack, f"cup:{season}") == [(season, 2)]


def test_a_reveal_straight_after_a_correction_starts_from_the_corrected_table(stack):
    report(stack, match("final", "heat", {"ada": 3, "bob": 2}), match("final", "wrong", {"cy": 1}))
    await_ranked(stack)
    change(stack, "DELETE", "/v1/boards/final/matches/wrong")
    change(stack, "POST", view("final", "freeze"))
    report(stack, match("final", "decider", {"ada": 10, "bob": 5}))
    change(stack, "POST", view("final", "reveal", wait="true"), {"count": 1})
    assert scores(stack, "final") == [("bob", 7), ("ada", 3)]
    assert send(stack, "POST", view("final", "close")).status_code == 409


@pytest.mark.parametrize("rules", ARCHIVES, ids=lambda rules: rules.ties)
def test_a_closed_period_leaves_redis_and_answers_every_view_as_final(stack, rules):
    model, random = Model([rules]), Random(rules.name)
    for played in random_reports(rules, random):
        results = [each | {"player_id": rules.ties + each["player_id"]} for each in played["results"]]
        for each in results:
            each.pop("team_name", None)
        report(stack, played := played | {"season": "2025-04", "results": results})
        model.report(played)
    await_ranked(stack)
    keys = f"*l:{rules.name}*:2025-04*"
    assert stack["redis"].call("EVAL_RO", "return #redis.call('KEYS', ARGV[1])", 0, keys) > 0

    with Screen(stack, top := view(f"{rules.name}:2025-04", "top")) as screen:
        change(stack, "POST", view(f"{rules.name}:2025-04", "close"))
        model.closed[rules.name].add("2025-04")
        eventually(lambda: stack["redis"].call("KEYS", keys) == [])
        eventually(lambda: screen.last(top)["status"] == "final")
    assert all(update["data"] == screen.last(top)["data"] for update in screen.updates[top])
    for board in rules.boards:
        await_status(stack, f"{board}:2025-04", "final")
        assert_table(stack.http, model, board, "2025-04")
        for _ in range(3):
            assert_views(stack.http, model, board, "2025-04", random)


def test_a_closed_season_refuses_reports_and_keeps_late_results_until_it_reopens(stack):
    name, july = "archive-earliest:2025-07", datetime(2025, 7, 5, tzinfo=UTC)
    report(stack, match("archive-earliest", "in time", {"ada": 1}, occurred_at=july))
    change(stack, "POST", view(name, "close"))
    await_status(stack, name, "final")
    refused = send(stack, "POST", "/v1/scores", match("archive-earliest", "named", {"bob": 5}, season="2025-07"))
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "period_closed")

    change(stack, "POST", "/v1/scores?wait=true", match("archive-earliest", "late", {"ada": 2}, occurred_at=july))
    (listed,) = rejected(stack, "late")
    assert "closed" in listed["reason"]
    assert scores(stack, name) == [("ada", 1)]

    change(stack, "POST", view(name, "reopen"))
    await_status(stack, name, "live")
    await_scores(stack, name, [("ada", 3)])
    assert rejected(stack, "late") == []


def test_a_late_result_counts_when_the_ledger_gets_it_in_one_batch_with_the_reopening(stack):
    name, august = "delayed:2025-08", datetime(2025, 8, 5, tzinfo=UTC)
    report(stack, match("delayed", "before", {"ada": 1}, occurred_at=august))
    change(stack, "POST", view(name, "close"))
    await_ranked(stack)

    async def report_just_ahead_of_the_reopening():
        """The call finds the ledger caught up, and is then held at the outbox while the result goes by."""
        connection = await asyncpg.connect(stack.env["RANKCAST_POSTGRES_URL"])
        await connection.execute("BEGIN; LOCK TABLE outbox IN EXCLUSIVE MODE")
        reopening = asyncio.create_task(asyncio.to_thread(change, stack, "POST", view(name, "reopen")))
        try:
            waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'outbox'::regclass AND NOT granted"
            await eventually_async(lambda: connection.fetchval(waiting))
            report(stack, match("delayed", "overtaking", {"ada": 2}, occurred_at=august))
        finally:
            await connection.close()
        await reopening

    stack["ledger"].stop()
    try:
        run_async(report_just_ahead_of_the_reopening())
    finally:
        stack["ledger"].start()
    await_ranked(stack)
    eventually(lambda: read(stack.admin, view(name, "players", "ada"))["score"] == 3)
    assert rejected(stack, "overtaking") == []


def test_a_final_table_takes_corrections_and_keeps_its_players_in_their_countries(stack, season):
    name, ada, bob = f"cup:{season}", f"{season}-ada", f"{season}-bob"
    results = {ada: {"points": 9, "country": "FR"}, bob: {"points": 5, "country": "FR"}}
    report(stack, match("cup", season, results, season=season))
    change(stack, "POST", view(name, "close"))
    await_status(stack, name, "final")
    change(stack, "PUT", f"/v1/players/{bob}", {"country": "JP"})
    change(stack, "PUT", f"/v1/players/{ada}/ban")
    await_scores(stack, name, [(bob, 5)])
    change(stack, "DELETE", f"/v1/players/{ada}/ban")
    await_scores(stack, name, [(ada, 9), (bob, 5)])
    assert scores(stack, name, country="FR") == [(ada, 9), (bob, 5)]
