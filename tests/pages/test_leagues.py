"""Scheduled periods and cohorts, on the overlay and the spectator page."""

import re
from datetime import datetime

import pytest
from playwright.sync_api import expect

from tests.harness import eventually
from tests.pages.scenes import expect_lines, expect_readable, report, table_order
from tests.seasons.calls import define, scheduled

CONFIG = "[boards.global]"
LEAGUE = {"size": 5, "tiers": ["bronze", "silver"], "promote": 2, "relegate": 1}
HOUR = 3600
DAY = 24 * HOUR


def wait_placed(stack, leaderboard, player):
    eventually(lambda: stack.http.get(f"/v1/leaderboards/{leaderboard}/players/{player}/cohort").is_success)


@pytest.fixture(scope="module")
def league(stack):
    """In bronze, a to e are one cohort and x is the next."""
    define(stack, "league", scheduled(-60, "1h", league=LEAGUE, windows=["scheduled", "all-time"]))
    report(stack, "league", {"a": 50, "b": 40, "c": 30, "d": 20, "e": 10})
    for player in "abcde":
        wait_placed(stack, "league", player)
    report(stack, "league", {"x": 99})
    wait_placed(stack, "league", "x")
    return "leaderboard=league"


def test_the_overlay_shows_a_players_cohort_around_them_with_its_zones(stack, league, visit):
    page = visit(f"{stack.url}/overlay?{league}&layout=cohort&player=c&limit=3&motion=off")
    expect_lines(page, ["2 b 40", "3 c 30", "4 d 20"])
    assert table_order(page) == ["b", "promotion", "c", "d"]
    expect(page.locator(".followed .name")).to_have_text("c")
    expect(page.locator("#subtitle")).to_have_text(re.compile(r"S1 · Bronze, cohort 1 · Ends in 5\d:\d\d"))
    expect_readable(page)
    page.goto(f"{stack.url}/overlay?{league}&layout=cohort&player=nobody")
    expect(page.locator("#empty")).to_have_text("Not ranked yet")


def test_a_followed_players_cohort_stands_above_the_table_in_the_leagues_window(stack, league, visit, serious_faults):
    page = visit(f"{stack.url}/?{league}&player=c", reduced_motion="reduce")
    expect(page.locator("#cohort-heading")).to_have_text("Bronze, cohort 1")
    assert table_order(page, "#cohort-table") == ["a", "b", "promotion", "c", "d", "e"]
    assert serious_faults(page) == []
    page.locator("#table .name", has_text="x").click()
    expect_lines(page, ["1 x 99"], "#cohort-table")
    page.get_by_label("Period").select_option(label="All time")
    expect(page.locator("#facts")).to_contain_text("All time")
    expect(page.locator("#cohort")).to_be_hidden()


@pytest.mark.parametrize(("path", "line"), [("/", "#facts"), ("/overlay", "#subtitle")])
def test_the_pages_count_down_to_the_start_the_end_and_the_next_start(stack, visit, season, path, line):
    define(stack, season, scheduled(HOUR, "7d", "5d"))
    start = datetime.fromisoformat(stack.http.get(f"/v1/leaderboards/{season}").json()["starts_at"]).timestamp()
    page = visit()
    page.clock.set_fixed_time(start - 125)
    page.goto(f"{stack.url}{path}?leaderboard={season}")
    for seconds, text in [
        (-125, "Starts in 2:05"),
        (HOUR, "Ends in 4 days"),
        (4 * DAY - 1, "Ends in 24:00:01"),
        (5 * DAY - 9, "Ends in 0:09"),
        (6 * DAY, "Next starts in 24:00:00"),
    ]:
        page.clock.set_fixed_time(start + seconds)
        expect(page.locator(line)).to_contain_text(text)


def test_a_calendar_period_counts_down_on_air_only_when_asked(stack, visit):
    page = visit(f"{stack.url}/overlay?leaderboard=global&countdown=on&subtitle=Finals")
    expect(page.locator("#subtitle")).to_contain_text("Finals · Ends in")
    page.goto(f"{stack.url}/overlay?leaderboard=global&subtitle=Finals")
    expect(page.locator("#subtitle")).to_have_text("Finals")
