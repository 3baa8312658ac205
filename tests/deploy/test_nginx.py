"""deploy/nginx.conf, in a real nginx in front of a real gateway."""

import json
import ssl
from types import SimpleNamespace

import httpx
import pytest
from websockets.sync.client import connect

from tests.harness import Stack, eventually
from tests.harness.certificates import make_certificates
from tests.harness.nginx import start_nginx

CONFIG = '[boards.cup]\nwindows = ["named"]\nprivate = true\n'


@pytest.fixture(scope="module")
def site(program, tmp_path_factory):
    nginx, folder = program("nginx"), tmp_path_factory.mktemp("nginx")
    files = make_certificates(folder)
    with Stack(CONFIG) as stack:
        port = start_nginx(nginx, stack, folder, files)
        trust = ssl.create_default_context(cafile=files.ca)
        token = stack.cli("token", "--board", "cup").stdout.strip()
        with httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trust, trust_env=False) as http:
            yield SimpleNamespace(stack=stack, http=http, port=port, trust=trust, token=token, folder=folder)


def report(site, season, player="amy"):
    match = {"match_id": season, "season": season, "results": [{"player_id": player, "points": 7}]}
    headers = {"Authorization": f"Bearer {site.stack.report_key}"}
    assert site.http.post("/v1/scores?wait=true", json=match, headers=headers).status_code == 200


def test_a_websocket_gets_updates(site):
    url = f"wss://127.0.0.1:{site.port}/v1/leaderboards/cup:ws/top?token={site.token}"
    with connect(url, ssl=site.trust, proxy=None) as socket:
        assert json.loads(socket.recv(10))["data"] == []
        report(site, "ws")
        assert json.loads(socket.recv(10))["data"][0]["score"] == 7


def test_server_sent_events_are_not_held_back(site):
    path = f"/v1/leaderboards/cup:sse/top?token={site.token}"
    with site.http.stream("GET", path, headers={"Accept": "text/event-stream"}) as answer:
        events = (json.loads(line.removeprefix("data:")) for line in answer.iter_lines() if line.startswith("data:"))
        assert next(events)["data"] == []
        report(site, "sse")
        assert next(events)["data"][0]["score"] == 7


def test_an_id_with_a_slash_arrives_as_it_was_sent(site):
    report(site, "ids", "clan/amy")
    answer = site.http.get(f"/v1/leaderboards/cup:ids/players/clan%2Famy?token={site.token}")
    assert answer.json()["player_id"] == "clan/amy"


def test_a_long_list_of_friends_fits(site):
    report(site, "friends", f"{499:036}")
    query = [("token", site.token), *(("player", f"{number:036}") for number in range(500))]
    assert len(site.http.get("/v1/leaderboards/cup:friends/friends", params=query).raise_for_status().json()) == 1


def test_metrics_are_not_public(site):
    assert site.stack.admin.get("/metrics").status_code == 200
    assert site.http.get("/metrics", headers=site.stack.admin.headers).status_code == 404


def test_no_log_holds_a_token_even_when_the_gateway_is_down(site):
    path = f"/v1/leaderboards/cup:logged/top?token={site.token}"
    referer = {"Referer": f"https://scores.example.com/overlay?token={site.token}"}
    assert site.http.get(path, headers=referer).status_code == 200
    site.stack["gateway"].kill()
    assert site.http.get(path, headers=referer).status_code == 502
    site.stack["gateway"].start()
    eventually(lambda: (site.folder / "rankcast.access.log").read_text().count("cup:logged/top") == 2)
    for log in site.folder.glob("*.log"):
        assert site.token not in log.read_text(), log.name
