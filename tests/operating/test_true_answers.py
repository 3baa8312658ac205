"""An answer says what happened: what did not count, which period a match is in, and when a final table changed."""

import pytest

from tests.harness import Stack
from tests.http.calls import assert_refused
from tests.model.api import await_ranked, change, match, read, report, scores, send, view

CONFIG = """
[boards.cup]
windows = ["named"]
review_above = 100
max_total = 150

[boards.league]
windows = ["monthly", "all-time"]
"""


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG, env={"RANKCAST_PARTITIONS": 4, "RANKCAST_CLOSE_AFTER_SECONDS": 10**9}) as running:
        yield running


def not_counted(stack, *matches, wait="true"):
    answer = change(stack, "POST", f"/v1/scores?wait={wait}", list(matches))
    assert answer.get("not_counted") != []
    return [(each["match_id"], each["player_id"], each["reason"]) for each in answer.get("not_counted", [])]


def test_an_answer_lists_each_result_that_adds_nothing_with_the_reason(stack, season):
    def played(name, points):
        return match("cup", f"{season} {name}", points, season=season)

    assert not_counted(stack, played("seen", {"ada": 90}), played("replaced", {"bob": 1})) == []
    change(stack, "DELETE", f"/v1/boards/cup/matches/{season} voided")
    change(stack, "PUT", f"/v1/boards/cup/matches/{season} replaced?wait=true", played("replaced", {"bob": 2}))
    listed = not_counted(
        stack,
        played("seen", {"ada": 90, "cy": 3}),
        played("voided", {"dan": 1}),
        played("replaced", {"eve": 1}),
        played("new", {"ada": 90, "fay": 101, "gus": 4}),
    )
    assert listed == [
        (f"{season} seen", "ada", "repeat"),
        (f"{season} voided", "dan", "voided"),
        (f"{season} replaced", "eve", "replaced"),
        (f"{season} new", "ada", "overflow"),
        (f"{season} new", "fay", "held"),
    ]
    assert scores(stack, f"cup:{season}") == [("ada", 90), ("gus", 4), ("cy", 3), ("bob", 2)]


@pytest.mark.parametrize("wait", ["true", "false"])
def test_a_result_that_falls_into_a_closed_period_is_kept_and_listed(stack, wait):
    month = "2024-01" if wait == "true" else "2024-02"
    change(stack, "POST", view(f"league:{month}", "close", wait="true"))
    late = match("league", month, {wait: 1}, occurred_at=f"{month}-05T00:00:00Z")
    assert not_counted(stack, late, wait=wait) == [(month, wait, "closed")]
    assert send(stack, "POST", "/v1/scores", late | {"season": month}).status_code == 409
    await_ranked(stack)
    assert (wait, 1) in scores(stack, "league:all-time")


def test_an_answer_that_does_not_wait_lists_a_held_result(stack, season):
    played = match("cup", season, {"ada": 101, "bob": 1}, season=season)
    assert not_counted(stack, played, wait="false") == [(season, "ada", "held")]


def test_a_replacement_stays_in_its_period_unless_it_is_told_to_move(stack, season):
    path, groups, finals = f"/v1/boards/cup/matches/{season}", f"{season}-groups", f"{season}-finals"
    report(stack, match("cup", season, {"ada": 1}, season=groups))
    change(stack, "PUT", f"{path}?wait=true", match("cup", season, {"ada": 2, "bob": 1}))
    assert read(stack.admin, path)["periods"] == [groups]
    assert scores(stack, f"cup:{groups}") == [("ada", 2), ("bob", 1)]
    change(stack, "PUT", f"{path}?wait=true", match("cup", season, {"ada": 3}, season=finals))
    assert read(stack.admin, path)["periods"] == [finals]
    assert (scores(stack, f"cup:{groups}"), scores(stack, f"cup:{finals}")) == ([], [("ada", 3)])


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_a_correction_of_a_match_that_has_changed_since_it_was_read_is_refused(stack, season, method):
    path = f"/v1/boards/cup/matches/{season}"
    report(stack, match("cup", season, {"ada": 1}, season=season))
    seen = {"If-Match": stack.admin.get(path).headers["ETag"]}
    change(stack, "PUT", f"{path}?wait=true", match("cup", season, {"ada": 2}), headers=seen)
    body = match("cup", season, {"ada": 3}) if method == "PUT" else None
    assert_refused(send(stack, method, path, body, headers=seen), 412, "precondition_failed", season)
    await_ranked(stack)
    assert scores(stack, f"cup:{season}") == [("ada", 2)]


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("PUT", "/v1/players/{}/ban"),
        ("DELETE", "/v1/players/{}"),
        ("DELETE", "/v1/boards/cup/matches/{}"),
        ("POST", "/v1/leaderboards/cup:{}/close"),
        ("DELETE", "/v1/leaderboards/cup:{}"),
    ],
)
def test_an_operators_call_refuses_a_parameter_that_it_does_not_take(stack, season, method, path):
    report(stack, match("cup", season, {season: 1}, season=season))
    assert_refused(send(stack, method, path.format(season) + "?board=league"), 400, "invalid_request", "board")
    await_ranked(stack)
    assert scores(stack, f"cup:{season}") == [(season, 1)]
    assert read(stack.http, view(f"cup:{season}"))["status"] == "live"


def test_a_final_table_has_a_revision_and_its_earlier_ones_can_be_read_less_any_erased_player(stack, season):
    name, cheat, gone = f"cup:{season}", f"{season}-cheat", f"{season}-gone"

    def table(revision):
        rows = read(stack.reporter, view(name, "top", revision=revision))
        return [(row["rank"], row["player_id"]) for row in rows]

    report(stack, match("cup", season, {cheat: 9, gone: 5, "ada": 3}, season=season))
    change(stack, "POST", view(name, "close", wait="true"))
    change(stack, "PUT", f"/v1/players/{season}-stranger/ban?wait=true")
    assert read(stack.http, view(name))["revision"] == 1

    change(stack, "PUT", f"/v1/players/{cheat}/ban?wait=true")
    assert read(stack.http, view(name))["revision"] == 2
    assert (table(1), table(2)) == ([(1, cheat), (2, gone), (3, "ada")], [(1, gone), (2, "ada")])
    assert stack.http.get(view(name, "top", revision=1)).status_code == 401
    assert stack.reporter.get(view(name, "top", revision=3)).status_code == 404

    change(stack, "DELETE", f"/v1/players/{gone}?wait=true")
    assert (table(1), table(3)) == ([(1, cheat), (3, "ada")], [(1, "ada")])


@pytest.mark.parametrize("number", ["1e-99999999999999999999", "1e308", "-0.0", "123456789012345678901234567890"])
def test_no_number_in_metadata_keeps_any_view_from_answering(stack, season, number):
    body = f'{{"board": "cup", "match_id": "{season}", "season": "{season}", "results": [{{"player_id": "{season}", '
    body += f'"points": 1, "metadata": {{"n": {number}}}}}]}}'
    assert stack.admin.post("/v1/scores?wait=true", content=body).status_code == 200
    for path in ("top.csv", "top", f"players/{season}"):
        answer = stack.http.get(f"/v1/leaderboards/cup:{season}/{path}", timeout=5)
        assert answer.status_code == 200
        assert season in answer.text


def test_a_report_straight_after_a_rebuild_is_answered_in_full(stack, season):
    played = match("cup", season, {"ada": 1}, season=season)
    assert not_counted(stack, played) == []
    assert stack.cli("rebuild").returncode == 0
    assert not_counted(stack, played) == [(season, "ada", "repeat")]
