"""Runs the code of docs/guides/in-game.md as it is written. Only the service's port is changed."""

import re
import subprocess
from contextlib import contextmanager

import psutil
import pytest

from tests.clients.toolchains import DRIVERS, ROOT, run
from tests.harness import eventually

GUIDE = (ROOT / "docs" / "guides" / "in-game.md").read_text()


def blocks(heading):
    section = GUIDE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


@contextmanager
def running(command, folder, env):
    """Gives a function that waits until the program has printed this line."""
    output = folder / "output"
    with output.open("w") as file:
        program = subprocess.Popen(command, cwd=folder, env=env, stdout=file, stderr=subprocess.STDOUT)

    def wait_for(line):
        def printed():
            assert line in output.read_text().splitlines()

        eventually(printed, timeout=90)

    try:
        yield wait_for
    finally:
        for process in [*psutil.Process(program.pid).children(recursive=True), program]:
            process.kill()
        program.wait()


def report(stack, player_id, points):
    match = {"match_id": player_id, "results": [{"player_id": player_id, "points": points}]}
    stack.reporter.post("/v1/scores?wait=true", json=match).raise_for_status()


@pytest.fixture
def service(start_stack):
    """A new installation with the default board, as a reader has."""
    return start_stack()


def test_the_guide_goes_from_nothing_to_a_live_rank_in_under_twenty_lines(toolchain, service, tmp_path):
    env = toolchain("dotnet").env
    set_up, program, start = blocks("From nothing to a live rank")
    assert len((set_up + program + start).splitlines()) < 20
    (tmp_path / "clients").symlink_to(ROOT / "clients")
    (tmp_path / ".rankcast").mkdir()
    (tmp_path / ".rankcast" / "report.key").write_text(service.report_key)

    run("sh", "-ec", set_up, cwd=tmp_path, env=env)
    (tmp_path / "game" / "Program.cs").write_text(program.replace("http://127.0.0.1:8000", service.url))
    with running(["nice", "sh", "-ec", start], tmp_path, env) as wait_for:
        wait_for("Ada is number 1 with 30 points")
        report(service, "bob", 31)
        wait_for("Ada is number 2 with 30 points")
    assert "warning" not in (tmp_path / "output").read_text()


def test_the_unity_script_shows_a_live_rank_on_the_main_thread(toolchain, service, tmp_path):
    mono = toolchain("mono")
    [script] = blocks("In Unity or Godot")
    (tmp_path / "RankLabel.cs").write_text(script.replace("http://127.0.0.1:8000", service.url))
    command = mono.build(tmp_path, tmp_path / "RankLabel.cs", DRIVERS / "Engine.cs")
    with running(command, tmp_path, mono.env) as wait_for:
        wait_for("main: Not ranked yet")
        report(service, "ada", 1)
        wait_for("main: Number 1 of 1")
        report(service, "bob", 2)
        wait_for("main: Number 2 of 2")
