"""Named keys: every route against every role and a key for another board, and a key's life from adding to revoking."""

import hashlib
import secrets

import pytest

from gateway.http.routes import ROUTES
from tests.harness import Stack, eventually
from tests.http.calls import assert_refused, bearer, fill, match, operate, rank, scores
from tests.push.screens import event_stream, watching

CONFIG = """
[boards.theirs]
windows = ["named"]
private = true
review_above = 100

[boards.their-teams]
teams_of = "theirs"

[boards.mine]
windows = ["named"]
private = true
review_above = 100

[boards.my-teams]
teams_of = "mine"

[boards.late]
delay = 600
"""
ROLES = ["reporter", "operator", "admin"]
LEAST_ROLE = {"report": "reporter", "operator": "operator", "admin": "admin", "metrics": "admin"}
KEYED = [route for route in ROUTES if route.role != "public"]
ABOUT_A_BOARD = [route for route in ROUTES if "{board}" in route.path or "{leaderboard}" in route.path]
OPEN_TO_ANY_BOARD = {"/v1/status", "/v1/key", "/v1/changes", "/v1/reviews", "/v1/rejected"}
MINE = "/v1/leaderboards/mine/top"


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG, gateways=2) as running:
        for board in ("theirs", "mine"):
            rank(running, {"x": {"points": 1, "team_id": "x"}, "held": 500}, board=board, match_id="x")
        yield running


@pytest.fixture(scope="module")
def everywhere(stack):
    return {role: add_key(stack, role) for role in ROLES}


@pytest.fixture(scope="module")
def limited(stack):
    return {role: add_key(stack, role, boards=["mine"]) for role in ROLES}


def add_key(stack, role, name=None, **fields):
    key = secrets.token_hex(32)
    body = {"role": role, "sha256": hashlib.sha256(key.encode()).hexdigest()} | fields
    answer = stack.admin.put(f"/v1/keys/{name or secrets.token_hex(4)}", json=body)
    assert answer.status_code == 200, answer.text
    return key


def named(route):
    return f"{route.method} {route.path}"


def call(stack, route, key, board, **options):
    return stack.http.request(route.method, fill(route, board=board, leaderboard=board), headers=bearer(key), **options)


def held_review(stack, board):
    return next(review for review in stack.admin.get("/v1/reviews").json() if review["board"] == board)["id"]


@pytest.mark.parametrize("route", KEYED, ids=named)
def test_a_route_takes_exactly_the_roles_from_its_own_up(stack, everywhere, route):
    least = ROLES.index(LEAST_ROLE[route.role])
    refused = [call(stack, route, everywhere[role], "mine", content="{").status_code in (401, 403) for role in ROLES]
    assert refused == [index < least for index in range(3)]
    for role in ROLES[:least] if route.role != "metrics" else []:
        assert_refused(call(stack, route, everywhere[role], "mine", content="{"), 403, "forbidden")


def test_an_operator_cannot_erase_make_keys_or_change_more_of_a_board_than_its_season(stack, everywhere):
    for_admins = {named(route) for route in ROUTES if route.role == "admin"}
    assert for_admins >= {"DELETE /v1/players/{player_id}", "PUT /v1/keys/{name}", "DELETE /v1/keys/{name}"}
    assert for_admins >= {"PUT /v1/boards/{board}", "DELETE /v1/boards/{board}", "POST /v1/boards/apply"}
    headers = bearer(everywhere["operator"])
    for keys in ({"private": False}, {"season": "main", "private": False}):
        assert_refused(stack.http.patch("/v1/boards/mine", json=keys, headers=headers), 403, "forbidden")
    assert stack.http.patch("/v1/boards/mine", json={"season": "main"}, headers=headers).status_code == 200


@pytest.mark.parametrize("route", KEYED, ids=named)
def test_a_key_for_one_board_is_refused_by_every_route_that_reaches_another(stack, limited, route):
    changes = stack.admin.get("/v1/changes").json()
    path = fill(route, board="theirs", leaderboard="theirs", review_id=held_review(stack, "theirs"))
    body = [match({"a": 1}, board="mine"), match({"a": 1}, board="theirs")] if "scores" in path else {}
    answer = stack.http.request(route.method, path, headers=bearer(limited["admin"]), json=body)
    if route.path in OPEN_TO_ANY_BOARD:
        assert answer.status_code == 200
        assert "their" not in answer.text
    else:
        assert_refused(answer, 403, "forbidden", "only for mine")
    assert stack.admin.get("/v1/changes").json() == changes


@pytest.mark.parametrize("route", ABOUT_A_BOARD, ids=named)
def test_a_key_reaches_its_own_board_and_its_teams_and_no_others_teams(stack, limited, route):
    for board in ("mine", "my-teams"):
        assert call(stack, route, limited["admin"], board, content="{").status_code not in (401, 403)
    assert_refused(call(stack, route, limited["admin"], "their-teams", json={"players": []}), 403, "forbidden")


def test_a_key_for_one_board_sees_nothing_special_on_another_by_any_means(stack, limited):
    rank(stack, {"ada": 1}, board="late")
    for key in limited.values():
        assert stack.http.get("/v1/leaderboards/late/top", headers=bearer(key)).json() == []
        listed = stack.http.get("/v1/boards", headers=bearer(key)).json()
        assert {board["board"] for board in listed} == {"mine", "my-teams", "late"}
        assert_refused(stack.http.get("/v1/leaderboards/late/top?revision=1", headers=bearer(key)), 403, "forbidden")
        assert_refused(stack.http.post("/v1/scores", json=match({"a": 1}), headers=bearer(key)), 403, "forbidden")
        for path in ("/v1/leaderboards/theirs/top", "/v1/players/x?leaderboard=theirs"):
            assert_refused(
                stack.http.get(path, headers=bearer(key) | {"Accept": "text/event-stream"}), 403, "forbidden"
            )
            with watching(stack, additional_headers=bearer(key)) as screen:
                assert screen.subscribe(path)["error"]["code"] == "forbidden"


def test_an_admin_of_one_board_cannot_make_it_the_team_board_of_another(stack):
    assert stack.admin.put("/v1/boards/spare", json={}).status_code == 201
    headers = bearer(add_key(stack, "admin", boards=["spare"]))
    assert_refused(stack.http.put("/v1/boards/spare", json={"teams_of": "theirs"}, headers=headers), 403, "forbidden")
    assert stack.admin.delete("/v1/boards/spare").status_code == 200


def test_lists_have_only_a_keys_own_boards_and_each_change_says_who_made_it(stack):
    headers = bearer(add_key(stack, "operator", "Ada L", boards=["mine"]))
    for board in ("mine", "theirs"):
        rank(stack, {"x": 2}, board=board, match_id="x")  # a repeat that differs
    operate(stack, "DELETE", "/v1/boards/theirs/matches/other")
    assert stack.http.delete("/v1/boards/mine/matches/other?wait=true", headers=headers).status_code == 200
    changes = stack.admin.get("/v1/changes?limit=3").json()
    assert [(change["action"], change["by"]) for change in changes] == [
        ("void", "Ada L"),
        ("void", "admin key"),
        ("add key", "admin key"),
    ]
    for path in ("/v1/changes", "/v1/reviews", "/v1/rejected"):
        whole = stack.admin.get(f"{path}?limit=1000").json()
        own = [entry for entry in whole if entry.get("board") in ("mine", "my-teams")]
        assert 0 < len(own) < len(whole)
        assert stack.http.get(f"{path}?limit=1000", headers=headers).json() == own


def test_the_command_adds_lists_and_revokes_and_no_store_holds_the_key(stack):
    added = stack.cli("key", "add", "caster", "--role", "operator", "--board", "mine", "--board", "late")
    (key,) = added.stdout.splitlines()
    own = stack.http.get("/v1/key", headers=bearer(key)).json()
    assert own == {"name": "caster", "role": "operator", "boards": ["late", "mine"]}
    assert stack.reporter.get("/v1/key").json() == {"name": "report key", "role": "reporter", "boards": ["*"]}
    listed = [line.split()[:3] for line in stack.cli("key", "list").stdout.splitlines()]
    assert ["caster", "operator", "late,mine"] in listed
    stored = b"".join(row[0] for row in stack.sql("SELECT record FROM catalog"))
    assert hashlib.sha256(key.encode()).digest() in stored
    assert key.encode() not in stored

    again = stack.cli("key", "add", "caster", "--role", "admin")
    assert (again.returncode, again.stdout) == (1, "")
    assert "revoke it first" in again.stderr
    assert stack.cli("key", "revoke", "caster").returncode == 0
    assert_refused(stack.http.get("/v1/key", headers=bearer(key)), 401, "unauthorized", "revoked")
    assert "caster" not in [entry["name"] for entry in stack.admin.get("/v1/keys").json()]
    successor = add_key(stack, "reporter", "caster")
    assert [stack.http.get("/v1/key", headers=bearer(one)).status_code for one in (key, successor)] == [401, 200]


def test_a_wrong_key_definition_is_refused_with_its_cause(stack):
    good = {"role": "admin", "sha256": "ab" * 32}
    for name, body, status, code in [
        ("a", good | {"role": "root"}, 422, "invalid_field"),
        ("a", good | {"sha256": "secret"}, 422, "invalid_field"),
        ("a", good | {"boards": []}, 422, "invalid_field"),
        ("a", good | {"boards": ["my-teams"]}, 422, "invalid_field"),
        ("a", good | {"boards": ["typo"]}, 404, "unknown_board"),
        ("a", good | {"sha256": hashlib.sha256(stack.report_key.encode()).hexdigest()}, 409, "conflict"),
        ("admin key", good, 409, "conflict"),
    ]:
        assert_refused(stack.admin.put(f"/v1/keys/{name}", json=body), status, code)
    assert_refused(stack.admin.delete("/v1/keys/a"), 404, "not_found")
    repeats = [stack.admin.put("/v1/keys/a", json=good, headers={"Idempotency-Key": "k"}).json() for _ in range(2)]
    assert repeats[0] == repeats[1] == {"change": repeats[0]["change"]}


def test_another_gateway_takes_a_new_key_at_once_and_a_revocation_ends_what_needed_it(stack):
    other, public = stack.urls[1], "/v1/leaderboards/late/top"
    assert stack.http.get(other + MINE, headers=bearer(add_key(stack, "operator"))).status_code == 200
    with watching(stack, MINE, 1, additional_headers=bearer(add_key(stack, "operator"))) as screen:
        assert screen.receive()["type"] == "update"
    with watching(stack, gateway=1) as screen:
        key = add_key(stack, "operator", "leaver", boards=["mine"])
        screen.send("auth", token=key)
        assert [screen.subscribe(path)["type"] for path in (MINE, public)] == ["update"] * 2
        with event_stream(stack, other + MINE, bearer(key)) as events:
            assert stack.admin.delete("/v1/keys/leaver").status_code == 200
            assert [message["type"] for message in events] == ["update", "error"]
        ended = screen.receive()
        assert (ended["path"], ended["error"]["code"]) == (MINE, "unauthorized")
        rank(stack, {"later": 1}, board="mine")
        assert screen.during(0.5) == []
        assert "revoked" in screen.subscribe(MINE)["error"]["message"]
    assert_refused(stack.http.get(other + MINE, headers=bearer(key)), 401, "unauthorized", "revoked")


def test_a_gateway_that_starts_without_postgresql_takes_reports_with_a_named_key(stack, limited, season):
    revoked = add_key(stack, "reporter", season)
    assert stack.admin.delete(f"/v1/keys/{season}").status_code == 200
    stack.add("gateway", env={"RANKCAST_POSTGRES_URL": f"postgresql:///none?host={stack.folder}"}).start()
    url = stack.urls[-1]
    eventually(lambda: stack.http.get(f"{url}/readyz").status_code == 200)
    report = {"url": f"{url}/v1/scores?wait=true", "json": match({"ada": 3}, board="mine", season=season)}
    assert_refused(stack.admin.get(f"{url}/v1/changes"), 503, "unavailable", "PostgreSQL")
    assert scores(stack.http.post(**report, headers=bearer(limited["reporter"])).json()["standings"]) == [("ada", 3)]
    assert_refused(stack.http.post(**report, headers=bearer(revoked)), 401, "unauthorized", "revoked")
