"""Corrections, bonuses, gaps in a result and repeats: the cases where a table is easily wrong."""

import pytest

from tests.harness import Stack, eventually
from tests.model.api import Screen, await_ranked, await_scores, change, match, read, report, scores, send, view
from tests.model.checks import pages

CONFIG = """
[boards.cup]
windows = ["named"]
review_above = 100

[boards.clubs]
teams_of = "cup"

[boards.weeks]
windows = ["weekly"]

[boards.race]
windows = ["named"]
tie_breakers = ["-place:min", "speed:max", "form:latest", "wins"]

[boards.show]
windows = ["named"]

[boards.show-clubs]
teams_of = "show"
"""


@pytest.fixture(scope="module")
def stack():
    env = {"RANKCAST_PARTITIONS": 4, "RANKCAST_SHARDS": 2, "RANKCAST_CLOSE_AFTER_SECONDS": 10**9}
    with Stack(CONFIG, env=env) as running:
        yield running


@pytest.fixture
def frozen(stack):
    """Freezes `show` when it is called, and unfreezes it after the test."""
    yield lambda: change(stack, "POST", view("show", "freeze", wait="true"))
    change(stack, "POST", view("show", "unfreeze", wait="true"))


def review_of(stack, match_id):
    (review,) = eventually(lambda: [each for each in read(stack.admin, "/v1/reviews") if each["match_id"] == match_id])
    return f"/v1/reviews/{review['id']}"


@pytest.mark.parametrize(("verdict", "expected"), [("approve", [("a", 500), ("b", 4)]), ("reject", [("b", 4)])])
def test_a_held_result_that_a_correction_leaves_alone_still_waits_for_its_verdict(stack, season, verdict, expected):
    report(stack, match("cup", season, {"a": 500, "b": 3}, season=season))
    change(stack, "PUT", f"/v1/boards/cup/matches/{season}?wait=true", match("cup", season, {"a": 500, "b": 4}))
    assert scores(stack, f"cup:{season}") == [("b", 4)]
    change(stack, "POST", f"{review_of(stack, season)}/{verdict}?wait=true")
    assert scores(stack, f"cup:{season}") == expected


def test_a_held_result_can_be_approved_after_a_void_and_a_restore_but_not_between_them(stack, season):
    path = f"/v1/boards/cup/matches/{season}?wait=true"
    report(stack, match("cup", season, {"a": 500, "b": 3}, season=season))
    review = review_of(stack, season)
    change(stack, "DELETE", path)
    assert "restore it first" in send(stack, "POST", f"{review}/approve").text
    change(stack, "PUT", path)
    assert scores(stack, f"cup:{season}") == [("b", 3)]
    change(stack, "POST", f"{review_of(stack, season)}/approve?wait=true")
    assert scores(stack, f"cup:{season}") == [("a", 500), ("b", 3)]


def test_each_result_of_a_replaced_match_keeps_its_own_time(stack):
    report(stack, match("weeks", "long", {"a": 1}, occurred_at="2025-01-05T23:00:00Z"))
    report(stack, match("weeks", "long", {"b": 2}, occurred_at="2025-01-06T01:00:00Z"))
    change(stack, "PUT", "/v1/boards/weeks/matches/long?wait=true", match("weeks", "long", {"a": 7, "b": 2}))
    assert (scores(stack, "weeks:2025-W01"), scores(stack, "weeks:2025-W02")) == ([("a", 7)], [("b", 2)])


def test_correcting_an_old_match_does_not_undo_a_later_rename(stack, season):
    def played(points):
        return match("cup", season, {season: {"points": points, "name": "Old", "country": "FR"}}, season=season)

    report(stack, played(1))
    change(stack, "PUT", f"/v1/players/{season}", {"name": "New"})
    change(stack, "PUT", f"/v1/boards/cup/matches/{season}?wait=true", played(2))
    (row,) = read(stack.http, view(f"cup:{season}", "top"))
    assert (row["name"], row["country"], row["score"]) == ("New", "FR", 2)


def test_a_tie_breaker_that_is_left_out_is_skipped_and_one_that_was_never_given_ranks_last(stack, season):
    def played(day, **given):
        results = {player: {"points": 1, "tie_breakers": values} for player, values in given.items()}
        return match("race", f"{season} {day}", results, season=season, occurred_at=f"2025-01-0{day}T00:00:00Z")

    report(stack, played(1, absent={}, winner={"place": 1, "speed": -4, "form": 3}, second={"place": 2}))
    report(stack, played(2, absent={"wins": 1}, winner={}, second={}))
    await_ranked(stack)
    assert [(row["player_id"], row["tie_breakers"]) for row in read(stack.http, view(f"race:{season}", "top"))] == [
        ("winner", [1, -4, 3, 0]),
        ("second", [2, None, None, 0]),
        ("absent", [None, None, None, 1]),
    ]


@pytest.mark.parametrize(("before", "adjustment", "order"), [(7, 3, ["first", "other"]), (13, -3, ["other", "first"])])
def test_a_bonus_moves_the_time_reached_and_a_penalty_does_not(stack, season, before, adjustment, order):
    report(
        stack,
        match("cup", f"{season} 1", {"other": before}, season=season, occurred_at="2025-01-01T00:00:00Z"),
        match("cup", f"{season} 2", {"first": 10}, season=season, occurred_at="2025-01-02T00:00:00Z"),
    )
    body = {"adjustment_id": season, "player_id": "other", "points": adjustment, "season": season}
    change(stack, "POST", "/v1/boards/cup/adjustments?wait=true", body)
    assert scores(stack, f"cup:{season}") == [(player, 10) for player in order]


def test_top_percent_on_a_dense_board_counts_players_live_and_closed(start_stack):
    stack = start_stack('[boards.dense]\nwindows = ["named"]\nties = "dense"')
    report(stack, match("dense", "m", {f"p{n:03}": 20 - n // 25 for n in range(499)} | {"last": 0}))
    for step in ("/v1/players/nobody/ban", view("dense:main", "close")):
        change(stack, "PUT" if "ban" in step else "POST", f"{step}?wait=true")
        shown = [read(stack.http, view("dense:main", "players", player)) for player in ("p000", "p260", "last")]
        assert [(row["rank"], float(row["top_percent"])) for row in shown] == [(1, 0.2), (11, 50.2), (21, 100)]


def test_a_repeat_that_names_another_team_never_shows_even_while_the_ledger_is_away(stack, season):
    teams = [f"team-{number}" for number in range(8)]  # on both shards
    with Screen(stack, top := view(f"clubs:{season}", "top")) as screen:
        stack["ledger"].stop()
        try:
            for team in teams:
                played = match("cup", season, {"ada": {"points": 9, "team_id": team}}, season=season)
                change(stack, "POST", "/v1/scores?wait=true", played)
            assert scores(stack, f"clubs:{season}") == [(teams[0], 9)]
        finally:
            stack["ledger"].start()
        await_ranked(stack)
        eventually(lambda: screen.scores(top) == [(teams[0], 9)])
        assert {row["player_id"] for update in screen.updates[top] for row in update["data"]} == {teams[0]}


def test_a_repeat_that_redis_has_forgotten_is_taken_out_of_a_frozen_table_and_is_in_no_final_one(start_stack):
    env = {"RANKCAST_FINGERPRINT_KEEP_SECONDS": 0, "RANKCAST_FINGERPRINT_BUDGET": 0}
    stack = start_stack(CONFIG, env=env)
    report(stack, match("show", "m", {"ada": {"points": 5, "team_id": "red"}}))
    await_ranked(stack)
    stack["ledger"].stop()
    stack["redis"].call("DEL", *stack["redis"].call("KEYS", "*}f[0-9]*"))
    change(stack, "POST", "/v1/scores?wait=true", match("show", "m", {"ada": {"points": 5, "team_id": "blue"}}))
    assert scores(stack, "show:main") == [("ada", 10)]
    change(stack, "POST", view("show", "freeze"))
    stack["ledger"].start()
    await_ranked(stack)
    await_scores(stack, "show:main", [("ada", 5)])
    await_scores(stack, "show-clubs:main", [("red", 5)])
    change(stack, "POST", view("show", "unfreeze", wait="true"))
    change(stack, "POST", view("show:main", "close", wait="true"))
    assert (scores(stack, "show:main"), scores(stack, "show-clubs:main")) == ([("ada", 5)], [("red", 5)])


def test_behind_a_freeze_an_operator_gets_the_standings_after_a_report_and_every_page(stack, season, frozen):
    report(stack, match("show", season, {f"p{number}": number for number in range(7)}, season=season))
    frozen()
    answer = change(stack, "POST", "/v1/scores?wait=true", match("show", f"{season} 2", {"p0": 50}, season=season))
    assert [(row["player_id"], row["rank"], row["score"]) for row in answer["standings"]] == [("p0", 1, 50)]

    first = stack.admin.get(view(f"show:{season}", "top", limit=3))
    change(stack, "POST", "/v1/scores?wait=true", match("show", f"{season} 3", {"new": 99}, season=season))
    rest = pages(stack.admin, str(first.url.join(first.links["next"]["url"])))
    assert [row["player_id"] for row in [*first.json(), *rest]] == ["p0", "p6", "p5", "p4", "p3", "p2", "p1"]
