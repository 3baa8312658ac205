"""Boards that are made and changed while pages are open, and more of them than one page lists."""

import pytest
from playwright.sync_api import expect

from tests.harness import eventually
from tests.pages.scenes import expect_lines, expect_status, headings, report

CONFIG = """
[boards.first]
windows = ["named"]
"""


def put_board(stack, name, **definition):
    stack.admin.put(f"/v1/boards/{name}?rebuild=true&wait=true", json=definition).raise_for_status()


@pytest.mark.parametrize("path", ["/?", "/overlay?stats=1&"])
def test_an_open_page_follows_its_boards_title_format_and_columns(stack, visit, season, path):
    laps = {"scoring": "best", "order": "lowest", "decimals": 3}
    put_board(stack, season, **laps)
    report(stack, season, {"a": "82.001"})
    page = visit(f"{stack.url}{path}leaderboard={season}")
    expect_lines(page, ["1 a 82.001"])
    put_board(stack, season, **laps, format="time")
    expect_lines(page, ["1 a 1:22.001"])
    put_board(stack, season, **laps, format="time", title="Time trial", tie_breakers=["-faults"])
    expect(page.locator("#title")).to_have_text("Time trial")
    eventually(lambda: headings(page) == ["Rank", "Player", "Faults", "Time"])
    expect_status(page, "Live")


def test_an_overlay_that_is_opened_before_its_board_is_made_starts_when_it_is(stack, visit, season):
    page = visit()
    with page.expect_console_message(lambda line: line.text.startswith("Rankcast overlay:")):
        page.goto(f"{stack.url}/overlay?leaderboard={season}:all-time")
    put_board(stack, season, windows=["all-time"])
    report(stack, season, {"a": 1})
    expect_lines(page, ["1 a 1"])


def test_a_bare_period_is_the_default_boards(stack, visit):
    report(stack, "first", {"a": 4}, season="spring")
    for path in ("/", "/overlay"):
        expect_lines(visit(f"{stack.url}{path}?leaderboard=spring"), ["1 a 4"])


def test_a_board_past_the_lists_first_page_is_shown_without_reading_the_list_whole(stack, visit):
    for number in range(30):
        put_board(stack, f"many-{number:02}", title=f"Level {number}", split_by=["team_id"])
    put_board(stack, "zz-teams", teams_of="many-29")
    report(stack, "many-29", {"a": {"points": 3, "team_id": "t1", "team_name": "Red Kites"}})
    page = visit()
    asked = set()
    page.on("request", lambda request: "/v1/boards" in request.url and asked.add(request.url.removeprefix(stack.url)))
    page.goto(f"{stack.url}/overlay?leaderboard=many-29&team_id=t1")
    expect(page.locator("#subtitle")).to_contain_text("Red Kites")
    assert asked == {"/v1/boards/many-29"}

    page.goto(f"{stack.url}/?leaderboard=many-29")
    expect(page.locator("#table .detail")).to_have_text("Red Kites")
    boards = page.get_by_label("Board", exact=True)
    expect(boards).to_have_value("many-29")
    expect(boards.get_by_role("option", name="Level 28")).to_have_count(0)
    boards.select_option(label="More boards…")
    boards.select_option(label="Level 28")
    expect(page.locator("#title")).to_have_text("Level 28")
