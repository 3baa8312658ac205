"""A league that rolls over every few seconds during each fault, and the events that it causes."""

import itertools
from collections import Counter, defaultdict
from datetime import UTC, datetime
from random import Random

import httpx

from tests.harness import eventually

SIZE = 4
PLAYERS = [f"l{number:02}" for number in range(30)]
CONFIG = f"""
[boards.ladder]
windows = ["scheduled"]
schedule = {{ start = "2024-01-01", every = "2s" }}
league = {{ size = {SIZE}, tiers = ["bronze", "silver", "gold"], promote = 1, relegate = 1 }}
close_after = "1s"
announce_top = 2

[webhooks.all]
url = "RECEIVER"
"""


class League:
    def __init__(self, stack, receiver, seed):
        self._stack, self._receiver = stack, receiver
        self._random, self._numbers = Random(seed), itertools.count()
        self._seats = {}  # by period and player, as first seen
        self._checked = set()  # final periods

    def new_match(self):
        results = [
            {"player_id": name, "points": self._random.randrange(99)} for name in self._random.sample(PLAYERS, 3)
        ]
        played_at = datetime.now(UTC).isoformat()
        return {"board": "ladder", "match_id": f"l{next(self._numbers)}", "occurred_at": played_at, "results": results}

    def look(self, url):
        """Notes the present period's seats, if they can be read."""
        try:
            answer = self._stack.http.get(f"{url}/v1/leaderboards/ladder/top?limit=100", timeout=0.5)
        except httpx.TransportError:
            return
        if answer.is_success:
            self._see(answer.headers["Rankcast-Leaderboard"].rpartition("s")[2], answer.json())

    def check(self, timeout):
        """Once things are quiet: everyone is in one cohort, and every listed event has arrived, in order."""
        for check in (self._everyone_has_one_cohort, self._events_have_arrived):
            eventually(check, timeout, interval=0.1, ignore=[httpx.HTTPError])

    def _see(self, number, rows):
        for row in rows:
            if "tier" in row:
                seat = row["tier"], row["cohort"]
                first = self._seats.setdefault((number, row["player_id"]), seat)
                if first != seat:  # not an AssertionError, which `eventually` would wait out
                    raise RuntimeError(f"in s{number}, {row['player_id']} was placed in {first} and then in {seat}")

    def _everyone_has_one_cohort(self):
        for period in self._get("/v1/boards/ladder/periods?limit=1000"):
            if period["period"] in self._checked:
                continue
            rows = self._get(f"/v1/leaderboards/ladder:{period['period']}/top?limit=100")
            self._see(period["period"][1:], rows)
            cohorts = defaultdict(list)
            for row in rows:
                assert "tier" in row, f"{row['player_id']} has no cohort in {period}"
                cohorts[row["tier"], row["cohort"]].append(row["player_id"])
            assert all(len(players) <= SIZE for players in cohorts.values()), cohorts
            not_full = Counter(tier for (tier, _), players in cohorts.items() if len(players) < SIZE)
            assert set(not_full.values()) <= {1}, cohorts
            if period["status"] == "final":
                self._checked.add(period["period"])

    def _events_have_arrived(self):
        listed = page = self._get("/v1/events?limit=1000")
        while len(page) == 1000:
            page = self._get(f"/v1/events?limit=1000&after={page[-1]['id']}")
            listed = listed + page
        closings = Counter(event["leaderboard"] for event in listed if event["type"] == "period.closed")
        assert set(closings.values()) <= {1}, "a period's closing has two ids"
        assert closings.keys() >= {f"ladder:{period}" for period in self._checked}
        assert self._receiver.taken() == listed

    def _get(self, path):
        return self._stack.admin.get(path).raise_for_status().json()
