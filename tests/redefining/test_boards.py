"""Making, changing and deleting boards while the service runs."""

import time

import pytest

from tests.harness import eventually
from tests.http.calls import assert_refused
from tests.model.api import Screen, await_ranked, await_scores, change, match, read, report, scores, send, view
from tests.model.checks import pages

NAMED = {"windows": ["named"]}


def define(stack, board, method="PUT", query="", **keys):
    return change(stack, method, f"/v1/boards/{board}?wait=true{query}", keys)


def test_a_new_board_takes_a_report_at_once_on_every_gateway(stack, board):
    assert_refused(send(stack, "POST", "/v1/scores", match(board, "m", {"ada": 1})), 404, "unknown_board")
    assert send(stack, "PUT", f"/v1/boards/{board}", NAMED | {"decimals": 1, "reason": "a cup"}).status_code == 201
    answer = change(stack, "POST", f"{stack.urls[1]}/v1/scores?wait=true", match(board, "m", {"ada": 1.5}))
    assert [(row["rank"], row["score"]) for row in answer["standings"]] == [(1, 1.5)]
    assert send(stack, "PUT", f"/v1/boards/{board}", NAMED | {"decimals": 1, "title": "Cup"}).status_code == 200
    eventually(lambda: read(stack.http, f"{stack.urls[1]}/v1/boards/{board}")["title"] == "Cup", timeout=2)
    assert [each["reason"] for each in read(stack.admin, "/v1/changes") if each["board"] == board] == [None, "a cup"]


def test_an_open_subscription_moves_on_to_the_next_season(stack, board):
    define(stack, board, **NAMED, season="spring")
    report(stack, match(board, "1", {"ada": 1}))
    with Screen(stack, top := view(board, "top")) as screen:
        eventually(lambda: screen.scores(top) == [("ada", 1)])
        define(stack, board, "PATCH", season="summer")
        report(stack, match(board, "2", {"bob": 2}))
        eventually(lambda: screen.scores(top) == [("bob", 2)])
        assert (screen.last(top)["leaderboard"], screen.errors) == (f"{board}:summer", [])
    assert scores(stack, f"{board}:spring") == [("ada", 1)]


def test_a_board_that_is_made_private_stops_what_was_watching_it(stack, board):
    define(stack, board, **NAMED)
    with Screen(stack, top := view(board, "top")) as screen:
        eventually(lambda: screen.last(top))
        define(stack, board, "PATCH", private=True)
        report(stack, match(board, "m", {"secret": 1}))
        eventually(lambda: screen.errors)
        await_ranked(stack)
        assert "secret" not in str(screen.updates)
    assert stack.http.get(top).status_code == 401


def test_a_deleted_board_is_gone_from_every_store_and_one_made_under_its_name_starts_empty(stack, board):
    define(stack, board, **NAMED)
    report(stack, match(board, "old", {"ada": 5}, season="closed"), match(board, "m", {"ada": 5}))
    change(stack, "POST", view(f"{board}:closed", "close", wait="true"))
    change(stack, "POST", view(board, "freeze"))
    change(stack, "DELETE", f"/v1/boards/{board}?wait=true")
    assert_refused(stack.http.get(view(board, "top")), 404, "unknown_board")
    eventually(lambda: stack.sql("SELECT count(*) FROM results WHERE board = $1", board)[0][0] == 0)
    eventually(lambda: not stack["redis"].call("KEYS", f"*{board}*"), timeout=20)

    define(stack, board, **NAMED)
    report(stack, match(board, "m", {"bob": 1}), match(board, "old", {"ada": 2}, season="closed"))
    await_scores(stack, board, [("bob", 1)])
    await_scores(stack, f"{board}:closed", [("ada", 2)])
    assert stack.cli("verify").returncode == 0


def test_the_default_board_and_the_source_of_a_team_board_cannot_be_deleted(stack, board):
    assert_refused(send(stack, "DELETE", "/v1/boards/first"), 409, "conflict", "default")
    define(stack, board)
    define(stack, f"{board}-teams", teams_of=board)
    assert_refused(send(stack, "DELETE", f"/v1/boards/{board}"), 409, "conflict", f"{board}-teams")


def test_one_leaderboard_is_removed_and_the_other_windows_keep_its_results(stack, board):
    define(stack, board, windows=["named", "all-time"])
    report(stack, *(match(board, level, {"ada": 1}, season=level) for level in ("ugc-1", "ugc-2")))
    assert send(stack, "DELETE", view(board)).status_code == 400
    change(stack, "DELETE", view(f"{board}:ugc-1", wait="true"))
    report(stack, match(board, "later", {"bob": 3}, season="ugc-1"))
    for rebuilt in (False, True):
        assert not rebuilt or stack.cli("rebuild").returncode == 0
        await_scores(stack, f"{board}:ugc-1", [("bob", 3)])
        assert scores(stack, f"{board}:ugc-2") == [("ada", 1)]
        assert scores(stack, f"{board}:all-time") == [("bob", 3), ("ada", 2)]


def test_boards_and_periods_come_by_pages(start_stack):
    names = [f"board-{number}" for number in range(130, 0, -1)]
    stack = start_stack("".join(f'[boards.{name}]\nwindows = ["daily"]\n' for name in names))
    days = [f"2099-{month:02}-{day:02}" for month in range(1, 6) for day in range(1, 29)]
    report(stack, *(match(names[0], day, {"ada": 1}, season=day) for day in days))
    await_ranked(stack)
    first = read(stack.http, "/v1/boards")
    assert len(first) == 100
    assert [each["period"] for each in first[0]["periods"]] == days[::-1][:100]
    assert [each["board"] for each in pages(stack.http, "/v1/boards?limit=60")] == names
    assert [each["period"] for each in pages(stack.http, f"/v1/boards/{names[0]}/periods?limit=60")] == days[::-1]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"scoring": "most"}, ["scoring"]),
        ({"windws": ["daily"]}, ["windws", "windows"]),
        ({"timezone": "Mars/Olympus"}, ["timezone"]),
        ({"decimals": 7}, ["decimals", "6"]),
        ({"teams_of": "nowhere"}, ["teams_of"]),
        ({"tie_breakers": ["kills", "-kills"]}, ["tie_breakers", "twice"]),
        ({"min_points": 5, "max_points": 1}, ["_points"]),
    ],
)
def test_a_wrong_definition_names_its_key_and_changes_nothing(stack, board, keys, words):
    assert_refused(send(stack, "PUT", f"/v1/boards/{board}", keys), 422, "invalid_field", *words)
    assert stack.http.get(f"/v1/boards/{board}").status_code == 404
    before = read(stack.http, "/v1/boards/first")
    assert_refused(send(stack, "PATCH", "/v1/boards/first", keys), 422, "invalid_field", *words)
    assert read(stack.http, "/v1/boards/first") == before


def test_boards_and_leaderboards_past_their_limits_are_refused(start_stack):
    env = {"RANKCAST_MAX_BOARDS": 2, "RANKCAST_MAX_LEADERBOARDS": 5}
    stack = start_stack('[boards.levels]\nwindows = ["named"]', env=env)
    define(stack, "second")
    assert_refused(send(stack, "PUT", "/v1/boards/third", {}), 409, "conflict", "RANKCAST_MAX_BOARDS")

    def play(number, season):
        return send(stack, "POST", "/v1/scores?wait=true", match("levels", f"m{number}", {"ada": 1}, season=season))

    assert [play(number, f"level-{number}").status_code for number in range(5)] == [200] * 5
    time.sleep(2)  # the limit is checked against the gateway's last known count
    assert_refused(play(5, "one-more"), 409, "conflict", "RANKCAST_MAX_LEADERBOARDS")
    assert play(6, "level-0").status_code == 200
    change(stack, "DELETE", view("levels:level-1", wait="true"))
    eventually(lambda: play(5, "one-more").status_code == 200)


def test_thousands_of_seasons_on_one_board_do_not_slow_a_correction_on_another(stack, board):
    """Counts the commands that Redis runs for a void and a move, which must not grow with the seasons."""

    def commands():
        return sum(each["calls"] for each in stack["redis"].info("commandstats").values())

    define(stack, board, **NAMED, split_by=["country"])
    for start in range(0, 4000, 500):
        levels = map(str, range(start, start + 500))
        report(stack, *(match(board, n, {f"p{n}": {"points": 1, "country": "FR"}}, season=f"l{n}") for n in levels))
    report(stack, match("first", board, {"p7": 1}))
    await_ranked(stack)
    before = commands()
    change(stack, "DELETE", f"/v1/boards/first/matches/{board}?wait=true")
    change(stack, "PUT", "/v1/players/p7?wait=true", {"country": "JP"})
    assert commands() - before < 2000
    assert scores(stack, f"{board}:l7", country="JP") == [("p7", 1)]
