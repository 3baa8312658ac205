"""A board with results under new rules."""

from dataclasses import replace
from random import Random

from tests.harness import eventually
from tests.http.calls import assert_refused
from tests.model import Model, Rules
from tests.model.api import Screen, await_ranked, await_scores, change, match, read, report, scores, send, view
from tests.model.checks import assert_tables
from tests.model.random_rules import random_reports

NAMED = {"windows": ["named"]}


def define(stack, board, query="", **keys):
    return change(stack, "PUT", f"/v1/boards/{board}?wait=true{query}", keys)


def test_ranking_rules_change_freely_only_until_there_are_results(stack, board):
    define(stack, board, **NAMED)
    define(stack, board, **NAMED, scoring="best")
    report(stack, match(board, "1", {"ada": 3}), match(board, "2", {"ada": 4}))
    refused = send(stack, "PATCH", f"/v1/boards/{board}", {"scoring": "sum"})
    assert_refused(refused, 409, "conflict", "scoring", "rebuild=true")
    await_scores(stack, board, [("ada", 4)])


def test_a_board_is_ranked_again_alone_while_its_screens_stay_full_and_no_process_exits(stack, board):
    old = Rules(board, ("named", "all-time"), tie_breakers=("wins", "kills"), teams=True)
    new = replace(old, scoring="best", order="lowest", decimals=2, ties="dense", split_by=("country",))
    define(stack, board, **old.definition())
    define(stack, old.team_board, teams_of=board)
    model, (*early, last) = Model([new]), random_reports(old, Random(3))
    report(stack, *early)
    await_ranked(stack)
    pids, generations = stack.pids, stack["redis"].call("KEYS", "*}state")
    with Screen(stack, top := view(f"{board}:all-time", "top")) as screen:
        eventually(lambda: screen.last(top))
        change(stack, "PUT", f"/v1/boards/{board}?rebuild=true", new.definition())
        report(stack, last := last | {"match_id": "meanwhile"})
        for played in [*early, last]:
            model.report(played)
        eventually(lambda: assert_tables(stack.http, model) or True, timeout=30)
        eventually(lambda: screen.assert_fresh() or True)
        assert all(update["data"] for update in screen.updates[top])
    assert (stack.pids, stack["redis"].call("KEYS", "*}state")) == (pids, generations)
    assert stack.cli("verify").returncode == 0


def test_a_change_that_would_set_results_aside_says_how_many_and_then_lists_them(stack, board):
    define(stack, board, **NAMED, decimals=1)
    report(stack, match(board, "m", {"ada": 10.5, "bob": 3}))
    refused = send(stack, "PUT", f"/v1/boards/{board}?rebuild=true", NAMED)
    assert_refused(refused, 409, "conflict", "1 ", "set_aside=true")
    assert scores(stack, board) == [("ada", 10.5), ("bob", 3)]

    define(stack, board, "&rebuild=true&set_aside=true", **NAMED)
    await_scores(stack, board, [("bob", 3)])
    assert [each["player_id"] for each in read(stack.admin, "/v1/rejected") if each["board"] == board] == ["ada"]
    (result,) = read(stack.admin, f"/v1/boards/{board}/players/ada/results")["results"]
    assert result["status"] == "set_aside"

    define(stack, board, "&rebuild=true", **NAMED, decimals=2)
    await_scores(stack, board, [("ada", 10.5), ("bob", 3)])
    assert [each for each in read(stack.admin, "/v1/rejected") if each["board"] == board] == []


def test_a_team_board_that_is_added_later_follows_earlier_voids_and_a_freeze(stack, board):
    played = {name: match(board, name, {"ada": {"points": n, "team_id": "red"}}) for n, name in enumerate("xyz", 1)}
    teams = f"{board}-teams"
    define(stack, board, **NAMED)
    report(stack, played["x"], played["y"])
    change(stack, "DELETE", f"/v1/boards/{board}/matches/x")
    change(stack, "POST", view(board, "freeze"))
    report(stack, played["z"])
    define(stack, teams, teams_of=board)
    report(stack, *played.values())
    await_ranked(stack)
    assert scores(stack, teams) in ([], [("red", 2)])
    change(stack, "POST", view(board, "unfreeze"))
    await_scores(stack, teams, [("red", 5)])
    assert scores(stack, board) == [("ada", 5)]


def test_results_from_before_a_named_window_stay_in_its_first_season(stack, board):
    define(stack, board, windows=["all-time"])
    report(stack, match(board, "old", {"ada": 5}))
    define(stack, board, "&rebuild=true", windows=["all-time", "named"], season="spring")
    change(stack, "PATCH", f"/v1/boards/{board}?wait=true", {"season": "summer"})
    adjustment = {"adjustment_id": "a", "player_id": "ada", "points": 1}
    change(stack, "POST", f"/v1/boards/{board}/adjustments?wait=true", adjustment)
    assert (scores(stack, f"{board}:spring"), scores(stack, f"{board}:summer")) == ([("ada", 5)], [("ada", 1)])


def test_a_delay_that_is_added_holds_back_what_comes_after_it(stack, board):
    define(stack, board, **NAMED)
    report(stack, match(board, "1", {"ada": 1}))
    define(stack, board, **NAMED, delay=600)
    report(stack, match(board, "2", {"secret": 2}))
    await_ranked(stack)
    eventually(lambda: stack.http.get(view(board, "top")).status_code == 200, timeout=20)
    assert "secret" not in stack.http.get(view(board, "top")).text
    define(stack, board, **NAMED)
    await_scores(stack, board, [("secret", 2), ("ada", 1)])
