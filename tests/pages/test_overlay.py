"""The page at /overlay."""

import random
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.harness import eventually
from tests.pages.scenes import (
    AWKWARD_NAMES,
    STATIC,
    expect_lines,
    expect_status,
    lines,
    report,
    report_awkward_names,
    viewer_token,
)

CONFIG = """
[boards.race]
title = "The race"
windows = ["named"]
split_by = ["group"]
tie_breakers = ["wins"]

[boards.laps]
scoring = "best"
order = "lowest"
decimals = 3

[boards.late]
delay = 600

[boards.league]
windows = ["named"]
split_by = ["team_id"]

[boards.teams]
teams_of = "league"
"""

ENDLESS_NAMES = ["W" * 200, "محمد بن عبد الرحمن بن خالد الهاشمي القرشي الطويل جدا", "長い名前の選手" * 8, "שרה כהן 7"]


@pytest.fixture(scope="module")
def field(stack):
    """Player n has rank n. The even ones are in group B."""
    report(stack, "race", {f"p{n}": {"points": 100 - n, "group": "BA"[n % 2]} for n in range(1, 26)})
    return f"{stack.url}/overlay"


def ranks(*numbers):
    return [f"{n} p{n} {100 - n}" for n in numbers]


def is_blank(page):
    picture = page.screenshot(omit_background=True)
    page.goto("about:blank")
    return picture == page.screenshot(omit_background=True)


def test_the_tower_shows_the_default_board_on_a_transparent_page(field, visit):
    page = visit(field)
    expect_lines(page, ranks(*range(1, 11)))
    expect(page.locator("#title")).to_have_text("The race")
    corner = {"clip": {"x": 800, "y": 0, "width": 400, "height": 700}, "omit_background": True}
    beside_the_tower = page.screenshot(**corner)
    assert not is_blank(page)
    assert beside_the_tower == page.screenshot(**corner)


def test_a_split_an_offset_and_a_player_choose_the_rows(field, visit):
    page = visit(f"{field}?group=B&limit=2&offset=1")
    expect_lines(page, ["2 p4 96", "3 p6 94"])
    page.goto(f"{field}?player=p12&around=1")
    expect_lines(page, ranks(11, 12, 13))
    expect(page.locator(".followed .name")).to_have_text("p12")
    expect(page.locator("#footer")).to_contain_text("12 of 25")


def test_the_full_screen_table_pages_itself_round(field, visit):
    page = visit()
    page.clock.install()
    page.goto(f"{field}?layout=table&rows=10&seconds=600")
    for first, last in [(1, 10), (11, 20), (21, 25), (1, 10)]:
        expect_lines(page, ranks(*range(first, last + 1)))
        page.clock.fast_forward(600_000)


def test_rows_end_in_the_order_given_however_they_are_shuffled(field, visit):
    chance = random.Random(7)
    orders = [chance.sample("abcdefgh", chance.randrange(9)) for _ in range(200)]
    drawn = visit(field).evaluate(
        """(orders) => {
          const table = new RankcastUI.Table(document.body.appendChild(document.createElement("div")));
          return orders.map((ids) => {
            table.show(ids.map((id, index) => ({ rank: index + 1, player_id: id, name: id, score: 0 })));
            return Array.from(table.body.children, (row) => row.dataset.player);
          });
        }""",
        orders,
    )
    assert drawn == orders


def test_a_brand_restyles_it_by_parameter_or_by_css_variable(field, visit):
    page = visit(f"{field}?theme=light&accent=ffd400&title=Grand+final")
    expect(page.locator("#title")).to_have_text("Grand final")
    expect(page.locator("#header")).to_have_css("background-color", "rgb(255, 212, 0)")
    expect(page.locator("#title")).to_have_css("color", "rgb(11, 13, 24)")
    expect(page.locator("#panel")).to_have_css("background-color", "rgb(252, 252, 255)")
    page.add_style_tag(content=":root { --rc-background: rgb(1, 2, 3); }")
    expect(page.locator("#panel")).to_have_css("background-color", "rgb(1, 2, 3)")


def test_a_lap_time_counts_down_to_its_new_value_and_that_is_a_gain(stack, visit):
    report(stack, "laps", {"a": "83.4", "b": "85"})
    page = visit(f"{stack.url}/overlay?leaderboard=laps&format=time")
    expect_lines(page, ["1 a 1:23.400", "2 b 1:25.000"])
    page.evaluate("""() => {
      const score = document.querySelector('[data-player="b"] .score');
      window.steps = [];
      new MutationObserver(() => steps.push(score.textContent)).observe(score, { childList: true });
    }""")
    report(stack, "laps", {"b": "82.001"})
    expect_lines(page, ["1 b 1:22.001", "2 a 1:23.400"])
    expect(page.locator('[data-player="b"]')).to_have_attribute("data-change", "gain")
    expect(page.locator('[data-player="a"] .arrow.down')).to_have_text("1")
    steps = page.evaluate("steps")
    assert len(steps) > 1
    assert steps == sorted(steps, reverse=True)


@pytest.mark.parametrize("layout", ["limit=40", "layout=table", "player=n0"])
def test_any_name_stays_text_and_everything_fits_from_800x600_to_4k(stack, visit, layout):
    report_awkward_names(stack, "race", season="names", match_id="awkward")
    results = {
        f"n{n}": {"points": 900_000_000 - n, "name": ENDLESS_NAMES[n % 4]}
        for n in range(4 if "table" in layout else 30)
    }
    report(stack, "race", results, season="names", match_id=f"long-{len(results)}")
    page = visit(f"{stack.url}/overlay?leaderboard=race:names&motion=off&{layout}")
    expect(page.locator(".name").first).to_have_text(ENDLESS_NAMES[0])
    for width, height in [(800, 600), (3840, 2160)]:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function("""() => {
          const box = (parent, selector) => parent.querySelector(selector).getBoundingClientRect();
          const panel = box(document, "#panel");
          const inFrame = panel.left >= 0 && panel.top >= 0 && panel.right <= innerWidth && panel.bottom <= innerHeight;
          return inFrame && panel.width > innerWidth / 10 && [...document.querySelectorAll(".row")].every((row) =>
            box(row, ".name").right <= box(row, ".score").left && box(row, ".score").right <= panel.right);
        }""")
    page.goto(f"{stack.url}/overlay?leaderboard=race:names&player={quote(AWKWARD_NAMES[0])}&around=3")
    expect(page.locator(".name")).to_contain_text(AWKWARD_NAMES)
    assert page.locator("#panel img, #panel script").count() == 0


@pytest.mark.parametrize("query", ["theme=purple", "leaderboard=nowhere:x", "layout=player", "token=a.b.c"])
def test_a_wrong_url_leaves_the_picture_transparent(field, visit, query):
    page = visit()
    with page.expect_console_message(lambda line: line.text.startswith("Rankcast overlay:")):
        page.goto(f"{field}?{query}")
    assert is_blank(page)


def test_the_last_table_outlasts_an_outage_and_a_reload_during_it(stack, relay, visit):
    report(stack, "race", {"a": 2, "b": 1}, season="outage")
    page = visit(f"{relay.url}/overlay?leaderboard=race:outage", service_workers="allow")
    expect_lines(page, ["1 a 2", "2 b 1"])
    page.wait_for_function("navigator.serviceWorker.ready.then(() => true)")
    relay.go_down()
    expect_status(page, "Updating")
    on_air = page.locator("body").inner_text()
    page.reload()
    expect_lines(page, ["1 a 2", "2 b 1"])
    assert page.locator("body").inner_text() == on_air
    report(stack, "race", {"b": 5}, season="outage")
    relay.down = False
    expect_lines(page, ["1 b 6", "2 a 2"])
    expect_status(page, "Live")


def test_a_local_file_opened_before_the_server_waits_blank_and_then_remembers(stack, relay, visit):
    report(stack, "race", {"a": 2}, season="local")
    relay.go_down()
    address = f"{(STATIC / 'overlay.html').as_uri()}?server={relay.url}&leaderboard=race:local"
    page = visit()
    with page.expect_console_message(lambda line: "does not answer" in line.text):
        page.goto(address)
    expect(page.locator("#panel")).to_be_hidden()
    relay.down = False
    expect_lines(page, ["1 a 2"])
    relay.go_down()
    page.reload()
    expect_lines(page, ["1 a 2"])


def test_what_a_live_token_saw_is_not_remembered_for_the_audience(stack, relay, visit):
    report(stack, "late", {"a": 2})
    address = f"{(STATIC / 'overlay.html').as_uri()}?server={relay.url}&leaderboard=late"
    page = visit(f"{address}&token={viewer_token(stack, 'late', live=True)}")
    expect_lines(page, ["1 a 2"])
    relay.go_down()
    page.goto(address)
    assert lines(page) == []
    relay.down = False
    expect(page.locator("#empty")).to_have_text("Waiting for the first results")


def test_an_expired_live_token_keeps_its_last_table_as_updating_and_never_shows_the_delayed_one(stack, relay, visit):
    report(stack, "late", {"a": 2}, season="2021-03")
    page = visit()
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.goto(f"{relay.url}/overlay?leaderboard=late:2021-03&token={viewer_token(stack, 'late', 8, live=True)}")
    expect_lines(page, ["1 a 2"])
    expect_status(page, "Updating")

    frames.clear()
    relay.go_down()
    relay.down = False
    eventually(lambda: lines(page) and any("unauthorized" in frame for frame in frames))
    assert not any('"update"' in frame for frame in frames)
    assert (lines(page), page.locator("#status").text_content()) == (["1 a 2"], "Updating")
    page.reload()
    expect_lines(page, ["1 a 2"])
    expect_status(page, "Updating")


@pytest.mark.parametrize("blocks_websockets", [False, True])
def test_an_expired_token_that_a_public_board_never_needed_does_no_harm(field, stack, relay, visit, blocks_websockets):
    relay.blocks_websockets = blocks_websockets
    page = visit(f"{relay.url}/overlay?leaderboard=race&limit=2&token={viewer_token(stack, 'race', -60, live=True)}")
    expect_lines(page, ranks(1, 2))
    expect_status(page, "Live")


@pytest.mark.parametrize(
    ("font", "first"),
    [("Source Sans 3", '"Source Sans 3"'), ("'Exo 2', serif", '"Exo 2", serif'), ('a";}b', '"a\\";}b"')],
)
def test_a_font_of_any_name_is_used_and_falls_back_on_the_themes(field, visit, font, first):
    page = visit(f"{field}?font={quote(font)}")
    family = page.locator(".name").first.evaluate("(name) => getComputedStyle(name).fontFamily")
    assert family.startswith(f"{first}, Inter")


@pytest.mark.parametrize(
    "brand", ["background=ffffff", "background=navy&theme=light", "text=000000", "background=oklch(0.95 0.05 90)"]
)
def test_one_colour_of_a_brand_is_enough_for_text_that_can_be_read(field, visit, brand):
    page = visit(f"{field}?limit=3&motion=off&{brand}")
    expect_lines(page, ranks(1, 2, 3))
    shades = page.evaluate(
        """() => [["#panel", "backgroundColor"], [".name", "color"]].map(([selector, property]) => {
          const canvas = document.createElement("canvas").getContext("2d");
          canvas.fillStyle = getComputedStyle(document.querySelector(selector))[property];
          canvas.fillRect(0, 0, 1, 1);
          return canvas.getImageData(0, 0, 1, 1).data[1];
        })"""
    )
    assert abs(shades[0] - shades[1]) > 200


def test_the_subtitle_names_a_team_and_a_season_but_not_the_unnamed_one(stack, visit):
    player = {"a": {"points": 1, "team_id": "t_17", "team_name": "Red Kites"}}
    report(stack, "league", player)
    report(stack, "league", player, season="spring-split")
    page = visit(f"{stack.url}/overlay?leaderboard=league")
    expect_lines(page, ["1 a 1"])
    expect(page.locator("#subtitle")).to_be_hidden()
    page.goto(f"{stack.url}/overlay?leaderboard=league:spring-split&team_id=t_17")
    expect(page.locator("#subtitle")).to_have_text("Spring split · Red Kites")


def test_the_example_widget_shows_the_first_board_whatever_its_name(field, stack, visit, tmp_path):
    example = (STATIC.parent / "examples" / "widget.html").read_text()
    (tmp_path / "widget.html").write_text(example.replace("http://127.0.0.1:8000", stack.url))
    page = visit((tmp_path / "widget.html").as_uri())
    expect(page.locator("tbody td:nth-child(2)")).to_have_text(["p1", "p2", "p3", "p4", "p5"])
