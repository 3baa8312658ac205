import json
import time
from itertools import pairwise

import jsonschema
import pytest
from websockets.exceptions import InvalidStatus

from tests.harness import eventually
from tests.http.calls import assert_refused, operate, rank, scores
from tests.push.screens import event_stream, watching

VIEWS = ["", "/top?limit=2", "/top?country=FR", "/players/bo?around=1", "/friends?player=bo&player=cy", "/splits"]
QUIET_S = 0.6  # more than two of the intervals at which changes go out


def as_update(stack, path):
    answer = stack.http.get(path)
    return {
        "type": "update",
        "path": path,
        "leaderboard": answer.headers["rankcast-leaderboard"],
        "status": answer.headers["rankcast-status"],
        "data": None if answer.status_code == 404 else answer.json(),
    }


@pytest.mark.parametrize("view", VIEWS)
def test_each_way_of_watching_a_view_gives_the_body_of_its_get(stack, view):
    season = f"same{VIEWS.index(view)}"
    path = f"/v1/leaderboards/cup:{season}{view}"
    with watching(stack) as shared, watching(stack, path) as own, event_stream(stack, path) as events:
        before = as_update(stack, path)
        assert [shared.subscribe(path), own.receive(), next(events)] == [before] * 3
        rank(stack, {"ada": 3, "bo": {"points": 2, "country": "FR", "name": "Bø"}, "cy": 1}, season=season)
        after = as_update(stack, path)
        assert after != before
        assert [shared.receive(), own.receive(), next(events)] == [after] * 3


def test_screens_end_up_with_what_a_get_gives_after_every_kind_of_change(stack):
    paths = [f"/v1/leaderboards/cup:kinds{view}" for view in VIEWS]
    bonus = {"adjustment_id": "a", "player_id": "cy", "points": 50, "season": "kinds"}
    changes = [
        lambda: rank(stack, {"ada": 3, "bo": 2, "cy": 1}, season="kinds"),
        lambda: rank(stack, {"bo": 9, "di": 4}, season="kinds", match_id="typo"),
        lambda: stack.reporter.put("/v1/players/cy?wait=true", json={"name": "Cy", "country": "FR"}),
        lambda: operate(stack, "DELETE", "/v1/boards/cup/matches/typo"),
        lambda: operate(stack, "POST", "/v1/boards/cup/adjustments", **bonus),
        lambda: operate(stack, "PUT", "/v1/players/bo/ban"),
        lambda: operate(stack, "DELETE", "/v1/players/bo/ban"),
        lambda: operate(stack, "POST", "/v1/leaderboards/cup:kinds/close"),
    ]
    with watching(stack) as screen:
        for path in paths:
            screen.subscribe(path)

        def agrees():
            screen.during(0.02)
            shown = {message.get("path"): message for message in screen.messages}
            assert [shown[path] for path in paths] == [as_update(stack, path) for path in paths]

        for change in changes:
            change()
            eventually(agrees, 5)
        eventually(lambda: as_update(stack, paths[0])["status"] == "final")
        eventually(agrees, 5)
        for path in paths:
            sent = [message for message in screen.messages if message.get("path") == path]
            assert all(first != second for first, second in pairwise(sent))


def test_a_path_is_echoed_as_it_was_written(stack):
    paths = [f"/v1/leaderboards/{rest}" for rest in ("cup:é/top", "cup%3A%C3%A9/top?limit=10", "é/top?offset=0&x=1")]
    rank(stack, {"ada": 1}, season="é")
    with watching(stack) as screen:
        assert [screen.subscribe(path)["leaderboard"] for path in paths] == ["cup:é"] * 3
        rank(stack, {"ada": 1}, season="é")
        assert {screen.receive()["path"] for _ in paths} == set(paths)


def test_friends_may_be_listed_in_the_message_and_listed_anew(stack):
    path = "/v1/leaderboards/cup:friends/friends"
    rank(stack, {"ada": 3, "bo": 2, 7: 1}, season="friends")
    with watching(stack) as screen:
        assert scores(screen.subscribe(path, players=["bo", 7])["data"]) == [("bo", 2), ("7", 1)]
        assert scores(screen.subscribe(path, players=["ada"])["data"]) == [("ada", 3)]


def test_an_idle_player_who_is_overtaken_gets_an_update(stack):
    rank(stack, {"idle": 5, "busy": 1}, season="overtaken")
    with watching(stack, "/v1/leaderboards/cup:overtaken/players/idle?around=0") as screen:
        assert screen.receive()["data"]["rank"] == 1
        rank(stack, {"busy": 9}, season="overtaken")
        assert screen.receive()["data"]["rank"] == 2


def test_nothing_is_sent_for_a_change_that_a_view_does_not_show_or_after_unsubscribing(stack):
    rank(stack, {"ada": 9, "bo": 1}, season="still")
    rank(stack, {"ada": 9}, board="laps")
    with watching(stack) as screen:
        for view in ("cup:still/top?limit=1", "laps/top", "cup:still/players/nobody", "cup:still/top"):
            screen.subscribe(f"/v1/leaderboards/{view}")
        screen.send("unsubscribe", path="/v1/leaderboards/cup:still/top")
        screen.subscribe("/v1/leaderboards/cup:still")
        rank(stack, {"bo": 1}, season="still")
        rank(stack, {"ada": 8}, board="laps")
        assert screen.during(QUIET_S) == []


def test_a_burst_is_merged_and_its_last_change_arrives(stack):
    with watching(stack, "/v1/leaderboards/cup:burst/top") as screen:
        screen.receive()
        started, total = time.monotonic(), 0
        while time.monotonic() - started < 1.2:
            rank(stack, {"ada": 1}, season="burst")
            total += 1
        screen.until(lambda message: scores(message["data"]) == [("ada", total)], timeout=2)
        shown = [message["data"][0]["score"] for message in screen.messages[1:]]
        assert shown == sorted(set(shown))
        assert 2 <= len(shown) <= (time.monotonic() - started) / 0.24 + 1


def test_a_change_to_a_quiet_view_does_not_wait_for_the_interval(stack):
    stack.add("gateway", env={"RANKCAST_PUSH_INTERVAL_SECONDS": "1"}).start()
    with watching(stack, "/v1/leaderboards/cup:edges/top", gateway=-1) as screen:
        screen.until(lambda message: message["type"] == "update")
        rank(stack, {"ada": 1}, season="edges")
        assert scores(screen.receive(0.5)["data"]) == [("ada", 1)]
        first_at = time.monotonic()
        rank(stack, {"ada": 1}, season="edges")
        assert scores(screen.receive(2)["data"]) == [("ada", 2)]
        assert time.monotonic() - first_at > 0.5


BAD_MESSAGES = [
    ("hello", "invalid_json", "JSON"),
    ("", "invalid_json", "JSON"),
    (b"\xff\xfe", "invalid_json", "JSON"),
    ("[]", "invalid_field", "object"),
    ("{}", "invalid_field", "type"),
    ('{"type": "publish"}', "invalid_field", "type"),
    ('{"type": "subscribe"}', "invalid_field", "path"),
    ('{"type": "subscribe", "path": 1}', "invalid_field", "path"),
    ('{"type": "subscribe", "path": "/v1/status"}', "not_found", "not a view"),
    ('{"type": "subscribe", "path": "/v1/leaderboards/no:main/top"}', "unknown_board", '"no"'),
    ('{"type": "subscribe", "path": "/v1/leaderboards/cup/top?limit=0"}', "invalid_request", "limit"),
    ('{"type": "subscribe", "path": "/v1/leaderboards/cup/friends", "players": [""]}', "invalid_request", "id"),
    ('{"type": "auth", "token": "wrong"}', "unauthorized", "not valid"),
    ('{"x": ' + "[" * 30_000 + "]" * 30_000 + "}", "too_large", "nested"),
]


def test_a_bad_message_gets_an_error_and_all_that_is_sent_fits_the_asyncapi_document(stack):
    with watching(stack) as screen:
        for text, code, word in BAD_MESSAGES:
            screen.connection.send(text)
            answer = screen.receive()
            assert (answer["type"], answer["error"]["code"]) == ("error", code)
            assert word in answer["error"]["message"]
        assert screen.subscribe("/v1/nothing")["error"]["code"] == "not_found"
        assert screen.subscribe("/v1/leaderboards/cup/players/nobody", unknown_field=1)["data"] is None
        assert screen.subscribe("/v1/leaderboards/cup/top")["data"] == []

    document = stack.http.get("/asyncapi.json").json()

    def validator(operation):
        names = [each["$ref"].rpartition("/")[2] for each in document["operations"][operation]["messages"]]
        payloads = [document["channels"]["socket"]["messages"][name]["payload"] for name in names]
        return jsonschema.Draft202012Validator({"oneOf": payloads, "components": document["components"]})

    for message in [*screen.messages, {"type": "heartbeat"}]:
        validator("push").validate(message)
    assert not validator("push").is_valid({"type": "update", "path": "/"})
    objects = [(json.loads(text), code) for text, code, _ in BAD_MESSAGES[3:-1]]
    assert [validator("listen").is_valid(each) for each, _ in objects] == [
        code != "invalid_field" for _, code in objects
    ]


@pytest.mark.parametrize("view", ["no:main/top", "cup/top?limit=0"])
def test_a_bad_view_url_is_refused_as_its_get_is(stack, view):
    path = f"/v1/leaderboards/{view}"
    expected = stack.http.get(path)
    with pytest.raises(InvalidStatus) as caught, watching(stack, path):
        pass
    response = caught.value.response
    assert (response.status_code, json.loads(response.body)) == (expected.status_code, expected.json())
    answer = stack.http.get(path, headers={"Accept": "text/event-stream"})
    assert_refused(answer, expected.status_code, expected.json()["error"]["code"])


def test_a_bare_name_that_is_no_board_gets_an_error_until_a_season_of_that_name_has_results(stack):
    with watching(stack, "/v1/leaderboards/spring/top") as screen:
        assert screen.receive()["error"] == stack.http.get("/v1/leaderboards/spring/top").json()["error"]
        rank(stack, {"ada": 1}, season="spring")
        assert screen.receive()["leaderboard"] == "cup:spring"


def test_a_made_up_cursor_disturbs_no_other_view(stack):
    with watching(stack) as odd, watching(stack, "/v1/leaderboards/cup:cursor/top") as screen:
        screen.receive()
        for after in ("00", "ff", "ff" * 14, "ff" * 40):
            odd.subscribe(f"/v1/leaderboards/cup:cursor/top?after={after}")
        rank(stack, {"ada": 1}, season="cursor")
        assert screen.receive() == as_update(stack, "/v1/leaderboards/cup:cursor/top")
