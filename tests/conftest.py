"""Fixtures for every test. The servers behind them are fetched and started on first use."""

import os
import secrets
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness import Stack

SHARED_DATA = Path(__file__).parent.parent.parent / "shared" / "data"
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def start_stack():
    """`start_stack(config, log=...)` gives a running Stack, which ends with the test."""
    with ExitStack() as stacks:
        yield lambda *arguments, **options: stacks.enter_context(Stack(*arguments, **options))


@pytest.fixture
def season():
    """A name that no other test uses: for a season, and for match ids, which all seasons share."""
    return f"s{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real competitions, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data, with the results of real competitions, is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def program():
    """`program("nginx")` is its path. Without it the test is skipped, or in CI fails."""

    def find(*names):
        search = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
        found = [path for name in names if (path := shutil.which(name, path=search))]
        if not found:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is not on PATH")
        return found[0]

    return find


@pytest.fixture(scope="module")
def chromium(program):
    """A Playwright Browser. It occupies this thread's event loop, so a module that uses it has no async tests."""
    from playwright.sync_api import sync_playwright

    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        report.sections += [(f"Logs of {stack.name}", stack.logs()) for stack in Stack.running]
    return report
