"""The example game servers in Go and Java."""

import os
import subprocess

import pytest

from tests.clients.toolchains import ROOT, run

EXAMPLES = ROOT / "examples"
PLAYERS = [f"p_{number}" for number in range(1, 7)]


@pytest.fixture(params=["go", "java"])
def game_server(request, program, build_once):
    """`game_server(url, key, matches)` starts it."""

    def build_go(folder):
        env = os.environ | {"CGO_ENABLED": "0"}
        run(program("go"), "build", "-o", folder / "server", EXAMPLES / "game_server.go", env=env)
        return [folder / "server", "-matches"]

    def build_java(folder):
        run(program("javac"), "-Xlint:all", "-Werror", "-d", folder, EXAMPLES / "GameServer.java")
        return [program("java"), "-cp", folder, "GameServer"]

    command = build_once(request.param, build_go if request.param == "go" else build_java)

    def start(url, key, matches):
        env = os.environ | {"RANKCAST_URL": url, "RANKCAST_KEY": key}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([*command, str(matches)], env=env, **output)

    return start


def total(stack):
    rows = stack.http.get("/v1/leaderboards/global/friends", params={"player": PLAYERS}).json()
    return sum(row["score"] for row in rows)


def test_it_reports_its_matches_and_prints_a_line_for_each(game_server, stack):
    before = total(stack)
    server = game_server(stack.url, stack.report_key, 3)
    output, _ = server.communicate()
    assert server.returncode == 0, output
    assert len(output.splitlines()) == 3
    assert total(stack) == before + 3 * 20


def test_it_sends_the_same_match_after_a_drop_and_a_503_but_not_after_a_refusal(game_server, stage):
    with game_server(stage.url, "key", 1) as server:
        try:
            first = stage.request()
            stage.drop()
            second = stage.request()
            stage.answer(503, {"error": {"code": "unavailable", "message": "busy"}}, headers={"Retry-After": 1})
            third = stage.request()
            stage.answer(422, {"error": {"code": "invalid_field", "message": "points is too large"}})
            output, _ = server.communicate(timeout=30)
        finally:
            server.kill()
    assert first.body and first.body == second.body == third.body
    assert third.waited >= 1
    assert server.returncode == 1
    assert "points is too large" in output
