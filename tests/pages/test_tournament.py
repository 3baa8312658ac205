"""A tournament's show, on the overlay and the spectator page."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.harness import eventually
from tests.pages.scenes import SCREENS, expect_lines, expect_readable, expect_whole, headings, report, table_order

CONFIG = """
[boards.final]
windows = ["named"]
scoring = "tournament"
points = { placement = [10, 6, 3], kills = 1 }
stats = ["damage"]
tie_breakers = ["@countback"]
discard = 1
match_point = 20
zones = [{ name = "Finals", top = 2 }, { name = "Out", bottom = 1 }]

[boards.teams]
teams_of = "final"

[boards.ladder]
windows = ["named"]
tie_breakers = ["fastest:min"]
zones = [{ name = "Gold", min_score = 900 }]
"""

NAMES = {"a": "Natus Vincere Junior", "b": "Borussia Mönchengladbach", "c": "Tidal", "d": "Static"}
PAGES = {"overlay": "/overlay?layout=table&columns=matches,kills&arrows=match&motion=off&", "spectator": "/?"}


def picture(width, height):
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"/>'
    return f"data:image/svg+xml,{quote(drawing)}"


def play(stack, season, number, order, kills=0, **match):
    """Reports a match in which the players finish in this order. The winner has the kills."""
    results = []
    for place, player in enumerate(order, 1):
        team = {"team_id": f"team-{player}", "team_name": NAMES[player], "team_avatar": picture(300, 100)}
        stats = {"kills": kills if place == 1 else 0}
        results.append({"player_id": player, "name": NAMES[player], "placement": place, "stats": stats} | team)
    match |= {"board": "final", "season": season, "match_id": f"{season}-game-{number}", "results": results}
    answer = stack.reporter.post("/v1/scores?wait=true", json=match | {"occurred_at": f"2026-01-0{number}T12:00:00Z"})
    assert answer.status_code == 200, answer.text


@pytest.fixture(scope="module")
def three_matches(stack):
    """Without each one's worst match: b has 22, a 16, c 9 and d 3. Before the last, a led b, then c and d."""
    play(stack, "three", 1, "abcd", kills=0)
    play(stack, "three", 2, "bacd")
    play(stack, "three", 3, "bcda", kills=2)
    return "leaderboard=final:three"


def cells(page, player):
    """A row's match columns: `(3)` is discarded, `10*` won, and `4~` live."""
    shapes = {"discarded": "({})", "won": "{}*", "live": "{}~", "live discarded": "({}~)", "": "{}"}
    found = page.locator(f'#table [data-player="{player}"] .match:visible').evaluate_all(
        "(cells) => cells.map((cell) => [cell.dataset.mark, cell.textContent])"
    )
    return " ".join(shapes[mark].format(text) for mark, text in found)


def expect_cells(page, player, wanted):
    def shown():
        assert cells(page, player) == wanted

    eventually(shown)


@pytest.mark.parametrize("path", PAGES.values(), ids=PAGES)
def test_the_table_has_cut_lines_match_columns_discards_and_a_badge(stack, three_matches, visit, path):
    page = visit(f"{stack.url}{path}{three_matches}", viewport={"width": 1920, "height": 1080}, reduced_motion="reduce")
    expect_lines(page, [f"1 {NAMES['b']} 22", f"2 {NAMES['a']} 16", "3 Tidal 9", "4 Static 3"])
    assert table_order(page) == ["b", "a", "Finals", "c", "Out", "d"]
    assert headings(page)[:6] == ["Rank", "Player", "M1", "M2", "M3", "Kills"]
    assert [cells(page, player) for player in "bac"] == ["(6) 10* 12*", "10* 6 (0)", "(3) 3 6"]
    expect(page.locator('[data-mark="discarded"] span').first).not_to_have_css("background-image", "none")
    expect(page.locator("#table .honour")).to_have_text(["Match point", "", "", ""])
    expect_whole(page, "#table .honour:not(:empty)")
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        expect_readable(page)


@pytest.mark.parametrize("path", PAGES.values(), ids=PAGES)
def test_an_arrow_shows_the_last_matchs_move_from_the_start_and_stays(stack, visit, season, path):
    play(stack, season, 1, "abc")
    play(stack, season, 2, "cabd", kills=5)
    page = visit()
    page.clock.install()
    page.goto(f"{stack.url}{path}leaderboard=final:{season}")
    arrows = "(all) => all.map((arrow) => arrow.className + arrow.textContent)"
    expect(page.locator("#table .row")).to_have_count(4)
    page.clock.fast_forward(20_000)
    assert page.locator("#table .arrow").evaluate_all(arrows) == ["arrow up2", "arrow down1", "arrow down1", "arrow"]


def test_live_points_show_until_the_match_is_final_and_only_then_crown_a_champion(stack, visit, season):
    play(stack, season, 1, "ab", kills=15)
    table = visit(f"{stack.url}{PAGES['overlay']}leaderboard=final:{season}")
    tower = visit(f"{stack.url}/overlay?leaderboard=final:{season}")
    expect_cells(table, "a", "25*")
    play(stack, season, 2, "ab", provisional=1)
    expect_cells(table, "a", "25* (10~)")
    play(stack, season, 2, "ab", kills=20, provisional=2)
    expect_cells(table, "a", "(25) 30~")
    expect(table.locator('.head [data-mark="live"]')).to_have_text("M2")
    expect(tower.locator(".live-points:visible")).to_have_text(["+30", "+6"])
    expect_whole(tower, ".live-points")
    expect(tower.locator(".honour").first).to_have_text("Match point")

    play(stack, season, 2, "ab", kills=21)
    expect_cells(table, "a", "(25) 31*")
    expect(tower.locator(".honour")).to_have_text(["Champion", ""])
    expect(tower.locator(".live-points")).to_have_text(["", ""])


@pytest.mark.parametrize("path", ["/overlay?", "/?"])
def test_team_logos_and_a_sponsors_logo_are_shown_uncropped(stack, three_matches, visit, path):
    page = visit(f"{stack.url}{path}leaderboard=teams:three&logo={quote(picture(900, 100))}")
    expect(page.locator("#table .avatar.pictured:visible")).to_have_count(4)
    expect(page.locator("#table .avatar").first).to_have_css("border-radius", "0px")
    for logo in (page.locator("#table .avatar img").first, page.locator("#sponsor img")):
        expect(logo).to_be_in_viewport(ratio=0.99)
        expect(logo).to_have_css("object-fit", "contain")


def test_a_logo_that_does_not_load_and_a_column_that_the_board_lacks_leave_no_trace(stack, three_matches, visit):
    page = visit()
    with page.expect_response("**/missing.png"):
        page.goto(f"{stack.url}/overlay?{three_matches}&columns=played,assists&logo={stack.url}/missing.png")
    expect(page.locator(".head > div:visible")).to_have_text(["Rank", "Player", "Played", "Score"])
    expect(page.locator("#sponsor")).to_be_hidden()


def test_a_zone_without_a_line_on_screen_is_named_below_and_a_value_never_given_is_a_dash(stack, visit):
    report(stack, "ladder", {"x": {"points": 950, "tie_breakers": {"fastest": 61}}, "y": 900, "z": 5})
    page = visit(f"{stack.url}/overlay?leaderboard=ladder&limit=2&stats=1")
    expect(page.locator("#footer")).to_have_text("Gold")
    expect(page.locator(".row .stat")).to_have_text(["61", "\N{EN DASH}"])


@pytest.mark.parametrize(
    ("ids", "wanted"),
    [
        (["R1", "R2"], ["R1", "R2"]),
        (["1988-09-germany", "1988-10-hungary"], ["M9", "M10"]),
        (["2027-spa", "2027-monza"], ["SPA", "MON"]),
    ],
)
def test_a_matchs_heading_is_the_telling_part_of_its_id(stack, visit, ids, wanted):
    assert visit(f"{stack.url}/overlay").evaluate("RankcastUI.matchHeadings", ids) == wanted


def test_the_chart_draws_each_entrants_rank_after_each_match_and_follows_the_next(stack, visit, season, serious_faults):
    tables = []
    for number, order in enumerate(["abc", "cabd", "dbca"], 1):
        play(stack, season, number, order, kills=4 * number)
        rows = stack.http.get(f"/v1/leaderboards/final:{season}/top").json()
        tables.append({row["player_id"]: row["rank"] for row in rows})
        if number == 1:
            page = visit(f"{stack.url}/?leaderboard=final:{season}", reduced_motion="reduce")
            page.get_by_role("link", name="Match by match").click()
        expect(page.locator("#chart .plot-times")).to_contain_text(f"M{number}")

    for player in "abcd":
        ranks = ",".join(str(table.get(player, "")) for table in tables)
        expect(page.locator(f'#chart g[data-player="{player}"]')).to_have_attribute("data-ranks", ranks)
    page.locator("#chart a", has_text="Tidal").click()
    expect(page.locator("#chart g:not(.faint)")).to_have_attribute("data-player", "c")
    expect(page.locator("#form g")).to_have_attribute("data-ranks", ",".join(str(table["c"]) for table in tables))
    assert serious_faults(page) == []
    page.get_by_role("button", name="Show in table").click()
    expect(page.locator("#table .followed")).to_be_in_viewport()
    assert serious_faults(page) == []
