"""During a delay or a freeze, every public route answers exactly as it did before the hidden results came."""

import json
import time
from contextlib import ExitStack

import pytest

from gateway.access import sign_token
from gateway.http.routes import ROUTES
from tests.harness import Stack, eventually
from tests.http.calls import bearer, fill, match, operate, rank, scores
from tests.push.screens import ShiftedGateway, watching

BOARDS = ("late", "icy")
SHORT_DELAY_S = 2
# It is about noon in this zone, so no day ends during the tests.
ZONE = f"Etc/GMT{time.gmtime().tm_hour - 12:+}"
RULES = f'windows = ["named", "daily", "all-time"]\ntimezone = "{ZONE}"\nsplit_by = ["country", "group", "team_id"]'
CONFIG = f"""
[boards.icy]
{RULES}
[boards.icy-teams]
teams_of = "icy"
[boards.late]
{RULES}
delay = 1800
[boards.late-teams]
teams_of = "late"
[boards.brief]
delay = {SHORT_DELAY_S}
[boards.open]
[boards.seasonal]
windows = ["named"]
split_by = ["country"]
"""
# A named window has no league. tests/seasons checks what a delay and a freeze hide of a cohort.
COHORT = "/v1/leaderboards/{leaderboard}/players/{player_id}/cohort"
HEADERS = ("etag", "link", "content-length", "rankcast-status", "rankcast-leaderboard")


def requests(board):
    """Each public route, for each window, split and player that the hidden results touch."""
    players = [f"{board}-{name}" for name in ("ada", "bo", "newcomer", "red", "SECRET-team")]
    friends = "&".join(f"player={player}" for player in players)
    named = f"name=SECRET&leaderboard={board}&leaderboard={board}-teams"  # for a search, and a player's own view
    periods = ["", ":daily", ":all-time", ":2020-02-02", ":SECRET-season"]
    targets = [(name + period, "") for name in (board, f"{board}-teams") for period in periods]
    splits = ("country=FR", "country=JP", "group=A", "group=SECRET-group", f"team_id={board}-SECRET-team")
    targets += [(board, split) for split in splits] + [("SECRET-season", "")]
    return {
        (
            route.method,
            f"{fill(route, board=board, leaderboard=leaderboard, player_id=player)}?{friends}&{named}&limit=3&{split}",
        ): None
        for route in ROUTES
        if route.role == "public"
        for leaderboard, split in (targets if "{leaderboard}" in route.path else targets[:1])
        for player in players
    }


def walk(stack, board, credential=None):
    seen = {}
    for method, path in requests(board):
        body = {"players": []} if method == "POST" else None
        answer = stack.http.request(method, path, json=body, headers=credential and bearer(credential))
        seen[method, path] = answer.status_code, [answer.headers.get(name) for name in HEADERS], answer.text
    return seen


def differences(found, expected):
    return [(key, found[key], expected[key]) for key in expected if found[key] != expected[key]][:3]


def report_what_must_stay_hidden(stack, board):
    ada, bo, newcomer = (f"{board}-{name}" for name in ("ada", "bo", "newcomer"))
    profile = {"name": "SECRET-name", "country": "JP", "avatar": "SECRET-avatar", "metadata": {"a": "SECRET"}}
    team = {"group": "SECRET-group", "team_id": f"{board}-SECRET-team", "team_name": "SECRET-team-name"}
    renamed = {"points": 1, "team_id": f"{board}-red", "team_name": "SECRET-renamed"}
    answers = [
        rank(stack, {bo: {"points": 900, **profile, **team}, newcomer: 500, ada: renamed}, board=board),
        rank(
            stack, {ada: {"points": 7, **team}}, board=board, season="SECRET-season", occurred_at="2020-02-02T12:00:00Z"
        ),
    ]
    operate(stack, "DELETE", f"/v1/boards/{board}/matches/typo")
    operate(stack, "PUT", f"/v1/boards/{board}/matches/first", results=[{"player_id": ada, "points": 70}])
    for name, player in ((board, ada), (f"{board}-teams", f"{board}-red")):
        operate(stack, "POST", f"/v1/boards/{name}/adjustments", adjustment_id="a", player_id=player, points=-3)
    return answers


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG, env={"RANKCAST_DRAIN_SECONDS": 0}) as running:
        yield running


@pytest.fixture(scope="module")
def show(stack):
    """What the audience saw before the hidden results, and what screens and reporters were told as those came."""
    earlier = ShiftedGateway(stack, -3600)  # so that the first results have waited out the delay
    stack["apply"].stop()  # a running worker goes by when it saw a message come, not by its stamp
    for board in BOARDS:
        ada, bo, shared = f"{board}-ada", f"{board}-bo", {"country": "FR", "group": "A", "team_id": f"{board}-red"}
        first = match({ada: {"points": 20, **shared}, bo: {"points": 10, **shared}}, board=board, match_id="first")
        reports = [match({"cy": 1}, board=board, season="old"), first, match({bo: 1}, board=board, match_id="typo")]
        assert stack.reporter.post(f"{earlier.url}/v1/scores", json=reports).status_code == 202
    stack["apply"].start()
    for board in BOARDS:
        assert_top(stack, board, [(f"{board}-ada", 20), (f"{board}-bo", 11)])
    rank(stack, {"a": 1}, board="open")
    rank(stack, {"icy-bo": 2, "late-bo": 1}, board="seasonal", season="one")
    eventually(lambda: stack.http.get("/v1/leaderboards/seasonal:one/top?country=FR").json()[1:])
    operate(stack, "POST", "/v1/leaderboards/seasonal:one/close")
    operate(stack, "POST", "/v1/leaderboards/icy/freeze")
    with ExitStack() as clients:
        before, screens = {board: walk(stack, board) for board in BOARDS}, []
        for board in BOARDS:
            paths = [path for method, path in requests(board) if method == "GET" and f"/leaderboards/{board}" in path]
            paths = [path for path in paths if "/search?" not in path and "/cohort?" not in path]
            paths += [f"/v1/players/{board}-{name}?leaderboard={board}" for name in ("ada", "bo", "newcomer")]
            for share in (paths[::2], paths[1::2]):
                screens.append(screen := clients.enter_context(watching(stack)))
                assert {screen.subscribe(path)["type"] for path in share} == {"update"}
        answers = [answer for board in BOARDS for answer in report_what_must_stay_hidden(stack, board)]
        pushed = [message for screen in screens for message in screen.during(0.3)]
    return {"before": before, "pushed": pushed, "answers": answers}


def assert_top(stack, board, expected, client=None):
    def shown():
        answer = (client or stack.http).get(f"/v1/leaderboards/{board}/top")
        assert answer.status_code == 200
        assert scores(answer.json()) == expected

    eventually(shown)


def assert_hidden_yet_counted(stack, show):
    for board in BOARDS:
        assert_top(stack, board, [(f"{board}-bo", 900), (f"{board}-newcomer", 500), (f"{board}-ada", 68)], stack.admin)
        assert differences(walk(stack, board), show["before"][board]) == []


def test_no_public_route_gives_away_what_is_hidden(stack, show):
    assert_hidden_yet_counted(stack, show)


@pytest.mark.parametrize("board", BOARDS)
def test_the_same_walk_with_the_admin_key_finds_it_on_every_route_that_shows_results(stack, show, board):
    seen, before = walk(stack, board, stack.admin_key), show["before"][board]
    changed = {key for key in before if seen[key][2] != before[key][2]}
    for route in ROUTES:
        if route.role == "public" and route.path.startswith("/v1/") and route.path != COHORT:
            start = fill(route, board=board, leaderboard=board, player_id=f"{board}-bo") + "?"
            assert any(method == route.method and path.startswith(start) for method, path in changed), route.path


def test_screens_are_sent_nothing_and_a_waiting_reporter_gets_no_standings(show):
    assert show["pushed"] == []
    assert show["answers"] == [{"accepted": 3, "standings": []}, {"accepted": 1, "standings": []}] * 2


def test_neither_the_report_key_nor_a_live_token_sees_through_a_freeze(stack, show):
    live = sign_token(stack.token_secret, ["icy"], True, time.time() + 600)
    for credential in (stack.report_key, live):
        assert differences(walk(stack, "icy", credential), show["before"]["icy"]) == []


@pytest.mark.parametrize("board", BOARDS)
def test_a_comparison_confirms_no_guess_at_a_hidden_result(stack, show, board):
    def answer(client, points):
        return client.post(
            "/v1/scores/compare", json=match({f"{board}-ada": points}, board=board, match_id="first")
        ).json()

    assert answer(stack.reporter, 70) == answer(stack.reporter, 71)
    assert answer(stack.admin, 70) != answer(stack.admin, 71)


def restart(stack):
    for name in ("gateway", "apply", "ledger"):
        stack[name].kill()
        stack[name].start(wait=False)


def flush(stack):
    stack["redis"].call("FLUSHALL")


def rebuild(stack):
    run = stack.cli("rebuild")
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("upset", [restart, flush, rebuild])
def test_it_stays_hidden_through(stack, show, upset):
    paths = [f"/v1/leaderboards/{name}/top" for board in BOARDS for name in (board, f"{board}-teams")]
    with watching(stack, gateway=1) as screen:
        tables = {path: screen.subscribe(path)["data"] for path in paths}
        upset(stack)
        stack["gateway"].start()
        probe = match({"a": 1}, board="open")
        eventually(lambda: stack.reporter.post("/v1/scores?wait=true", json=probe).status_code == 200)
        stack.wait_ready()
        eventually(lambda: stack.http.get("/v1/leaderboards/late").json().get("status") == "live")
        assert_hidden_yet_counted(stack, show)
        assert [message for message in screen.during(0.1) if message["data"] != tables[message["path"]]] == []


def test_another_board_shows_nothing_of_the_profile_that_a_hidden_result_carries_even_when_it_is_closed(stack, show):
    for action, status in (("reopen", "live"), ("close", "final")):
        operate(stack, "POST", f"/v1/leaderboards/seasonal:one/{action}")
        answer = stack.http.get("/v1/leaderboards/seasonal:one/top")
        assert answer.headers["Rankcast-Status"] == status
        assert [(row["name"], row["country"]) for row in answer.json()] == [("icy-bo", "FR"), ("late-bo", "FR")]
        assert stack.http.get("/v1/leaderboards/seasonal:one/splits").json() == {"country": ["FR"]}


def test_a_delayed_result_and_a_delayed_correction_are_pushed_when_their_delay_is_over(stack):
    with watching(stack, "/v1/leaderboards/brief/top") as screen:
        screen.receive()
        reported_at = time.monotonic()
        rank(stack, {"ada": 1}, board="brief", match_id="m")
        assert screen.during(SHORT_DELAY_S / 2) == []
        voided_at = time.monotonic()
        operate(stack, "DELETE", "/v1/boards/brief/matches/m")
        for since, expected in ((reported_at, [("ada", 1)]), (voided_at, [])):
            assert scores(screen.receive()["data"]) == expected
            assert SHORT_DELAY_S <= time.monotonic() - since < SHORT_DELAY_S + 2


def test_a_result_that_is_waiting_when_redis_is_lost_still_comes_out_and_not_early(stack):
    reported_at = time.monotonic()
    rank(stack, {"bo": 2}, board="brief")
    flush(stack)
    assert_top(stack, "brief", [("bo", 2)])
    assert time.monotonic() - reported_at >= SHORT_DELAY_S


def test_a_delay_covers_a_ban_a_closing_and_a_freeze(stack, show):
    stack.wait_ready()
    assert_top(stack, "late:old", [("cy", 1)])
    before = walk(stack, "late")
    operate(stack, "PUT", "/v1/players/late-ada/ban")
    assert_top(stack, "late", [("late-bo", 900), ("late-newcomer", 500)], stack.admin)
    for leaderboard in ("late:old", "late:all-time", "open"):
        operate(stack, "POST", f"/v1/leaderboards/{leaderboard}/close")
    eventually(lambda: stack.http.get("/v1/leaderboards/open").json()["status"] == "final")  # so upkeep has run
    operate(stack, "POST", "/v1/leaderboards/late/freeze")
    assert "revealed" in stack.admin.get("/v1/leaderboards/late").json()
    after = walk(stack, "late")
    for seen in (before, after):
        listing = next(key for key in seen if key[1].startswith("/v1/boards?"))
        seen[listing] = [board for board in json.loads(seen[listing][2]) if board["board"] != "open"]
    assert differences(after, before) == []


def test_a_reveal_shows_the_bottom_player_and_nothing_else(stack, show):
    before = walk(stack, "icy")
    operate(stack, "POST", "/v1/leaderboards/icy/reveal", count=1)
    assert_top(stack, "icy", [("icy-bo", 900), ("icy-ada", 20)])
    after = walk(stack, "icy")
    own_view = next(key for key in before if key[1].startswith("/v1/players/icy-newcomer?"))  # it repeats the id
    assert after.pop(own_view) == before[own_view]
    assert not any("newcomer" in body for _, _, body in after.values())
    teams = {key: seen for key, seen in before.items() if "/leaderboards/icy-teams" in key[1]}
    assert differences(after, teams) == []
    for period in ("daily", "all-time"):
        assert_top(stack, f"icy:{period}", [("icy-ada", 20), ("icy-bo", 11), ("cy", 1)])


def test_unfreezing_shows_what_was_hidden(stack, show):
    operate(stack, "POST", "/v1/leaderboards/icy/unfreeze")
    assert_top(stack, "icy", [("icy-bo", 900), ("icy-newcomer", 500), ("icy-ada", 68)])
    eventually(
        lambda: stack.http.get("/v1/leaderboards/icy/top?country=JP").json()[0]["name"] == "SECRET-name",
        ignore=[IndexError],
    )
    assert_top(stack, "icy-teams", [("icy-SECRET-team", 900), ("icy-red", -2)])
