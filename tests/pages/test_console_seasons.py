"""Scheduled seasons, leagues and webhooks in the console."""

import socket

import pytest
from playwright.sync_api import expect

from tests.events.receiver import SECRET
from tests.harness import Stack
from tests.pages.desk import open_console
from tests.pages.scenes import expect_lines, report

CONFIG = """
[boards.held]
review_above = 5

[webhooks.rewards]
url = "http://127.0.0.1:{port}/hook"
events = ["result.held"]
"""


@pytest.fixture(scope="module")
def stack():
    with socket.socket() as deaf:  # It holds a port and never listens, so each delivery is refused.
        deaf.bind(("127.0.0.1", 0))
        environment = {"RANKCAST_DRAIN_SECONDS": 0, "RANKCAST_WEBHOOK_SECRET": SECRET}
        with Stack(CONFIG.format(port=deaf.getsockname()[1]), env=environment) as running:
            yield running


def test_a_failing_webhook_marks_its_tab_and_shows_its_backlog_and_last_error(stack, visit):
    operator = open_console(stack, visit, "held")
    operator.open("History")
    line = operator.page.locator("#webhook-list tbody tr")
    expect(line).to_contain_text("rewardsworking0 events")
    expect(operator.page.locator("#failing")).to_be_hidden()
    report(stack, "held", {"a": 9, "b": 8})
    expect(line).to_contain_text("rewardsfailing2 events")
    expect(line).to_contain_text(stack.admin.get("/v1/webhooks").json()[0]["last_error"])
    expect(operator.page.locator("#failing")).to_be_visible()


def test_a_scheduled_league_is_made_in_the_form_and_its_cohort_is_composed(stack, visit):
    operator = open_console(stack, visit, "held")
    operator.open("Boards")
    operator.press("New board")
    operator.fill({"Name, for URLs and reports": "ranked", "A season is a": "Scheduled season", "Close after": "10m"})
    operator.fill({"First season starts": "2020-01-06", "A new one every": "600mo"})
    operator.fill({"Players in a cohort": 30, "Tiers, lowest first": "bronze, grand master", "Promote": 1})
    operator.press("Make board")
    operator.confirm("Make")
    operator.expect_told("Made the board ranked.")
    assert stack.admin.get("/v1/boards/ranked").json()["definition"] == {
        "windows": ["scheduled"],
        "close_after": "10m",
        "schedule": {"start": "2020-01-06", "every": "600mo"},
        "league": {"size": 30, "tiers": ["bronze", "grand master"], "promote": 1},
    }
    operator.type_match("m", [{"Player id": "a", "Points": 2}])
    operator.expect_told("Reported match m")
    operator.open("Overlay")
    operator.fill({"Player to show": "a", "Layout": "A player's cohort", "Countdown": "Off"})
    overlay = visit(operator.field("Overlay URL").input_value())
    assert "layout=cohort" in overlay.url
    expect_lines(overlay, ["1 a 2"])
