"""Any mix of reports, operators' changes, new rules and rebuilds leaves the tables that a naive model has.

Steps do not wait for each other, so they race the workers as they would on air. For a longer search, set
HISTORY_EXAMPLES=20, another HISTORY_SEED, or HISTORY_LOG=kafka.
"""

import os
import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import count
from random import Random

import pytest

from tests.harness import Stack, eventually
from tests.model import Model, Rules
from tests.model.api import Screen, await_ranked, change, match, read, send, view
from tests.model.checks import assert_table, assert_views
from tests.model.shrinking import shrink

EXAMPLES = int(os.environ.get("HISTORY_EXAMPLES", "2"))
SEED = int(os.environ.get("HISTORY_SEED", "1"))
LOG = os.environ.get("HISTORY_LOG", "stream")
STEPS = 50
SHRINK_S = 240
SEASONS = ["2025-01", "2025-02"]
PERIODS = [*SEASONS, "all-time"]
TEAMS = ["red", "blue", "green"]
REVIEW_ABOVE = 8
SCORINGS = ("sum", "best", "latest")

# How often each step is taken.
WEIGHTS = {
    "report": 14, "repeat": 7, "move": 1, "void": 3, "replace": 3, "restore": 3, "adjust": 3, "undo_adjustment": 1,
    "ban": 2, "unban": 3, "erase": 1, "review": 4, "close": 2, "reopen": 2, "freeze": 2, "reveal": 4, "unfreeze": 2,
    "redefine": 2, "rebuild": 1, "flush": 1, "compare": 4,
}  # fmt: skip

MEMORIES = {
    # A rebuild, or two rounds of housekeeping, leave Redis with no memory of any result.
    "forgetful": {"RANKCAST_FINGERPRINT_KEEP_SECONDS": 0, "RANKCAST_FINGERPRINT_BUDGET": 0, "RANKCAST_SHARDS": 2},
    "colliding": {"RANKCAST_FINGERPRINT_BITS": 2},
}

_board_numbers = count()


def rules_for(number, ties):
    return Rules(
        "",
        windows=("monthly", "all-time"),
        scoring=SCORINGS[number % 3],
        tie_breakers=((), ("kills:max", "-deaths"))[number // 2 % 2],
        ties=ties[number % len(ties)],
        split_by=("country", "team_id"),
        max_total=(10_000, None, None)[number % 3],
        review_above=REVIEW_ABOVE,
        delay=number % 2,
        teams=True,
    )


class History:
    """One run, with a board and players of its own. A step is a method's name and the seed of its details."""

    def __init__(self, stack, rules, ties):
        self.stack, self.ties = stack, ties
        self.board = replace(rules, name=f"b{next(_board_numbers)}")
        self.name, self.model = self.board.name, Model([self.board])
        self.book = self.model.books[self.name]
        self.players = [f"{self.name}-{letter}" for letter in "abcdef"]
        self.reports, self.ids, self.steps = [], count(), []

    def failure(self, steps):
        """What goes wrong in these steps, or None."""
        opening = [("report", number) for number in range(3)]
        ending = [(name, 0) for name in ("compare", "unfreeze", "compare", "flush", "repeat_all", "compare")]
        paths = [view(f"{board}:{period}", "top") for board in self.board.boards for period in PERIODS]
        self.call("PUT", f"/v1/boards/{self.name}", self.board.definition())
        self.call("PUT", f"/v1/boards/{self.board.team_board}", {"teams_of": self.name})
        with Screen(self.stack, *paths, view(f"{self.name}:all-time", "players", self.players[0])) as self.screen:
            try:
                for name, seed in [*opening, *steps, *ending]:
                    self.steps.append(name)
                    getattr(self, name)(Random(seed))
            except AssertionError as error:
                error.add_note("\n".join(self.steps))
                return error
        return None

    def call(self, method, path, body=None):
        self.steps.append(f"    {method} {path} {body or ''}")
        return change(self.stack, method, path, body)

    def results(self, random):
        def result():
            fields = {"points": random.choice([-1, 0, 2, 2, 4, 4, 9]), "team_id": random.choice(TEAMS)}
            fields["tie_breakers"] = {name: random.randint(0, 1) for name, _, _ in self.board.columns}
            profile = {"name": f"N{next(self.ids)}", "country": random.choice(["FR", "JP"])}
            return fields | (profile if random.random() < 0.3 else {})

        return {player: result() for player in random.sample(self.players, random.randint(1, 3))}

    def moment(self, random):
        return datetime(2025, random.randint(1, 2), random.randint(1, 3), tzinfo=UTC)

    def some_match(self, random):
        """At times one that is yet to be reported."""
        return f"m{random.randint(0, len(self.reports))}"

    def post(self, played):
        self.call("POST", "/v1/scores", played)
        self.model.report(played)

    def report(self, random):
        played = match(self.name, f"m{len(self.reports)}", self.results(random), occurred_at=self.moment(random))
        self.reports.append(played)
        self.post(played)

    def repeat(self, random):
        played = random.choice(self.reports)
        if random.random() < 0.5:
            other = {"points": 7, "name": "Repeat", "country": "BR"}
            played = played | {"results": [result | other for result in played["results"]]}
        self.post(played)

    def repeat_all(self, random):
        await_ranked(self.stack)
        self.call("POST", "/v1/scores", self.reports)
        await_ranked(self.stack)

    def move(self, random):
        player, moved = random.choice(self.players), {"country": random.choice(["FR", "JP"])}
        self.call("PUT", f"/v1/players/{player}", moved)
        self.model.set_profile(player, moved)

    def void(self, random):
        match_id = self.some_match(random)
        self.call("DELETE", f"/v1/boards/{self.name}/matches/{match_id}")
        self.model.void(self.name, match_id)

    def replace(self, random):
        played = match(self.name, self.some_match(random), self.results(random))
        if not self.book.last_edition(played["match_id"]) or random.random() < 0.5:
            played["occurred_at"] = self.moment(random)
        self.call("PUT", f"/v1/boards/{self.name}/matches/{played['match_id']}", played)
        self.model.replace(played)

    def restore(self, random):
        match_id = random.choice(sorted(self.book.editions) or ["m0"])
        path = f"/v1/boards/{self.name}/matches/{match_id}"
        if any(entry.status == "counted" or not entry.erased for entry in self.book.last_edition(match_id)):
            self.call("PUT", path)
            self.model.restore(self.name, match_id)
        else:
            assert send(self.stack, "PUT", path).status_code == 404

    def adjust(self, random):
        board, season = random.choice(self.board.boards), random.choice(SEASONS)
        body = {
            "adjustment_id": f"a{next(self.ids)}",
            "player_id": random.choice(self.players if board == self.name else TEAMS),
            "points": random.choice([-2, 2, 50]),
            "season": season,
            "occurred_at": self.moment(random),
        }
        if season in self.model.closed[self.name]:
            assert send(self.stack, "POST", f"/v1/boards/{board}/adjustments", body).status_code == 409
        else:
            self.call("POST", f"/v1/boards/{board}/adjustments", body)
            self.model.adjust(board, **body)

    def undo_adjustment(self, random):
        if self.book.adjustments:
            board, adjustment_id = random.choice(list(self.book.adjustments))
            self.call("DELETE", f"/v1/boards/{board}/adjustments/{adjustment_id}")
            self.model.undo_adjustment(board, adjustment_id)

    def ban(self, random):
        player = random.choice(self.players)
        self.call("PUT", f"/v1/players/{player}/ban")
        self.model.banned.add(player)

    def unban(self, random):
        player = random.choice(sorted(self.model.banned) or self.players)
        self.call("DELETE", f"/v1/players/{player}/ban")
        self.model.banned.discard(player)

    def erase(self, random):
        player = random.choice(self.players)
        self.call("DELETE", f"/v1/players/{player}")
        self.model.erase(player)

    def review(self, random):
        if held := self.model.held(self.name):
            entry, approved = random.choice(held), random.random() < 0.7
            wanted = self.name, entry.match_id, entry.result.player_id
            (review,) = eventually(
                lambda: [
                    each["id"]
                    for each in read(self.stack.admin, "/v1/reviews?limit=1000")
                    if (each["board"], each["match_id"], each["player_id"]) == wanted
                ]
            )
            self.call("POST", f"/v1/reviews/{review}/{'approve' if approved else 'reject'}")
            entry.status = "counted" if approved else "rejected"

    def set_closed(self, period, action):
        """Whether it was done. It waits, so that the next step knows whether to expect a 409."""
        path = view(f"{self.name}:{period}", action)
        if self.name in self.model.frozen:
            assert send(self.stack, "POST", path).status_code == 409
            return False
        self.call("POST", path)
        await_ranked(self.stack)
        return True

    def close(self, random):
        if self.set_closed(period := random.choice(SEASONS), "close"):
            self.model.closed[self.name].add(period)

    def reopen(self, random):
        if self.set_closed(period := random.choice(sorted(self.model.closed[self.name]) or SEASONS), "reopen"):
            self.model.reopen(self.name, period)

    def freeze(self, random):
        self.call("POST", view(self.name, "freeze"))
        self.model.freeze(self.name)

    def reveal(self, random):
        board = random.choice(self.board.boards)
        path, size = (
            view(f"{board}:all-time", "reveal"),
            len(self.model.revealed[board, "all-time"]) + random.randint(1, 2),
        )
        if self.name in self.model.frozen:
            # It reads the rankings, so just after a rebuild it may answer 503, which means "send it again".
            eventually(lambda: send(self.stack, "POST", path, {"count": size}).status_code != 503)
            self.call("POST", path, {"count": size})
            self.model.reveal(board, "all-time", size)
        else:
            assert send(self.stack, "POST", path, {"count": size}).status_code == 409

    def unfreeze(self, random):
        self.call("POST", view(self.name, "unfreeze"))
        self.model.unfreeze(self.name)

    def redefine(self, random):
        """It waits, since a reveal goes by the order that is served."""
        order, breakers = random.choice(["highest", "lowest"]), self.board.tie_breakers[::-1]
        keys = {"scoring": random.choice(SCORINGS), "ties": random.choice(self.ties), "order": order}
        self.board = replace(self.board, **keys, tie_breakers=breakers)
        self.call("PATCH", f"/v1/boards/{self.name}?rebuild=true&wait=true", keys | {"tie_breakers": breakers})
        self.model.rules = dict.fromkeys(self.board.boards, self.board)
        self.compare(random)

    def rebuild(self, random):
        rebuilt = self.stack.cli("rebuild")
        assert rebuilt.returncode == 0, rebuilt.stderr

    def flush(self, random):
        self.stack["redis"].call("FLUSHALL")

    def compare(self, random):
        eventually(partial(self.assert_agreement, random.random()), timeout=15, interval=0.1)

    def assert_agreement(self, drawn):
        frozen, closed, periods = self.name in self.model.frozen, self.model.closed[self.name], PERIODS
        for board in self.board.boards:
            for period in periods:
                assert_table(self.stack.http, self.model, board, period)
                if frozen and period not in closed:
                    assert_table(self.stack.admin, self.model, board, period, admin=True)
        random = Random(drawn)  # A final table keeps the countries that its players had.
        period = random.choice(periods)
        assert_views(self.stack.http, self.model, self.name, period, random, ["team_id"] if period in closed else None)
        self.screen.assert_fresh()
        return True


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.timeout(180 + 30 * EXAMPLES + SHRINK_S)
def test_any_history_leaves_the_tables_of_a_naive_model(memory):
    env = {"RANKCAST_PARTITIONS": 4, "RANKCAST_CLOSE_AFTER_SECONDS": 10**9} | MEMORIES[memory]
    ties = ("earliest", "shared") if "RANKCAST_SHARDS" in env else ("dense", "earliest", "shared")
    first = list(MEMORIES).index(memory) * EXAMPLES
    with Stack(log=LOG, env=env) as stack:
        for number in range(first, first + EXAMPLES):
            random, rules = Random(f"{SEED} {number}"), rules_for(number, ties)
            steps = [(name, random.random()) for name in random.choices(list(WEIGHTS), WEIGHTS.values(), k=STEPS)]

            def failure(steps, rules=rules):
                return History(stack, rules, ties).failure(steps)

            if error := failure(steps):
                raise shrink(steps, error, failure, time.monotonic() + SHRINK_S)
        verified = stack.cli("verify")
        assert verified.returncode == 0, verified.stdout + verified.stderr


def test_a_failure_is_shrunk_to_the_steps_that_cause_it():
    def failure(steps):
        return steps if {7, 31} <= set(steps) else None

    assert shrink(list(range(STEPS)), None, failure, time.monotonic() + 60) == [7, 31]
