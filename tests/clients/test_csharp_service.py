"""The C# client against a real service. Its driver dies if an update or error comes on any thread but the main one."""

import time
from decimal import Decimal

import jwt
import pytest

from gateway.access import signing_key
from tests.clients.driver import assert_has, decode, encode
from tests.harness import eventually

ODD_ID = 'é/?#%&+ "\\😀'


def report(stack, season, board="cup", **points):
    results = [{"player_id": player, "points": amount} for player, amount in points.items()]
    match = {"match_id": f"{season}{points}"[:100], "board": board, "season": season, "results": results}
    stack.reporter.post("/v1/scores?wait=true", content=encode(match)).raise_for_status()


def fresh(stack, path):
    return decode(stack.admin.get(path).raise_for_status().content)


def scores(update):
    return [row["score"] for row in update["data"]]


def token(stack, seconds):
    return jwt.encode({"exp": int(time.time()) + seconds, "boards": ["secret"]}, signing_key(stack.token_secret))


def test_what_it_reports_is_read_back_through_every_view(csharp, stack, season):
    board = f"cup:{season}"
    large = Decimal("89999999999999999.99")
    profile = {"name": 'A "da"\\ 😀', "avatar": "a.png", "country": "FR", "metadata": {"level": [2**70, None, "\n"]}}
    first = {"player_id": ODD_ID, "points": large, "tie_breakers": {"wins": 1 - 2**63}, "group": "A", "team_id": "x"}
    results = [first | profile, {"player_id": "bob", "points": Decimal("0.05"), "group": "B"}]
    match = {"match_id": season, "board": "cup", "season": season, "results": results}
    csharp.do("connect", url=stack.url + "/", token=stack.report_key)

    receipt = csharp.do("report", match=match | {"occurred_at": "2026-01-02T03:04:05+05:30"}, wait=True)
    assert_has(receipt, {"accepted": 2, "ranked": True, "standings": [{"score": large}, {"score": Decimal("0.05")}]})

    def get(view, **arguments):
        return csharp.do("get", view=view, **{"with": {"leaderboard": board, **arguments}})

    rows = fresh(stack, f"/v1/leaderboards/{board}/top")
    assert_has(rows[0], {"player_id": ODD_ID, "score": large, "tie_breakers": [1 - 2**63], **profile})
    assert_has(get("top"), rows)
    assert_has(get("top", limit=1, offset=1), rows[1:])
    assert_has(get("top", split=["Country", "FR"]), rows[:1])
    assert_has(get("top", split=["Team", "x"]), rows[:1])
    assert_has(get("top", split=["Group", "B"]), [rows[1] | {"rank": 1}])
    assert_has(get("player", player_id=ODD_ID, around=1), rows[0] | {"players": 2, "above": [], "below": rows[1:]})
    assert get("player", player_id="nobody") is None
    assert_has(get("friends", players=["bob", "nobody", ODD_ID]), rows)
    assert_has(get("leaderboard"), fresh(stack, f"/v1/leaderboards/{board}"))
    assert get("splits") == {"country": ["FR"], "group": ["A", "B"], "team_id": ["x"]}


def test_a_profile_keeps_the_fields_that_are_not_set_and_clears_those_set_to_null(csharp, stack, season):
    report(stack, season, **{season: 1})
    csharp.do("connect", url=stack.url, token=stack.report_key)
    csharp.do("profile", player_id=season, profile={"name": "Ada", "avatar": "a.png"}, wait=True)
    csharp.do("profile", player_id=season, profile={"avatar": None}, wait=True)
    [row] = fresh(stack, f"/v1/leaderboards/cup:{season}/top")
    assert (row["name"], row.get("avatar")) == ("Ada", None)


def test_it_lists_the_boards_and_makes_an_operators_call(csharp, stack, season):
    report(stack, season, ada=5)
    csharp.do("connect", url=stack.url, token=stack.admin_key)
    assert [board["board"] for board in csharp.do("call", method="boards")] == [
        "global",
        "cup",
        "secret",
        "royale",
        "ladder",
    ]
    bonus = {"adjustment_id": season, "player_id": "ada", "points": 2, "season": season}
    assert "change" in csharp.do("request", method="POST", path="/v1/boards/cup/adjustments?wait=true", body=bonus)
    assert fresh(stack, f"/v1/leaderboards/cup:{season}/top")[0]["score"] == 7


def test_it_reads_a_long_list_to_its_end_and_hears_what_did_not_count(csharp, stack, season):
    result = {"player_id": "ada", "points": 1}
    matches = [
        {"match_id": f"{season}-{n}", "board": "cup", "season": f"{season}-{n}", "results": [result]}
        for n in range(120)
    ]
    stack.reporter.post("/v1/scores?wait=true", json=matches).raise_for_status()
    csharp.do("connect", url=stack.url, token=stack.report_key)
    repeat = {"match_id": f"{season}-0", "player_id": "ada", "reason": "repeat"}
    assert csharp.do("report", match=matches[0], wait=True)["not_counted"] == [repeat]
    periods = csharp.do("call", method="periods", **{"with": {"board": "cup"}})
    assert {period["period"] for period in periods} >= {match["season"] for match in matches}
    assert len(csharp.do("call", method="board", **{"with": {"board": "cup"}})["periods"]) == 100


def test_it_reads_an_earlier_revision_of_a_final_table(csharp, stack, season):
    report(stack, season, ada=5)
    stack.admin.post(f"/v1/leaderboards/cup:{season}/close?wait=true").raise_for_status()
    csharp.do("connect", url=stack.url, token=stack.report_key)
    view = {"view": "top", "with": {"leaderboard": f"cup:{season}"}}
    assert csharp.do("get", then={"at_revision": {"revision": 1}}, **view)[0]["score"] == 5
    assert csharp.fails("get", then={"at_revision": {"revision": 2}}, **view)["code"] == "not_found"


def test_it_reports_a_tournament_by_placement_and_reads_its_matches(csharp, stack, season):
    results = [
        {"player_id": "ada", "placement": 2, "stats": {"kills": 4}, "details": {"replay": "r1"}},
        {"player_id": "bob", "placement": 1},
    ]
    match = {"match_id": season, "board": "royale", "season": season, "provisional": 1, "results": results}
    csharp.do("connect", url=stack.url, token=stack.report_key)
    csharp.do("report", match=match, wait=True)
    view = {"view": "top", "with": {"leaderboard": f"royale:{season}"}}
    rows = csharp.do("get", then={"with_matches": {"count": 5, "ranks": True}}, **view)
    assert_has(rows, fresh(stack, f"/v1/leaderboards/royale:{season}/top?matches=5&ranks=true"))
    assert_has(rows[0]["matches"], [{"points": Decimal("13.5"), "placement": 2, "provisional": True, "rank": 1}])
    assert_has(csharp.do("call", method="board", **{"with": {"board": "royale"}}), fresh(stack, "/v1/boards/royale"))


def test_a_player_follows_their_own_standings_and_reads_their_history_and_a_search(csharp, stack, season):
    player_id, names = f"é {season}", [f"cup:{season}", f"cup:{season}-next"]
    report(stack, season, **{player_id: 5})
    csharp.do("connect", url=stack.url)
    csharp.do("subscribe", view="standings", **{"with": {"player_id": player_id, "leaderboards": names}})
    assert_has(csharp.next("update")["data"]["standings"], {names[0]: {"score": 5}, names[1]: None})
    report(stack, f"{season}-next", **{player_id: 7})
    csharp.update_where(lambda update: update["data"]["standings"][names[1]])

    history = csharp.do("call", method="history", **{"with": {"board": "cup", "player_id": player_id}})
    assert_has(history, [{"period": f"{season}-next", "score": 7}, {"period": season, "score": 5}])
    found = csharp.do("call", method="search", **{"with": {"leaderboard": names[0], "name": "E s"}})
    assert_has(found, [{"player_id": player_id, "rank": 1}])


def test_it_follows_a_cohort_and_reads_the_period_before_and_the_events(csharp, stack, season):
    csharp.do("connect", url=stack.url, token=stack.report_key)
    cohort = {"view": "cohort", "with": {"leaderboard": "ladder", "player_id": season}}
    assert csharp.do("get", **cohort) is None
    csharp.do("subscribe", **cohort)
    results = [{"player_id": season, "points": 1}, {"player_id": "suspect", "points": 101}]
    csharp.do("report", match={"match_id": season, "board": "ladder", "results": results})
    placed = csharp.update_where(lambda update: update["data"])
    assert_has(placed["data"][0], {"tier": "low", "cohort": 1, "zone": "promotion"})

    before = csharp.do("get", view="leaderboard", then={"ago": {"periods": 1}}, **{"with": {"leaderboard": "ladder"}})
    assert (
        before["leaderboard"] == fresh(stack, "/v1/leaderboards/ladder?ago=1")["leaderboard"] != placed["leaderboard"]
    )
    eventually(lambda: season in [event["data"].get("match_id") for event in csharp.do("call", method="events")])


def test_a_refusal_has_the_servers_code_and_message(csharp, stack, season):
    csharp.do("connect", url=stack.url)
    view = {"view": "top", "with": {"leaderboard": "nowhere:2026"}}
    expected = stack.http.get("/v1/leaderboards/nowhere:2026/top").json()["error"]
    assert csharp.fails("get", **view) == expected | {"status": 404}
    csharp.do("subscribe", **view)
    assert csharp.next("error") == expected | {"status": None}


@pytest.mark.parametrize("context", [False, True], ids=["polled", "posted"])
def test_a_subscription_survives_a_gateways_restart_and_ends_equal_to_a_fresh_get(csharp, stack, season, context):
    board = {"leaderboard": f"cup:{season}"}
    report(stack, season, ada=1)
    csharp.do("connect", url=stack.url, token=stack.report_key, context=context)
    csharp.do("subscribe", view="top", **{"with": board})
    assert scores(csharp.next("update")) == [1]
    assert csharp.next("state") == "live"

    stack["gateway"].stop() if context else stack["gateway"].kill()
    try:
        assert csharp.next("state") == "reconnecting"
        results = [{"player_id": "bob", "points": 9}]
        csharp.start("report", match={"match_id": season, "board": "cup", "season": season, "results": results})
    finally:
        stack["gateway"].start()
        stack.wait_ready()
    assert csharp.next("value")["accepted"] == 1
    assert csharp.next("state") == "live"

    last = csharp.update_where(lambda update: scores(update) == [9, 1] and update["status"] == "live")
    assert last["data"] == csharp.do("get", view="top", **{"with": board})
    assert_has(last["data"], fresh(stack, last["path"]))


def test_a_token_that_expires_is_renewed_on_the_main_thread_without_an_error(csharp, stack, season):
    report(stack, season, board="secret", ada=1)
    csharp.do("views")  # The driver is up before the token's time starts.
    csharp.do("connect", url=stack.url, tokens=[token(stack, 3), token(stack, 600)], context=True)
    csharp.do("subscribe", view="top", **{"with": {"leaderboard": f"secret:{season}"}})
    assert scores(csharp.next("update")) == [1]
    assert [csharp.next("state") for _ in range(3)] == ["live", "reconnecting", "live"]
    report(stack, season, board="secret", ada=2)
    csharp.update_where(lambda update: scores(update) == [3])
    assert csharp.unread["error"] == []


def test_a_player_without_a_standing_is_null_until_they_score(csharp, stack, season):
    csharp.do("connect", url=stack.url)
    csharp.do("subscribe", view="player", **{"with": {"leaderboard": f"cup:{season}", "player_id": "ada"}})
    assert csharp.next("update")["data"] is None
    report(stack, season, ada=4, bob=5)
    csharp.update_where(lambda update: update["data"] and update["data"]["rank"] == 2)


def test_a_thousand_rows_arrive_as_one_update(csharp, stack, season):
    report(stack, season, **{f"é{number}": number for number in range(1000)})
    csharp.do("connect", url=stack.url)
    csharp.do("subscribe", view="top", **{"with": {"leaderboard": f"cup:{season}", "limit": 1000}})
    update = csharp.update_where(lambda update: len(update["data"]) == 1000)
    assert_has(update["data"], fresh(stack, update["path"]))
