"""Changing the number of shards, and the rules that cannot work on them."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from random import Random

from tests.harness import eventually
from tests.model import Model, Rules
from tests.model.api import Screen, await_scores, match, read, report, view
from tests.model.checks import assert_tables, assert_views

CUP = Rules("cup", split_by=("country",), teams=True)


def shards_in_use(stack):
    return len(stack["redis"].call("KEYS", "*}state"))


def test_a_rebuild_changes_the_number_of_shards_while_results_come_and_screens_watch(start_stack):
    stack, model, random, numbers = (
        start_stack(CUP.toml(), env={"RANKCAST_PARTITIONS": 6}),
        Model([CUP]),
        Random(3),
        count(),
    )

    def play():
        number = next(numbers)
        results = {
            f"p{player}": {"points": random.randint(1, 3), "country": random.choice(["FR", "JP"]), "team_id": "red"}
            for player in random.sample(range(60), 5)
        }
        played = match(
            "cup", f"m{number}", results, occurred_at=datetime(2025, 1, 1, tzinfo=UTC) + timedelta(number / 99)
        )
        report(stack, played, random.choice(history))
        history.append(played)
        model.report(played)
        assert read(stack.http, view("cup", "top", limit=1))

    def agrees():
        assert_tables(stack.http, model)
        assert_views(stack.http, model, "cup", "main", Random(0))
        screen.assert_fresh()

    report(
        stack, first := match("cup", "first", {"p0": {"points": 1, "team_id": "red"}}, occurred_at=datetime.now(UTC))
    )
    model.report(first)
    history = [first]
    await_scores(stack, "cup", [("p0", 1)])
    assert read(stack.http, view("cup", "top", limit=1))
    with Screen(stack, top := view("cup", "top", limit=100)) as screen, ThreadPoolExecutor() as background:
        for shards in (4, 2):
            rebuild = background.submit(stack.cli, "rebuild", env={"RANKCAST_SHARDS": str(shards)})
            eventually(lambda rebuild=rebuild: play() or rebuild.done())
            assert rebuild.result().returncode == 0, rebuild.result().stderr
            play()
            eventually(agrees)
            assert shards_in_use(stack) == shards
    totals = [sum(row["score"] for row in update["data"]) for update in screen.updates[top]]
    assert all(0 < earlier <= later for earlier, later in pairwise(totals))


def test_dense_ranks_are_refused_on_shards(start_stack):
    stack = start_stack(Rules("quiz", ties="dense").toml(), roles=False, env={"RANKCAST_PARTITIONS": 2})
    for command in (["worker", "ledger"], ["rebuild"]):
        refused = stack.cli(*command, env={"RANKCAST_SHARDS": "2"}, timeout=30)
        assert refused.returncode == 2
        assert all(word in refused.stderr for word in ("boards.quiz.ties", "dense", "RANKCAST_SHARDS=1"))
    assert shards_in_use(stack) == 0
