"""Past `approximate_beyond`, a rank may be an estimate: within half a percent, and within the error that it states."""

from datetime import UTC, datetime
from random import Random

import pytest

from tests.harness import Stack, eventually
from tests.model import Model, Rules
from tests.model.api import await_ranked, change, match, read, report, view

PLAYERS = 6000
BEYOND = 100
BOARDS = [Rules("highest"), Rules("lowest", order="lowest", ties="shared")]
SCORES = {
    "uniform": lambda random: random.randint(-1000, 1_000_000),
    "long-tailed": lambda random: min(int(100 * random.paretovariate(1.1)), 10**9),
    "heavily-tied": lambda random: random.choice([0, 0, 0, 10, 10, 50, random.randrange(5000)]),
}


@pytest.fixture(scope="module")
def stack():
    config = "".join(f"{rules.toml()}approximate_beyond = {BEYOND}\n" for rules in BOARDS) + Rules("exact").toml()
    with Stack(config, env={"RANKCAST_PARTITIONS": 2, "RANKCAST_SHARDS": 2}) as running:
        yield running


def play(stack, model, board, season, match_id, players):
    random = Random(f"{season} {match_id}")
    points = {f"p{player}": SCORES[season](random) for player in players}
    played = match(board, f"{season} {match_id}", points, season=season, occurred_at=datetime(2025, 1, 1, tzinfo=UTC))
    report(stack, played)
    model.report(played)


@pytest.mark.parametrize("season", SCORES)
@pytest.mark.parametrize("rules", BOARDS, ids=lambda rules: rules.name)
def test_an_estimate_is_within_half_a_percent_and_within_its_stated_error(stack, rules, season):
    model, name = Model([rules]), f"{rules.name}:{season}"
    play(stack, model, rules.name, season, "all", range(PLAYERS))
    play(stack, model, rules.name, season, "again", range(0, PLAYERS, 5))
    play(stack, model, rules.name, season, "voided", range(PLAYERS - 100, PLAYERS + 100))
    change(stack, "DELETE", f"/v1/boards/{rules.name}/matches/{season} voided")
    model.void(rules.name, f"{season} voided")
    await_ranked(stack)
    table = model.leaderboard(rules.name, season).table()
    assert read(stack.http, view(name, "top", offset=3000, limit=50)) == table[3000:3050]

    def within_bounds():
        estimates = 0
        for index in [0, BEYOND - 1, BEYOND, *range(7, PLAYERS, 83), PLAYERS - 1]:
            row = table[index]
            own = read(stack.http, view(name, "players", row["player_id"], around=index % 2))
            assert (own["score"], own["players"]) == (row["score"], PLAYERS)
            assert own["exact"] == ("rank_error" not in own)
            assert own["exact"] or row["rank"] > BEYOND
            assert abs(own["rank"] - row["rank"]) <= own.get("rank_error", 0) <= PLAYERS * 0.005
            assert abs(float(own["top_percent"]) - 100 * row["rank"] / PLAYERS) <= 0.51
            assert [each["player_id"] for each in own["above"]] == [table[index - 1]["player_id"]] * (index % 2)
            estimates += not own["exact"]
        assert estimates >= 5

    eventually(within_bounds, timeout=5)


def test_ranks_are_exact_unless_a_board_asks_for_estimates(stack):
    model = Model([Rules("exact")])
    play(stack, model, "exact", "uniform", "all", range(1000))
    await_ranked(stack)
    last = model.leaderboard("exact", "uniform").table()[-1]
    own = read(stack.http, view("exact:uniform", "players", last["player_id"]))
    assert (own["rank"], own["exact"]) == (1000, True)
