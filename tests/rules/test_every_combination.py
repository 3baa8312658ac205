"""On one shard, shuffled and repeated results under every combination of rules equal a naive sort."""

import pytest

from tests.model.random_rules import every_combination, trial

BOARDS = every_combination()


@pytest.fixture(scope="module")
def reported():
    with trial(BOARDS, seed=1, env={"TZ": "Pacific/Chatham"}) as done:
        yield done


@pytest.mark.parametrize("rules", BOARDS, ids=lambda rules: rules.name)
def test_every_view_and_subscription_equals_a_naive_sort(reported, rules):
    reported.await_board(rules)


def test_the_combinations_cover_both_layouts(reported):
    redis = reported.stack["redis"]
    first_scores = redis.call(
        "EVAL_RO",
        "local found = {} for i, key in ipairs(redis.call('KEYS', '*l:*\\nr')) do "
        "found[i] = redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2] end return found",
        0,
    )
    assert first_scores.count("0") > 100  # the order is in the member
    assert len(first_scores) - first_scores.count("0") > 12  # the order is in the score


def test_the_ledger_agrees_with_redis_under_every_combination(reported):
    verified = reported.stack.cli("verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr
