"""Each recipe in the docs, run as it is written there."""

import json
import re
from pathlib import Path

import pytest

from tests.harness import Stack
from tests.model.api import change
from tests.tournaments.calls import await_columns, play

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text("utf-8")


def blocks(language, text=PAGE):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def example(heading):
    return json.loads(blocks("json", PAGE.partition(f"## {heading}")[2])[0])


@pytest.fixture(scope="module")
def stack():
    with Stack("\n".join(blocks("toml"))) as stack:
        yield stack


def test_battle_royale(stack):
    def squads(owls, foxes):
        members = {"ada": ("owls", owls), "cy": ("foxes", foxes), "di": ("foxes", foxes)}
        return {
            player: {"team_id": team, "placement": placement, "stats": {"kills": kills}}
            for player, (team, (placement, kills)) in members.items()
        }

    change(stack, "POST", "/v1/scores", example("Battle royale"))
    await_columns(stack, "royale-squads", "score stats zone", [("owls", 18, {"kills": 6, "damage": 1850}, "Finals")])
    play(stack, "royale", "game-2", squads(owls=(1, 20), foxes=(2, 10)))
    await_columns(stack, "royale-squads", "score match_point", [("owls", 50, True), ("foxes", 29, None)])
    play(stack, "royale", "game-3", squads(owls=(1, 0), foxes=(2, 15)))
    await_columns(stack, "royale-squads", "score champion", [("owls", 62, True), ("foxes", 68, None)])


def test_a_racing_series_with_discards(stack):
    for race, finishers in enumerate(["abc", "bac", "ac", "ba"], 1):
        play(stack, "regatta", f"race-{race}", {boat: place for place, boat in enumerate(finishers, 1)})
    # a has 1, 2, 1 and 2; b has 2, 1, 21 and 1. They are level until the last race is looked at.
    await_columns(stack, "regatta", "rank score", [("b", 1, 4), ("a", 2, 4), ("c", 3, 8)])


def test_round_robin_groups(stack):
    def side(scored, conceded):
        stats = {"won": int(scored > conceded), "drawn": int(scored == conceded), "goals_for": scored}
        return {"group": "A", "stats": stats | {"goal_difference": scored - conceded}}

    change(stack, "POST", "/v1/scores", example("Round-robin groups"))
    games = [("Blues", 9, "Greens", 0), ("Greens", 1, "Whites", 1), ("Whites", 1, "Reds", 0)]
    for number, (home, scored, away, conceded) in enumerate(games, 2):
        play(stack, "groups", f"a-{number}", {home: side(scored, conceded), away: side(conceded, scored)})
    expected = [("Whites", 4, "Through"), ("Reds", 3, "Through"), ("Blues", 3, None), ("Greens", 1, None)]
    await_columns(stack, "groups", "score zone", expected, group="A")


def test_golf(stack):
    cards = {"steady": [70, 70, 70, 70], "closer": [71, 71, 70, 68], "slump": [70, 70, 90, 95], "cut": [75, 76]}
    for number in range(4):
        strokes = {player: card[number] for player, card in cards.items() if number < len(card)}
        results = {player: {"points": taken, "stats": {"to_par": taken - 72}} for player, taken in strokes.items()}
        play(stack, "golf", f"round-{number + 1}", results)
    to_par = {"closer": -8, "steady": -8, "slump": 37, "cut": 7}
    expected = [(player, rank, {"to_par": total}) for rank, (player, total) in enumerate(to_par.items(), 1)]
    await_columns(stack, "golf", "rank stats", expected)


def test_finals_with_points_carried_over(stack):
    play(stack, "series", "q1", {"owls": {"placement": 1}, "foxes": {"placement": 2}})
    change(stack, "POST", "/v1/boards/series/adjustments", example("Finals with points carried over"))
    await_columns(stack, "series:final", "score played", [("owls", 10, 0)])
    for number in (1, 2):
        results = {"owls": {"placement": 1, "stats": {"kills": 8}}, "foxes": {"placement": 2}}
        play(stack, "series", f"f{number}", results, season="final")
    await_columns(stack, "series:final", "score played champion", [("owls", 50, 2, True), ("foxes", 18, 2, None)])
    await_columns(stack, "series", "score", [("owls", 12), ("foxes", 9)])
