"""The page at /console. test_show.py has its main line; this and the other test_console files have the rest."""

import functools
import io
import re

import pytest
import xlsxwriter
from playwright.sync_api import expect

from tests.harness import eventually
from tests.pages.desk import LIVE, Operator, named_boards, open_console
from tests.pages.scenes import (
    AWKWARD_NAMES,
    expect_lines,
    expect_status,
    lines,
    report,
    report_awkward_names,
    viewer_token,
)

FILE_BOARDS = ["forms", "refused", "replaced", "large"]
CONFIG = "".join(
    f'[boards.{name}]\nwindows = ["named"]\ndecimals = 1\ntie_breakers = ["-own_goals"]\ntimezone = "Europe/Paris"\n'
    for name in FILE_BOARDS
) + named_boards("voids", "bans", "composed", "closing", "typed")
CONFIG += """
[boards.held]
review_above = 5

[boards.secret]
private = true

[boards.nations]
windows = ["monthly", "all-time"]
split_by = ["country"]
tie_breakers = ["wins"]
"""


@pytest.fixture
def sign_in(stack, visit):
    return functools.partial(open_console, stack, visit)


def test_the_report_key_does_not_sign_in_and_signing_out_forgets_it(stack, visit):
    page = visit(f"{stack.url}/console")
    page.get_by_label("Admin key").fill(stack.report_key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the admin key or an operator's key.")
    operator = Operator(page, stack.admin_key)
    page.reload()
    expect(page.locator("#viewers")).to_have_text(re.compile(r"^[1-9]\d*$"))
    expect(page.locator("#apply-lag")).to_have_text(re.compile(r"^\d+\.\d s$"))
    assert stack.admin_key not in page.url + page.content() + page.evaluate("JSON.stringify(localStorage)")
    operator.press("Sign out")
    expect(page.get_by_label("Admin key")).to_have_value("")


def test_a_typed_match_is_checked_and_a_reused_id_is_caught(stack, sign_in):
    operator = sign_in("typed")
    problems = operator.page.locator("#entry-problems")
    operator.type_match("m", [{"Player id": "a", "Points": 1}, {"Player id": "b", "Points": "1.5"}])
    expect(problems).to_contain_text("Row 2: points")
    operator.type_match("m", [{}, {"Points": 2}])
    expect_lines(operator.page, ["1 b 2", "2 a 1"], LIVE)
    operator.expect_told("Reported match m")
    operator.type_match("m", [{"Player id": "a", "Points": 9}, {"Player id": "c", "Points": 9}])
    expect(problems).to_contain_text("Match m was reported before")
    assert len(stack.http.get("/v1/leaderboards/typed/top").json()) == 2


def test_pasted_cells_land_in_the_chosen_season_and_a_changed_id_takes_its_own_name(stack, sign_in):
    report(stack, "typed", {"ada": {"points": 1, "name": "Ada"}, "bo": {"points": 2, "name": "Bo"}}, season="final")
    operator = sign_in("typed:final")
    expect_lines(operator.page, ["1 Bo 2", "2 Ada 1"], LIVE)
    operator.paste("Match ID\tPoints\tPlayer ID\nheat\t0\tada\nheat\t0\tc\n")
    expect(operator.field("Name, row 1")).to_have_value("Ada")
    operator.field("Player id, row 1").fill("bo")
    operator.page.keyboard.press("Enter")
    expect(operator.field("Player id, row 2")).to_be_focused()
    operator.paste("5\n9\n", into="Points, row 1")
    operator.press("Report match")
    operator.expect_told("Reported match heat: 2 results")
    expect_lines(operator.page, ["1 c 9", "2 Bo 7", "3 Ada 1"], LIVE)


def test_a_void_asks_first_and_can_be_taken_back(stack, sign_in):
    report(stack, "voids", {"a": 1}, match_id="semi/final")
    operator = sign_in("voids")
    operator.open("Matches")
    operator.press("Open semi/final")
    operator.press("Void match")
    operator.confirm("Cancel")
    operator.press("Void match")
    expect(operator.page.get_by_role("dialog")).to_be_visible()
    operator.page.keyboard.press("Escape")
    assert stack.admin.get("/v1/boards/voids/matches/semi%2Ffinal").json()["changes"] == []
    operator.press("Void match")
    operator.confirm("Void", "wrong lobby")
    expect_lines(operator.page, [], LIVE)
    expect(operator.page.locator("#recent")).to_contain_text("voided")
    operator.press("Open semi/final")
    expect(operator.page.locator("#match-changes")).to_contain_text("wrong lobby")
    operator.press("Restore match")
    operator.confirm("Restore")
    expect_lines(operator.page, ["1 a 1"], LIVE)


def test_a_player_is_given_a_bonus_banned_brought_back_and_erased(stack, sign_in):
    report(stack, "bans", {"cheat": 3, "fair": 2}, match_id="opener")
    operator = sign_in("bans")
    page = operator.page
    operator.open("Players")
    operator.field("Player or team id").fill("fiar")
    operator.field("Points").fill("4.000")
    operator.press("Give bonus")
    operator.expect_told("without a thousands separator")
    operator.field("Points").fill("4")
    operator.press("Give bonus")
    expect(page.get_by_role("dialog")).to_contain_text("No one with this id")
    operator.confirm("Cancel")
    operator.field("Player or team id").fill("fair")
    operator.press("Give bonus")
    expect_lines(page, ["1 fair 6", "2 cheat 3"], LIVE)
    operator.press("Undo for fair")
    operator.confirm("Undo")
    expect_lines(page, ["1 cheat 3", "2 fair 2"], LIVE)

    operator.field("Player id").fill("cheat")
    operator.press("Show results")
    expect(page.locator("#trail")).to_contain_text("opener")
    operator.press("Ban")
    operator.confirm("Ban")
    expect_lines(page, ["1 fair 2"], LIVE)
    operator.press("Lift ban on cheat")
    operator.confirm("Lift ban")
    expect_lines(page, ["1 cheat 3", "2 fair 2"], LIVE)
    operator.press("Erase")
    operator.confirm("Erase")
    expect_lines(page, ["1 fair 2"], LIVE)


def test_reviews_are_decided_and_names_stay_text_throughout(stack, sign_in):
    report_awkward_names(stack, "held", match_id=AWKWARD_NAMES[0])
    operator = sign_in("held")
    page = operator.page
    expect(page.locator("#waiting")).to_have_text("4")
    operator.open("Reviews")
    for name in AWKWARD_NAMES[:3]:
        page.get_by_role("button", name=re.compile(r"^Approve")).and_(page.get_by_label(f"for {name} in")).click()
        operator.confirm("Approve")
        operator.expect_told(f"for {name} in")
    expect(page.locator("#waiting")).to_have_text("1")
    page.get_by_role("button", name="Reject").click()
    operator.confirm("Reject")
    expect(page.locator("#held")).to_have_text("Nothing is waiting.")
    for table in (LIVE, "#audience-table"):
        expect(page.locator(f"{table} .name")).to_have_text(AWKWARD_NAMES[:3])
    operator.open("Matches")
    operator.press(f"Open {AWKWARD_NAMES[0]}")
    expect(page.locator("#correction-heading")).to_contain_text(AWKWARD_NAMES[0])
    assert page.locator("main img, main script").count() == 0


def test_a_period_is_closed_and_reopened(stack, sign_in):
    report(stack, "closing", {"a": 1})
    operator = sign_in("closing")
    operator.press("Close period")
    operator.confirm("Close")
    expect_status(operator.page, "Final", "#audience-status")
    operator.press("Reopen period")
    operator.confirm("Reopen")
    expect_status(operator.page, "Live", "#audience-status")


def test_the_audiences_table_of_a_private_board_takes_a_viewer_token(stack, sign_in):
    report(stack, "secret", {"a": 1})
    page = sign_in("secret").page
    expect_lines(page, ["1 a 1"], LIVE)
    expect_status(page, "Unavailable", "#audience-status")
    page.locator("#viewer input").fill(viewer_token(stack, "secret"))
    page.keyboard.press("Enter")
    expect_lines(page, ["1 a 1"], "#audience-table")


def test_a_file_or_a_spreadsheet_is_reported_digit_for_digit(stack, sign_in):
    row = {"player_id": "007", "name": 'Zoë "Z", Jr;', "points": 1234.5, "tie_breakers": {"own_goals": 2**63 - 1}}
    sheet = io.BytesIO()
    with xlsxwriter.Workbook(sheet) as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["Match ID", "Player ID", "Name", "Points", "Own goals", "Occurred at", "Notes"])
        page.write_row(1, 0, ["book.xlsx", "007", row["name"], 1234.5, str(2**63 - 1), "13 Jul 2024 18:30"])
    files = {
        "french.csv": "\ufeffRésultats;;\r\n\r\nMatch ID;Player ID; Name ;POINTS;Own goals;Occurred at;Notes\r\n;;;\r\n"
        f'french.csv; 007 ;"Zoë ""Z"", Jr;";1 234,5;{2**63 - 1};13/07/2024 18:30;"two\r\nlines"\r\n',
        "book.xlsx": sheet.getvalue(),
    }
    operator = sign_in("forms")
    for file, content in files.items():
        operator.choose_file(content, file)
        expect(operator.page.locator("#file-summary")).to_contain_text("1 result in 1 match")
        expect(operator.page.locator("#file-summary")).to_contain_text("ignoring the columns notes")
        operator.press("Report file")
        expect(operator.page.locator("#send-file")).to_be_hidden()
        [read] = eventually(lambda file=file: stack.admin.get(f"/v1/boards/forms/matches/{file}").json().get("results"))
        assert {field: read[field] for field in row} == row, file
        assert read["occurred_at"] == "2024-07-13T16:30:00Z", file


def test_a_file_with_a_bad_row_names_the_line_and_reports_nothing(stack, sign_in):
    operator = sign_in("refused")
    operator.choose_file("match_id,player_id,points\nm,a,1\nm,b,ten\n\nm,a,2\n")
    expect(operator.page.locator("#file-problems")).to_contain_text('line 3: points "ten" is not a number')
    expect(operator.page.locator("#file-problems")).to_contain_text('line 5: player_id "a" is already in match')
    expect(operator.page.locator("#send-file")).to_be_hidden()
    assert stack.http.get("/v1/leaderboards/refused/top").json() == []


def test_an_edited_file_replaces_the_matches_that_differ_after_asking(sign_in):
    operator = sign_in("replaced")
    summary = operator.page.locator("#file-summary")
    first = "match_id,player_id,points\nm1,a,1\nm1,b,2\nm2,a,4\n"
    operator.choose_file(first)
    operator.press("Report file")
    operator.expect_told("Reported 2 matches: 3 results")
    operator.choose_file(first)
    expect(summary).to_contain_text("nothing to do")
    operator.choose_file(first.replace("m1,b,2", "m1,b,20") + "m3,c,9\n")
    expect(summary).to_contain_text("Reported before with other results: 1 match")
    operator.press("Report file")
    expect(operator.page.get_by_role("dialog")).to_contain_text("m1")
    assert lines(operator.page, LIVE) == ["1 a 5.0", "2 b 2.0"]
    operator.confirm("Replace")
    expect_lines(operator.page, ["1 b 20.0", "2 c 9.0", "3 a 5.0"], LIVE)


def test_a_file_larger_than_one_request_is_reported_whole(sign_in):
    operator = sign_in("large")
    operator.choose_file(
        "match_id,player_id,points\n" + "".join(f"m{n // 2},p{n % 2},{n % 2 + 1}\n" for n in range(10_200))
    )
    operator.press("Report file")
    expect_lines(operator.page, ["1 p1 10,200.0", "2 p0 5,100.0"], LIVE)


def test_the_composer_previews_explains_a_wrong_url_and_saves_a_local_file(stack, sign_in, visit, tmp_path):
    report(stack, "composed", {"a": 3, "b": 2, "c": 1})
    operator = sign_in("composed")
    page = operator.page
    operator.open("Overlay")
    preview, problems, url = (
        page.frame_locator("#preview"),
        page.locator("#preview-problems"),
        operator.field("Overlay URL"),
    )
    for query, message in [
        ("leaderboard=composed&limit=0", 'limit is "0", but must be a number from 1 to 1000.'),
        ("leaderboard=nowhere:x", "nowhere"),
        (f"leaderboard=secret&token={stack.admin_key}", "never a key"),
        ("leaderboard=secret", "private"),
    ]:
        url.fill(f"{stack.url}/overlay?{query}")
        expect(problems).to_contain_text(message)
        expect(preview.locator("#panel")).to_be_hidden()
    url.fill(f"{stack.url}/overlay?leaderboard=composed&limt=2")
    expect(problems).to_contain_text('"limt" is not an overlay parameter')

    url.fill(f"{stack.url}/overlay?leaderboard=composed")
    title = '"></script>$& final'
    operator.field("Rows").fill("2")
    operator.field("Title").fill(title)
    expect(preview.locator("#title")).to_have_text(title)
    expect_lines(preview, ["1 a 3", "2 b 2"])
    expect(problems).to_be_empty()
    with page.expect_download() as download:
        operator.press("Save as file")
    download.value.save_as(tmp_path / "overlay.html")
    local = visit((tmp_path / "overlay.html").as_uri())
    report(stack, "composed", {"c": 9})
    expect_lines(local, ["1 c 10", "2 a 3"])
    expect(local.locator("#title")).to_have_text(title)


def test_an_overlay_that_cannot_show_or_that_holds_the_key_is_neither_copied_nor_saved(stack, sign_in):
    operator = sign_in("composed", permissions=["clipboard-read", "clipboard-write"])
    page = operator.page
    downloads, addresses = [], []
    page.on("download", lambda download: downloads.append(download))
    page.on("request", lambda request: addresses.append(request.url))
    operator.open("Overlay")
    operator.press("Copy")
    operator.expect_told("Copied")
    for query in ["leaderboard=nowhere:x", "leaderboard=secret", f"token={stack.admin_key}", f"key={stack.admin_key}"]:
        operator.field("Overlay URL").fill(f"{stack.url}/overlay?{query}")
        operator.press("Save as file")
        operator.expect_told("Nothing was saved, because this overlay cannot show.")
        operator.press("Copy")
        operator.expect_told("Nothing was copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{stack.url}/overlay?leaderboard=composed"
    assert downloads == []
    assert [address for address in addresses if stack.admin_key in address] == []


def test_the_controls_follow_a_pasted_url_and_the_design_outlives_a_new_period_and_a_reload(stack, sign_in):
    report(stack, "nations", {"a": {"points": 82, "country": "FR"}, "b": {"points": 99, "country": "DE"}})
    operator = sign_in("nations")
    page = operator.page
    operator.open("Overlay")
    url, preview = operator.field("Overlay URL"), page.frame_locator("#preview")
    pasted = "https://scores.example.com/overlay?leaderboard=nations&country=FR&player=a&hide=status"
    url.fill(pasted)
    expect(operator.field("Layout")).to_have_value("player")
    expect(operator.field("Split").locator("option:checked")).to_have_text("FR")
    expect(operator.field("Player to show")).to_have_value("a")
    expect(operator.field("Server address")).to_have_value("https://scores.example.com")
    expect(operator.field("Status")).to_be_checked()

    operator.fill({"Stat columns": 1, "Width, in rem": 40, "Scores": "Times, 1:23.456"})
    operator.field("Avatars").check()
    designed = f"{pasted},avatars&stats=1&width=40&format=time"
    expect(url).to_have_value(designed)
    expect(preview.locator(".row .score")).to_have_text(["1:22"])
    expect(page.locator("#preview-problems")).to_be_empty()
    operator.field("Period").select_option("all-time")
    designed = designed.replace("=nations", "=nations:all-time")
    expect(url).to_have_value(designed)
    page.reload()
    expect(url).to_have_value(designed)
    expect(operator.field("Width, in rem")).to_have_value("40")
    with page.expect_download() as download:
        operator.press("Save as file")
    assert "server=https%3A%2F%2Fscores.example.com" in download.value.path().read_text()


@pytest.mark.parametrize(("scheme", "width"), [("dark", 1920), ("light", 360)])
def test_axe_finds_nothing_serious_on_any_tab(stack, visit, serious_faults, scheme, width):
    report(stack, "held", {"low": 1, "high": 9}, match_id="audit")
    screen = {"color_scheme": scheme, "viewport": {"width": width, "height": 900}, "reduced_motion": "reduce"}
    page = visit(f"{stack.url}/console?leaderboard=held", **screen)
    faults = serious_faults(page)
    operator = Operator(page, stack.admin_key)
    expect(page.locator('#audience-table [data-player="low"]')).to_be_visible()
    tabs = {"Results": "#entry-grid table", "Matches": "#recent table", "Players": "#bans > *"}
    tabs |= {"Reviews": "#held table", "Overlay": "#stage", "Boards": "#board-editor", "History": "#changes > *"}
    for tab, content in tabs.items():
        operator.open(tab)
        if tab == "Boards":
            operator.press("New board")
        expect(page.locator(content)).to_be_visible()
        faults += serious_faults(page)
        assert page.evaluate("document.documentElement.scrollWidth") == width, tab
    operator.press("Close period")
    expect(operator.dialog).to_be_visible()
    assert faults + serious_faults(page) == []
