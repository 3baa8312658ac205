"""Subscriptions while their boards are made, changed and deleted through another gateway."""

import time

import pytest

from gateway.access import sign_token
from tests.harness import Stack, eventually
from tests.http.calls import metrics, rank, scores
from tests.push.screens import event_stream, watching

OTHER = 1  # the gateway that hears of each change only through the catalog
PATHS = pytest.mark.parametrize("view", ["/v1/leaderboards/{}/top", "/v1/players/ada?leaderboard={}"])


@pytest.fixture(scope="module")
def stack():
    with Stack('[boards.cup]\nwindows = ["named"]', gateways=2) as running:
        yield running
        assert "Traceback" not in running.logs(1000)


def make(stack, board, **keys):
    assert stack.admin.put(f"/v1/boards/{board}", json={"windows": ["named"]} | keys).status_code == 201


def change(stack, board, **keys):
    assert stack.admin.patch(f"/v1/boards/{board}", json=keys).status_code == 200
    revision = stack.admin.get(f"/v1/boards/{board}").json()["revision"]
    eventually(lambda: stack.admin.get(f"{stack.urls[OTHER]}/v1/boards/{board}").json()["revision"] == revision)


@PATHS
@pytest.mark.parametrize("period", ["", ":main"], ids=["bare", "in full"])
def test_a_board_can_be_watched_the_moment_that_it_is_made(stack, season, view, period):
    make(stack, f"{season}-a")
    with watching(stack, view.format(f"{season}-a{period}"), OTHER) as screen:
        assert screen.receive()["leaderboard"] == f"{season}-a:main"
    make(stack, f"{season}-b")
    with event_stream(stack, stack.urls[OTHER] + view.format(f"{season}-b{period}")) as events:
        assert next(events)["leaderboard"] == f"{season}-b:main"
    with watching(stack, gateway=OTHER) as screen:
        make(stack, f"{season}-c")
        assert screen.subscribe(view.format(f"{season}-c{period}"))["leaderboard"] == f"{season}-c:main"


def test_messages_keep_their_order_while_the_gateway_catches_up(stack, season):
    new, unknown = f"/v1/leaderboards/{season}:main/top", "/v1/leaderboards/never:main/top"
    with watching(stack, gateway=OTHER) as screen:
        make(stack, season)
        screen.send("subscribe", path=unknown)
        screen.send("subscribe", path=new)
        screen.send("unsubscribe", path=new)
        screen.send("subscribe", path="/v1/wrong")
        screen.until(lambda message: message["path"] == "/v1/wrong")
        errors = [message["error"]["code"] for message in screen.messages if "error" in message]
        assert errors == ["unknown_board", "not_found"]
        rank(stack, {"ada": 1}, board=season)
        assert screen.during(0.5) == []


@PATHS
def test_a_subscription_goes_on_through_changes_without_a_gap_or_a_repeat(stack, season, view):
    make(stack, season)
    rank(stack, {"ada": 1}, board=season)
    path = view.format(season)
    with watching(stack, path, OTHER) as screen:
        screen.until(lambda message: '"score": 1' in str(message).replace("'", '"'))
        change(stack, season, title="One")
        change(stack, season, title="Two")
        assert screen.during(0.6) == []
        rank(stack, {"ada": 1}, board=season)
        assert screen.receive()["data"] == stack.http.get(path).json()
        change(stack, season, season="next")
        assert screen.receive()["leaderboard"] == f"{season}:next"
    eventually(lambda: metrics(stack, stack.urls[OTHER])["rankcast_subscriptions"] == 0)


@PATHS
def test_a_subscription_ends_with_its_error_when_its_board_is_made_private_or_deleted(stack, season, view):
    make(stack, season)
    path, token = view.format(f"{season}:main"), sign_token(stack.token_secret, [season], False, time.time() + 600)
    with watching(stack, path, OTHER) as anyone, watching(stack, f"/v1/ws?token={token}", OTHER) as invited:
        anyone.receive(), invited.subscribe(path)
        change(stack, season, private=True)
        rank(stack, {"ada": 1}, board=season)
        assert invited.receive()["data"] == stack.admin.get(path).json()
        assert [(message["path"], message["error"]["code"]) for message in anyone.during(0.3)] == [
            (path, "unauthorized")
        ]
        assert stack.admin.delete(f"/v1/boards/{season}").status_code == 200
        assert invited.until(lambda message: "error" in message)["error"]["code"] == "unknown_board"


def test_a_board_that_gains_a_delay_hides_new_results_and_refuses_a_live_token_that_has_expired(stack, season):
    make(stack, season)
    path = f"/v1/leaderboards/{season}/top"
    live, expired = (sign_token(stack.token_secret, [season], True, time.time() + lasts) for lasts in (600, -5))
    with (
        watching(stack, path, OTHER) as audience,
        watching(stack, f"{path}?token={live}", OTHER) as caster,
        watching(stack, f"{path}?token={expired}", OTHER) as lapsed,
    ):
        assert [screen.receive()["data"] for screen in (audience, caster, lapsed)] == [[]] * 3
        change(stack, season, delay=600)
        assert lapsed.receive()["error"]["code"] == "unauthorized"
        rank(stack, {"ada": 1}, board=season)
        assert scores(caster.until(lambda message: message["data"])["data"]) == [("ada", 1)]
        assert not any(message.get("data") for message in audience.during(0.5))
