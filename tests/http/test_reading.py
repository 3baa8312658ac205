import csv
import io
from datetime import UTC, datetime

import pytest

from tests.http.calls import assert_refused, rank, scores

VIEWS = "/v1/leaderboards/cup:table"
TABLE = [(f"p{number:02}", 100 - number) for number in range(30)]


@pytest.fixture(scope="module", autouse=True)
def results(stack):
    table = {
        player: {"points": points, "country": "FR" if points % 2 else "DE", "group": "A & B=C", "team_id": "red"}
        for player, points in TABLE
    }
    rank(stack, table, board="cup", season="table")
    rank(stack, {"old": 5}, occurred_at="2024-12-31T12:00:00Z")


@pytest.mark.parametrize(
    "name", ["global:2024-12", "global:2025-W01", "global:2024-12-31", "global:all-time", "2024-12", "all-time"]
)
def test_a_period_is_named_with_or_without_the_default_board(stack, name):
    answer = stack.http.get(f"/v1/leaderboards/{name}/top")
    assert answer.json() == [{"rank": 1, "player_id": "old", "name": "old", "score": 5}]
    assert answer.headers["rankcast-leaderboard"] == f"global:{name.removeprefix('global:')}"
    assert answer.headers["rankcast-status"] == "live"


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("global", "global:%Y-%m"),
        ("global%3Aweekly", "global:%G-W%V"),
        ("daily", "global:%Y-%m-%d"),
        ("cup", "cup:main"),
        ("cup:named", "cup:main"),
    ],
)
def test_a_board_or_window_means_its_current_period_which_may_be_empty(stack, name, form):
    before, answer, after = datetime.now(UTC), stack.http.get(f"/v1/leaderboards/{name}/top"), datetime.now(UTC)
    assert answer.json() == []
    assert answer.headers["rankcast-leaderboard"] in (before.strftime(form), after.strftime(form))


def test_the_summary_gives_size_and_dates(stack):
    assert stack.http.get("/v1/leaderboards/2024-12").json() == {
        "leaderboard": "global:2024-12",
        "title": "global",
        "players": 1,
        "status": "live",
        "starts_at": "2024-12-01T00:00:00Z",
        "ends_at": "2025-01-01T00:00:00Z",
    }
    summary = stack.http.get(f"{VIEWS}?country=FR").json()
    assert (summary["title"], summary["players"], summary["ends_at"]) == ("The Cup", 15, None)


def test_the_boards_are_listed_with_their_rules_and_periods(stack):
    default, cup, clubs = stack.http.get("/v1/boards").json()
    assert {each["period"] for each in default["periods"]} == {"2024-12", "2025-W01", "2024-12-31", "all-time"}
    assert (cup["board"], cup["decimals"], cup["tie_breakers"]) == ("cup", 1, ["wins", "-fouls"])
    assert {"period": "table", "window": "named", "status": "live"} in cup["periods"]
    assert (clubs["teams_of"], clubs["split_by"], clubs["current"]) == ("cup", [], {"named": "main"})


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", TABLE[:10]),
        ("limit=1000", TABLE),
        ("limit=3&offset=28", TABLE[28:]),
        ("offset=10000000000", []),
        ("country=fr&limit=2", [TABLE[1], TABLE[3]]),
        ("country=JP", []),
        ("limit=1&_=1700000000", TABLE[:1]),
    ],
)
def test_the_top_is_a_slice_of_the_table(stack, query, expected):
    assert scores(stack.http.get(f"{VIEWS}/top?{query}").json()) == expected


def test_following_the_next_links_gives_each_player_once(stack):
    seen, link = [], {"url": f"{VIEWS}/top?limit=7&group=A%20%26%20B%3DC"}
    while link:
        answer = stack.http.get(link["url"])
        seen, link = seen + answer.json(), answer.links.get("next")
    assert scores(seen) == TABLE
    assert [row["rank"] for row in seen] == list(range(1, 31))


def test_a_cursor_that_was_cut_or_made_up_is_refused(stack):
    after = stack.http.get(f"{VIEWS}/top?limit=3").links["next"]["url"].partition("after=")[2]
    assert scores(stack.http.get(f"{VIEWS}/top?limit=2&after={after}").json()) == TABLE[3:5]
    for spoilt in [*(after[:cut] for cut in range(1, len(after))), after + "00", "ff" * 2000, "91" * 2000]:
        assert_refused(stack.http.get(f"{VIEWS}/top?after={spoilt}"), 400, "invalid_request", "after")


@pytest.mark.parametrize(
    ("place", "query", "around"), [(0, "", 5), (2, "", 5), (29, "around=50", 50), (9, "around=0", 0)]
)
def test_a_player_comes_with_neighbours_in_rank_order(stack, place, query, around):
    view = stack.http.get(f"{VIEWS}/players/{TABLE[place][0]}?{query}").json()
    assert (view["rank"], view["players"], view["exact"]) == (place + 1, 30, True)
    assert view["top_percent"] == pytest.approx((place + 1) / 30 * 100, abs=0.01)
    assert scores(view["above"]) == TABLE[max(place - around, 0) : place]
    assert scores(view["below"]) == TABLE[place + 1 : place + 1 + around]


def test_friends_are_ranked_among_themselves_by_get_or_post(stack):
    friends = ["p20", "nobody", "p03", "p20"]
    rows = stack.http.get(f"{VIEWS}/friends", params={"player": friends}).json()
    assert [(row["rank"], row["player_id"]) for row in rows] == [(1, "p03"), (2, "p20")]
    assert stack.http.post(f"{VIEWS}/friends", json={"players": friends}).json() == rows
    assert stack.http.get(f"{VIEWS}/friends").json() == []
    many = ["p03", *map(str, range(499))]
    assert scores(stack.http.get(f"{VIEWS}/friends", params={"player": many}).json()) == [TABLE[3]]
    assert_refused(stack.http.post(f"{VIEWS}/friends", json={"players": [*many, "x"]}), 400, "invalid_request", "500")


def test_the_splits_are_those_with_players(stack):
    assert stack.http.get(f"{VIEWS}/splits").json() == {
        "country": ["DE", "FR"],
        "group": ["A & B=C"],
        "team_id": ["red"],
    }


@pytest.mark.parametrize(
    ("path", "status", "code", "word"),
    [
        ("cupp/top", 404, "unknown_board", "cupp"),
        ("cupp:main/top", 404, "unknown_board", "cupp"),
        ("global:2026-13/top", 404, "unknown_period", "2026-13"),
        ("2025-W53/top", 404, "unknown_period", "2025-W53"),
        ("9999-12/top", 404, "unknown_period", "9999-12"),
        ("cup:daily/top", 404, "unknown_period", "daily"),
        ("cup:/top", 404, "unknown_period", "cup"),
        ("cup:table/players/nobody", 404, "no_standing", "standing"),
        ("cup:table/players/p00?country=FR", 404, "no_standing", "standing"),
        ("cup/bottom", 404, "not_found", "cup/bottom"),
        ("cup/top?limit=0", 400, "invalid_request", "limit"),
        ("cup/top?limit=1001", 400, "invalid_request", "1,000"),
        ("cup/top?limit=%D9%A5", 400, "invalid_request", "limit"),
        ("cup/top?offset=-1", 400, "invalid_request", "offset"),
        ("cup/top?after=xyz", 400, "invalid_request", "after"),
        ("cup/top?country=FR&group=A", 400, "invalid_request", "one of"),
        ("cup/top?group=%FF", 400, "invalid_request", "UTF-8"),
        ("global/top?group=A", 400, "invalid_request", "split_by"),
        ("cup/players/a?around=51", 400, "invalid_request", "around"),
        ("cup/players/%FF", 400, "invalid_request", "UTF-8"),
        ("cup/players/%01red", 400, "invalid_request", "control"),
    ],
)
def test_a_bad_read_says_what_is_wrong(stack, path, status, code, word):
    assert_refused(stack.http.get(f"/v1/leaderboards/{path}"), status, code, word)


def test_a_wrong_method_is_told_the_right_ones(stack):
    answer = stack.http.get("/v1/scores")
    assert_refused(answer, 405, "method_not_allowed", "POST")
    assert answer.headers["allow"] == "POST"
    assert_refused(stack.http.post("/openapi.json"), 405, "method_not_allowed", "GET")
    assert_refused(stack.http.post("/static/rankcast.js"), 405, "method_not_allowed", "GET")


@pytest.mark.parametrize("path", ["missing.js", "__init__.py", "%2E%2E/pyproject.toml", "..%2Fpyproject.toml", "%00"])
def test_only_the_pages_own_files_are_served(stack, path):
    assert_refused(stack.http.get(f"/static/{path}"), 404, "not_found")


@pytest.mark.parametrize("view", ["", "/top", "/top.csv", "/players/tag", "/friends?player=tag"])
def test_an_etag_holds_until_the_view_changes(stack, view):
    season = f"tag{len(view)}"
    path = f"/v1/leaderboards/cup:{season}{view}"
    rank(stack, {"tag": 1}, board="cup", season=season)
    tag = stack.http.get(path).headers["etag"]
    rank(stack, {"tag": 1}, board="cup", season="elsewhere")
    for known in (tag, f'"other", W/{tag}'):
        same = stack.http.get(path, headers={"If-None-Match": known})
        assert (same.status_code, same.content, same.headers["etag"]) == (304, b"", tag)
        assert (same.headers["rankcast-status"], same.headers["access-control-allow-origin"]) == ("live", "*")
    rank(stack, {"tag": 1, "new": 1}, board="cup", season=season)
    changed = stack.http.get(path, headers={"If-None-Match": tag})
    assert changed.status_code == 200
    assert changed.headers["etag"] != tag


def test_head_gives_the_headers_of_get(stack):
    head, get = stack.http.head(f"{VIEWS}/top"), stack.http.get(f"{VIEWS}/top")
    assert (head.content, head.headers["etag"]) == (b"", get.headers["etag"])
    assert int(head.headers["content-length"]) == len(get.content)


def test_any_origin_may_read_a_view_and_its_headers(stack):
    asked = stack.http.options(f"{VIEWS}/top", headers={"Origin": "null", "Access-Control-Request-Method": "GET"})
    assert (asked.status_code, asked.headers["access-control-allow-origin"]) == (204, "*")
    assert {"Authorization", "If-None-Match"} <= set(asked.headers["access-control-allow-headers"].split(", "))
    headers = stack.http.get(f"{VIEWS}/top", headers={"Origin": "https://game.example"}).headers
    assert headers["access-control-allow-origin"] == "*"
    assert {"ETag", "Link", "Rankcast-Status"} <= set(headers["access-control-expose-headers"].split(", "))


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(stack):
    formulas, plain = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\uff1d1"], ['Smith, "Jo"', "李雷", "a=b"]
    results = {
        text: {"points": 20.5 - place, "name": text, "group": text, "tie_breakers": {"wins": -2}}
        for place, text in enumerate(formulas + plain)
    }
    rank(stack, results, board="cup", season="sheet")
    answer = stack.http.get("/v1/leaderboards/cup:sheet/top.csv")
    assert answer.headers["content-type"] == "text/csv; charset=utf-8"
    rows = list(csv.DictReader(io.StringIO(answer.text)))
    assert list(rows[0].items())[3:6] == [("score", "20.5"), ("wins", "-2"), ("fouls", "0")]
    for column in ("player_id", "name", "group"):
        assert [row[column] for row in rows] == [f"'{text}" for text in formulas] + plain
