"""The demo's competitions, played without their pauses."""

from random import Random

import pytest

from rankcast.client import Client
from rankcast.runtime.demo import boards_file
from rankcast.runtime.demo.final import OPENING_MATCHES, Final
from rankcast.runtime.demo.league import League
from rankcast.runtime.demo.players import TEAMS, make_players
from tests.harness import Stack, eventually

MATCH_POINT = 50


@pytest.fixture(scope="module")
def stack():
    with Stack(boards_file().replace('every = "1m"', 'every = "3s"')) as stack:
        yield stack


@pytest.fixture(scope="module")
def client(stack):
    with Client(stack.url, stack.admin_key) as client:
        yield client


def squads(stack):
    return stack.http.get("/v1/leaderboards/final/top?limit=20&matches=100").raise_for_status().json()


def test_the_final_shows_live_points_crowns_a_champion_and_starts_again(stack, client):
    random = Random(1)
    final = Final(client, make_players(random), random)
    final.open()
    table = eventually(lambda: squads(stack))
    assert {row["name"]: row["avatar"] for row in table} == {team.name: team.logo for team in TEAMS}
    assert [row.get("zone") for row in table] == ["World finals"] * 4 + [None] * 6 + ["Relegated"] * 2
    assert sorted(row["matches"][0]["placement"] for row in table) == list(range(1, len(TEAMS) + 1))
    assert {row["played"] for row in table} == {OPENING_MATCHES}

    match = final.play_match()
    next(match)
    eventually(lambda: all(row["matches"][-1].get("provisional") for row in squads(stack)))
    list(match)
    eventually(lambda: not any(row["matches"][-1].get("provisional") for row in squads(stack)))

    while not squads(stack)[0].get("champion"):
        list(final.play_match())
    champion = squads(stack)[0]
    assert champion["matches"][-1]["placement"] == 1
    assert champion["score"] - champion["matches"][-1]["points"] >= MATCH_POINT

    list(final.play_match())
    eventually(lambda: {row["played"] for row in squads(stack)} == {1})


def test_the_league_promotes_players_when_a_period_ends(stack, client):
    random = Random(1)
    league = League(client, make_players(random), random)
    league.open()

    def tiers_after_a_match():
        list(league.play_match())
        return {row.get("tier") for row in stack.http.get("/v1/leaderboards/league/top?limit=100").json()}

    eventually(lambda: "silver" in tiers_after_a_match(), 40, interval=0.2)
