"""Made-up matches, and the tables that they must give: add up a list and sort it."""

import itertools
import threading
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from random import Random

CONFIG = """
[boards.arena]
windows = ["named", "all-time"]
split_by = ["country"]

[boards.teams]
teams_of = "arena"

[boards.laps]
windows = ["all-time"]
scoring = "best"
order = "lowest"
"""
PLAYERS = [f"p{number:02}" for number in range(48)]
COUNTRY = dict(zip(PLAYERS, itertools.cycle(["FR", "JP", "BR"])))
TEAM = dict(zip(PLAYERS, itertools.cycle(["red", "green", "blue", "gold", "grey"])))
WATCHED = PLAYERS[7]
EVENT_NAMES, KEPT_EVENTS = 4, 2
START = datetime(2024, 1, 1, tzinfo=UTC)


class Model:
    """Whoever draws a match or a void from here must deliver it before the tables are compared."""

    def __init__(self, seed):
        self._random = Random(seed)
        self._lock = threading.Lock()
        self._matches = []
        self._voided = set()
        self._events = 0

    def new_match(self, board=None, everyone=False):
        with self._lock:
            players = PLAYERS if everyone else self._random.sample(PLAYERS, 6)
            board = board or self._random.choice(["arena", "arena", "arena", "laps"])
            number = len(self._matches)
            # Lap times keep falling, or a lost one would soon make no difference.
            least = 1 if board == "arena" else 10_000_000 - number
            match = {
                "board": board,
                "match_id": f"m{number}",
                "occurred_at": (START + timedelta(seconds=number)).isoformat(),
                "results": [
                    {"player_id": player, "points": least + self._random.randrange(30), "country": COUNTRY[player]}
                    | ({"team_id": TEAM[player]} if board == "arena" else {})
                    for player in players
                ],
            }
            self._matches.append(match)
            return match

    def old_match(self):
        with self._lock:
            return self._random.choice(self._matches)

    def new_void(self):
        """A recent match, but never one that everyone played, so that no table loses a row."""
        with self._lock:
            match = self._random.choice([m for m in self._matches if len(m["results"]) < len(PLAYERS)][-20:])
            self._voided.add(match["match_id"])
            return match

    def new_event(self):
        """The calls that give a board a short life. Their names come round again."""
        self._events += 1
        board, ended = f"event-{self._events % EVENT_NAMES}", f"event-{(self._events - KEPT_EVENTS) % EVENT_NAMES}"
        laps = [
            {
                "board": board,
                "match_id": f"lap-{lap}",
                "results": [{"player_id": WATCHED, "points": self._events + lap}],
            }
            for lap in range(3)
        ]
        calls = [
            ("PUT", f"/v1/boards/{board}", {"windows": ["all-time"]}),
            ("POST", "/v1/scores", laps[1:]),
            ("PATCH", f"/v1/boards/{board}?rebuild=true", {"scoring": "best", "split_by": ["country"]}),
            ("POST", "/v1/scores", laps[0]),
        ]
        return calls + [("DELETE", f"/v1/boards/{ended}", None)] * (self._events > KEPT_EVENTS)

    def events(self):
        """The rows of each of those boards, or None where there must be no such board."""
        kept = range(max(1, self._events - KEPT_EVENTS + 1), self._events + 1)
        rows = {number % EVENT_NAMES: [(1, WATCHED, number + 2)] for number in kept}
        return {f"/v1/leaderboards/event-{name}/top": rows.get(name) for name in range(EVENT_NAMES)}

    def views(self):
        """Each path, and the (rank, player, score) rows that it must show."""
        arena = self._table("arena", "player_id")
        place = [player for _, player, _ in arena].index(WATCHED)
        return {
            "/v1/leaderboards/arena/top?limit=100": arena,
            "/v1/leaderboards/arena:all-time/top?limit=100": arena,
            "/v1/leaderboards/arena/top?limit=100&country=JP": _ranked(
                (player, score) for _, player, score in arena if COUNTRY[player] == "JP"
            ),
            f"/v1/leaderboards/arena/players/{WATCHED}?around=2": arena[max(place - 2, 0) : place + 3],
            "/v1/leaderboards/teams/top?limit=100": self._table("arena", "team_id"),
            "/v1/leaderboards/laps/top?limit=100": self._table("laps", "player_id"),
        }

    def _table(self, board, who):
        results = defaultdict(list)
        for match in self._matches:
            if match["board"] == board and match["match_id"] not in self._voided:
                for result in match["results"]:
                    results[result[who]].append((result["points"], match["occurred_at"]))
        if board == "laps":
            order = sorted((*min(own), name) for name, own in results.items())
        else:
            order = sorted((-sum(p for p, _ in own), max(t for _, t in own), name) for name, own in results.items())
        return _ranked((name, abs(score)) for score, _, name in order)


def rows_of(data):
    """A view's body in the model's terms."""
    if isinstance(data, dict):
        data = [*data["above"], data, *data["below"]]
    return [(row["rank"], row["player_id"], row["score"]) for row in data or []]


def _ranked(scores):
    return [(rank, name, score) for rank, (name, score) in enumerate(scores, 1)]
