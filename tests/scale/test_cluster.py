"""On three shards of a real Redis Cluster, every view is as exact as on one Redis."""

from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from tests.harness import eventually
from tests.model import Rules
from tests.model.api import match, read, report, view
from tests.model.checks import assert_player, assert_same, assert_views, pages
from tests.model.random_rules import every_combination, trial

BOARDS = every_combination(ties=("earliest", "shared"))
CROWDS = [
    Rules(f"crowd-{ties}-{layout}", ("monthly",), ties=ties, split_by=("group",), max_total=max_total)
    for ties in ("earliest", "shared")
    for layout, max_total in (("general", None), ("compact", 1000))
]


@pytest.fixture(scope="module")
def reported():
    with trial(BOARDS + CROWDS, seed=2, redis="cluster", env={"RANKCAST_PARTITIONS": 6}) as done:
        yield done


@pytest.mark.parametrize("rules", BOARDS, ids=lambda rules: rules.name)
def test_every_view_and_subscription_equals_a_naive_sort(reported, rules):
    reported.await_board(rules)


def test_every_node_holds_a_share_of_the_rankings(reported):
    for node in range(3):
        assert len(reported.stack[f"redis-{node}"].call("KEYS", "*l:*\nr")) > len(BOARDS)


@pytest.mark.parametrize("rules", CROWDS, ids=lambda rules: rules.name)
def test_deep_pages_and_ranks_are_exact_among_heavy_ties(reported, rules):
    stack, model, random, name = reported.stack, reported.model, Random(rules.name), f"{rules.name}:2023-05"
    for number in range(3):
        crowd = {
            f"{number}-{index}": {
                "points": random.choice([0, 1, 1, 1, 1, 2, index % 40]),
                "group": random.choice("AAB"),
            }
            for index in range(500)
        }
        moment = datetime(2023, 5, 9, tzinfo=UTC) + timedelta(seconds=number % 2)
        report(stack, played := match(rules.name, f"crowd {number}", crowd, occurred_at=moment))
        model.report(played)
    leaderboard = model.leaderboard(rules.name, "2023-05")
    eventually(lambda: read(stack.http, view(name))["players"] == 1500)

    for split in ({}, {"group": "A"}):
        table = leaderboard.table(**split)
        edges = [255, 256, 257, len(table) - 1, len(table), len(table) + 500]
        for offset in edges + random.sample(range(257, len(table)), 15):
            limit = random.choice([1, 7, 100, 1000])
            path = view(name, "top", offset=offset, limit=limit, **split)
            assert_same(read(stack.http, path), table[offset : offset + limit], path)
        assert pages(stack.http, view(name, "top", offset=300, limit=97, **split)) == table[300:]
        for row in [table[0], table[-1], *random.sample(table, 5)]:
            assert_player(stack.http, name, leaderboard, row["player_id"], random.choice([0, 5, 50]), **split)
    assert_views(stack.http, model, rules.name, "2023-05", random)
