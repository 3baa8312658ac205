"""A whole show, run through the console and watched on the overlay."""

from playwright.sync_api import expect

from tests.pages.desk import Operator
from tests.pages.scenes import expect_lines, expect_status, lines

CONFIG = """
[boards.cup]
title = "The cup"
windows = ["named"]

[boards.teams]
teams_of = "cup"
"""


def test_a_show_runs_from_first_result_to_final_reveal_across_a_restart(stack, visit):
    operator = Operator(visit(f"{stack.url}/console"), stack.admin_key)
    console = operator.page
    operator.open("Overlay")
    overlay = visit(operator.field("Overlay URL").input_value())
    teams = visit(f"{stack.url}/overlay?leaderboard=teams")
    expect(overlay.locator("#empty")).to_be_visible()

    # Results, with a typo: Cy has 3, not 30.
    entrants = [("ada", "Ada", 10, "red"), ("bo", "Bo", 6, "blue"), ("cy", "Cy", 30, "blue")]
    columns = ["Player id", "Name", "Points", "Team id"]
    operator.type_match("round-1", [dict(zip(columns, each, strict=True)) for each in entrants])
    expect_lines(overlay, ["1 Cy 30", "2 Ada 10", "3 Bo 6"])

    operator.open("Matches")
    operator.press("Open round-1")
    expect(operator.field("Player id, row 1")).to_be_focused()
    typo = next(row for row in (1, 2, 3) if operator.field(f"Points, row {row}").input_value() == "30")
    operator.field(f"Points, row {typo}").fill("3")
    operator.press("Save correction")
    operator.confirm("Correct", "typo")
    expect_lines(overlay, ["1 Ada 10", "2 Bo 6", "3 Cy 3"])

    operator.open("Players")
    operator.field("Player or team id").fill("ada")
    operator.field("Points").fill("5")
    operator.press("Give penalty")
    before_the_final = ["1 Bo 6", "2 Ada 5", "3 Cy 3"]
    expect_lines(overlay, before_the_final)

    operator.press("Freeze")
    operator.confirm("Freeze")
    expect_status(overlay, "Frozen")
    operator.open("Results")
    expect(operator.field("Match id")).to_have_value("round-2")
    operator.paste("ada\t20\nbo\t1\ncy\t10\n")
    operator.press("Report match")
    final = ["1 Ada 25", "2 Cy 13", "3 Bo 7"]
    expect_lines(console, final, "#live-table")
    assert lines(overlay) == lines(console, "#audience-table") == before_the_final

    roles = [stack[name] for name in ("gateway", "apply", "ledger")]
    for role in roles:
        role.kill()
    expect_status(console, "Reconnecting", "#live-status")
    assert lines(overlay) == before_the_final
    for role in roles:
        role.start()
    stack.wait_ready()
    expect_status(console, "Frozen", "#audience-status")
    overlay.reload()
    expect_status(overlay, "Frozen")
    assert lines(overlay) == before_the_final
    assert lines(teams) == ["1 red 10", "2 blue 9"]

    expect_status(console, "Live", "#live-status")
    for count, table in enumerate([["1 Cy 13", "2 Bo 6", "3 Ada 5"], ["1 Ada 25", "2 Cy 13", "3 Bo 6"], final], 1):
        operator.press("Reveal next")
        expect(console.locator("#air")).to_contain_text(f"{count} revealed")
        expect_lines(overlay, table)
    operator.press("Unfreeze")
    operator.confirm("Show all")
    expect_status(overlay, "Live")
    expect_lines(teams, ["1 red 30", "2 blue 20"])
    assert lines(overlay) == final

    operator.open("History")
    expect(console.locator("#changes")).to_contain_text("typo")
