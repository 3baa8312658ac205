"""A battle-royale final of six matches, from making its board in the console to its champion on the overlay."""

from playwright.sync_api import expect

from tests.pages.desk import open_console
from tests.pages.scenes import expect_lines

CONFIG = "[boards.lobby]"

PLACE_POINTS = [12, 9, 7, 5, 4, 3]
TEAMS = {
    "aurora": "Aurora Esports",
    "kites": "Red Kites",
    "tidal": "Tidal Wave",
    "ember": "Ember Collective",
    "north": "Northern Lights",
    "vipers": "Sand Vipers",
    "orbit": "Low Orbit",
    "foxes": "Night Foxes",
}
# Each match has the teams' placements, then their kills, in the order above.
MATCHES = [
    ([1, 2, 3, 4, 5, 6, 7, 8], [8, 5, 3, 4, 1, 2, 0, 1]),
    ([3, 1, 5, 2, 4, 8, 6, 7], [6, 9, 2, 3, 4, 0, 1, 2]),
    ([2, 4, 1, 6, 3, 5, 8, 7], [7, 3, 7, 1, 5, 2, 1, 0]),
    ([2, 3, 6, 1, 7, 4, 5, 8], [5, 6, 1, 8, 0, 4, 3, 1]),
    ([2, 5, 3, 4, 1, 7, 8, 6], [9, 4, 5, 2, 6, 1, 0, 3]),
    ([4, 1, 2, 3, 6, 5, 7, 8], [4, 5, 6, 3, 2, 3, 2, 0]),
]


def table_after(matches, champion=None):
    """The naive model: points by place and one for each kill, then the most kills, with any champion on top."""
    points, kills = dict.fromkeys(TEAMS, 0), dict.fromkeys(TEAMS, 0)
    for placements, match_kills in matches:
        for team, placement, count in zip(TEAMS, placements, match_kills, strict=True):
            points[team] += [*PLACE_POINTS, 0, 0][placement - 1] + count
            kills[team] += count
    order = sorted(TEAMS, key=lambda team: (team != champion, -points[team], -kills[team]))
    return [f"{rank} {TEAMS[team]} {points[team]}" for rank, team in enumerate(order, 1)]


def make_board(operator):
    operator.open("Boards")
    operator.press("New board")
    operator.fill({"Name, for URLs and reports": "final", "Title": "Grand Final", "A score is": "A tournament's"})
    operator.fill({"Points by place": ", ".join(map(str, PLACE_POINTS)), "Tie-breakers": "kills", "Match point at": 50})
    operator.press("Add a stat that earns points")
    operator.fill({"Stat 1": "kills", "Points for each, stat 1": 1})
    operator.press("Add a zone")
    operator.fill({"Zone 1": "Worlds", "Rule, zone 1": "The top", "Number, zone 1": 3})
    operator.press("Make board")
    operator.confirm("Make")
    operator.expect_told("Made the board final.")


def compose_overlay(operator):
    operator.open("Overlay")
    operator.fill(
        {"Layout": "Full-screen table", "Or these columns": "matches,kills", "Arrows show": "The last match's"}
    )
    return operator.field("Overlay URL").input_value()


def enter(operator, match):
    numbers = "".join(f"{placement}\t{kills}\r\n" for placement, kills in zip(*match, strict=True))
    operator.paste(numbers, into="Placement, row 1")


def play_six_matches(stack, visit):
    """Returns the operator and the overlay's page."""
    operator = open_console(stack, visit, "lobby")
    make_board(operator)
    overlay = visit(compose_overlay(operator), viewport={"width": 1920, "height": 1080})
    operator.open("Results")
    operator.field("Match id").fill("match-1")
    operator.paste("".join(f"{team}\t{name}\r\n" for team, name in TEAMS.items()))

    for played, match in enumerate(MATCHES[:5], 1):
        operator.expect_column("Player id", TEAMS)
        enter(operator, match)
        operator.press("Report match")
        operator.expect_told(f"Reported match match-{played}: 8 results.")
        expect_lines(overlay, table_after(MATCHES[:played]))
    kites = overlay.locator('[data-player="kites"]')
    expect(kites).to_contain_text("Match point")

    # While the last match is on, its kills go on air. Not even a provisional win crowns anyone.
    operator.field("Kills, row 2").fill("2")
    operator.press("Report provisionally")
    expect_lines(overlay, table_after([*MATCHES[:5], ([8] * 8, [0, 2, 0, 0, 0, 0, 0, 0])]))
    enter(operator, MATCHES[5])
    expect(operator.page.locator("#entry-grid td.earns")).to_have_text(["9", "17", "15", "10", "5", "7", "2", "0", ""])
    operator.press("Report provisionally")
    expect_lines(overlay, table_after(MATCHES))
    expect(kites).not_to_contain_text("Champion")

    operator.press("Report match")
    operator.expect_told("Reported match match-6: 8 results.")
    expect_lines(overlay, table_after(MATCHES, champion="kites"))
    expect(kites).to_contain_text("Champion")
    return operator, overlay


def test_a_six_match_final_runs_from_the_console_to_the_overlay(stack, visit):
    operator, overlay = play_six_matches(stack, visit)
    expect(overlay.locator('[data-player="kites"] .match')).to_have_text(["14", "21", "8", "13", "8", "17"])
    expect(overlay.locator("#table")).to_contain_text("Worlds")

    operator.field("Match id").fill("match-6")
    operator.field("Kills, row 1").fill("40")
    operator.press("Report provisionally")
    operator.expect_refused("Correct it under Matches.")

    # A correction of the kills is scored again by the table.
    operator.open_match("match-6")
    operator.field(f"Kills, row {operator.row_of('tidal')}").fill("9")
    operator.press("Save correction")
    operator.confirm("Correct")
    corrected = [*MATCHES[:5], (MATCHES[5][0], [4, 5, 9, 3, 2, 3, 2, 0])]
    expect_lines(overlay, table_after(corrected, champion="kites"))

    # A second operator's grid starts from the table, by name.
    relief = open_console(stack, visit, "final")
    relief.expect_column("Name", sorted(TEAMS.values()))
    relief.open("Boards")
    relief.press("Edit final")
    for label, value in {"Points by place": "12, 9, 7, 5, 4, 3", "Stat 1": "kills", "Number, zone 1": "3"}.items():
        expect(relief.field(label)).to_have_value(value)
