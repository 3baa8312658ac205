"""The page at /."""

import re

import pytest
from playwright.sync_api import expect

from tests.harness import eventually
from tests.pages.scenes import (
    AWKWARD_NAMES,
    expect_lines,
    expect_status,
    lines,
    record_glides,
    report,
    report_awkward_names,
    viewer_token,
)

CONFIG = """
[boards.race]
title = "The race"
windows = ["named"]

[boards.league]
title = "The league"
windows = ["monthly", "all-time"]
split_by = ["country"]
tie_breakers = ["wins"]

[boards.teams]
title = "The teams"
teams_of = "league"

[boards.old]
windows = ["monthly"]

[boards.years]
windows = ["monthly"]

[boards.fine]
decimals = 6
max_points = 9_000_000_000_000

[boards.secret]
private = true
"""

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
PLAYERS = 1100


def wait_searchable(stack, leaderboard, name):
    """Search reads the ledger, which may be behind the rankings."""
    eventually(lambda: stack.http.get(f"/v1/leaderboards/{leaderboard}/search", params={"name": name}).json())


@pytest.fixture(scope="module")
def league(stack):
    """Player n has rank n. Every third is French, and the even ones are red."""
    results = {
        f"p{n}": {
            "points": 5000 - n,
            "name": "Sergio Pérez" if n == 1050 else f"Player {n}",
            "country": "DE" if n % 3 else "FR",
            "team_id": "blue" if n % 2 else "red",
            "team_name": "Blues" if n % 2 else "Reds",
        }
        for n in range(1, PLAYERS + 1)
    }
    report(stack, "league", results)
    wait_searchable(stack, "league", "Sergio")
    return f"{stack.url}/?leaderboard=league"


def expect_first(page, line):
    eventually(lambda: lines(page)[:1] == [line])


def test_a_result_moves_a_row_and_the_page_recovers_after_a_gateway_restart(stack, visit):
    report(stack, "race", {"ada": 10, "bo": 5, "cy": 1})
    page = visit(stack.url)
    expect_lines(page, ["1 ada 10", "2 bo 5", "3 cy 1"])
    expect_status(page, "Live")
    record_glides(page)

    report(stack, "race", {"bo": 7})
    expect(page.locator('#table [data-player="bo"].changed .gain')).to_have_text("+7")
    expect_lines(page, ["1 bo 12", "2 ada 10", "3 cy 1"])
    expect(page.locator('#table [data-player="bo"] .arrow.up')).to_have_text("1")
    assert sorted(page.evaluate("glides")) == ["ada", "bo"]

    stack["gateway"].kill()
    expect_status(page, "Reconnecting")
    assert lines(page) == ["1 bo 12", "2 ada 10", "3 cy 1"]
    stack["gateway"].start()
    stack.wait_ready()
    report(stack, "race", {"cy": 20})
    expect_lines(page, ["1 cy 21", "2 bo 12", "3 ada 10"])
    expect_status(page, "Live")


def test_pages_splits_periods_and_teams_are_each_a_link(league, visit):
    page = visit(league)
    expect(page.locator("#table .row")).to_have_count(100)
    expect(page.locator("#facts")).to_contain_text("1,100 players")
    expect(page.locator("#table .detail").first).to_contain_text("Blues")
    page.get_by_role("button", name="Next").click()
    expect_first(page, "101 Player 101 4,899")
    page.get_by_label("Ranking").select_option(label="France")
    expect_first(page, "1 Player 3 4,997")
    page.get_by_label("Period").select_option(label="All time")
    expect(page.locator("#facts")).to_contain_text("All time · France")
    page.reload()
    expect_first(page, "1 Player 3 4,997")
    page.get_by_role("link", name="The teams").click()
    blue, red = (sum(5000 - n for n in range(first, PLAYERS + 1, 2)) for first in (1, 2))
    expect_lines(page, [f"1 Blues {blue:,}", f"2 Reds {red:,}"])
    page.go_back()
    expect_first(page, "1 Player 3 4,997")

    page.goto(f"{league}&page=11")
    expect_first(page, "1001 Player 1001 3,999")
    expect(page.get_by_role("button", name="Next")).to_be_disabled()


def test_a_player_is_found_and_followed_with_the_keyboard_alone(league, visit):
    page = visit(league)
    expect_first(page, "1 Player 1 4,999")
    page.keyboard.press("/")
    page.keyboard.type("sergio pe")
    expect(page.locator("#matches a")).to_have_text(["Sergio Pérez#1050"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#follow-place")).to_contain_text("1,050 of 1,100")
    expect(page.locator("#follow-gap")).to_contain_text("1 behind")
    expect(page).to_have_url(re.compile("player=p1050"))
    page.get_by_role("button", name="Show in table").press("Enter")
    expect(page.locator("#table .followed .name")).to_be_focused()
    expect(page.locator("#table .followed")).to_be_in_viewport()

    page.get_by_label("Find a player").fill("p7")
    page.keyboard.press("Enter")
    expect(page.locator("#follow-name")).to_have_text("Player 7")


def test_a_player_followed_by_link_appears_and_is_overtaken(stack, visit):
    page = visit(f"{stack.url}/?leaderboard=race:follow&player=me")
    expect(page.locator("#follow-gap")).to_contain_text("Not on this leaderboard yet")
    report(stack, "race", {"me": 3}, season="follow")
    expect_lines(page, ["1 me 3"], "#neighbours")
    page.locator("#table .name").focus()
    report(stack, "race", {"you": 4}, season="follow")
    expect_lines(page, ["1 you 4", "2 me 3"], "#neighbours")
    expect(page.locator("#table .followed .name")).to_be_focused()


def test_a_pause_holds_the_table_and_reduced_motion_stops_the_gliding(stack, visit):
    report(stack, "race", {"a": 2, "b": 1}, season="pause")
    page = visit(reduced_motion="reduce")
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.goto(f"{stack.url}/?leaderboard=race:pause")
    expect_lines(page, ["1 a 2", "2 b 1"])
    record_glides(page)
    page.get_by_role("button", name="Pause").click()
    expect_status(page, "Paused")
    report(stack, "race", {"b": 76}, season="pause")
    eventually(lambda: lines(page) and any('"score":77' in frame for frame in frames))
    assert lines(page) == ["1 a 2", "2 b 1"]
    page.get_by_role("button", name="Pause").click()
    assert lines(page) == ["1 b 77", "2 a 2"]
    assert page.evaluate("glides") == []


def test_an_empty_period_links_to_one_with_results_which_ends_as_final(stack, visit):
    report(stack, "old", {"a": 1}, season="2021-03")
    eventually(
        lambda: any(board["periods"] for board in stack.http.get("/v1/boards").json() if board["board"] == "old")
    )
    page = visit(f"{stack.url}/?leaderboard=old")
    page.locator("#empty").get_by_role("link", name="March 2021").click()
    expect_lines(page, ["1 a 1"])
    for change, status in [("freeze", "Frozen"), ("unfreeze", "Live"), ("close", "Final")]:
        stack.admin.post(f"/v1/leaderboards/old:2021-03/{change}").raise_for_status()
        expect_status(page, status)
    assert lines(page) == ["1 a 1"]


def test_the_table_stays_and_says_updating_while_rankings_cannot_be_read(stack, visit):
    report(stack, "race", {"a": 1}, season="stale")
    page = visit(f"{stack.url}/?leaderboard=race:stale")
    expect_lines(page, ["1 a 1"])
    stack["redis"].pause()
    try:
        expect_status(page, "Updating")
        assert lines(page) == ["1 a 1"]
    finally:
        stack["redis"].resume()
    expect_status(page, "Live")


def test_the_page_stays_live_where_websockets_are_blocked(stack, relay, visit):
    relay.blocks_websockets = True
    page = visit(f"{relay.url}/?leaderboard=race:blocked")
    expect(page.locator("#empty")).to_contain_text("No results here yet")
    report(stack, "race", {"a": 1}, season="blocked")
    expect_lines(page, ["1 a 1"])
    expect_status(page, "Live")
    assert relay.upgrades == 0


def test_a_phone_that_wakes_with_a_dead_socket_reconnects_before_the_watchdog_would(stack, relay, visit):
    page = visit(f"{relay.url}/?leaderboard=race:asleep", **PHONE)
    expect_status(page, "Live")
    relay.go_silent()
    report(stack, "race", {"a": 1}, season="asleep")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#table .row")).to_have_count(1, timeout=15_000)


def test_a_private_or_unknown_board_says_why_and_a_token_opens_it(stack, visit):
    report(stack, "secret", {"a": 1})
    page = visit(f"{stack.url}/?leaderboard=nowhere:2021-03")
    expect(page.locator("#empty")).to_contain_text("nowhere")
    page.goto(f"{stack.url}/?leaderboard=secret")
    expect(page.locator("#empty")).to_contain_text("token")
    page.goto(f"{stack.url}/?leaderboard=secret&token={viewer_token(stack, 'secret')}")
    expect_lines(page, ["1 a 1"])


def test_a_score_is_shown_digit_for_digit_in_the_viewers_locale(stack, visit):
    report(stack, "fine", {"a": "8999999999999.999998"})
    page = visit(f"{stack.url}/?leaderboard=fine", locale="de-DE")
    expect_lines(page, ["1 a 8.999.999.999.999,999998"])
    report(stack, "fine", {"a": "0.000001"})
    expect(page.locator("#table .gain")).to_have_text("+0,000001")
    expect_lines(page, ["1 a 8.999.999.999.999,999999"])


def test_names_stay_text_and_fit_a_phone(stack, visit):
    report_awkward_names(stack, "race", season="names")
    page = visit(f"{stack.url}/?leaderboard=race:names", **PHONE)
    expect(page.locator("#table .name")).to_have_text(AWKWARD_NAMES)
    page.get_by_label("Find a player").fill("<img")
    page.locator("#matches a").tap()
    expect(page.locator("#follow-name")).to_have_text(AWKWARD_NAMES[0])
    expect(page.locator("#neighbours .name")).to_have_text(AWKWARD_NAMES[:3])
    assert page.locator("main img, main script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


@pytest.mark.parametrize(
    "screen", [{"color_scheme": "dark"}, {"color_scheme": "light", **PHONE}], ids=["dark", "phone"]
)
def test_axe_finds_nothing_serious(league, visit, serious_faults, screen):
    page = visit(f"{league}&country=FR&page=4&player=p903", reduced_motion="reduce", **screen)
    expect(page.locator("#table .followed")).to_be_attached()
    expect(page.locator("#neighbours .row")).to_have_count(5)
    page.get_by_label("Find a player").fill("sergio")
    expect(page.locator("#matches a")).to_have_count(1)
    assert serious_faults(page) == []


def test_an_exact_name_comes_before_longer_ones_however_low_it_ranks_and_no_table_is_downloaded(stack, visit):
    results = {f"m{n}": {"points": 9000 - n, "name": f"Maxwell {n}"} for n in range(1, 5010)}
    report(stack, "race", results | {"low": {"points": 1, "name": "Max"}}, season="max")
    eventually(lambda: stack.http.get("/v1/leaderboards/race:max/search?name=max").text.count('"low"'))
    page = visit()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{stack.url}/?leaderboard=race:max")
    expect(page.locator("#table .row")).to_have_count(100)
    page.get_by_label("Find a player").fill("Max")
    expect(page.locator("#matches a").first).to_have_text("Max#5010")
    page.keyboard.press("Enter")
    expect(page.locator("#follow-name")).to_have_text("Max")
    assert [url for url in asked if "/top" in url] == []


def test_the_card_charts_a_players_rank_by_period_and_the_open_one_moves(stack, visit):
    for month, points in [("01", 1), ("02", 9), ("04", 4)]:
        report(stack, "years", {"me": points, "one": 5, "other": 3}, season=f"2021-{month}")
    eventually(lambda: len(stack.http.get("/v1/boards/years/players/me/history").json()) == 3)
    page = visit(f"{stack.url}/?leaderboard=years:2021-04&player=me")
    expect(page.locator("#form g")).to_have_attribute("data-ranks", "3,1,2")
    expect(page.locator("#form .plot-times .tick")).to_have_text(["Jan", "Feb", "Apr"])
    report(stack, "years", {"me": 2}, season="2021-04")
    expect(page.locator("#form g")).to_have_attribute("data-ranks", "3,1,1")


def test_a_private_boards_link_keeps_its_token_and_says_so_and_a_public_ones_drops_it(stack, visit):
    token = viewer_token(stack, "secret")
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{stack.url}/?leaderboard=secret&player=a&token={token}")
    page.get_by_role("button", name="Copy private link").click()
    expect(page.locator("#follow-note")).to_contain_text("with your token")
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    page.goto(f"{stack.url}/?leaderboard=race&player=a&token={token}")
    expect(page.locator("#title")).to_have_text("The race")
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#follow-note")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == f"{stack.url}/?leaderboard=race&player=a"


def test_an_expired_token_leaves_the_public_boards_open(league, stack, visit):
    page = visit(f"{league}&token={viewer_token(stack, 'secret', seconds=-60)}")
    expect_first(page, "1 Player 1 4,999")
    expect_status(page, "Live")


def test_a_reload_and_the_back_button_keep_the_scroll_position(league, visit):
    page = visit(league)
    expect(page.locator("#table .row")).to_have_count(100)
    page.evaluate("scrollTo(0, 2345)")
    page.reload()
    page.wait_for_function("() => scrollY === 2345")
    page.get_by_role("button", name="Next").scroll_into_view_if_needed()
    at_the_end = page.evaluate("scrollY")
    page.get_by_role("button", name="Next").click()
    expect_first(page, "101 Player 101 4,899")
    assert page.evaluate("scrollY") == 0
    page.go_back()
    page.wait_for_function("(wanted) => scrollY === wanted", arg=at_the_end)


def test_the_card_of_an_absent_player_says_why_and_promises_no_score(league, stack, visit):
    page = visit(f"{league}&country=FR&player=p1")
    expect(page.locator("#follow-gap")).to_have_text("Not in the ranking of France. See their place in Germany")
    page.get_by_role("link", name="See their place").click()
    expect(page.locator("#follow-place")).to_contain_text("1 of 734")

    report(stack, "race", {"a": 1}, season="over")
    page.goto(f"{stack.url}/?leaderboard=race:over&player=b")
    expect(page.locator("#follow-gap")).to_have_text("Not on this leaderboard yet.")
    stack.admin.post("/v1/leaderboards/race:over/close").raise_for_status()
    expect(page.locator("#follow-gap")).to_have_text("No result in this period, which is over.")


def test_changing_board_or_period_during_an_outage_leaves_nothing_of_the_last_one(league, relay, visit):
    page = visit(f"{relay.url}/?leaderboard=league")
    expect(page.locator("#facts")).to_contain_text("1,100 players")
    expect_first(page, "1 Player 1 4,999")
    relay.go_down()
    expect_status(page, "Reconnecting")
    page.get_by_label("Period").select_option(label="All time")
    assert (lines(page), page.locator("#facts").text_content()) == ([], "")
    page.get_by_role("link", name="The teams").click()
    expect(page.locator("#title")).to_have_text("The teams")
    assert (lines(page), page.locator("#facts").text_content()) == ([], "")
    expect(page.locator("#pages")).to_be_hidden()
    relay.down = False
    expect(page.locator("#table .name")).to_have_text(["Blues", "Reds"])


def test_a_double_click_on_next_turns_the_page_and_follows_nobody(league, visit):
    page = visit(league)
    page.get_by_role("button", name="Next").dblclick(delay=60)
    expect_first(page, "101 Player 101 4,899")
    assert page.url == f"{league}&page=2"
