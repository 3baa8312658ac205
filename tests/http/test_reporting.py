import json
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from tests.harness import eventually
from tests.http.calls import assert_refused, match, operate, rank, scores

MIB = 1 << 20


def in_minutes(minutes):
    return (datetime.now(UTC) + timedelta(minutes=minutes)).isoformat()


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


BAD_RESULTS = [
    ("player_id", ["", "x" * 129, "é" * 65, "a\nb", "a\0b", "a\x7fb", "a\x85b", None, 1.5, True, ["a"], "witness"]),
    ("points", [-1, 1_000_000_000.1, 0.25, 1e-30, 1e300, 10**40, "NaN", "Infinity", "1e999999", "ten", "", None, True]),
    ("tie_breakers", [{"goals": 1}, {"-fouls": 1}, {"wins": 1.5}, {"wins": "1"}, {"wins": 2**63}, [1, 2]]),
    ("name", ["x" * 257, "a\x1b[2J", 7]),
    ("avatar", ["x" * 1025, "a\nb", {}]),
    ("country", ["France", "F", "F1", 33]),
    ("metadata", [{"a": "x" * 1024}, [], "text", 1, nested(17)]),
    ("group", ["x" * 129, "a\tb", []]),
    ("team_id", ["x" * 129, "\x01a", {}]),
    ("team_name", ["No id"]),
    ("score", [1]),
]
BAD_MATCHES = [
    ("match_id", ["", "x" * 129, "a\rb", None, 1.5]),
    ("results", [[], {}, None, [1], [{"points": 1}], [{"player_id": "a"}]]),
    ("season", ["", "x" * 129, "daily", "a\nb", []]),
    ("occurred_at", ["yesterday", "2026-10-05", "2026-10-05T12:00:00", "2026-02-30T12:00:00Z", 1_700_000_000]),
    ("occurred_at", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"]),
    ("board", ["clubs", 1]),
    ("result", [[]]),
]


def cases(table):
    return [pytest.param(field, bad, id=f"{field}={bad!a:.24}") for field, values in table for bad in values]


def assert_nothing_logged(stack):
    """A later report has been ranked, so the witness would have been too."""
    rank(stack, {"later": 1}, board="cup", season="refused")
    assert scores(stack.http.get("/v1/leaderboards/cup:refused/friends?player=witness").json()) == []


def witness():
    return match({"witness": 1}, board="cup", season="refused")


@pytest.mark.parametrize(("field", "bad"), cases(BAD_RESULTS))
def test_a_bad_result_is_named_and_none_of_its_match_is_logged(stack, field, bad):
    report = witness()
    report["results"].append({"player_id": "other", "points": 1, field: bad})
    assert_refused(stack.reporter.post("/v1/scores", json=report), 422, "invalid_field", field, "results[1]")
    assert_nothing_logged(stack)


@pytest.mark.parametrize(("field", "bad"), cases(BAD_MATCHES))
def test_a_bad_match_is_named_and_none_of_its_request_is_logged(stack, field, bad):
    answer = stack.reporter.post("/v1/scores", json=[witness(), match({"a": 1}, board="cup") | {field: bad}])
    assert_refused(answer, 422, "invalid_field", field, "[1]")
    assert_nothing_logged(stack)


@pytest.mark.parametrize("season", ["2026-13", "2026-W41", "2026-10-05", "spring", "all-time", "0000-01"])
def test_a_season_must_be_a_period_of_the_first_window(stack, season):
    answer = stack.reporter.post("/v1/scores", json=match({"a": 1}, season=season))
    assert_refused(answer, 422, "invalid_field", "season", "2026-10")


def test_an_unknown_board_is_named(stack):
    answer = stack.reporter.post("/v1/scores", json=[witness(), match({"a": 1}, board="cupp")])
    assert_refused(answer, 404, "unknown_board", "cupp", "/v1/boards")
    assert_nothing_logged(stack)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"match_id=1",
        b'{"match_id": "m", "results": [{"player_id": "a", "points": 1}]',
        b'{"match_id": "m", "results": [{"player_id": "a", "points": NaN}]}',
        b'{"match_id": "m", "results": [{"player_id": "\xff", "points": 1}]}',
        b'{"match_id": "m", "results": [{"player_id": "\\ud800", "points": 1}]}',
        b'{"match_id": "m", "results": [{"player_id": "a", "points": 1, "metadata": {"a": "\xff"}}]}',
        b'{"match_id": "m", "results": [{"player_id": "a", "points": 1, "metadata": {"a": "\\ud800"}}]}',
        '{"match_id": "m"}'.encode("utf-16"),
    ],
)
def test_a_body_that_is_not_json_in_utf8_is_refused(stack, body):
    answer = stack.reporter.post("/v1/scores", content=body)
    assert (answer.status_code, answer.json()["error"]["code"]) in [(400, "invalid_json"), (422, "invalid_field")]
    assert "JSON" in answer.json()["error"]["message"]


def test_numbers_and_nesting_of_absurd_size_are_refused(stack):
    template = '{"match_id": "m", "results": [{"player_id": "a", "points": %s}]}'
    for points in ("9" * 100_000, "1e999999999", "1e-999999999", "1e" + "9" * 30):
        assert_refused(stack.reporter.post("/v1/scores", content=template % points), 422, "invalid_field", "points")
    deep = template % ('1, "metadata": ' + "[" * 100_000 + "]" * 100_000)
    assert_refused(stack.reporter.post("/v1/scores", content=deep), 413, "too_large", "nested")


def test_a_report_may_be_five_minutes_ahead_and_no_more(stack):
    assert rank(stack, {"early": 1}, occurred_at=in_minutes(4.5))["accepted"] == 1
    answer = stack.reporter.post("/v1/scores", json=match({"early": 1}, occurred_at=in_minutes(5.5)))
    assert_refused(answer, 422, "invalid_field", "occurred_at", "five minutes")


def test_a_body_takes_one_mebibyte_whether_or_not_its_length_is_declared(stack):
    body = json.dumps(match({"padded": 1})).encode().ljust(MIB)
    assert stack.reporter.post("/v1/scores", content=body).json() == {"accepted": 1}
    for content in (body + b" ", iter([body, b" "])):
        assert_refused(stack.reporter.post("/v1/scores", content=content), 413, "too_large", "1 MiB")


def test_a_request_takes_ten_thousand_results(stack):
    full = match(dict.fromkeys(range(10_000), 1), board="cup", season="crowd")
    assert_refused(stack.reporter.post("/v1/scores", json=[full, witness()]), 413, "too_large", "10,000")
    assert stack.reporter.post("/v1/scores", json=full).json() == {"accepted": 10_000}
    eventually(lambda: stack.http.get("/v1/leaderboards/cup:crowd").json()["players"] == 10_000)
    assert_nothing_logged(stack)


def test_a_repeat_gets_the_same_answer_and_the_first_stands(stack):
    first = match({"ada": 3, "bo": 2}, board="cup", season="repeat")
    differing = match({"ada": 9, "bo": 2}, board="cup", season="repeat", match_id=first["match_id"])
    for report in (first, first, differing):
        answer = stack.reporter.post("/v1/scores", json=report)
        assert (answer.status_code, answer.json()) == (202, {"accepted": 2})
    rank(stack, {"cy": 1}, board="cup", season="repeat")
    assert scores(stack.http.get("/v1/leaderboards/cup:repeat/top").json()) == [("ada", 3), ("bo", 2), ("cy", 1)]
    (noted,) = eventually(lambda: stack.admin.get("/v1/rejected").json())
    assert (noted["match_id"], noted["player_id"]) == (first["match_id"], "ada")


def test_what_curl_and_windows_send_is_taken(stack):
    body = b"\xef\xbb\xbf" + json.dumps(match({"curl": 1}), indent=1).replace("\n", "\r\n").encode()
    answer = stack.reporter.post(
        "/v1/scores", content=body, headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    assert (answer.status_code, answer.json()) == (202, {"accepted": 1})


@pytest.mark.parametrize(
    "player",
    ["a/b", "100%", "%2F", "a b", " a", "a+b", "a?b#c&d=e", "a:b", "top", "李雷", "مريم", "🎮", "é" * 64, ".."],
)
def test_any_id_works_in_a_path_once_encoded(stack, player):
    season = f"s{player}"[:40]
    rank(stack, {player: {"points": 2, "group": player}, "other": 1}, board="cup", season=season, match_id=player)
    encoded, views = quote(player, "").replace(".", "%2E"), f"/v1/leaderboards/cup:{quote(season, '')}"
    assert stack.reporter.put(f"/v1/players/{encoded}?wait=true", json={"name": "Named"}).status_code == 200
    row = stack.http.get(f"{views}/players/{encoded}").json()
    assert (row["player_id"], row["name"], row["rank"]) == (player, "Named", 1)
    for query in (f"friends?player={encoded}", f"top?group={encoded}"):
        assert scores(stack.http.get(f"{views}/{query}").json()) == [(player, 2)]
    assert stack.admin.get(f"/v1/boards/cup/matches/{encoded}").json()["match_id"] == player


def test_ids_are_compared_exactly_and_an_integer_is_its_digits(stack):
    fields = {"board": "cup", "season": "ids"}
    rank(stack, {7: 1, "007": 2, "Ada": 3, "ada": 4, "\u00e9": 5, "e\u0301": 6, 2**70: 20}, match_id=1, **fields)
    rank(stack, {"7": 100}, match_id="1", **fields)
    rank(stack, {"7": 10}, **fields)
    expected = [(str(2**70), 20), ("7", 11), ("e\u0301", 6), ("\u00e9", 5), ("ada", 4), ("Ada", 3), ("007", 2)]
    assert scores(stack.http.get("/v1/leaderboards/cup:ids/top").json()) == expected


def test_points_are_exact_and_trailing_zeros_are_no_decimals(stack):
    template = '{"match_id": "x%d", "board": "cup", "season": "exact", "results": [{"player_id": "a", "points": %s}]}'
    for number, points in enumerate(["0.1", "0.2000", '"1.5"', "1e1", "-0.0"]):
        answer = stack.reporter.post("/v1/scores?wait=true", content=template % (number, points))
    assert '"score":11.8,' in answer.text


def test_waiting_gives_the_standings_that_a_read_then_gives(stack):
    rank(stack, {"lead": 50, "w1": 1}, board="cup", season="wait")
    answer = rank(stack, {"w1": {"points": 2, "tie_breakers": {"fouls": 4}}, "w2": 7}, board="cup", season="wait")
    top = stack.http.get("/v1/leaderboards/cup:wait/top").json()
    assert scores(top) == [("lead", 50), ("w2", 7), ("w1", 3)]
    assert answer == {"accepted": 2, "standings": [top[2], top[1]]}
    assert_refused(stack.reporter.post("/v1/scores?wait=soon", json=witness()), 400, "invalid_request", "wait")
    assert_nothing_logged(stack)


def test_a_profile_keeps_what_is_left_out_and_drops_what_is_null(stack):
    def row():
        return stack.http.get("/v1/leaderboards/cup:profile/top").json()[0]

    bare = {"rank": 1, "player_id": "pro", "name": "pro", "score": 1, "tie_breakers": [0, 0]}
    profile = {"name": "Pro", "avatar": "https://cdn.example/p.png", "metadata": {"big": 2**64 + 1, "tags": ["a"]}}
    rank(stack, {"pro": {"points": 1, "country": "fr", **profile}}, board="cup", season="profile")
    rank(stack, {"pro": 0}, board="cup", season="profile")
    assert row() == bare | profile | {"country": "FR"}
    stack.reporter.put("/v1/players/pro?wait=true", json={"country": "DE"})
    assert row() == bare | profile | {"country": "DE"}
    stack.reporter.put("/v1/players/pro?wait=true", json=dict.fromkeys([*profile, "country"]))
    assert row() == bare
    assert_refused(stack.reporter.put("/v1/players/pro", json={"points": 1}), 422, "invalid_field", "points")
    assert_refused(stack.reporter.put("/v1/players/a%0Ab", json={}), 422, "invalid_field", "player_id")


def test_a_report_that_names_a_closed_season_gets_409(stack):
    rank(stack, {"a": 1}, board="cup", season="over")
    operate(stack, "POST", "/v1/leaderboards/cup:over/close")
    eventually(lambda: stack.http.get("/v1/leaderboards/cup:over").headers["rankcast-status"] == "final")
    answer = stack.reporter.post("/v1/scores", json=[witness(), match({"a": 1}, board="cup", season="over")])
    assert_refused(answer, 409, "period_closed", "season", "reopen")
    assert_nothing_logged(stack)


def test_without_the_apply_worker_waiting_ends_in_202_and_views_say_updating(stack):
    def top():
        answer = stack.http.get("/v1/leaderboards/cup:behind/top")
        return answer.headers["rankcast-status"], scores(answer.json())

    rank(stack, {"a": 1}, board="cup", season="behind")
    stack["apply"].pause()
    try:
        answer = stack.reporter.post("/v1/scores?wait=true", json=match({"a": 2}, board="cup", season="behind"))
        assert (answer.status_code, answer.json()) == (202, {"accepted": 1})
        assert answer.elapsed.total_seconds() >= 5
        assert top() == ("updating", [("a", 1)])
        assert stack.admin.get("/v1/status").json()["lag"]["apply"] > 2
    finally:
        stack["apply"].resume()
    eventually(lambda: top() == ("live", [("a", 3)]))
