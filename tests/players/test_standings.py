"""A player's own view, and their history, against what the tables themselves show."""

import time

import pytest

from gateway.access import sign_token
from tests.harness import eventually
from tests.http.calls import assert_refused, bearer, metrics, operate, rank
from tests.push.screens import event_stream, watching


def view_of(player, *leaderboards):
    return f"/v1/players/{player}?" + "&".join(f"leaderboard={name}" for name in leaderboards)


def row_in_table(client, leaderboard, player):
    rows = client.get(f"/v1/leaderboards/{leaderboard}/top?limit=1000").json()
    return next((row for row in rows if row["player_id"] == player), None)


def history(client, board, player, **query):
    answer = client.get(f"/v1/boards/{board}/players/{player}/history", params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def test_the_view_has_the_profile_and_each_tables_row_keyed_as_asked(stack, season):
    ada = f"ada-{season}"
    rank(stack, {ada: {"points": 5, "name": "Ada", "country": "GB", "metadata": {"a": 1}}, "bo": 9}, season=season)
    rank(stack, {ada: 2}, season=f"{season}-closed")
    rank(stack, {ada: 1.5}, board="global")
    operate(stack, "POST", f"/v1/leaderboards/cup:{season}-closed/close")
    names = [f"cup:{season}", f"cup:{season}-closed", "global", "global:all-time", "late", season]
    answer = stack.http.get(view_of(ada, *names))
    standings = {name: row_in_table(stack.http, name, ada) for name in names}
    assert [row and row["score"] for row in standings.values()] == [5, 2, 1.5, 1.5, None, 5]
    profile = {"player_id": ada, "name": "Ada", "country": "GB", "metadata": {"a": 1}}
    assert answer.json() == profile | {"standings": standings}
    assert answer.headers["rankcast-leaderboard"].split(",")[3:] == ["global:all-time", "late:main", f"cup:{season}"]
    assert answer.headers["rankcast-status"] == "live"
    assert stack.http.get(view_of(ada)).json() == profile | {"standings": {}}
    assert stack.http.get(view_of("nobody", "cup")).json() == {
        "player_id": "nobody",
        "name": "nobody",
        "standings": {"cup": None},
    }

    unchanged = {"If-None-Match": answer.headers["etag"]}
    assert stack.http.get(view_of(ada, *names), headers=unchanged).status_code == 304
    rank(stack, {"cy": 7}, season=season)
    assert stack.http.get(view_of(ada, *names), headers=unchanged).json()["standings"][season]["rank"] == 3


def test_a_teams_view_has_the_teams_name(stack, season):
    rank(stack, {"bo": {"points": 3, "team_id": season, "team_name": "The Reds"}}, season=season)
    seen = stack.http.get(view_of(season, f"clubs:{season}")).json()
    assert (seen["name"], seen["standings"][f"clubs:{season}"]["score"]) == ("The Reds", 3)
    assert [line["score"] for line in history(stack.http, "clubs", season)] == [3]


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        (view_of("ada", *(f"cup:s{number}" for number in range(21))), 400, "invalid_request"),
        (view_of("ada", "cup", "nowhere:main"), 404, "unknown_board"),
        (view_of("ada", "global:2020-13"), 404, "unknown_period"),
        (view_of("ada", "cup", "vault"), 401, "unauthorized"),
        (view_of("%00", "cup"), 400, "invalid_request"),
        (view_of("ada", "%FF"), 400, "invalid_request"),
    ],
    ids=["too many", "board", "period", "private", "id", "not UTF-8"],
)
def test_one_wrong_part_refuses_the_whole_view(stack, path, status, code):
    assert_refused(stack.http.get(path), status, code)
    assert_refused(stack.http.get(path, headers={"Accept": "text/event-stream"}), status, code)
    with watching(stack) as screen:
        assert screen.subscribe(path)["error"]["code"] == code


def test_every_way_of_pushing_follows_ranks_and_profiles_and_ends_equal_to_a_get(stack, season):
    ada = f"ada-{season}"
    path = view_of(ada, f"cup:{season}", "global:all-time")
    with watching(stack, path) as direct, watching(stack) as shared, event_stream(stack, path) as events:
        firsts = [direct.receive(), shared.subscribe(path), next(events)]
        assert [first["data"] for first in firsts] == [stack.http.get(path).json()] * 3
        for change in (
            lambda: stack.reporter.put(f"/v1/players/{ada}?wait=true", json={"name": "Ada"}),
            lambda: operate(stack, "PUT", f"/v1/players/{ada}/ban"),
            lambda: operate(stack, "DELETE", f"/v1/players/{ada}/ban"),
            lambda: rank(stack, {ada: 5}, season=season),
            lambda: rank(stack, {"bo": 6}, season=season),
            lambda: rank(stack, {ada: 1}, board="global"),
        ):
            before = stack.http.get(path).json()
            change()
            fresh = stack.http.get(path).json()
            assert fresh != before
            assert [message["data"] for message in (direct.receive(), shared.receive(), next(events))] == [fresh] * 3
        rank(stack, {"cy": 1}, season=season)  # below her, so nothing of hers changes
        assert direct.during(0.7) == []
    eventually(lambda: metrics(stack)["rankcast_subscriptions"] == 0)


def test_a_pushed_view_ends_when_the_token_that_it_needed_expires(stack):
    token = sign_token(stack.token_secret, ["vault"], False, time.time() + 1.5)
    with event_stream(stack, view_of("ada", "cup", "vault"), bearer(token)) as events:
        assert [message.get("error", {}).get("code") for message in events] == [None, "unauthorized"]


def test_history_lists_each_period_newest_first_as_its_table_has_it(stack, season):
    ada, days = f"ada-{season}", ["2020-01-31", "2020-02-01", "2020-02-03"]
    for points, day in enumerate(days, 1):
        rank(stack, {ada: points, "bo": 2.5}, board="global", occurred_at=f"{day}T12:00:00Z")
    rank(stack, {"bo": 1}, board="global", occurred_at="2020-02-02T12:00:00Z")
    operate(stack, "POST", "/v1/leaderboards/global:2020-01/close")
    lines = history(stack.http, "global", ada)
    assert [line["period"] for line in lines] == [*days[:0:-1], "2020-02", days[0], "2020-01", "all-time"]
    for line in lines:
        shown = stack.http.get(f"/v1/leaderboards/global:{line['period']}/players/{ada}")
        assert line == line | {name: shown.json()[name] for name in ("rank", "score", "players")}
    assert history(stack.http, "global", ada, window="monthly") == [
        {"period": "2020-02", "window": "monthly", "rank": 2, "score": 5, "players": 2, "status": "live"},
        {"period": "2020-01", "window": "monthly", "rank": 2, "score": 1, "players": 2, "status": "final"},
    ]
    assert [line["rank"] for line in history(stack.http, "global", ada, window="daily", limit=2, offset=1)] == [2, 2]
    assert history(stack.http, "global", "nobody") == []
    assert_refused(stack.http.get("/v1/boards/global/players/a/history?window=weekly"), 404, "unknown_period", "daily")


def test_history_of_a_player_with_thousands_of_results_has_the_earliest_season_too(stack, season):
    rank(stack, {season: 1}, season=f"{season}-b")
    for _ in range(3):
        results = [{"player_id": season, "points": 1}]
        matches = [{"match_id": f"{_}-{n}-{season}", "season": f"{season}-a", "results": results} for n in range(700)]
        assert stack.reporter.post("/v1/scores?wait=true", json=matches).status_code == 200

    def seasons():
        return [(line["period"], line["score"]) for line in history(stack.http, "cup", season)]

    eventually(lambda: sorted(seasons()) == [(f"{season}-a", 2100), (f"{season}-b", 1)])


def test_neither_shows_what_a_delay_a_freeze_or_privacy_hides(stack, season):
    ada = f"ada-{season}"
    rank(stack, {ada: 1}, board="show", season=season)
    operate(stack, "POST", f"/v1/leaderboards/show:{season}/freeze")
    path = view_of(ada, f"show:{season}", f"show:{season}-next", f"late:{season}")

    def seen(client):
        return [client.get(path).json(), history(client, "show", ada), history(client, "late", ada)]

    before = seen(stack.http)
    for board, name in [("show", season), ("show", f"{season}-next"), ("late", season), ("vault", season)]:
        rank(stack, {ada: {"points": 7, "name": f"Hidden on {board}"}}, board=board, season=name)
    eventually(lambda: [len(lines) for lines in seen(stack.admin)[1:]] == [2, 1])
    assert [row["score"] for row in seen(stack.admin)[0]["standings"].values()] == [8, 7, 7]
    assert seen(stack.http) == before
    assert stack.http.get(path).headers["rankcast-status"] == "frozen"
    assert_refused(stack.http.get(f"/v1/boards/vault/players/{ada}/history"), 401, "unauthorized")
    token = sign_token(stack.token_secret, ["vault"], False, time.time() + 60)
    assert [line["score"] for line in history(stack.http, "vault", ada, token=token)] == [7]


@pytest.mark.parametrize(("method", "suffix"), [("PUT", "/ban"), ("DELETE", "")], ids=["banned", "erased"])
def test_a_player_who_is_banned_or_erased_looks_like_a_stranger(stack, season, method, suffix):
    path = view_of(season, f"cup:{season}", f"cup:{season}-closed")
    stranger = stack.http.get(path).json()
    rank(stack, {season: {"points": 1, "name": "Gone"}}, season=season)
    rank(stack, {season: 1}, season=f"{season}-closed")
    operate(stack, "POST", f"/v1/leaderboards/cup:{season}-closed/close")
    assert len(history(stack.http, "cup", season)) == 2
    operate(stack, method, f"/v1/players/{season}{suffix}")
    assert (stack.http.get(path).json(), history(stack.http, "cup", season)) == (stranger, [])


def test_all_three_give_a_tournaments_row_as_its_table_has_it(stack, season):
    ada, table = f"ada-{season}", f"major:{season}"
    rank(stack, {ada: {"points": 5, "name": "Ada"}, "bo": 7}, board="major", season=season)
    rank(stack, {ada: 4, "bo": 1}, board="major", season=season)
    row = row_in_table(stack.http, table, ada)
    assert (row["rank"], row["score"], row["played"]) == (2, 5, 2)
    seen = stack.http.get(view_of(ada, table)).json()
    assert (seen["name"], seen["standings"]) == ("Ada", {table: row})
    assert stack.http.get(f"/v1/leaderboards/{table}/search?name=ada").json() == [row]
    assert [(line["rank"], line["score"]) for line in history(stack.http, "major", ada)] == [(2, 5)]
