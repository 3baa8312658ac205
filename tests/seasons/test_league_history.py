"""Several periods of a league against a naive model, with late results, bans, voids, rebuilds and killed workers."""

import random
import time
from collections import Counter, defaultdict

import httpx
import pytest

from tests.events.receiver import SECRET, Receiver
from tests.harness import eventually
from tests.seasons.calls import local_time, operate, read, report

PERIODS = 4
EVERY_S = 5
QUIET_S = 1.0  # nothing is sent this close to a period's end, where the model could not tell which came first
SIZE, PROMOTE, RELEGATE = 4, 1, 2
TIERS = ["bronze", "silver", "gold"]
PLAYERS = [f"p{number:02}" for number in range(14)]
CONFIG = """
[boards.global]

[webhooks.all]
url = "{url}"
"""


class Model:
    """What has been reported, and each period's table as it stood at its end."""

    def __init__(self):
        self.matches = {}  # by id: the period, and points by player
        self.banned = set()
        self.at_end = {}
        self.seats = {}  # by period and player, as first seen

    def table(self, period):
        totals = Counter()
        for match_period, points in self.matches.values():
            if match_period == period:
                totals.update({player: amount for player, amount in points.items() if player not in self.banned})
        return sorted(totals.items(), key=lambda item: (-item[1], item[0]))

    def see(self, period, rows):
        for row in rows:
            if "tier" in row:
                seat = row["tier"], row["cohort"]
                assert self.seats.setdefault((period, row["player_id"]), seat) == seat, "a placement has changed"

    def expected_tier(self, period, player):
        played = [earlier for earlier in range(1, period) if (earlier, player) in self.seats]
        if not played:
            return TIERS[0]
        seat = self.seats[played[-1], player]
        table = [other for other, _ in self.at_end[played[-1]] if self.seats[played[-1], other] == seat]
        level = TIERS.index(seat[0])
        if player in table[:PROMOTE]:
            level += 1
        elif player in table[-RELEGATE:]:
            level -= 1
        return TIERS[min(max(level, 0), len(TIERS) - 1)]


def look(stack, model, period):
    answer = stack.http.get(f"/v1/leaderboards/league:s{period}/top?limit=100")
    if answer.is_success:
        model.see(period, answer.json())


def play(stack, model, chance, period):
    """One step: mostly a match, sometimes a late one, a void, a ban or the end of one."""
    kind = chance.choice(["match"] * 5 + ["late", "late", "void", "ban"])
    if kind == "void" and model.matches:
        match_id = chance.choice(sorted(model.matches))
        stack.admin.delete(f"/v1/boards/league/matches/{match_id}").raise_for_status()
        del model.matches[match_id]
    elif kind == "ban":
        player = chance.choice(PLAYERS[:4])
        method = "DELETE" if player in model.banned else "PUT"
        stack.admin.request(method, f"/v1/players/{player}/ban").raise_for_status()
        model.banned ^= {player}
    else:
        season = max(1, period - 1) if kind == "late" else period
        points = {player: chance.randint(1, 20) for player in chance.sample(PLAYERS, 3)}
        match_id = f"m{chance.getrandbits(40)}"
        report(stack, "league", points, match_id=match_id, season=f"s{season}", wait=False)
        model.matches[match_id] = season, points


def disturb(stack, keys, period):
    """Something breaks just before each rollover, and mends across it."""
    if period == 1:
        stack["ledger"].kill()
        stack["ledger"].start(wait=False)
    elif period == 2:
        stack["redis"].kill()
        stack["redis"].start(wait=False)
    elif period == 3:
        stack.admin.put("/v1/boards/league?rebuild=true", json=keys | {"split_by": ["country"]}).raise_for_status()


@pytest.mark.parametrize(("log", "partitions"), [("stream", 1), ("kafka", 12)])
def test_a_league_agrees_with_the_model_and_no_placement_ever_changes(start_stack, log, partitions):
    chance, model = random.Random(partitions), Model()
    with Receiver() as receiver:
        env = {"RANKCAST_PARTITIONS": partitions, "RANKCAST_WEBHOOK_SECRET": SECRET}
        stack = start_stack(CONFIG.format(url=receiver.url), log=log, env=env)
        start = int(time.time()) + 1
        keys = {
            "windows": ["scheduled"],
            "schedule": {"start": local_time(start), "every": f"{EVERY_S}s"},
            "league": {"size": SIZE, "tiers": TIERS, "promote": PROMOTE, "relegate": RELEGATE},
            "ties": "shared",
            "announce_top": 5,
        }
        stack.admin.put("/v1/boards/league?wait=true", json=keys).raise_for_status()
        for period in range(1, PERIODS + 1):
            ends_at = start + period * EVERY_S
            eventually(lambda ends_at=ends_at: time.time() > ends_at - EVERY_S)
            for _ in range(12):
                if time.time() < ends_at - QUIET_S:
                    play(stack, model, chance, period)
                    if time.time() >= ends_at:
                        pytest.skip("the machine is too slow: one call took over a second, across a period's end")
                    look(stack, model, period)
                    time.sleep(0.2)
            model.at_end[period] = model.table(period)
            disturb(stack, keys, period)

        eventually(lambda: time.time() > start + PERIODS * EVERY_S)
        check_quiet(stack, model)
        operate(stack, "POST", "/leaderboards/league:s1/close")
        check_events(stack, receiver)
        check_quiet(stack, model)
    verified = stack.cli("verify")
    assert verified.returncode == 0, verified.stdout + verified.stderr


def check_quiet(stack, model):
    def tables_agree():
        for period in range(1, PERIODS + 1):
            rows = read(stack, f"league:s{period}/top?limit=100")
            assert [(row["player_id"], row["score"]) for row in rows] == model.table(period)
            assert all("tier" in row for row in rows), "a player is in no cohort"

    eventually(tables_agree, timeout=60, ignore=[httpx.TransportError])
    for period in range(1, PERIODS + 1):
        look(stack, model, period)
    # Players who are banned, or whose results were all voided, keep seats that no view shows.
    for leaderboard, player, tier, cohort in stack.sql(
        "SELECT leaderboard, player_id, tier, cohort FROM league_players"
    ):
        model.see(int(leaderboard.rpartition("s")[2]), [{"player_id": player, "tier": tier, "cohort": cohort}])

    cohorts = defaultdict(set)
    for (period, player), (tier, cohort) in model.seats.items():
        assert tier == model.expected_tier(period, player), (period, player)
        cohorts[period, tier, cohort].add(player)
    assert {tier for _, tier, _ in cohorts} > {TIERS[0]}
    assert max(map(len, cohorts.values())) == SIZE
    not_full = Counter((period, tier) for (period, tier, _), players in cohorts.items() if len(players) < SIZE)
    assert set(not_full.values()) <= {1}
    for (period, _, _), players in cohorts.items():
        expected = [player for player, _ in model.table(period) if player in players]
        for player in expected[:1]:
            assert [row["player_id"] for row in read(stack, f"league:s{period}/players/{player}/cohort")] == expected


def check_events(stack, receiver):
    def all_have_arrived_in_order():
        listed = stack.reporter.get("/v1/events?limit=1000").json()
        assert [event["leaderboard"] for event in listed if event["type"] == "period.closed"] == ["league:s1"]
        assert receiver.taken() == listed

    eventually(all_have_arrived_in_order, timeout=60)
