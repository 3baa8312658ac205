"""The spectator's "Show in table", where a player's rank is not their line."""

import csv
import random

import pytest
from playwright.sync_api import expect

from tests.pages.scenes import report

CONFIG = """
[boards.career]
decimals = 2
ties = "shared"

[boards.dense]
ties = "dense"
order = "lowest"

[boards.shared]
ties = "shared"

[boards.estimated]
approximate_beyond = 100
"""

INITIALS = "aZé\N{TROPHY}\N{FULLWIDTH YEN SIGN}"  # UTF-8 and UTF-16 disagree on the order of the last two.

FIND_EVERY_POSITION = """async ([leaderboard, ids]) => {
  const { positionOf } = await import("/static/spectator/position.js");
  const client = Rankcast.connect();
  const board = await client.get(`/v1/boards/${leaderboard}`);
  const positions = [];
  for (const id of ids) {
    const view = await client.get(Rankcast.paths.player(leaderboard, id, { around: 0 }));
    positions.push(await positionOf(client, { leaderboard, split: {}, board }, view));
  }
  return positions;
}"""


def table_of(stack, board):
    answer = stack.http.get(f"/v1/leaderboards/{board}/top?limit=1000")
    rows = answer.json()
    while "next" in answer.links:
        answer = stack.http.get(answer.links["next"]["url"])
        rows += answer.json()
    return [row["player_id"] for row in rows]


def show_in_table(page, url):
    page.goto(url)
    page.get_by_role("button", name="Show in table").click()
    expect(page.locator("#table .followed")).to_be_in_viewport()


@pytest.mark.parametrize("board", ["dense", "shared", "estimated"])
def test_a_player_is_found_among_thousands_who_are_level(stack, visit, board):
    chance = random.Random(5)
    points = {f"{chance.choice(INITIALS)}{n}": chance.choice([0, 0, 0, 7, n]) for n in range(3000)}
    report(stack, board, points)
    table = table_of(stack, board)
    positions = [0, 99, 100, 2999, *chance.sample(range(3000), 12)]
    page = visit()
    show_in_table(page, f"{stack.url}/?leaderboard={board}&player={table[2750]}")
    assert page.evaluate(FIND_EVERY_POSITION, [board, [table[position] for position in positions]]) == positions


def test_the_last_of_formula_1s_drivers_without_a_point_is_shown_on_the_last_page(stack, visit, shared_data):
    with (shared_data / "f1-career-1950-2024" / "standings.csv").open(encoding="utf-8") as file:
        report(stack, "career", {row["player_id"]: row["score"] for row in csv.DictReader(file)})
    page = visit()
    show_in_table(page, f"{stack.url}/?player={table_of(stack, 'career')[-1]}")
    expect(page.locator("#range")).to_have_text("801 \N{EN DASH} 856")
