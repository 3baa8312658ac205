import math
from contextlib import ExitStack

import httpx
import psutil

from tests.harness import eventually
from tests.http.calls import assert_refused, bearer, match, metrics, rank, scores
from tests.push.screens import event_stream, watching

TOP = "/v1/leaderboards/open/top"


def remove_last_gateway(stack, gateway):
    gateway.stop()
    stack.ports.pop()
    del stack.processes[gateway.child.name]


def readiness(stack):
    return stack.http.get("/readyz").status_code


def test_metrics_count_what_happened_and_no_caller_adds_a_label(stack):
    before = metrics(stack)
    with watching(stack, TOP) as screen, event_stream(stack, TOP) as events:
        screen.receive(), next(events)
        screen.subscribe(f"{TOP}?limit=3")
        rank(stack, {"ada": 2, "bo": 1})
        screen.receive(), screen.receive()
        for number in range(5):
            stack.http.get(f"/v1/leaderboards/nowhere{number}:main/top")
        after = metrics(stack)
        status = stack.admin.get("/v1/status").json()
    assert after.keys() == before.keys()
    assert [after[f"rankcast_{name}"] for name in ("connections", "subscriptions", "views")] == [2, 3, 2]
    assert (status["gateways"], status["connections"], status["subscriptions"]) == (1, 2, 3)
    grown = {name: after[name] - before[name] for name in after}
    assert grown["rankcast_results_accepted_total"] == 2
    assert grown["rankcast_refusals_total", "unknown_board"] == 5
    assert grown["rankcast_report_to_push_seconds_count"] == 1
    assert grown["rankcast_updates_sent_total"] >= 3


def test_metrics_take_their_own_key_or_the_admin_key_and_that_key_takes_nothing_else(stack):
    gateway = stack.add("gateway", env={"RANKCAST_METRICS_KEY": "new,old", "RANKCAST_DRAIN_SECONDS": "0"}).start()
    url = stack.urls[-1]
    try:
        for key in ("new", "old", stack.admin_key):
            assert "rankcast_reads_total" in stack.http.get(f"{url}/metrics", headers=bearer(key)).text
        for headers in ({}, bearer("wrong"), bearer(stack.report_key)):
            assert_refused(stack.http.get(f"{url}/metrics", headers=headers), 401, "unauthorized")
        for path in ("/v1/status", "/v1/leaderboards/vault/top"):
            assert_refused(stack.http.get(url + path, headers=bearer("new")), 403, "forbidden")
    finally:
        remove_last_gateway(stack, gateway)


def test_a_ledger_worker_that_has_stopped_shows_as_lag(stack):
    stack["ledger"].pause()
    try:
        rank(stack, {"cy": 0})
        eventually(lambda: metrics(stack)["rankcast_worker_lag_seconds", "ledger"] > 0.5, interval=0.1)
        assert metrics(stack)["rankcast_worker_lag_seconds", "apply"] == 0
    finally:
        stack["ledger"].resume()
    eventually(lambda: metrics(stack)["rankcast_worker_lag_seconds", "ledger"] == 0)


def test_without_the_score_log_a_gateway_is_alive_but_not_ready(stack):
    stack["stream"].kill()
    eventually(lambda: readiness(stack) == 503)
    assert_refused(stack.http.get("/readyz"), 503, "unavailable", "score log")
    answer = stack.reporter.post("/v1/scores", json=match({"ada": 1}))
    assert_refused(answer, 503, "unavailable", "score log")
    assert answer.headers["retry-after"] == "1"
    assert stack.http.get("/healthz").status_code == stack.http.get(TOP).status_code == 200
    assert metrics(stack)["rankcast_store_up", "log"] == 0
    stack["stream"].start()
    stack.wait_ready()


def test_without_redis_a_gateway_is_not_ready_and_shows_no_table_as_empty(stack):
    rank(stack, {"ada": 1}, season="lost")
    path = "/v1/leaderboards/open:lost/top"
    known = stack.http.get(path).json()
    stack["redis"].kill()
    eventually(lambda: readiness(stack) == 503)
    eventually(lambda: stack.http.get(path).headers["rankcast-status"] == "updating", 2)
    answer = stack.http.get(path)
    assert (answer.json(), answer.headers["rankcast-status"]) == (known, "updating")
    assert_refused(stack.http.get(f"{path}?limit=7"), 503, "unavailable")
    assert metrics(stack)["rankcast_store_up", "redis"] == 0
    with watching(stack) as screen:
        assert screen.subscribe(f"{path}?limit=7")["error"]["code"] == "unavailable"
        stack["redis"].start()
        assert screen.receive(30)["data"] == known
    stack.wait_ready()


def test_without_postgresql_a_gateway_stays_ready_and_boards_stay_live(stack):
    stack["postgres"].stop()
    try:
        eventually(lambda: metrics(stack)["rankcast_store_up", "postgres"] == 0)
        assert math.isnan(metrics(stack)["rankcast_worker_lag_seconds", "ledger"])
        assert scores(rank(stack, {"ada": 1}, season="alone")["standings"]) == [("ada", 1)]
        assert readiness(stack) == 200
        assert_refused(stack.admin.put("/v1/players/ada/ban"), 503, "unavailable", "PostgreSQL")
    finally:
        stack["postgres"].start()


def test_the_connections_of_a_worker_that_died_are_no_longer_counted(stack):
    gateway = stack.add("gateway", "--workers", "2", env={"RANKCAST_DRAIN_SECONDS": "0"}).start()

    def connections():
        return metrics(stack, stack.urls[-1])["rankcast_connections"]

    with ExitStack() as clients:
        for _ in range(6):
            clients.enter_context(watching(stack, TOP, gateway=-1))
        eventually(lambda: connections() == 6)
        for worker in psutil.Process(gateway.pid).children():
            worker.kill()
    eventually(lambda: connections() == 0, 40, ignore=[httpx.TransportError])
    remove_last_gateway(stack, gateway)
