"""Corrections, bans, reasons, reveals and boards in the console."""

import functools

import pytest
from playwright.sync_api import expect

from tests.harness import eventually
from tests.http.calls import bearer, operate, scores
from tests.pages.desk import AUDIENCE, LIVE, named_boards, open_console
from tests.pages.scenes import expect_lines, expect_status, report

CONFIG = named_boards("shared", "revealed", "edited", "names", "staffed")
CONFIG += """
[boards.fixed]
windows = ["named"]
review_above = 50

[boards.fixed-teams]
teams_of = "fixed"

[boards.staffed-teams]
teams_of = "staffed"

[boards.audited]
review_above = 50

[boards.months]
"""


@pytest.fixture
def sign_in(stack, visit):
    return functools.partial(open_console, stack, visit)


def entry(stack, board):
    return stack.admin.get(f"/v1/boards/{board}").json()


def test_a_correction_keeps_names_and_teams_marks_held_rows_and_renames_nobody(stack, sign_in):
    results = {
        "adda": {"points": 9, "name": "Ada", "team_id": "red"},
        "bo": {"points": 5, "name": "Old Bo", "team_id": "blue"},
        "cy": {"points": 60, "name": "Cy", "team_id": "blue"},
    }
    report(stack, "fixed", results, match_id="m")
    stack.reporter.put("/v1/players/bo?wait=true", json={"name": "New Bo"}).raise_for_status()
    operator = sign_in("fixed")
    expect_lines(operator.page, ["1 Ada 9", "2 New Bo 5"], LIVE)
    operator.open_match("m")
    held = operator.page.locator("#correction-grid tr", has=operator.page.locator(".tag", has_text="held"))
    expect(held.locator('[data-column="player_id"]')).to_have_value("cy")
    expect(operator.field(f"Name, row {operator.row_of('bo')}")).to_have_value("New Bo")
    row = operator.row_of("adda")
    operator.field(f"Player id, row {row}").fill("ada")
    stack.reporter.put("/v1/players/bo?wait=true", json={"name": "Newest Bo"}).raise_for_status()
    operator.press("Save correction")
    operator.expect_asked("Held results go on waiting for review, unless their points change: cy.")
    operator.confirm("Correct")
    expect_lines(operator.page, ["1 Ada 9", "2 Newest Bo 5"], LIVE)
    expect(operator.page.locator(f'{LIVE} [data-player="ada"]')).to_be_visible()
    assert scores(stack.http.get("/v1/leaderboards/fixed-teams/top").json()) == [("red", 9), ("blue", 5)]
    assert [review["player_id"] for review in stack.admin.get("/v1/reviews").json()] == ["cy"]


def test_a_form_that_is_out_of_date_neither_overwrites_a_correction_nor_brings_back_a_void(stack, sign_in):
    report(stack, "shared", {"a": 1}, match_id="m")
    operator = sign_in("shared")
    operator.open_match("m")
    operate(stack, "PUT", "/v1/boards/shared/matches/m", results=[{"player_id": "a", "points": 2}])
    operator.field("Points, row 1").fill("3")
    operator.press("Save correction")
    operator.confirm("Correct")
    operator.expect_refused("Match m has changed since you opened it, so nothing was saved.")
    operator.press("Open it as it is now")
    operator.expect_column("Points", ["2"])

    operate(stack, "DELETE", "/v1/boards/shared/matches/m")
    operator.press("Save correction")
    operator.confirm("Correct")
    operator.expect_refused("has changed since you opened it")
    assert stack.admin.get("/v1/boards/shared/matches/m").json()["status"] == "voided"


def test_a_name_or_a_team_is_not_banned_or_erased_in_place_of_a_player(stack, sign_in):
    report(stack, "names", {"p7": {"points": 3, "name": "Ann", "team_id": "owls"}})
    report(stack, "months", {"elsewhere": 1})
    operator = sign_in("names")
    expect_lines(operator.page, ["1 Ann 3"], LIVE)
    operator.open("Players")
    for typed, task, message in [
        ("owls", "Ban", "No player has the id owls. That is a team"),
        ("nobody", "Erase", "No player has the id nobody."),
        ("Ann", "Erase", "No player has the id Ann."),
        ("Ann", "Ban", "Ann is a name."),
    ]:
        operator.field("Player id").fill(typed)
        operator.press(task)
        operator.expect_refused(message)
    assert stack.admin.get("/v1/bans").json() == []
    operator.press("Use the id p7")
    operator.press("Ban")
    operator.confirm("Ban")
    operator.expect_told("Banned Ann (p7).")
    expect_lines(operator.page, [], AUDIENCE)
    operator.field("Player id").fill("elsewhere")
    operator.press("Erase")
    operator.expect_asked("Erase elsewhere?")


def test_every_change_takes_a_reason_and_history_says_what_it_was(stack, sign_in):
    report(stack, "audited", {"a": 10, "b": 4}, match_id="m1")
    report(stack, "audited", {"c": 70}, match_id="m2")
    operate(stack, "PUT", "/v1/boards/audited/matches/m1", results=[{"player_id": "a", "points": 12}], reason="typo")
    operate(stack, "DELETE", "/v1/boards/audited/matches/m1")
    operate(stack, "PUT", "/v1/players/b/ban")
    operator = sign_in("audited")
    page = operator.page

    def change(button, verb, reason, told):
        operator.press(button)
        operator.confirm(verb, reason)
        operator.expect_told(told)

    operator.open_match("m1")
    change("Restore match", "Restore", "voided in error", "Restored")
    operator.open("Reviews")
    change("Approve 70 for c in m2", "Approve", "saw the replay", "Approved")
    operator.open("Players")
    change("Lift ban on b", "Lift ban", "appeal won", "Lifted")

    # The server takes the penalty twice, and neither answer arrives. Then the operator presses again.
    def lose_answer(route):
        route.fetch()
        route.abort()

    page.route("**/adjustments?wait=true", lose_answer, times=2)
    operator.fill({"Player or team id": "a", "Points": 5, "Reason": "false start"})
    operator.press("Give penalty")
    operator.expect_told("does not answer")
    operator.press("Give penalty")
    expect_lines(page, ["1 c 70", "2 a 7"], LIVE)

    change("Freeze", "Freeze", "last round", "Frozen")
    change("Unfreeze", "Show all", "ceremony", "Unfrozen")
    change("Close period", "Close", "month over", "Closed")
    change("Reopen period", "Reopen", "one more match", "Reopened")
    operator.open("History")
    for reason, words in {
        "typo": ["Replace", "a: 10 → 12", "b: 4 removed"],
        "voided in error": ["Restore", "m1"],
        "saw the replay": ["Approve", "in match m2"],
        "appeal won": ["Unban"],
        "false start": ["Adjust", "\N{MINUS SIGN}5"],
        "last round": ["Freeze"],
        "one more match": ["Reopen"],
    }.items():
        line = page.locator("#changes tbody tr", has_text=reason)
        expect(line).to_have_count(1)
        for word in words:
            expect(line).to_contain_text(word)


def test_a_penalty_on_a_closed_month_asks_before_it_changes_the_final_table(stack, sign_in):
    report(stack, "months", {"winner": 9})
    operate(stack, "POST", "/v1/leaderboards/months/close")
    operator = sign_in("months")
    expect_status(operator.page, "Final", "#live-status")
    operator.open("Players")
    operator.fill({"Player or team id": "winner", "Points": 2})
    operator.press("Give penalty")
    operator.expect_asked("is closed. Its final table will change.")
    operator.confirm("Cancel")
    assert stack.admin.get("/v1/boards/months/adjustments").json() == []
    operator.press("Give penalty")
    operator.confirm("Give anyway")
    expect(operator.page.locator(f'{LIVE} [data-player="winner"] .score')).to_have_text("7")

    # Named as its season, a closed month takes no adjustment at all.
    operator = sign_in(f"months:{entry(stack, 'months')['current']['monthly']}")
    operator.open("Players")
    operator.fill({"Player or team id": "winner", "Points": 2})
    operator.press("Give penalty")
    operator.expect_told("is closed. Reopen it first.")


def test_a_player_who_first_scores_behind_a_freeze_is_revealed_and_the_count_stops_at_the_last(stack, sign_in):
    report(stack, "revealed", {"a": 5, "b": 3})
    operate(stack, "POST", "/v1/leaderboards/revealed/freeze")
    report(stack, "revealed", {"late": 9, "b": 4})
    operator = sign_in("revealed")
    expect_lines(operator.page, ["1 a 5", "2 b 3"], AUDIENCE)
    for count in (1, 2, 3):
        operator.press("Reveal next")
        expect(operator.page.locator("#air")).to_contain_text(f"{count} revealed of 3")
    expect_lines(operator.page, ["1 late 9", "2 b 7", "3 a 5"], AUDIENCE)
    expect(operator.button("Reveal next")).to_be_disabled()


def test_a_board_and_its_team_board_are_made_used_and_deleted_without_a_text_editor(stack, sign_in):
    operator = sign_in("edited")
    operator.open("Boards")
    operator.press("New board")
    operator.fill({"Name, for URLs and reports": "edited", "Title": "Hot laps", "Time zone": "Europe/Pariss"})
    operator.fill({"The winner has": "The lowest", "A score is": "The best result", "Decimals": 3})
    operator.fill({"Scores are shown as": "Times, 1:23.456", "Tie-breakers": "-resets, top_speed"})
    operator.field("All time").check()
    for refusal, fix in [
        ("There is a board edited already", {"Name, for URLs and reports": "laps"}),
        ("is not a time zone", {"Time zone": "Europe/Paris"}),
    ]:
        operator.press("Make board")
        operator.confirm("Make")
        operator.expect_refused(refusal)
        operator.fill(fix)
    operator.press("Make board")
    operator.confirm("Make")
    operator.expect_told("Made the board laps.")
    assert entry(stack, "laps")["definition"] == {
        "title": "Hot laps",
        "windows": ["named", "all-time"],
        "timezone": "Europe/Paris",
        "scoring": "best",
        "order": "lowest",
        "decimals": 3,
        "format": "time",
        "tie_breakers": ["-resets", "top_speed"],
    }
    operator.type_match("q1", [{"Player id": "a", "Points": "1:22.001"}])
    expect_lines(operator.page, ["1 a 1:22.001"], AUDIENCE)

    operator.open("Boards")
    operator.press("New board")
    operator.fill({"Name, for URLs and reports": "garages", "Ranks the teams of": "laps"})
    expect(operator.field("Decimals")).to_be_hidden()
    operator.press("Make board")
    operator.confirm("Make")
    operator.expect_told("Made the board garages.")
    assert entry(stack, "garages")["definition"] == {"teams_of": "laps"}
    operator.press("Edit garages")
    operator.press("Delete board")
    operator.field("Type its name").fill("garages")
    operator.confirm("Delete")
    operator.expect_told("Deleted the board garages.")
    expect(operator.field("Board")).to_have_value("shared")
    assert stack.admin.get("/v1/boards/garages").status_code == 404


def test_changing_a_ranking_rule_asks_to_rank_again_and_leaves_other_keys_alone(stack, sign_in):
    report(stack, "edited", {"a": 5, "b": 3})
    operator = sign_in("edited")
    operator.open("Boards")
    operator.press("Edit the chosen board")
    operator.fill({"The winner has": "The lowest"})
    operate(stack, "PATCH", "/v1/boards/edited", title="Renamed meanwhile")
    operator.press("Save board")
    operator.confirm("Save", "it is golf")
    operator.confirm("Rank again")
    expect_lines(operator.page, ["1 b 3", "2 a 5"], AUDIENCE)
    assert entry(stack, "edited")["definition"] == {
        "windows": ["named"],
        "order": "lowest",
        "title": "Renamed meanwhile",
    }


def test_a_board_past_the_first_page_is_reached_by_name_by_address_and_by_paging(start_stack, visit):
    many = start_stack(named_boards(*(f"b{number:03}" for number in range(105))))
    eventually(lambda: many.admin.get("/v1/boards/b104").status_code == 200)
    operator = open_console(many, visit, "b104")
    expect(operator.page.locator("#entry-heading")).to_contain_text("b104")
    operator.field("Board").select_option(label="Another board…")
    operator.field("Name of the board").fill("b103")
    operator.confirm("Open")
    expect(operator.page.locator("#entry-heading")).to_contain_text("b103")
    operator.open("Boards")
    operator.press("Next page")
    expect(operator.button("Edit b020")).to_be_visible()
    operator.press("Previous page")
    expect(operator.button("Edit b000")).to_be_visible()


def add_key(stack, name, *options):
    made = stack.cli("key", "add", name, "--role", "operator", *options, "--url", stack.url, "--key", stack.admin_key)
    assert made.returncode == 0, made.stderr
    key = made.stdout.strip()
    eventually(lambda: stack.http.get("/v1/key", headers=bearer(key)).status_code == 200)
    return key


def test_an_operators_key_bans_under_its_own_name_and_is_offered_no_erasure_and_no_boards(stack, sign_in):
    report(stack, "staffed", {"cheat": 3})
    operator = sign_in("staffed", key=add_key(stack, "maria"))
    expect(operator.page.locator("#signed-in")).to_have_text("maria")
    expect(operator.page.get_by_role("tab", name="Boards")).to_be_hidden()
    operator.open("Players")
    expect(operator.button("Erase")).to_be_hidden()
    operator.field("Player id").fill("nobody")
    operator.press("Ban")
    operator.expect_refused("No player of this board has the id nobody.")
    operator.field("Player id").fill("cheat")
    operator.press("Ban")
    operator.confirm("Ban", "aimbot")
    operator.expect_told("Banned cheat.")
    operator.open("History")
    expect(operator.page.locator("#changes tbody tr", has_text="aimbot")).to_contain_text("maria")


def test_a_key_for_one_board_sees_only_that_one_and_is_signed_out_when_it_is_revoked(stack, sign_in):
    operator = sign_in("shared", key=add_key(stack, "venue", "--board", "staffed"))
    expect(operator.field("Board").locator("option")).to_have_text(["staffed", "staffed-teams"])
    operator.open("Players")
    expect(operator.button("Ban")).to_be_hidden()
    operator.press("New season")
    operator.field("Name of the season").fill("finals")
    operator.confirm("Start season")
    operator.expect_told("Started the season Finals.")
    operator.type_match("by-venue", [{"Player id": "a", "Points": 2, "Team id": "red"}])
    expect_lines(operator.page, ["1 a 2"], LIVE)
    stack.admin.delete("/v1/keys/venue").raise_for_status()
    expect(operator.page.get_by_label("Admin key")).to_have_value("")
