import json
import os
import shutil
import sys

import pytest
from filelock import FileLock

from tests.clients.driver import Driver
from tests.clients.stage import Stage
from tests.clients.toolchains import DRIVERS, ROOT, DotNet, Mono, run
from tests.harness import Stack

CONFIG = """
[boards.global]

[boards.cup]
windows = ["named"]
decimals = 2
max_points = 90_000_000_000_000_000
tie_breakers = ["wins"]
split_by = ["country", "group", "team_id"]

[boards.secret]
windows = ["named"]
private = true

[boards.royale]
windows = ["named"]
scoring = "tournament"
decimals = 1
points = { placement = [12, 9.5], kills = 1 }
zones = [{ name = "Finals", top_percent = 50.5 }]
match_point = 50.5

[boards.ladder]
windows = ["scheduled"]
schedule = { start = 2020-01-01T00:00:00, every = "1mo" }
league = { size = 30, tiers = ["low", "high"], promote = 1 }
review_above = 100
"""


@pytest.fixture(scope="package")
def stack():
    with Stack(CONFIG) as stack:
        yield stack


@pytest.fixture
def stage():
    with Stage() as stage:
        yield stage


@pytest.fixture(scope="session")
def build_once(tmp_path_factory):
    """`build_once(name, build)` calls `build(folder)` once for all of pytest's processes, and gives its value."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def once(name, build):
        folder, outcome = shared / f"built-{name}", shared / f"built-{name}.json"
        with FileLock(shared / f"built-{name}.lock"):
            if not outcome.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                outcome.write_text(json.dumps(build(folder), default=str))
        return json.loads(outcome.read_text())

    return once


@pytest.fixture(scope="session")
def toolchain(program, tmp_path_factory):
    """`toolchain("mono")` or `toolchain("dotnet")`. Without it the test is skipped, or in CI fails."""
    home = tmp_path_factory.mktemp("dotnet-home")
    return lambda name: Mono(program) if name == "mono" else DotNet(program, home)


@pytest.fixture(scope="session")
def npm_project(program, build_once):
    """`npm_project()` is the folder of a project that has installed the packed npm package."""

    def install(folder):
        clone = folder / "clone"
        shutil.copytree(ROOT / "static", clone / "static")
        package = shutil.copytree(ROOT / "clients" / "javascript", clone / "clients" / "javascript")
        project = folder / "project"
        project.mkdir()
        (project / "package.json").write_text("{}")
        run(program("npm"), "pack", "--offline", package, cwd=project)
        shutil.rmtree(clone)
        run(program("npm"), "install", "--offline", "--no-audit", *project.glob("*.tgz"), cwd=project)
        shutil.copy(DRIVERS / "driver.mjs", project)
        return project

    return lambda: build_once("npm", install)


@pytest.fixture(scope="session")
def start_driver(program, toolchain, npm_project, build_once):
    """`start_driver("python")`, or "javascript", "mono" or "dotnet". Use it in a `with`."""

    def start(name):
        if name == "python":
            return Driver([sys.executable, DRIVERS / "driver.py"])
        if name == "javascript":
            return Driver([program("node"), "--experimental-websocket", "driver.mjs"], cwd=npm_project())
        tools = toolchain(name)
        return Driver(build_once(name, lambda folder: tools.build(folder, DRIVERS / "Driver.cs")), env=tools.env)

    return start


@pytest.fixture(params=["mono", "dotnet"])
def csharp(request, start_driver):
    with start_driver(request.param) as driver:
        yield driver
