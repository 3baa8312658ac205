"""The push protocol through rankcast.js, under Node and in Chromium alike."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.harness import eventually
from tests.pages.scenes import STATIC, report, viewer_token

CONFIG = """
[boards.race]
windows = ["named"]

[boards.fine]
windows = ["named"]
decimals = 6
max_points = 9_000_000_000_000

[boards.secret]
windows = ["named"]
private = true
"""

SETUP = """
globalThis.seen = {};
globalThis.states = [];
globalThis.stops = {};
globalThis.start = (options) => {
  globalThis.client = Rankcast.connect({ ...globalThis.given, pollInterval: 100, ...options });
  client.onState((state) => states.push(state));
};
globalThis.watch = (name, path, options) => {
  const note = (event) => seen[name].push(event);
  seen[name] = [];
  stops[name] = client.subscribe(path, note, { onError: ({ code }) => note({ error: code }), ...options });
};
null
"""


class Script:
    """One JavaScript runtime with the client loaded. `run` evaluates an expression there."""

    def __init__(self, run):
        self.run = run
        run(SETUP)

    def call(self, function, *arguments):
        return self.run(f"{function}(...{json.dumps(arguments)})")

    def expect(self, name, **wanted):
        """Waits until the last thing that a subscription was told has these fields."""

        def arrived():
            last = self.run(f"seen.{name}.at(-1)") or {}
            assert {field: last.get(field, "absent") for field in wanted} == wanted

        eventually(arrived)

    def expect_scores(self, name, scores):
        def arrived():
            assert self.run(f"seen.{name}.at(-1)?.data?.map((row) => [row.player_id, row.score])") == scores

        eventually(arrived)

    def expect_state(self, state):
        eventually(lambda: self.run("client.state") == state)


@pytest.fixture
def start_node(program, node_modules):
    processes = []

    def start(*arguments, flags=()):
        command = [program("node"), *flags, Path(__file__).with_name("evaluate.cjs"), STATIC / "rankcast.js"]
        process = subprocess.Popen([*command, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        processes.append(process)

        def run(source):
            print(json.dumps(source), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        return Script(run)

    yield start
    for process in processes:
        with process:
            try:
                process.communicate(json.dumps("globalThis.client?.close()") + "\n", timeout=10)
            finally:
                process.kill()
        assert process.returncode == 0, "a closed client must leave nothing that keeps Node running"


@pytest.fixture(params=["node", "chromium"])
def js(request):
    if request.param == "node":
        return request.getfixturevalue("start_node")(request.getfixturevalue("node_modules") / "ws")
    # The relay has another port, so everything that goes through it is cross-origin.
    page = request.getfixturevalue("visit")(f"{request.getfixturevalue('stack').url}/healthz")
    page.evaluate((STATIC / "rankcast.js").read_text())
    return Script(page.evaluate)


@pytest.fixture
def season(request):
    """A leaderboard of this test's own."""
    return request.node.name[-60:].replace("[", "-").strip("]")


def top(board, season):
    return f"/v1/leaderboards/{board}:{season}/top"


@pytest.mark.parametrize("transport", ["websocket", "polling"])
def test_every_kind_of_view_is_what_a_get_returns(js, stack, relay, season, transport):
    base = f"/v1/leaderboards/race:{season}"
    js.call("start", {"url": relay.url, "transport": transport})
    views = {
        "top": js.call("Rankcast.paths.top", f"race:{season}", {"limit": 2}),
        "player": js.call("Rankcast.paths.player", f"race:{season}", "a/b %"),
        "friends": js.call("Rankcast.paths.friends", f"race:{season}", {"player": ["c", "a/b %"]}),
        "about": js.call("Rankcast.paths.leaderboard", f"race:{season}"),
    }
    for name, path in views.items():
        js.call("watch", name, path)
    js.call("watch", "listed", f"{base}/friends", {"players": ["c", "d"]})
    js.call("watch", "wrong", "/v1/leaderboards/nowhere:x/top")
    js.expect("player", data=None)
    js.expect("wrong", error="unknown_board")

    report(stack, "race", {"a/b %": 5, "c": 7, "d": 1}, season=season)
    js.expect_scores("top", [["c", 7], ["a/b %", 5]])
    js.expect_scores("listed", [["c", 7], ["d", 1]])
    for name, path in views.items():
        js.expect(name, data=stack.http.get(path).json(), leaderboard=f"race:{season}", status="live", path=path)
    assert relay.upgrades == (transport == "websocket")


def test_a_call_sends_its_headers_and_gives_the_answers_status_and_headers(js, stack, relay, season):
    report(stack, "race", {"a": 2, "b": 1}, season=season)
    js.call("start", {"url": relay.url})
    path = top("race", season) + "?limit=1"
    first = js.call("client.exchange", "GET", path)
    expected = stack.http.get(path)
    assert (first["status"], first["data"], first["etag"]) == (200, expected.json(), expected.headers["etag"])
    assert [row["player_id"] for row in js.call("client.get", first["next"])] == ["b"]
    again = js.call("client.exchange", "GET", path, None, {"If-None-Match": first["etag"]})
    assert (again["status"], again["data"]) == (304, None)


def test_a_paged_list_is_read_whole(js, stack, relay, season):
    report(stack, "race", {f"p{n}": 10 - n for n in range(7)}, season=season)
    js.call("start", {"url": relay.url})
    assert js.call("client.list", top("race", season) + "?limit=3") == stack.http.get(top("race", season)).json()


def test_watchers_of_one_path_come_and_go_independently(js, stack, season):
    js.call("start", {"url": stack.url})
    js.call("watch", "first", top("race", season))
    js.expect("first", data=[])
    js.call("watch", "second", top("race", season))
    js.expect("second", data=[])
    js.run("stops.first()")
    report(stack, "race", {"a": 1}, season=season)
    js.expect_scores("second", [["a", 1]])
    assert js.run("seen.first.length") == 1


def test_scores_keep_every_digit(js, stack, season):
    points = {"a": "8999999999999.999999", "b": "90071992547.409931", "12345678901234567890": "0.1"}
    report(stack, "fine", points, season=season)
    js.call("start", {"url": stack.url})
    js.call("watch", "top", top("fine", season))
    js.expect_scores("top", [["a", points["a"]], ["b", points["b"]], ["12345678901234567890", 0.1]])
    text = r'[9007199254740993, 9007199254740992, -9007199254740993, 1.50000000000000000, "\" 9007199254740993"]'
    assert js.run(f"Rankcast.parse({json.dumps(text)}).map((each) => typeof each + ' ' + each)") == [
        "string 9007199254740993",
        "number 9007199254740992",
        "string -9007199254740993",
        "number 1.5",
        'string " 9007199254740993',
    ]


def test_a_dropped_client_resubscribes_and_misses_nothing(js, stack, relay, season):
    js.call("start", {"url": relay.url, "transport": "websocket"})
    js.call("watch", "top", top("race", season))
    js.expect("top", data=[])
    relay.go_down()
    js.expect_state("reconnecting")
    report(stack, "race", {"a": 1}, season=season)
    relay.down = False
    js.expect_scores("top", [["a", 1]])
    assert js.run("states") == ["connecting", "live", "reconnecting", "live"]


def test_the_watchdog_replaces_a_connection_that_has_gone_silent(js, stack, relay, season):
    js.call("start", {"url": relay.url, "transport": "websocket", "silenceTimeout": 500})
    js.call("watch", "top", top("race", season))
    js.expect("top", data=[])
    relay.go_silent()
    report(stack, "race", {"a": 1}, season=season)
    js.expect_scores("top", [["a", 1]])
    assert relay.upgrades >= 2


def test_a_client_polls_with_etags_while_websockets_are_blocked_and_then_returns(js, stack, relay, season):
    relay.blocks_websockets = True
    js.call("start", {"url": relay.url})
    js.call("watch", "top", top("race", season))
    js.expect_state("polling")
    report(stack, "race", {"a": 1}, season=season)
    js.expect_scores("top", [["a", 1]])
    unchanged = relay.not_modified
    eventually(lambda: relay.not_modified > unchanged)
    relay.blocks_websockets = False
    js.expect_state("live")
    assert js.run("seen.top.length") == 2


def test_a_private_board_takes_a_token_and_an_expired_one_is_renewed(js, stack, season):
    js.call("start", {"url": stack.url})
    js.call("watch", "top", top("secret", season))
    js.expect("top", error="unauthorized")
    tokens = [viewer_token(stack, "secret", seconds=2), viewer_token(stack, "secret")]
    js.run(f"globalThis.tokens = {json.dumps(tokens)}; client.setToken(async () => tokens.shift())")
    eventually(lambda: js.run("tokens.length") == 0)
    report(stack, "secret", {"a": 1}, season=season)
    js.expect_scores("top", [["a", 1]])


def test_a_call_whose_token_is_refused_gets_a_new_one_and_is_sent_once_more(js, stack, season):
    tokens = [viewer_token(stack, "secret", seconds=-5), viewer_token(stack, "secret")]
    js.call("start", {"url": stack.url})
    js.run(f"globalThis.tokens = {json.dumps(tokens)}; client.setToken(() => tokens.shift())")
    assert js.call("client.get", top("secret", season)) == []


def test_a_socket_whose_token_is_refused_does_not_pass_on_what_anyone_may_see(js, stack, season):
    js.call("start", {"url": stack.url, "token": "a.b.c"})
    js.call("watch", "top", top("race", season))
    js.expect("top", error="unauthorized")
    js.call("watch", "later", "/v1/leaderboards/nowhere:x/top")
    js.expect("later", error="unknown_board")
    assert js.run("seen.top") == [{"error": "unauthorized"}]


def test_a_report_outlasts_an_outage_and_a_wrong_one_is_refused_at_once(start_node, stack, relay, season):
    js = start_node()
    match = {"match_id": season, "season": season, "results": [{"player_id": "a", "points": "3"}]}
    js.call("start", {"url": relay.url, "token": stack.report_key})
    js.call("client.get", top("race", season))  # Node's very first fetch does not notice a drop, and times out.
    relay.go_down()
    js.run(f"void (globalThis.sent = client.report({json.dumps(match)}, {{wait: true}}))")
    eventually(lambda: relay.dropped)
    relay.down = False
    standing = {"rank": 1, "player_id": "a", "name": "a", "score": 3}
    assert js.run("sent") == {"accepted": 1, "ranked": True, "standings": [standing]}
    assert js.run("client.report({match_id: 'x'}).catch((error) => error.status)") == 422


def test_retries_grow_longer_and_differ_between_clients(start_node):
    js = start_node()
    waits = js.run("""(() => {
      const [timers, real] = [[], setTimeout];
      class Refused { constructor() { throw new Error("refused"); } }
      globalThis.setTimeout = (retry, wait) => void timers.push({ retry, wait });
      const waits = Array.from({ length: 50 }, () => {
        Rankcast.connect({ url: "http://unused.invalid", WebSocket: Refused, transport: "websocket" }).subscribe("/");
        return Array.from({ length: 8 }, () => { const { retry, wait } = timers.at(-1); retry(); return wait; });
      });
      globalThis.setTimeout = real;
      return waits;
    })()""")
    firsts, lasts = [each[0] for each in waits], [each[-1] for each in waits]
    assert max(firsts) <= 500 < min(lasts) <= max(lasts) <= 5000
    assert len(set(lasts)) == len(lasts)


def test_node_needs_no_package_when_its_own_websocket_is_enabled(start_node, stack, season):
    js = start_node(flags=["--experimental-websocket", "--no-warnings"])
    js.call("start", {"url": stack.url})
    js.call("watch", "top", top("race", season))
    js.expect("top", data=[])
    js.expect_state("live")
