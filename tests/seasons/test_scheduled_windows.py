"""Scheduled windows, `close_after` and `?ago=` on a running service."""

from datetime import UTC, datetime, timedelta

import pytest
from websockets.sync.client import connect

from tests.harness import eventually
from tests.seasons.calls import define, message_where, operate, read, report, scheduled, scores

HOUR = 3600


def test_a_result_counts_in_the_period_of_its_time_or_in_the_one_that_it_names(stack, board):
    define(stack, board, scheduled(-2.5 * HOUR, "1h"))
    report(stack, board, {"ada": 1}, ago=2 * HOUR)
    report(stack, board, {"ada": 2}, ago=HOUR)
    report(stack, board, {"ada": 4})
    report(stack, board, {"ada": 8}, season="s1")
    assert [scores(stack, f"{board}:s{number}/top") for number in (1, 2, 3, 4)] == [
        {"ada": 9},
        {"ada": 2},
        {"ada": 4},
        {},
    ]
    assert read(stack, board)["leaderboard"] == read(stack, f"{board}:scheduled")["leaderboard"] == f"{board}:s3"
    entry = stack.http.get(f"/v1/boards/{board}").json()
    assert entry["current"] == {"scheduled": "s3"}
    assert [period["period"] for period in entry["periods"]] == ["s3", "s2", "s1"]
    for period in ("s0", "s01", "s999999999999", "spring"):
        assert stack.http.get(f"/v1/leaderboards/{board}:{period}").json()["error"]["code"] == "unknown_period"


@pytest.mark.parametrize(("start_in", "shown", "next_in"), [(-1.75 * HOUR, "s2", 0.25), (HOUR, "s1", 1)])
def test_between_periods_a_result_counts_in_the_other_windows_and_is_listed_as_closed(
    stack, board, start_in, shown, next_in
):
    define(stack, board, scheduled(start_in, "1h", "30m", windows=["scheduled", "all-time"]))
    answer = report(stack, board, {"ada": 5}, match_id=board)
    assert answer["not_counted"] == [{"match_id": board, "player_id": "ada", "reason": "closed"}]
    assert report(stack, board, {"bob": 1}, wait=False)["not_counted"][0]["reason"] == "closed"
    eventually(lambda: scores(stack, f"{board}:all-time/top") == {"ada": 5, "bob": 1})
    assert scores(stack, f"{board}/top") == {}

    summary = read(stack, board)
    assert summary["leaderboard"] == f"{board}:{shown}"
    opens_at = datetime.fromisoformat(summary["next_starts_at" if shown == "s2" else "starts_at"])
    assert abs(opens_at - datetime.now(UTC) - timedelta(hours=next_in)) < timedelta(minutes=2)
    eventually(lambda: [item for item in stack.admin.get("/v1/rejected").json() if item["match_id"] == board])


def test_a_board_with_only_a_schedule_takes_reports_between_periods_and_counts_none(stack, board):
    define(stack, board, scheduled(-0.75 * HOUR, "1h", "30m"))
    report(stack, board, {"ada": 1}, ago=0.5 * HOUR)
    assert report(stack, board, {"ada": 5}, match_id=board)["not_counted"][0]["reason"] == "closed"
    trail = stack.admin.get(f"/v1/boards/{board}/matches/{board}").json()
    assert (trail["periods"], trail["results"][0]["status"]) == ([], "set_aside")
    assert scores(stack, f"{board}/top") == {"ada": 1}

    bonus = {"adjustment_id": "a", "player_id": "ada", "points": 3}
    refused = stack.admin.post(f"/v1/boards/{board}/adjustments", json=bonus)
    assert refused.status_code == 422
    assert "season" in refused.json()["error"]["message"]
    operate(stack, "POST", f"/boards/{board}/adjustments", season="s1", **bonus)
    eventually(lambda: scores(stack, f"{board}/top") == {"ada": 4})


def test_subscriptions_follow_the_rollover_and_the_period_closes_after_its_own_time(stack, board):
    define(stack, board, scheduled(5 - HOUR, "1h", close_after="1s"))
    path = f"{stack.ws_url}/v1/leaderboards/{board}/top"
    with connect(path) as current, connect(f"{path}?ago=1") as last:
        report(stack, board, {"ada": 5}, season="s1")
        assert message_where(current, lambda update: update.get("leaderboard") == f"{board}:s2")["data"] == []
        final = message_where(last, lambda update: update.get("status") == "final")
    assert (final["leaderboard"], final["data"][0]["score"]) == (f"{board}:s1", 5)


def test_close_after_serves_a_calendar_window_too(stack, board):
    define(stack, board, {"windows": ["daily"], "close_after": "0s"})
    report(stack, board, {"ada": 5}, ago=48 * HOUR)
    report(stack, board, {"ada": 1})

    def statuses():
        return [period["status"] for period in stack.http.get(f"/v1/boards/{board}").json()["periods"]]

    eventually(lambda: statuses() == ["live", "final"])


def test_ago_reads_an_earlier_period_of_any_window_that_has_them(stack, board):
    define(stack, board, scheduled(-2.5 * HOUR, "1h", windows=["scheduled", "monthly", "weekly", "daily", "all-time"]))
    report(stack, board, {"ada": 2}, ago=HOUR)
    assert read(stack, f"{board}/players/ada?ago=1")["score"] == 2
    assert read(stack, f"{board}/search?name=ada&ago=1")[0]["score"] == 2
    assert stack.http.get(f"/v1/players/ada?leaderboard={board}&ago=1").json()["standings"][board]["score"] == 2
    assert stack.http.get(f"/v1/players/ada?leaderboard={board}&ago=3").json()["error"]["code"] == "unknown_period"
    for name, ago, expected in [
        ("s3", 0, "s3"),
        ("scheduled", 2, "s1"),
        ("2026-03", 1, "2026-02"),
        ("2026-01", 13, "2024-12"),
        ("2027-W01", 1, "2026-W53"),
        ("2028-03-01", 1, "2028-02-29"),
    ]:
        assert read(stack, f"{board}:{name}?ago={ago}")["leaderboard"] == f"{board}:{expected}"
    for query, code in [
        ("?ago=3", "unknown_period"),
        (":s1?ago=1", "unknown_period"),
        (":0002-01?ago=1000", "unknown_period"),
        (":all-time?ago=1", "invalid_request"),
        ("?ago=-1", "invalid_request"),
    ]:
        assert stack.http.get(f"/v1/leaderboards/{board}{query}").json()["error"]["code"] == code


def test_a_changed_schedule_ranks_the_board_again(stack, board):
    keys = scheduled(-1.5 * HOUR, "1h")
    define(stack, board, keys)
    report(stack, board, {"ada": 1}, ago=HOUR)
    report(stack, board, {"ada": 2})
    keys["schedule"]["every"] = "2h"
    eventually(lambda: stack.admin.get(f"/v1/boards/{board}/matches").json())
    assert stack.admin.put(f"/v1/boards/{board}", json=keys).status_code == 409
    define(stack, board, keys, "&rebuild=true")
    eventually(lambda: scores(stack, f"{board}/top") == {"ada": 3})


def test_a_board_or_a_season_may_still_be_called_scheduled_or_s1(stack):
    define(stack, "scheduled", {"windows": ["named"], "season": "scheduled"})
    report(stack, "scheduled", {"ada": 1})
    report(stack, "scheduled", {"ada": 2}, season="s1")
    assert scores(stack, "scheduled/top") == scores(stack, "scheduled:scheduled/top") == {"ada": 1}
    assert scores(stack, "scheduled:s1/top") == {"ada": 2}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"windows": ["scheduled"]}, "schedule: a scheduled window needs one"),
        (scheduled(0, "1h", windows=["daily"]), 'schedule: add "scheduled" to `windows`'),
        (scheduled(0, "1h", windows=["scheduled", "named"]), "windows: a board cannot have both"),
        (scheduled(0, "1h", "2h"), "schedule.lasts: periods must not overlap"),
        ({"windows": ["scheduled"], "schedule": {"start": "2027-01-05"}}, "every"),
        ({"close_after": "soon"}, "close_after: write"),
        ({"windows": ["all-time"], "close_after": "1h"}, "close_after: no window of this board ends"),
    ],
)
def test_a_board_that_cannot_work_is_refused_with_the_key_and_the_fix(stack, board, keys, words):
    answer = stack.admin.put(f"/v1/boards/{board}", json=keys)
    assert answer.status_code == 422
    assert words in answer.json()["error"]["message"]
