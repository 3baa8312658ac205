"""The alert rules and the dashboard, in a real Prometheus that scrapes a real gateway."""

import json
import re
import shutil
from pathlib import Path

import httpx
import pytest

from rankcast.runtime.process import Child
from rankcast.runtime.programs import install
from tests.harness import Process, Stack, eventually, free_port

DEPLOY = Path(__file__).parent.parent.parent / "deploy"
METRICS_KEY = "0123456789abcdef" * 4


@pytest.fixture(scope="module")
def stack():
    """With a webhook at a port where nothing listens."""
    config = f'[boards.global]\n[webhooks.rewards]\nurl = "http://127.0.0.1:{free_port()}/"\nevents = ["period.closed"]'
    env = {"RANKCAST_METRICS_KEY": METRICS_KEY, "RANKCAST_WEBHOOK_SECRET": f"whsec_{'A' * 44}"}
    with Stack(config, env=env) as stack:
        yield stack


@pytest.fixture(scope="module")
def prometheus(stack):
    """A function that calls its API."""
    address, config = f"127.0.0.1:{free_port()}", stack.folder / "prometheus.yml"
    shutil.copy(DEPLOY / "alerts.yml", stack.folder)
    (stack.folder / "metrics.key").write_text(METRICS_KEY + "\n")
    example = (DEPLOY / "prometheus.yml").read_text()
    config.write_text(example.replace("127.0.0.1:8000", f"127.0.0.1:{stack.ports[0]}").replace("15s", "500ms"))
    command = [install("prometheus") / "bin" / "prometheus", f"--web.listen-address={address}"]
    server = Process(Child("Prometheus", command, cwd=stack.folder, log=stack.folder / "prometheus.log"))
    stack.processes["prometheus"] = server.start()

    def ask(path, **query):
        server.require_running()
        return stack.http.get(f"http://{address}/api/v1/{path}", params=query).raise_for_status().json()["data"]

    eventually(lambda: ask("query", query="up == 1")["result"], 30, interval=0.2, ignore=[httpx.HTTPError])
    return ask


def tripped(prometheus):
    return {alert["labels"]["alertname"] for alert in prometheus("alerts")["alerts"]}


def test_every_series_that_a_rule_selects_exists_and_a_healthy_service_trips_none(prometheus):
    (group,) = prometheus("rules")["groups"]
    assert len(group["rules"]) == (DEPLOY / "alerts.yml").read_text().count("- alert:")
    for rule in group["rules"]:
        selectors = re.findall(r"\b(?:rankcast_\w+|up)(?:\{.*?\})?", rule["query"])
        assert selectors
        for selector in selectors:
            assert prometheus("query", query=selector)["result"], selector
    eventually(lambda: all(rule["health"] == "ok" for rule in prometheus("rules")["groups"][0]["rules"]))
    assert tripped(prometheus) == set()


def test_every_panel_has_data(stack, prometheus):
    assert stack.http.get("/v1/leaderboards/missing:daily/top").status_code == 404  # one for the panel of refusals
    panels = json.loads((DEPLOY / "dashboard.json").read_text())["panels"]
    for target in (target for panel in panels for target in panel["targets"]):
        query = target["expr"].replace("$job", "rankcast").replace("$__rate_interval", "1m")
        eventually(lambda query=query: prometheus("query", query=query)["result"], interval=0.1)


def test_a_webhook_that_takes_nothing_trips_its_alert(stack, prometheus):
    match = {"match_id": "old", "season": "2026-10", "results": [{"player_id": "amy", "points": 1}]}
    stack.reporter.post("/v1/scores?wait=true", json=match).raise_for_status()
    stack.admin.post("/v1/leaderboards/global:2026-10/close").raise_for_status()
    eventually(lambda: tripped(prometheus) == {"RankcastWebhookFailing"}, interval=0.1)


def test_a_dead_worker_and_a_dead_redis_trip_their_alerts(stack, prometheus):
    stack["apply"].kill()
    stack.reporter.post("/v1/scores", json={"match_id": "m", "results": [{"player_id": "amy", "points": 1}]})
    eventually(lambda: tripped(prometheus) - {"RankcastWebhookFailing"} == {"RankcastRankingsBehind"}, interval=0.1)
    stack["redis"].kill()
    eventually(lambda: "RankcastRankingsDown" in tripped(prometheus), interval=0.1)
