"""Fixtures for the pages: a running service, browser tabs that may not fail quietly, and tools from npm."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from rankcast.runtime.programs import cache_folder
from tests.harness import Stack
from tests.pages.relay import Relay

HERE = Path(__file__).parent
PATIENCE_MS = 20_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def stack(request):
    """The service, with the boards in the module's CONFIG."""
    with Stack(request.module.CONFIG, env={"RANKCAST_DRAIN_SECONDS": 0}) as running:
        yield running


@pytest.fixture
def relay(stack):
    with Relay(stack.ports[0]) as running:
        yield running


@pytest.fixture
def visit(chromium):
    """`visit(url, **context)` opens a tab. An uncaught error or a breach of the security policy fails the test."""
    contexts, faults = [], []

    def open_tab(url=None, **options):
        context = chromium.new_context(**{"locale": "en-GB", "service_workers": "block"} | options)
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        if url:
            page.goto(url)
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def node_modules(program):
    """The packages of package-lock.json, installed once into the cache folder."""
    npm = program("npm")
    version = hashlib.sha256((HERE / "package-lock.json").read_bytes()).hexdigest()[:12]
    folder = cache_folder() / f"page-tests-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "installed").exists():
            for name in ("package.json", "package-lock.json"):
                shutil.copy(HERE / name, folder)
            subprocess.run([npm, "ci", "--include=dev", "--ignore-scripts", "--no-audit"], cwd=folder, check=True)
            (folder / "installed").touch()
    return folder / "node_modules"


@pytest.fixture
def serious_faults(node_modules):
    """`serious_faults(page)` lists what axe finds serious or critical there."""
    source = (node_modules / "axe-core" / "axe.min.js").read_text()

    def audit(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(source)
        found = page.evaluate("axe.run({iframes: false, resultTypes: ['violations']}).then((all) => all.violations)")
        return [
            f"{rule['id']} at {node['target']}: {node['failureSummary']}"
            for rule in found
            if rule["impact"] in ("serious", "critical")
            for node in rule["nodes"]
        ]

    return audit
