"""The name gets room first, on every screen."""

import json

import pytest
from playwright.sync_api import expect

from tests.pages.scenes import (
    LONG_NAMES,
    LONG_STATS,
    SCREENS,
    expect_readable,
    expect_whole,
    headings,
    report,
    report_long_names,
)

CONFIG = f"""
[boards.cup]
title = "Intercontinental Masters Grand Final"
windows = ["named"]
tie_breakers = {json.dumps(LONG_STATS)}

[boards.teams]
title = "Skyline Arena teams"
teams_of = "cup"

[boards.sprint]
title = "Rooftop sprint, best time"
"""

ALL_HEADINGS = ["Wins", "Eliminations", "Damage dealt", "Goal difference", "Headshots", "Revives"]


@pytest.fixture(scope="module")
def site(stack):
    report_long_names(stack, "cup")
    return stack.url


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})


@pytest.mark.parametrize(
    "query", ["", "stats=2", "layout=table", "layout=table&stats=6", "player=p2", "player=p2&stats=1", "width=10"]
)
def test_the_overlay_shows_every_name_whole(site, visit, query):
    page = visit(f"{site}/overlay?motion=off&{query}")
    expect(page.locator(".name")).to_have_text(LONG_NAMES)
    for width, height in SCREENS:
        resize(page, width, height)
        expect_readable(page)
    expect_whole(page, "#title")


def test_the_panel_grows_for_its_columns_and_they_give_way_only_in_a_small_frame(site, visit):
    page = visit(f"{site}/overlay?layout=table&stats=6", viewport={"width": 1920, "height": 1080})
    expect(page.locator(".head > div:visible")).to_have_text(["Rank", "Player", *ALL_HEADINGS, "Score"])
    expect_whole(page, ".detail")
    resize(page, 390, 844)
    expect(page.get_by_role("columnheader", name="Revives")).to_be_hidden()


def test_a_tower_has_headings_once_it_has_columns(site, visit):
    page = visit(f"{site}/overlay?stats=2")
    expect(page.locator(".head > div:visible")).to_have_text(["Rank", "Player", *ALL_HEADINGS[:2], "Score"])
    page.goto(f"{site}/overlay")
    expect(page.locator(".name")).to_have_text(LONG_NAMES)
    assert headings(page) == []


def test_a_font_that_a_mixer_injects_later_is_measured_again(site, visit):
    page = visit(f"{site}/overlay?motion=off&stats=1")
    expect_readable(page)
    page.add_style_tag(content=":root { --rc-font: monospace; } #panel { letter-spacing: 0.2em; }")
    expect_readable(page)


@pytest.mark.parametrize("path", ["/overlay?motion=off&", "/?"])
def test_a_gain_takes_no_room_from_the_scorers_name(stack, visit, season, path):
    report_long_names(stack, "cup", season=season)
    page = visit(reduced_motion="reduce", viewport={"width": 1920, "height": 1080})
    page.clock.install()
    page.goto(f"{stack.url}{path}leaderboard=cup:{season}")
    expect(page.locator("#table .name")).to_have_text(LONG_NAMES)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3)  # The gain stays while the clock stands.
    report(stack, "cup", {"p2": 12_345}, season=season)
    expect_whole(page, "#table .changed .gain")
    expect_readable(page)


def test_the_spectator_page_shows_every_name_and_every_board(site, visit):
    page = visit(f"{site}/?player=p2", reduced_motion="reduce")
    expect(page.locator("#table .name")).to_have_text(LONG_NAMES)
    expect(page.locator("#boards a")).to_have_count(3)
    for width, height in SCREENS:
        resize(page, width, height)
        for table in ("#table", "#neighbours"):
            page.locator(table).scroll_into_view_if_needed()
            expect_readable(page, table)
        expect_whole(page, "#boards a")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert headings(page)[:4] == ["Rank", "Player", *ALL_HEADINGS[:2]]
