"""With RANKCAST_READ_FROM_REPLICAS, replicas do the reading, and their lag never shows."""

import time

import pytest

from tests.harness import Stack, eventually
from tests.model import Rules
from tests.model.api import Screen, await_ranked, match, read, report, view

PLAYERS = [f"p{number}" for number in range(12)]


@pytest.fixture(scope="module", params=["sentinel", "cluster+replicas"])
def stack(request):
    settings = {"RANKCAST_READ_FROM_REPLICAS": "true", "RANKCAST_PARTITIONS": 3, "RANKCAST_PUSH_INTERVAL_SECONDS": 0.02}
    with Stack(Rules("cup").toml(), redis=request.param, env=settings) as running:
        yield running


def nodes(stack, role):
    return [process for name, process in stack.processes.items() if name.partition("-")[0] == role]


def rankings_read(stack, role):
    """On each node. Only the script that reads a ranking asks for its size."""
    return [node.info("commandstats").get("cmdstat_zcard", {}).get("calls", 0) for node in nodes(stack, role)]


def play(stack, season, number):
    report(stack, match("cup", f"{season} {number}", dict.fromkeys(PLAYERS, 1), season=season))


def test_reads_go_to_the_replicas(stack):
    play(stack, "quiet", 0)
    await_ranked(stack)
    limits = iter(range(len(PLAYERS), 1000))

    def only_replicas_read():
        primaries, replicas = rankings_read(stack, "redis"), rankings_read(stack, "replica")
        for _ in range(10):
            assert len(read(stack.http, view("cup:quiet", "top", limit=next(limits)))) == len(PLAYERS)
        assert rankings_read(stack, "redis") == primaries
        assert all(now >= before + 10 for now, before in zip(rankings_read(stack, "replica"), replicas, strict=True))

    eventually(only_replicas_read, timeout=5, interval=0.1)


def test_a_subscription_never_steps_backwards_while_replicas_lag(stack):
    with Screen(stack, top := view("cup:lag", "top", limit=100)) as screen:
        eventually(lambda: screen.last(top))
        for number in range(1, 7):
            for replica in nodes(stack, "replica"):
                # Such a replica goes on answering reads, and applies nothing from its primary.
                replica.call("CLIENT", *(("PAUSE", 20_000, "WRITE") if number < 5 else ("UNPAUSE",)))
            play(stack, "lag", number)
            eventually(lambda number=number: screen.scores(top) == [(player, number) for player in sorted(PLAYERS)])
            if number < 5:
                assert not any(replica.call("KEYS", "*l:cup:lag*") for replica in nodes(stack, "replica"))
    for player in PLAYERS:
        seen = [{row["player_id"]: row["score"] for row in each["data"]}.get(player, 0) for each in screen.updates[top]]
        assert seen == sorted(seen)


def test_a_replica_that_hangs_does_not_hold_up_a_screen(stack):
    with Screen(stack, top := view("cup:hung", "top", limit=1)) as screen:
        eventually(lambda: screen.last(top))
        (replica, *_) = nodes(stack, "replica")
        replica.pause()
        try:
            sent = time.monotonic()
            play(stack, "hung", 1)
            eventually(lambda: screen.scores(top) == [("p0", 1)])
            assert time.monotonic() - sent < 2
        finally:
            replica.resume()
