"""`rankcast verify` finds damage in either store, and `rankcast rebuild` ranks everything under new rules."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from random import Random

import redis

from tests.harness import eventually
from tests.model import Model, Rules, configuration
from tests.model.api import await_ranked, await_status, change, match, read, report, view
from tests.model.checks import assert_tables, assert_views
from tests.model.random_rules import random_reports


def test_verify_names_each_damaged_player_and_repair_puts_all_right(start_stack):
    boards = [Rules("compact", ("monthly",), split_by=("country",), max_total=1000), Rules("general", ("monthly",))]
    stack, model = start_stack(configuration(boards)), Model(boards)
    in_redis = ["raised", "dropped", "unsplit", "renamed", "unlisted"]
    in_ledger = ["miscounted", "untotalled", "faceless"]
    players = enumerate(["sound", *in_redis, *in_ledger])
    results = {player: {"points": points, "name": player.title(), "country": "FR"} for points, player in players}
    for rules in boards:
        report(stack, played := match(rules.name, "m", results, occurred_at=datetime(2025, 1, 5, tzinfo=UTC)))
        model.report(played)
    await_ranked(stack)

    with redis.Redis.from_url(stack["redis"].url) as client:
        (compact,), (general,), (profiles,) = map(client.keys, ["*l:compact*\nr", "*l:general*\nr", "*}profiles"])
        client.zincrby(compact, -(10**11), "raised")
        client.zrem(compact, "dropped")
        client.zrem(compact + b"country=FR", "unsplit")
        client.hset(profiles, "renamed", client.hget(profiles, "sound"))
        client.zadd(compact, {"ghost": 5})
        (member,) = [each for each in client.zrange(general, 0, -1) if each.endswith(b"unlisted")]
        client.zrem(general, member)
        client.zadd(general, {member.replace(b"unlisted", b"stray"): 0})
    key_of_sound = "(SELECT key FROM totals WHERE player_id = 'sound' LIMIT 1)"
    stack.sql(f"UPDATE totals SET key = {key_of_sound} WHERE player_id = 'miscounted'")
    stack.sql("DELETE FROM totals WHERE player_id = 'untotalled'")
    stack.sql("DELETE FROM profiles WHERE player_id = 'faceless'")
    stack.sql(f"INSERT INTO totals VALUES ('general:2025-01', 'invented', {key_of_sound})")

    found = stack.cli("verify")
    assert found.returncode == 1, found.stderr
    assert "ledger: totals or profiles that no result accounts for: 1\n" in found.stdout
    named = set(re.findall(r"^(\w+): '(\w+)'", found.stdout, re.MULTILINE))
    assert named == {
        *(("Redis", player) for player in [*in_redis, "ghost", "stray"]),
        *(("ledger", player) for player in in_ledger),
    }

    assert stack.cli("verify", "--repair").returncode == 0
    again = stack.cli("verify")
    assert (again.returncode, again.stdout.strip()) == (0, "Redis and the ledger agree.")

    def repaired():
        assert_tables(stack.http, model)
        assert_views(stack.http, model, "compact", "2025-01", Random(0))

    eventually(repaired)


def test_changed_rules_are_refused_at_start_and_a_rebuild_ranks_every_result_under_them(start_stack):
    old = Rules("cup", ("monthly",), decimals=1, tie_breakers=("wins", "kills"), teams=True)
    new = replace(
        old,
        windows=("monthly", "daily", "all-time"),
        timezone="Asia/Tokyo",
        scoring="best",
        order="lowest",
        decimals=3,
        tie_breakers=("-kills", "wins"),
        ties="dense",
        split_by=("country", "group"),
    )
    stack, model, random = start_stack(old.toml()), Model([new]), Random(5)
    reports = [played | {"season": "2025-04"} for played in random_reports(old, random)]
    report(stack, *reports)
    for played in reports:
        model.report(played)
    change(stack, "DELETE", "/v1/boards/cup/matches/m3")
    model.void("cup", "m3")
    change(stack, "POST", view("cup:2025-04", "close"))
    model.closed["cup"].add("2025-04")
    await_status(stack, "cup:2025-04", "final")

    stack.config.write_text(new.toml())
    latecomer = stack.add("ledger").start(wait=False)
    assert latecomer.popen.wait(30) == 2
    assert all(word in latecomer.output for word in ("boards.cup", "scoring", "rankcast rebuild"))

    rebuilt = stack.cli("rebuild")
    assert rebuilt.returncode == 0, rebuilt.stderr
    eventually(lambda: read(stack.http, "/v1/boards/cup")["scoring"] == "best")
    report(stack, played := reports[0] | {"match_id": "afterwards", "season": "2025-05"})
    model.report(played)

    def ranked_anew():
        assert_tables(stack.http, model)
        for period in ("2025-04", "all-time"):
            assert_views(stack.http, model, "cup", period, Random(0), ["group"])

    eventually(ranked_anew)


DAMAGE = {
    "the final table of cup:past": "UPDATE finals SET rank = 1",
    "the index of dense ranks": ("*dense*\nd", "ZREMRANGEBYRANK", 0, 0),
    "the histogram of scores": ("*large*\nh", "HINCRBY", 3, 1),
}


def test_verify_reads_final_tables_dense_indexes_and_histograms_and_repair_puts_them_right(start_stack):
    boards = {"cup": "", "dense": 'ties = "dense"', "large": "approximate_beyond = 1000"}
    stack = start_stack("".join(f'[boards.{name}]\nwindows = ["named"]\n{more}\n' for name, more in boards.items()))
    report(stack, *(match(name, "m", {"ada": 9, "bob": 5, "cy": 1}, season="past") for name in boards))
    change(stack, "POST", view("cup:past", "close", wait="true"))
    for damage in DAMAGE.values():
        if isinstance(damage, str):
            stack.sql(damage)
        else:
            (key,) = stack["redis"].call("KEYS", damage[0])
            stack["redis"].call(damage[1], key, *damage[2:])

    found = stack.cli("verify")
    assert found.returncode == 1
    assert [what for what in DAMAGE if what not in found.stdout] == []
    assert stack.cli("verify", "--repair").returncode == 0
    assert stack.cli("verify").returncode == 0
    for name in boards:
        eventually(lambda name=name: read(stack.http, view(f"{name}:past", "players", "cy"))["rank"] == 3)
