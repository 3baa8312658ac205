"""A history with every kind of record, and the answers that describe its outcome.

It is played twice, with the ids of each round its own. The workers have read the first round when the upgrade comes.
The second is then only in the score log.
"""

from dataclasses import dataclass

import httpx

from tests.harness import eventually

ROUNDS = ("read", "unread")
DAY = "2026-10-05"

CONFIG = """
[boards.cup]
windows = ["named", "monthly", "all-time"]
decimals = 1
tie_breakers = ["wins", "-place:min", "speed:max", "level:latest"]
split_by = ["country", "group"]
review_above = 100

[boards.teams]
teams_of = "cup"

[boards.compact]
windows = ["monthly"]
max_total = 1000
max_points = 1000
approximate_beyond = 1000

[boards.laps]
windows = ["named"]
scoring = "best"
order = "lowest"
decimals = 3
ties = "dense"

[boards.rating]
windows = ["named"]
scoring = "latest"
ties = "shared"

[boards.show_read]
windows = ["all-time"]

[boards.show_unread]
windows = ["all-time"]

[boards.soon]
windows = ["all-time"]
delay = 1

[boards.later]
windows = ["all-time"]
delay = 1800

[boards.club]
windows = ["all-time"]
private = true
"""


def result(player_id, points, **fields):
    return {"player_id": player_id, "points": points, **fields}


@dataclass
class Round:
    """Plays one round through a client that has the admin key."""

    admin: httpx.Client
    name: str

    def play(self):
        self._tie_breakers_and_teams()
        self._corrections()
        self._players()
        self._reviews()
        self._closed_period()
        self._other_rules()
        self._freeze()
        self._hidden_boards()

    def id(self, word):
        return f"{word}_{self.name}"

    def call(self, method, path, body=None, **options):
        answer = self.admin.request(method, f"/v1/{path}", json=body, **options)
        assert answer.is_success, answer.text
        return answer.json()

    def match(self, board, match, hour, *results, season=None):
        body = {"board": board, "match_id": self.id(match), "occurred_at": f"{DAY}T{hour:02}:00:00Z"}
        body["results"] = [given | {"player_id": self.id(given["player_id"])} for given in results]
        if season:
            body["season"] = self.id(season)
        return body

    def report(self, *arguments, **options):
        self.call("POST", "scores", self.match(*arguments, **options))

    def cup(self, match, hour, *results, season="spring"):
        self.report("cup", match, hour, *results, season=season)

    def adjust(self, board, adjustment, player, points, **fields):
        body = {"adjustment_id": self.id(adjustment), "player_id": self.id(player), "points": points}
        body |= {"occurred_at": f"{DAY}T20:00:00Z", "reason": "the jury said so", **fields}
        return self.call("POST", f"boards/{board}/adjustments", body, headers={"Idempotency-Key": self.id(adjustment)})

    def review_of(self, player):
        def find():
            return [held["id"] for held in self.call("GET", "reviews") if held["player_id"] == self.id(player)]

        return eventually(find, interval=0.1)[0]

    def opening(self):
        """Bo leaves out every tie-breaker. Each counts as 0, which for `place` puts him ahead of Amy."""
        red = {"team_id": self.id("red"), "team_name": "Red Pandas"}
        return self.match(
            "cup",
            "opening",
            1,
            result("amy", 10, tie_breakers={"place": 1, "speed": -5, "level": 7}, name="Amy", country="FR", **red),
            result("bo", 10, name="波", country="CN", group="A", metadata={"clan": "Owls"}, **red),
            result("cy", 2.5, tie_breakers={"wins": 1, "place": 3, "speed": -2, "level": 4}, team_id=self.id("blue")),
            season="spring",
        )

    def _tie_breakers_and_teams(self):
        self.call("POST", "scores", self.opening())
        self.cup("second", 2, result("cy", 1, group="B", team_id=self.id("red")))
        self.call("POST", "scores", self.opening())
        self.cup("second", 2, result("cy", 9, group="B", team_id=self.id("red")))  # a repeat that conflicts

    def _corrections(self):
        spring = self.id("spring")
        self.cup("level", 3, result("dee", 4))
        self.cup("level_later", 4, result("eve", 6))
        self.bonus()
        self.adjust("cup", "mistake", "amy", -3, season=spring)
        self.call("DELETE", f"boards/cup/adjustments/{self.id('mistake')}")
        self.adjust("teams", "penalty", "blue", -1, season=spring)

        self.cup("voided", 5, result("amy", 50, team_id=self.id("red")))
        self.call("DELETE", f"boards/cup/matches/{self.id('voided')}", params={"reason": "wrong lobby"})
        self.cup("restored", 6, result("fay", 7))
        self.call("DELETE", f"boards/cup/matches/{self.id('restored')}")
        self.call("PUT", f"boards/cup/matches/{self.id('restored')}", {})
        self.cup("replaced", 7, result("gus", 80, team_id=self.id("blue")), result("hal", 1))
        replacement = [result(self.id("gus"), 8, team_id=self.id("blue"))]
        self.call("PUT", f"boards/cup/matches/{self.id('replaced')}", {"results": replacement, "reason": "typo"})

    def bonus(self):
        """It brings Dee level with Eve, and leaves her time reached alone, so she ranks first."""
        return self.adjust("cup", "bonus", "dee", 2, season=self.id("spring"))

    def _players(self):
        self.call("PUT", f"players/{self.id('amy')}", {"name": "Amélie", "country": "DE", "avatar": "amy.png"})
        self.call("PUT", f"players/{self.id('bo')}", {"metadata": None})
        self.cup(
            "cheats",
            8,
            result("banned", 90, team_id=self.id("blue")),
            result("pardoned", 5),
            result("erased", 70, name="Forget me", team_id=self.id("blue")),
        )
        self.call("PUT", f"players/{self.id('banned')}/ban", {"reason": "aimbot"})
        self.call("PUT", f"players/{self.id('pardoned')}/ban")
        self.call("DELETE", f"players/{self.id('pardoned')}/ban")
        self.call("DELETE", f"players/{self.id('erased')}")

    def _reviews(self):
        green = {"team_id": self.id("green")}
        self.cup("big", 9, result("approved", 200, **green), result("refused", 300), result("held", 500, **green))
        self.call("POST", f"reviews/{self.review_of('approved')}/approve")
        self.call("POST", f"reviews/{self.review_of('refused')}/reject")

    def _closed_period(self):
        autumn = f"leaderboards/cup:{self.id('autumn')}"
        self.cup("old", 10, result("ida", 3, country="SE", tie_breakers={"place": 2}), result("jo", 3), season="autumn")
        self.call("POST", f"{autumn}/close")

        month = self._month()
        self.call("POST", "scores", self._in_month("in_time", result("ida", 20), result("jo", 30)))
        self.call("POST", f"leaderboards/compact:{month}/close")
        eventually(lambda: self.call("GET", f"leaderboards/compact:{month}")["status"] == "final", 40, 0.1)
        self.call("POST", "scores", self._in_month("too_late", result("ida", 15)))

    def _month(self):
        return {"read": "2026-08", "unread": "2026-09"}[self.name]

    def _in_month(self, match, *results):
        return self.match("compact", match, 0, *results) | {"occurred_at": f"{self._month()}-15T12:00:00Z"}

    def closed_month(self):
        return f"compact:{self._month()}"

    def _other_rules(self):
        self.report("compact", "first", 1, result("kim", 900), result("lou", 12))
        self.report("compact", "overflow", 2, result("kim", 900), result("max", 12))
        self.report("laps", "heat", 1, result("amy", 61.25), result("bo", 61.25), result("cy", 70), season="track")
        self.report("laps", "final", 2, result("amy", 65), result("cy", 62.001), season="track")
        self.report("rating", "new", 2, result("amy", 1500), result("bo", 1500), result("cy", 900), season="ladder")
        self.report("rating", "old", 1, result("amy", 1900), season="ladder")

    def _freeze(self):
        board = self.id("show")
        self.report(board, "before", 1, result("amy", 30), result("bo", 20), result("cy", 10))
        self.call("POST", f"leaderboards/{board}/freeze")
        self.report(board, "behind", 2, result("bo", 40), result("cy", 5))
        self.call("POST", f"leaderboards/{board}/reveal", {"count": 1})

    def _hidden_boards(self):
        self.report("soon", "shown", 1, result("ned", 4, name="Ned"))
        self.report("later", "hidden", 1, result("oz", 5, name="Oz"))
        self.report("club", "members", 1, result("pia", 6, name="Pia"))


def view_paths():
    leaderboards = ["cup:2026-10", "cup:all-time", "teams:2026-10", "teams:all-time", "soon", "later", "club"]
    leaderboards += ["compact:2026-08", "compact:2026-09", "compact:2026-10"]
    paths = ["cup:all-time/top?country=DE", "cup:all-time/top?group=A", "cup:all-time/splits"]
    for name in ROUNDS:
        leaderboards += [f"cup:spring_{name}", f"cup:autumn_{name}", f"teams:spring_{name}", f"show_{name}"]
        leaderboards += [f"laps:track_{name}", f"rating:ladder_{name}"]
        paths += [f"cup:spring_{name}/players/dee_{name}", f"cup:autumn_{name}/players/ida_{name}"]
        paths += [f"cup:autumn_{name}/top?country=SE", f"cup:all-time/friends?player=amy_{name}&player=cy_{name}"]
    for leaderboard in leaderboards:
        paths += [leaderboard, f"{leaderboard}/top?limit=100"]
    return [f"/v1/leaderboards/{path}" for path in paths]


def audit_paths():
    paths = ["bans", "changes?limit=1000", "reviews", "rejected"]
    paths += ["boards/cup/adjustments", "boards/teams/adjustments", "boards/cup/matches?limit=100"]
    for name in ROUNDS:
        for match in ("opening", "second", "voided", "restored", "replaced", "cheats", "big"):
            paths.append(f"boards/cup/matches/{match}_{name}")
        for player in ("amy", "dee", "banned", "erased", "refused"):
            paths.append(f"boards/cup/players/{player}_{name}/results")
        paths.append(f"boards/teams/players/red_{name}/results")
    return [f"/v1/{path}" for path in paths]
