"""Gateways as processes: their calendar, their work, their number and their end."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import date, timedelta

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.harness import eventually
from tests.http.calls import bearer, match, metrics, rank, scores
from tests.push.screens import ShiftedGateway, event_stream, watching


def test_a_gateway_reads_a_view_once_for_all_who_watch_it_and_no_view_that_nobody_watches(stack):
    def reads_during_a_report(season, screens=()):
        """Each read of a ranking asks for its size, and so does the apply worker for each of a report's."""

        def calls():
            return stack["redis"].info("commandstats")["cmdstat_zcard"]["calls"]

        before = calls()
        minimal = {"Prefer": "return=minimal"}
        stack.reporter.post("/v1/scores?wait=true", json=match({"ada": 1}, season=season), headers=minimal)
        for screen in screens:
            screen.receive()
        time.sleep(0.6)  # longer than the gateway's polls are apart
        return calls() - before - for_the_worker

    for_the_worker = len(stack.http.get("/v1/boards/cup").json()["windows"])
    rank(stack, {"ada": 1}, season="elsewhere")
    rank(stack, {"ada": 1}, season="watched")
    with ExitStack() as open_screens:

        def watch():
            screen = open_screens.enter_context(watching(stack, "/v1/leaderboards/cup:watched/top"))
            screen.receive()
            return screen

        screens = [watch()]
        for_one = reads_during_a_report("watched", screens)
        screens += [watch() for _ in range(20)]
        assert reads_during_a_report("watched", screens) == for_one > 0
        assert reads_during_a_report("elsewhere") == 0
    eventually(lambda: metrics(stack)["rankcast_views"] == 0)
    assert reads_during_a_report("watched") == 0


def test_a_subscription_to_a_window_follows_its_rollover(stack):
    gateway = ShiftedGateway(stack, 43_200 - int(time.time()) % 86_400 + 86_400)  # tomorrow's noon
    report = {"url": f"{gateway.url}/v1/scores?wait=true", "headers": bearer(stack.report_key)}
    stack.http.post(**report, json=match({"today": 1}))
    with watching(stack, gateway=-1) as screen:
        before = screen.subscribe("/v1/leaderboards/cup:daily/top")
        assert screen.subscribe(f"/v1/leaderboards/{before['leaderboard']}/top")["data"] == before["data"] != []
        next_day = date.fromisoformat(before["leaderboard"][4:]) + timedelta(days=1)
        gateway.shift(43_200 - int(time.time()) % 86_400 + 2 * 86_400)
        assert screen.receive(2) == before | {"leaderboard": f"cup:{next_day}", "data": []}
        stack.http.post(**report, json=match({"tomorrow": 1}))
        after = screen.receive()
        assert (after["path"], scores(after["data"])) == (before["path"], [("tomorrow", 1)])


def test_on_sigterm_clients_are_let_go_a_few_at_a_time_with_1012(stack):
    def closing(screen):
        with pytest.raises(ConnectionClosed) as caught:
            screen.until(lambda message: False)
        return caught.value.rcvd.code, time.monotonic()

    gateway, path = stack.add("gateway").start(), "/v1/leaderboards/laps/top"
    with ExitStack() as clients, ThreadPoolExecutor(100) as threads:
        screens = [clients.enter_context(watching(stack, path, gateway=-1)) for _ in range(100)]
        events = clients.enter_context(event_stream(stack, stack.urls[-1] + path))
        closings = threads.map(closing, screens)
        assert gateway.stop() == 0
        codes, times = zip(*closings, strict=True)
        assert [message["type"] for message in events][-1] == "update"  # and the stream ends cleanly
    assert set(codes) == {1012}
    assert max(times) - min(times) > 2
    assert max(sum(0 <= other - each < 0.3 for other in times) for each in times) < 50


def test_two_workers_share_one_port_and_answer_as_one(stack):
    gateway = stack.add("gateway", "--workers", "2", env={"RANKCAST_DRAIN_SECONDS": "0"}).start()
    port, url = stack.ports[-1], stack.urls[-1]

    def sockets(status):
        return [
            sum(each.laddr.port == port and each.status == status for each in worker.net_connections("tcp"))
            for worker in psutil.Process(gateway.pid).children()
        ]

    eventually(lambda: sockets(psutil.CONN_LISTEN) == [1, 1])
    workers = psutil.Process(gateway.pid).children()
    with ExitStack() as clients:
        screens = [clients.enter_context(watching(stack, "/v1/leaderboards/laps:two/top", -1)) for _ in range(30)]
        assert min(sockets(psutil.CONN_ESTABLISHED)) > 0
        for points in range(1, 21):
            report, headers = match({"ada": points}, board="laps", season="two"), {"Connection": "close"}
            assert stack.reporter.post(f"{url}/v1/scores", json=report, headers=headers).status_code == 202
        for screen in screens:
            screen.until(lambda message: scores(message.get("data", [])) == [("ada", 20)])

        def summed():
            for measured in [metrics(stack, url) for _ in range(8)]:
                assert (measured["rankcast_connections"], measured["rankcast_results_accepted_total"]) == (30, 20)

        eventually(summed)
    assert gateway.stop() == 0
    assert not any(worker.is_running() for worker in workers)
