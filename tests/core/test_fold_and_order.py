"""Folding results in any order gives the naive model's standings, and their keys sort as its table does."""

from itertools import product
from random import Random

import pytest

from boards.scoring.order import byte_order, ranks_of, smallest_order
from boards.scoring.standings import CannotCount, Standing, adjust, fold, is_ranked
from tests.core.cases import adjustment, boards_with, january, moment, result
from tests.model import Rules
from tests.model import standings as naive

BREAKERS = [(), ("wins", "-deaths"), ("-lap:latest", "kills:max", "-place:min")]
RULES = [
    Rules("cup", ("monthly",), scoring=scoring, order=order, ties=ties, tie_breakers=breakers, max_total=max_total)
    for scoring, order, ties, breakers, max_total in product(
        ("sum", "best", "latest"), ("highest", "lowest"), ("earliest", "shared", "dense"), BREAKERS, (None, 1000)
    )
]


def played(rules, leaderboard, player_id, random):
    """One player's standing by the core and by the model, from a few results and adjustments in a random order."""
    standing, results, adjustments = None, [], []
    for number in range(random.randint(1, 5)):
        points, second = random.randint(-1, 2), random.randint(0, 3)
        if random.random() < 0.2:
            standing = adjust(leaderboard, standing, adjustment(number, points, second))
            adjustments.append((points, moment(second)))
        else:
            stats = {name: random.randint(-1, 1) for name, _, _ in rules.columns if random.random() < 0.6}
            standing = fold(leaderboard, standing, result(f"m{number}", points, second, stats=stats))
            results.append(naive.Result(player_id, points, moment(second), tie_breakers=stats))
    return standing, naive.standing_of(rules, "2025-01", player_id, results, adjustments)


@pytest.mark.parametrize("order_of", [byte_order, smallest_order])
def test_every_combination_of_rules_gives_the_models_table(order_of):
    for rules in RULES:
        random, leaderboard = Random(str(rules)), january(boards_with(**rules.definition()))
        order = order_of(leaderboard)
        both = {f"p{number:02}": played(rules, leaderboard, f"p{number:02}", random) for number in range(40)}
        entries = sorted((order.key(own), player) for player, (own, _) in both.items() if is_ranked(own))
        keys = [key for key, _ in entries]
        table = [
            (rank, player, order.standing(key).score, list(order.standing(key).breakers))
            for rank, (key, player) in zip(ranks_of(rules.ties, keys, 0, 1), entries, strict=True)
        ]
        expected = naive.ranked(rules, [model for _, model in both.values() if model])
        assert table == [(rank, each.player_id, each.score, each.tie_breakers) for rank, each in expected], rules


def test_byte_keys_keep_the_order_of_integers_of_every_size_and_give_them_back():
    order = byte_order(january(boards_with(order="lowest", ties="shared")))
    scores = sorted({sign * (2**bits + step) for sign in (1, -1) for bits in range(63) for step in (-1, 0, 1)})
    keys = [order.key(Standing(score)) for score in scores]
    assert keys == sorted(set(keys))
    assert order.scores(keys) == scores


def test_a_result_that_would_pass_max_total_cannot_count_and_leaves_the_standing_alone():
    leaderboard = january(boards_with(max_total=10))
    standing = fold(leaderboard, None, result("1", 8))
    with pytest.raises(CannotCount, match="max_total"):
        fold(leaderboard, standing, result("2", 3))
    assert standing.score == 8
