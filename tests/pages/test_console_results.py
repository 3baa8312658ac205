"""Typing, pasting and uploading results in the console, which says only what the server did with them."""

import functools

import pytest
from playwright.sync_api import expect

from tests.http.calls import operate, scores
from tests.pages.desk import AUDIENCE, LIVE, named_boards, open_console
from tests.pages.scenes import expect_lines, report

CONFIG = named_boards("ended", "raced", "filed", "twice", "stalled", "pasted", "keys", "other", "sheets")
CONFIG += """
[boards.reused]
windows = ["named"]
season = "spring"

[boards.capped]
max_total = 10
review_above = 8

[boards.squads]
windows = ["named"]
tie_breakers = ["kills"]

[boards.squad-teams]
teams_of = "squads"

[boards.broad]
tie_breakers = ["wins", "goal_difference", "-penalties"]
split_by = ["group", "country", "team_id"]
"""

# One range as each program puts it on the clipboard. LibreOffice's was read from Calc 7.4; the other two follow the
# rules that those programs are known to have: Excel ends every row with CRLF, and both quote a cell with a line break.
RANGES = {
    "Excel": 'Player ID\tName\tPoints\r\nada\tAda "Ace" L.\t5\r\nbo\t"Bo\nBerg"\t\r\n\t\t\r\ncy\t"Cy" Young\t7\r\n',
    "LibreOffice": 'Player ID\tName\tPoints\nada\tAda "Ace" L.\t5\nbo\tBo Berg\t\n\t\t\ncy\t"Cy" Young\t7\n',
    "Sheets": 'Player ID\tName\tPoints\nada\tAda "Ace" L.\t5\nbo\t"Bo\nBerg"\t\n\t\t\ncy\t"""Cy"" Young"\t7',
}
COLUMNS = {"Excel": "5\r\n\r\n\r\n7\r\n", "LibreOffice": "5\n\n\n7\n", "Sheets": "5\n\n\n7"}

# For blank, blank, 7, LibreOffice's text is just "7".
LIBREOFFICE_HTML = """<html><head><meta name="generator" content="LibreOffice 7.4.7.2 (Linux)"/>
<style type="text/css"> comment { display:none; } </style></head><body><table cellspacing="0" border="0">
<tr><td height="18" align="left" style="border-top: 1px solid #000000"><br></td></tr>
<tr><td height="18" align="left"><br></td></tr>
<tr><td height="18" align="right" sdval="7" sdnum="1033;">7</td></tr></table></body></html>"""


@pytest.fixture
def sign_in(stack, visit):
    return functools.partial(open_console, stack, visit)


def table(stack, leaderboard):
    return scores(stack.admin.get(f"/v1/leaderboards/{leaderboard}/top").json())


def match_ids(stack, board):
    return sorted(match["match_id"] for match in stack.admin.get(f"/v1/boards/{board}/matches").json())


def test_a_match_for_a_closed_season_is_refused_and_goes_into_the_next_one(stack, sign_in):
    report(stack, "ended", {"a": 1}, match_id="old")
    operator = sign_in("ended")
    operator.press("Close period")
    operator.confirm("Close")
    expect(operator.button("Reopen period")).to_be_visible()
    operator.choose_file("match_id,player_id,points\nf,a,1\n")
    expect(operator.page.locator("#file-problems")).to_contain_text("Main is closed")
    operator.choose_file("")
    operator.paste_match("new", "b\t4\n")
    operator.expect_refused("Main is closed, so nothing was reported")
    assert match_ids(stack, "ended") == ["old"]

    operator.page.locator("#entry-problems").get_by_role("button", name="Start next season").click()
    operator.field("Name of the season").fill("summer")
    operator.confirm("Start season", "the spring is over")
    operator.expect_told("Started the season Summer")
    operator.expect_column("Points", ["4"])
    operator.press("Report match")
    operator.expect_told("Reported match new: 1 result.")
    expect_lines(operator.page, ["1 b 4"], AUDIENCE)
    assert (table(stack, "ended:summer"), table(stack, "ended:main")) == ([("b", 4)], [("a", 1)])


def test_a_season_that_closes_during_a_report_is_not_called_reported(stack, sign_in):
    report(stack, "raced", {"a": 1})
    operator = sign_in("raced")

    def close_first(route):
        operate(stack, "POST", "/v1/leaderboards/raced/close")
        route.continue_()

    operator.page.route("**/v1/scores?wait=true", close_first)
    operator.paste_match("late", "b\t4\n")
    operator.expect_refused("Left out of a period that is closed: b.")
    operator.expect_column("Player id", ["b"])


def test_a_match_that_is_stored_but_not_yet_ranked_says_so(stack, sign_in):
    operator = sign_in("other:unranked")
    operator.page.route("**/v1/scores?wait=true", lambda route: route.continue_(url=f"{stack.url}/v1/scores"))
    operator.paste_match("slow", "a\t4\n")
    operator.expect_told("The server has stored match slow: 1 result. Ranking is behind")


def test_held_and_overflowing_results_are_named(stack, sign_in):
    operator = sign_in("capped")
    operator.paste_match("m1", "a\t7\nb\t9\n")
    operator.expect_told("Held for review: b.")
    operator.paste_match("m2", "a\t7\nc\t1\n")
    operator.expect_refused("Not counted: 1 of 2 results in match m2.")
    operator.expect_refused("max_total: a.")


def test_a_file_goes_into_the_season_that_is_typed(stack, sign_in):
    operator = sign_in("filed")
    operator.field("Season").fill("autumn")
    operator.choose_file("match_id,player_id,points\nm,a,3\n")
    expect(operator.page.locator("#file-summary")).to_contain_text("Counts in Autumn.")
    operator.press("Report file")
    operator.expect_told("Reported 1 match: 1 result.")
    assert (table(stack, "filed:autumn"), table(stack, "filed:main")) == ([("a", 3)], [])


def test_last_seasons_match_ids_are_refused_with_their_owner_and_a_prefix(stack, sign_in):
    report(stack, "reused", {"a": 9, "b": 1}, match_id="round-1")
    report(stack, "reused", {"a": 1}, match_id="round-2")
    operate(stack, "POST", "/v1/leaderboards/reused/close")
    operator = sign_in("reused")
    page = operator.page
    operator.press("New season")
    operator.field("Name of the season").fill("summer")
    operator.confirm("Start season")
    operator.expect_told("Started")

    operator.choose_file("match_id,player_id,points\nround-1,a,1\nround-1,b,20\n")
    expect(page.locator("#file-problems")).to_contain_text("These match ids belong to Spring: round-1.")
    expect(page.locator("#send-file")).to_be_hidden()
    operator.press("Prefix them with summer-")
    operator.press("Report file")
    operator.expect_told("Reported 1 match")
    operator.paste_match("round-2", "c\t5\n")
    operator.expect_refused("Match round-2 belongs to Spring")
    operator.press("Call it summer-round-2")
    operator.press("Report match")
    expect_lines(page, ["1 b 20", "2 c 5", "3 a 1"], LIVE)
    assert table(stack, "reused:spring") == [("a", 10), ("b", 1)]

    operator.open("Matches")
    listed = page.locator("#recent tbody tr")
    expect(listed).to_contain_text(["summer-round-2Summer", "summer-round-1Summer"])
    expect(listed).to_have_count(2)
    operator.field("Of the period").select_option("spring")
    expect(listed).to_contain_text(["round-2Spring", "round-1Spring"])
    operator.press("Open round-1")
    expect(page.locator("#correction-periods")).to_have_text("Spring")
    operator.press("Void match")
    operator.expect_asked("Spring is closed. Its final table will change.")


def test_the_same_cells_under_the_next_id_and_a_used_id_with_other_players_both_ask_first(stack, sign_in):
    operator = sign_in("twice")
    operator.paste_match("round-1", "a\t5\nb\t3\n")
    operator.expect_told("Reported match round-1")
    operator.page.reload()
    expect(operator.field("Match id")).to_have_value("round-2")
    operator.paste("b\t3\na\t5\n")
    operator.press("Report match")
    operator.expect_asked("Match round-1 has exactly these results")
    operator.confirm("Cancel")

    operator.paste_match("round-1", "a\t5\nb\t3\n")
    operator.expect_refused("Match round-1 was reported before with these results. Nothing changed.")
    operator.paste_match("round-1", "c\t2\nd\t1\n")
    operator.expect_asked("Match round-1 already has 2 results")
    assert table(stack, "twice") == [("a", 5), ("b", 3)]
    operator.confirm("Report anyway")
    expect_lines(operator.page, ["1 a 5", "2 b 3", "3 c 2", "4 d 1"], LIVE)


def test_with_the_ledger_stalled_a_conflicting_match_is_not_called_reported(stack, sign_in):
    operator = sign_in("stalled")
    stack["ledger"].pause()
    try:
        report(stack, "stalled", {"a": 1}, match_id="m")
        operator.paste_match("m", "a\t9\n")
        operator.expect_asked("cannot tell whether match m was reported before")
        operator.confirm("Report anyway")
        operator.expect_refused("Reported before, and the first report stands: a.")
        operator.expect_column("Points", ["9"])
    finally:
        stack["ledger"].resume()


def test_pasted_cells_keep_their_rows_whichever_program_copied_them(sign_in):
    operator = sign_in("pasted")
    for program, text in RANGES.items():
        operator.paste(text)
        operator.expect_column("Player id", ["ada", "bo", "", "cy", ""])
        operator.expect_column("Name", ['Ada "Ace" L.', "Bo Berg", "", '"Cy" Young'])
        operator.expect_column("Points", ["5", "", "", "7"])
        operator.paste("1\n2\n3\n4\n5", into="Points, row 1")
        operator.paste(COLUMNS[program], into="Points, row 1")
        operator.expect_column("Points", ["5", "", "", "7", "5"])
        operator.press("Clear grid")
        operator.confirm("Clear")
    operator.paste("7", into="Points, row 1", html=LIBREOFFICE_HTML)
    operator.expect_column("Points", ["", "", "7", ""])
    operator.paste("8\r\n", into="Points, row 2")
    operator.expect_column("Points", ["", "8", "7", ""])


def test_unknown_headings_are_mapped_once_and_what_is_left_out_is_said(stack, sign_in):
    operator = sign_in("squads:mapped")
    headings = "Player\tTeam\tPts\tElims\tNotes\r\n"
    operator.paste(headings + "a\tred\t5\t2\tgg\r\n")
    expect(operator.field("Read Elims as")).to_have_value("kills")
    operator.field("Read Notes as").select_option("points")
    operator.confirm("Paste")
    expect(operator.dialog).to_be_visible()  # Two columns cannot both be the points.
    operator.field("Read Notes as").select_option("")
    operator.confirm("Paste")
    operator.paste(headings + "b\tblue\t5\t3\t\r\n", into="Player id, row 2")
    expect(operator.page.locator("#entry-grid")).to_contain_text("Team as Team id, Pts as Points, Elims as Kills.")
    expect(operator.page.locator("#entry-grid")).to_contain_text("Left out Notes.")
    operator.field("Match id").fill("mapped")
    operator.press("Report match")
    expect_lines(operator.page, ["1 b 5", "2 a 5"], LIVE)
    assert sorted(table(stack, "squad-teams:mapped")) == [("blue", 5), ("red", 5)]


def test_results_without_a_team_are_warned_of_whether_typed_or_uploaded(stack, sign_in):
    operator = sign_in("squads:teamless")
    operator.type_match("solo", [{"Player id": "a", "Points": 1, "Team id": "red"}, {"Player id": "b", "Points": 2}])
    operator.expect_asked("1 result without a team id will count for no team: b.")
    operator.confirm("Cancel")
    operator.choose_file("match_id,player_id,points,Squad\nf,c,1,red\n")
    warning = operator.page.locator("#file-warning")
    expect(warning).to_have_text("1 result without a team id will count for no team: c.")
    operator.field("Read Squad as").select_option("team_id")
    expect(warning).to_be_empty()
    operator.press("Report file")
    operator.expect_told("Reported")
    assert table(stack, "squad-teams:teamless") == [("red", 1)]


def test_a_wide_sheet_with_its_own_headings_is_uploaded_as_it_is(stack, sign_in):
    operator = sign_in("sheets")
    operator.choose_file("Team,R1,R2,Total\nred,5,1,6\nblue,2,,2\n")
    operator.expect_refused("Choose which column is")
    operator.field("Read Team as").select_option("player_id")
    operator.field("A match a column").fill("R1:R2")
    operator.page.keyboard.press("Enter")
    expect(operator.page.locator("#file-summary")).to_contain_text("3 results in 2 matches")
    operator.press("Report file")
    expect_lines(operator.page, ["1 red 6", "2 blue 2"], LIVE)
    assert match_ids(stack, "sheets") == ["R1", "R2"]


def test_enter_moves_on_and_never_reports_or_penalises(stack, sign_in):
    report(stack, "keys", {"a": 9}, match_id="first")
    operator = sign_in("keys")
    sent = []
    operator.page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    operator.type_rows([{"Player id": "a", "Points": 1}])
    operator.field("Match id").fill("half")
    for label in ("Season", "Player id, row 1", "Player id, row 2"):
        operator.page.keyboard.press("Enter")
        expect(operator.field(label)).to_be_focused()
    operator.open("Players")
    operator.fill({"Player or team id": "a", "Points": 2})
    operator.page.keyboard.press("Enter")
    expect(operator.field("Reason")).to_be_focused()
    operator.page.keyboard.press("Enter")
    operator.press("Give bonus")
    expect_lines(operator.page, ["1 a 11"], LIVE)
    assert [url for url in sent if "friends" not in url] == [f"{stack.url}/v1/boards/keys/adjustments?wait=true"]


def test_a_typed_match_survives_a_reload_and_a_visit_to_another_board(sign_in):
    operator = sign_in("pasted")
    operator.fill({"Match id": "kept", "Season": "winter"})
    operator.type_rows([{"Player id": "a", "Points": 1}, {}, {"Player id": "c"}])
    operator.choose("other")
    operator.expect_column("Player id", ["", "", ""])
    operator.choose("pasted")
    operator.expect_column("Player id", ["a", "", "c"])
    operator.page.reload()
    operator.expect_column("Points", ["1", "", ""])
    expect(operator.field("Match id")).to_have_value("kept")
    expect(operator.field("Season")).to_have_value("winter")


def test_at_1280_px_the_whole_grid_and_the_tie_breakers_show_and_the_headings_stay(stack, sign_in):
    breakers = {"wins": 3, "goal_difference": 14, "penalties": 2}
    report(stack, "broad", {"a": {"points": 9, "name": "Ada Lovelace", "tie_breakers": breakers}})
    operator = sign_in("broad", viewport={"width": 1280, "height": 720})
    page = operator.page
    for monitor in (LIVE, AUDIENCE):
        expect(page.locator(f"{monitor} .row .stat").filter(visible=True)).to_have_text(["3", "14", "2"])
    operator.paste("".join(f"p{number}\t{number}\n" for number in range(60)))
    expect(operator.field("Player id, row 61")).to_be_focused()
    sheet = page.locator("#entry-grid .sheet")
    assert sheet.evaluate("(sheet) => sheet.scrollWidth - sheet.clientWidth") == 0
    expect(operator.field("Team name, row 61")).to_be_in_viewport(ratio=0.95)
    expect(sheet.get_by_role("columnheader", name="Goal difference")).to_be_in_viewport(ratio=0.95)
    expect(operator.button("Report match")).to_be_in_viewport()
