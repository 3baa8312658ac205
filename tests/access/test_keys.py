"""Every route of the route table against every kind of caller."""

import json
import time
from contextlib import ExitStack

import jwt
import psutil
import pytest
from websockets.exceptions import InvalidStatus

from gateway.access import sign_token, signing_key
from gateway.http.routes import ROUTES
from tests.http.calls import assert_refused, bearer, fill, match, rank, scores
from tests.push.screens import event_stream, watching

VIEWS = [route for route in ROUTES if route.role == "public" and "{leaderboard}" in route.path]
OPEN, VAULT, LATE = "/v1/leaderboards/open/top", "/v1/leaderboards/vault/top", "/v1/leaderboards/late/top"


def named(route):
    return f"{route.method} {route.path}"


def token(stack, *boards, live=False, lasts=3600):
    return sign_token(stack.token_secret, boards, live, time.time() + lasts)


def handshake_status(stack, path, headers=None):
    try:
        with watching(stack, path, additional_headers=headers):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def test_only_views_and_health_are_public_and_only_reports_take_the_report_key():
    public = {named(route) for route in ROUTES if route.role == "public" and route not in VIEWS}
    boards = {f"GET /v1/boards{rest}" for rest in ("", "/{board}", "/{board}/periods")}
    players = {"GET /v1/players/{player_id}", "GET /v1/boards/{board}/players/{player_id}/history"}
    assert public == {"GET /healthz", "GET /readyz"} | boards | players
    assert [named(route) for route in VIEWS if route.method != "GET"] == ["POST /v1/leaderboards/{leaderboard}/friends"]
    reporting = {named(route) for route in ROUTES if route.role == "report" and route.method != "GET"}
    assert reporting == {"POST /v1/scores", "POST /v1/scores/compare", "PUT /v1/players/{player_id}"}


@pytest.mark.parametrize("route", [route for route in ROUTES if route.role != "public"], ids=named)
def test_a_route_that_needs_a_key_refuses_a_missing_wrong_or_lesser_one(stack, route):
    def call(headers=None, query=""):
        return stack.http.request(
            route.method, fill(route, board="vault", leaderboard="vault") + query, headers=headers
        )

    key = stack.admin_key
    wrong = [bearer(key[:-1]), bearer(f"{key},{key}"), bearer(stack.token_secret), {"Authorization": f"Basic {key}"}]
    for answer in [call(), call(query=f"?token={key}"), call({"Authorization": "Bearer"}), *map(call, wrong)]:
        assert_refused(answer, 401, "unauthorized")
        assert answer.headers["www-authenticate"] == "Bearer"
    for lesser in [token(stack, "*", live=True), *([] if route.role == "report" else [stack.report_key])]:
        status, code = (401, "unauthorized") if route.role == "metrics" else (403, "forbidden")
        assert_refused(call(bearer(lesser)), status, code, f"{route.role} key")
    assert stack.admin.get("/v1/changes").json() == []
    # A body that is neither JSON nor a table shows that the right key gets further, and changes nothing.
    right = bearer(stack.report_key if route.role == "report" else key)
    answer = stack.http.request(
        route.method, fill(route, board="vault", leaderboard="vault"), headers=right, content="{"
    )
    unreadable = 422 if route.path.endswith("/files") else 400
    assert answer.status_code in ((200, 404) if route.method == "GET" else (unreadable,))


@pytest.mark.parametrize("leaderboard", ["vault", "vault:main", "vault:named", "vault-teams"])
@pytest.mark.parametrize("route", VIEWS, ids=named)
def test_no_view_reads_a_private_board_without_its_token(stack, route, leaderboard):
    path, good = fill(route, leaderboard=leaderboard) + "?name=x", token(stack, "vault")

    def call(headers=None, query=""):
        return stack.http.request(route.method, path + query, headers=headers, json={"players": ["x"]})

    for answer in (call(bearer(good)), call(query=f"&token={good}"), call(bearer(stack.admin_key))):
        assert answer.status_code == (400 if route.path.endswith("/cohort") else 200)  # the board has no league
    for credential, status, code in [
        (None, 401, "unauthorized"),
        (token(stack, "vault", lasts=-5), 401, "unauthorized"),
        (token(stack, "other", "open"), 403, "forbidden"),
        (stack.report_key, 403, "forbidden"),
    ]:
        headers = bearer(credential) if credential else {}
        assert_refused(call(headers), status, code)
        assert_refused(call(headers | {"Accept": "text/event-stream"}), status, code)
        if route.path.endswith("/search"):  # it is not pushed
            continue
        assert handshake_status(stack, path, headers) == status
        with watching(stack) as screen:
            if credential:
                screen.send("auth", token=credential)
            assert screen.subscribe(path)["error"]["code"] == code
    assert_refused(call(query=f"&token={stack.admin_key}"), 401, "unauthorized")


def test_a_private_board_is_listed_only_to_those_who_may_know_of_it(stack):
    def listed(**options):
        return {each["board"]: len(each["periods"]) for each in stack.http.get("/v1/boards", **options).json()}

    assert listed().keys() == {"open", "late"}
    assert listed(params={"token": token(stack, "vault")}) == listed() | {"vault": 1, "vault-teams": 1}
    assert listed(headers=bearer(stack.report_key)) == listed() | {"vault": 0, "vault-teams": 0, "other": 0}
    assert "vault" not in stack.admin.get("/metrics").text + stack.http.get("/openapi.json").text


def test_a_token_is_taken_in_a_header_a_url_or_an_auth_message(stack):
    good = token(stack, "vault")
    with ExitStack() as clients:

        def opened(path="/v1/ws", **options):
            return clients.enter_context(watching(stack, path, **options))

        by_message = opened()
        by_message.send("auth", token=good)
        updates = [
            by_message.subscribe(VAULT),
            opened(f"/v1/ws?token={good}").subscribe(VAULT),
            opened().subscribe(f"{VAULT}?token={good}"),
            opened(f"{VAULT}?token={good}").receive(),
            opened(VAULT, additional_headers=bearer(good)).receive(),
            next(clients.enter_context(event_stream(stack, f"{VAULT}?token={good}"))),
            next(clients.enter_context(event_stream(stack, VAULT, bearer(good)))),
        ]
    assert [scores(update["data"]) for update in updates] == [[("x", 4242)]] * 7


@pytest.mark.filterwarnings("ignore:The HMAC key")
def test_only_a_well_signed_token_with_exp_and_boards_counts(stack):
    claims, secret = {"exp": int(time.time()) + 600, "boards": ["vault"]}, signing_key(stack.token_secret)
    for bad in [
        jwt.encode(claims, signing_key("another secret, which is just as long")),
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, signing_key(stack.token_secret, "HS512"), "HS512"),
        jwt.encode({"boards": ["vault"]}, secret),
        jwt.encode({"exp": claims["exp"]}, secret),
        jwt.encode(claims | {"boards": "vault"}, secret),
        jwt.encode(claims | {"live": "yes"}, secret),
        jwt.encode(claims | {"exp": None}, secret),
        jwt.encode(claims | {"nbf": claims["exp"]}, secret),
        jwt.encode(claims | {"iat": claims["exp"]}, secret),
        jwt.encode(claims | {"exp": float("nan")}, secret),
        "a.b.c",
        "é" * 2000,
    ]:
        assert_refused(stack.http.get(VAULT, params={"token": bad}), 401, "unauthorized", "token")


def test_a_token_may_have_the_claims_that_other_libraries_add_and_a_clock_that_is_a_little_ahead(stack):
    now = int(time.time())
    for more in [{"iat": now + 55}, {"nbf": now + 55}, {"aud": "game"}, {"sub": 42}, {"jti": 7, "iss": "studio"}]:
        ordinary = jwt.encode({"exp": now + 600, "boards": ["vault"]} | more, signing_key(stack.token_secret))
        assert stack.http.get(VAULT, headers=bearer(ordinary)).status_code == 200, more


@pytest.mark.parametrize(("path", "live", "needed"), [(OPEN, True, False), (LATE, False, False), (LATE, True, True)])
def test_an_expired_token_is_refused_only_where_it_would_have_shown_more(stack, path, live, needed):
    expired = token(stack, "*", live=live, lasts=-5)
    with watching(stack) as by_message, watching(stack, f"/v1/ws?token={expired}") as by_url:
        by_message.send("auth", token=expired)
        answers = [by_message.subscribe(path), by_url.subscribe(path), by_url.subscribe(f"{path}?token={expired}")]
        assert by_message.messages == answers[:1]
    assert [answer.get("error", {}).get("code") for answer in answers] == ["unauthorized" if needed else None] * 3
    for target, headers in [(f"{path}?token={expired}", {}), (path, bearer(expired))]:
        assert handshake_status(stack, target, headers) == (401 if needed else 101)
        for accept in ("application/json", "text/event-stream"):
            with stack.http.stream("GET", target, headers=headers | {"Accept": accept}) as answer:
                assert answer.status_code == (401 if needed else 200)


def test_the_token_command_prints_what_was_asked_for(stack):
    printed = stack.cli("token", "--board", "vault", "--board", "late", "--live", "--expires", "15m").stdout.strip()
    claims = jwt.decode(printed, signing_key(stack.token_secret), ["HS256"])
    assert claims == {"boards": ["vault", "late"], "live": True, "exp": pytest.approx(time.time() + 900, abs=20)}
    assert stack.http.get(VAULT, params={"token": printed}).status_code == 200
    refused = stack.cli("token", "--expires", "soon")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "--expires" in refused.stderr


def test_only_a_live_token_for_that_board_skips_a_delay(stack):
    rank(stack, {"ada": 1}, board="late")

    def seen(credential):
        return scores(stack.http.get(LATE, headers=bearer(credential)).json())

    assert seen(token(stack, "late", live=True)) == seen(stack.admin_key) == [("ada", 1)]
    assert seen(token(stack, "late")) == seen(token(stack, "open", live=True)) == seen(stack.report_key) == []
    with watching(stack, LATE) as screen:
        assert screen.receive()["data"] == []
        screen.send("auth", token=token(stack, "late", live=True))
        assert scores(screen.receive()["data"]) == [("ada", 1)]
        screen.send("auth", token=token(stack, "late"))
        assert screen.receive()["data"] == []


def test_expiry_ends_the_subscriptions_that_rest_on_a_token_unless_a_new_one_has_come(stack):
    short, public = token(stack, "vault-teams", "late", live=True, lasts=1.5), "/v1/leaderboards/open:expiry/top"
    private = "/v1/leaderboards/vault-teams:expiry/top"
    with (
        watching(stack, f"/v1/ws?token={short}") as lapsing,
        watching(stack, f"/v1/ws?token={short}") as renewing,
        event_stream(stack, f"{private}?token={short}") as events,
    ):
        assert [lapsing.subscribe(path)["type"] for path in (private, LATE, public)] == ["update"] * 3
        renewing.subscribe(private)
        renewing.send("auth", token=token(stack, "vault"))
        ended = [lapsing.receive(), lapsing.receive()]
        assert time.time() >= jwt.decode(short, options={"verify_signature": False})["exp"]
        assert {each["path"]: each["error"]["code"] for each in ended} == dict.fromkeys([private, LATE], "unauthorized")
        assert [message["type"] for message in events] == ["update", "error"]

        rank(stack, {"ada": {"points": 1, "team_id": "red"}}, board="vault", season="expiry")
        rank(stack, {"ada": 1}, board="open", season="expiry")
        assert scores(renewing.receive()["data"]) == [("red", 1)]
        assert [message["path"] for message in [lapsing.receive(), *lapsing.during(0.4)]] == [public]
        assert "expired" in lapsing.subscribe(private)["error"]["message"]
    assert_refused(stack.http.get(private, params={"token": short}), 401, "unauthorized", "expired")


def test_a_lesser_auth_ends_what_the_earlier_one_allowed(stack):
    with watching(stack, VAULT, additional_headers=bearer(stack.admin_key)) as screen:
        screen.receive()
        screen.send("auth", token=token(stack, "other"))
        assert (screen.receive()["path"], screen.messages[-1]["error"]["code"]) == (VAULT, "forbidden")


def test_during_a_rotation_the_old_and_the_new_work_and_after_it_only_the_new(stack):
    new = {name: f"new-{name}".ljust(32, "x") for name in ("REPORT_KEY", "ADMIN_KEY", "TOKEN_SECRET")}
    old = {name: stack.env[f"RANKCAST_{name}"] for name in new}
    stack.add("gateway", env={f"RANKCAST_{name}": f"{new[name]}, {old[name]}" for name in new}).start(wait=False)
    stack.add("gateway", env={f"RANKCAST_{name}": new[name] for name in new}).start(wait=False)
    stack.wait_ready()

    def statuses(url, keys):
        viewer = sign_token(keys["TOKEN_SECRET"], ["vault"], False, time.time() + 60)
        return [
            stack.http.post(f"{url}/v1/scores", json=match({"a": 1}), headers=bearer(keys["REPORT_KEY"])).status_code,
            stack.http.get(f"{url}/v1/status", headers=bearer(keys["ADMIN_KEY"])).status_code,
            stack.http.get(url + VAULT, headers=bearer(viewer)).status_code,
        ]

    during, after = stack.urls[-2:]
    assert statuses(during, old) == statuses(during, new) == statuses(after, new) == [202, 200, 200]
    assert statuses(after, old) == [401] * 3


def test_a_gateway_without_keys_takes_none(stack):
    stack.add("gateway", env={f"RANKCAST_{name}": "" for name in ("REPORT_KEY", "ADMIN_KEY", "TOKEN_SECRET")}).start()
    for header in ("Bearer", "Bearer ,", f"Bearer {stack.admin_key}", f"Bearer {token(stack, '*')}"):
        for path in ("/v1/status", VAULT):
            assert_refused(
                stack.http.get(stack.urls[-1] + path, headers={"Authorization": header}), 401, "unauthorized"
            )


def test_no_key_or_token_reaches_a_log_an_error_or_a_command_line(stack):
    secrets, said = [stack.report_key, stack.admin_key, stack.token_secret, token(stack, "*")], []
    for secret in secrets:
        for path in (VAULT, f"{VAULT}x", "/v1/scores", "/static/none", "/v1/leaderboards/no:such/top"):
            said.append(stack.http.get(f"{path}?token={secret}&limit=0", headers=bearer(secret)).text)
            handshake_status(stack, f"{path}?token={secret}")
        said.append(stack.http.get(f"{VAULT}?token={secret}&limit=1").headers.get("link", ""))
        with watching(stack) as screen:
            screen.connection.send(json.dumps({"type": "auth", "token": secret})[:-1])
            said.append(str(screen.receive()))
    assert "listening on" in stack["gateway"].output
    said += [process.output for process in stack.processes.values()] + [stack.admin.get("/metrics").text]
    said += [" ".join(psutil.Process(pid).cmdline()) for pid in stack.pids.values()]
    assert [text for text in said if any(secret in text for secret in secrets)] == []
