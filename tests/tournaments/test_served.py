"""Tournaments through the whole service: on the embedded log, and on Kafka with several shards."""

import csv
import tomllib
from collections import defaultdict
from datetime import UTC, datetime
from decimal import Decimal
from random import Random

import pytest

from tests.harness import Stack, eventually
from tests.model.api import Screen, await_ranked, await_status, change, read, report, view
from tests.tournaments.calls import make_board, top
from tests.tournaments.naive import Naive
from tests.tournaments.random_events import (
    random_adjustments,
    random_result,
    random_results,
    rule_combinations,
    with_tie_breakers,
)

REAL = {
    "f1-1988-best-11": "f1-1988",
    "laliga-2006-07": "laliga",
    "worldcup-1994-groups": "worldcup-1994",
    "windsurf-2019-discards": "slalom",
}
WIDE = ["--column", "player_id=Boat", "--matches", "R1:R7", "--match-prefix", "wide-"]
LAYOUTS = {"embedded": {}, "kafka-shards": {"log": "kafka", "redis": "cluster", "appliers": 2}}


@pytest.fixture(scope="module", params=LAYOUTS)
def stack(request):
    with Stack(**LAYOUTS[request.param]) as stack:
        yield stack


def published(folder, leaderboard):
    """The rows that each path should give."""
    tables = defaultdict(list)
    with (folder / "standings.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            tables[row.get("group")].append((int(row["rank"]), row["player_id"], Decimal(row["score"])))
    return {
        view(leaderboard, "top", limit=len(rows), **({"group": group} if group else {})): rows
        for group, rows in tables.items()
    }


@pytest.mark.parametrize(
    ("name", "file", "options"),
    [*[(name, "results.csv", []) for name in REAL], ("windsurf-2019-discards", "wide.csv", WIDE)],
    ids=[*REAL, "wide"],
)
def test_a_real_competition_gives_its_published_table_live_and_closed(stack, shared_data, season, name, file, options):
    folder, board = shared_data / name, REAL[name]
    make_board(stack, board, **tomllib.loads((folder / "rankcast.toml").read_text("utf-8"))["boards"][board])
    leaderboard = f"{board}:{season}"
    expected = published(folder, leaderboard)
    assert expected

    def shows(status):
        screen.assert_fresh()
        for path, rows in expected.items():
            update = screen.last(path)
            assert [(row["rank"], row["player_id"], row["score"]) for row in update["data"]] == rows
            assert update["status"] == status
        return True

    with Screen(stack, *expected) as screen:
        done = stack.cli("import", folder / file, "--board", board, "--season", season, *options)
        assert done.returncode == 0, done.stderr
        eventually(lambda: shows("live"))
        change(stack, "POST", view(leaderboard, "close"))
        eventually(lambda: shows("final"))
    stored = "SELECT rank, player_id FROM finals WHERE leaderboard = $1 AND split = '' ORDER BY position"
    rows = top(stack, leaderboard)
    assert list(map(tuple, stack.sql(stored, leaderboard))) == [(row["rank"], row["player_id"]) for row in rows]


def time_of(at):
    return datetime.fromtimestamp(1_600_000_000 + at, UTC).isoformat()


def as_reported(result):
    return {field: value for field, value in result.items() if field not in ("match_id", "at", "provisional")}


def as_match(board, result):
    match = {"board": board, "match_id": result["match_id"], "occurred_at": time_of(result["at"])}
    return match | {"provisional": result.get("provisional"), "results": [as_reported(result)]}


def as_modelled(row):
    fields = {name: row[name] for name in ("rank", "player_id", "score", "stats", "played", "previous_rank")}
    flags = {name: row.get(name, False) for name in ("match_point", "champion")}
    return fields | flags | {"matches": [{"provisional": False} | cell for cell in row["matches"]]}


class RandomTournament:
    """A board and its team board, with shuffled, repeated, provisional and corrected results."""

    def __init__(self, stack, seed, combination):
        self.stack, self.random = stack, Random(seed)
        self.rules = with_tie_breakers(self.random, combination)
        self.board, self.teams = make_board(stack, f"random-{seed}", **self.rules), f"random-{seed}-teams"
        change(stack, "PUT", f"/v1/boards/{self.teams}", {"teams_of": self.board})
        self.results = random_results(self.random, self.rules)
        self.adjustments = {self.board: [], self.teams: []}

    def play(self):
        sent = self.results + self.random.choices(self.results, k=5)
        self.random.shuffle(sent)
        report(self.stack, *[as_match(self.board, result) for result in sent])

    def correct(self):
        random, match_id = self.random, self.random.choice(self.results)["match_id"]
        path = f"/v1/boards/{self.board}/matches/{match_id}"
        self.results = [result for result in self.results if result["match_id"] != match_id]
        if random.random() < 0.3:
            change(self.stack, "DELETE", path)
        else:
            replacement = [random_result(random, self.rules, match_id, player, 2) for player in ("p1", "p2", "p3")]
            change(self.stack, "PUT", path, {"occurred_at": time_of(2), "results": list(map(as_reported, replacement))})
            self.results += replacement
        for board, entrants in ((self.board, ["p0", "p1", "p9"]), (self.teams, ["t0", "t9"])):
            self.adjustments[board] = random_adjustments(random, entrants)
            for number, adjustment in enumerate(self.adjustments[board]):
                body = {"adjustment_id": number, "occurred_at": time_of(adjustment["at"])} | as_reported(adjustment)
                change(self.stack, "POST", f"/v1/boards/{board}/adjustments", body)

    def check(self):
        query = {"matches": 4, "ranks": "true"}
        for board, adjustments in self.adjustments.items():
            model = Naive(self.rules, self.results, adjustments, teams=board == self.teams)
            expected = model.table(last=4)
            assert list(map(as_modelled, top(self.stack, board, **query))) == expected, (board, self.rules)
            friends = ["p1", "p2", "p4", "t0", "t1", "nobody"]
            rows = read(self.stack.http, view(board, "friends", player=friends, **query))
            assert list(map(as_modelled, rows)) == model.table(among=friends, last=4)
            for index, row in list(enumerate(expected))[-2:]:
                own = read(self.stack.http, view(board, "players", row["player_id"], around=1, **query))
                rows = [*own["above"], own, *own["below"]]
                assert list(map(as_modelled, rows)) == expected[max(index - 1, 0) : index + 2]
            if model.groups:
                assert list(map(as_modelled, top(self.stack, board, group="A", **query))) == model.table("A", last=4)


def test_random_tournaments_agree_with_the_naive_model_live_corrected_rebuilt_and_closed(stack):
    # Every combination is tried on the rules alone, in test_rules. Here each layout takes a sample of its own.
    combinations = Random(stack.log).sample(list(enumerate(rule_combinations())), 16)
    tournaments = [RandomTournament(stack, seed, combination) for seed, combination in combinations]

    def check_all():
        await_ranked(stack)
        for tournament in tournaments:
            eventually(tournament.check)

    for step in (RandomTournament.play, RandomTournament.correct):
        for tournament in tournaments:
            step(tournament)
        check_all()
    for command in ("rebuild", "verify"):
        done = stack.cli(command)
        assert done.returncode == 0, done.stdout + done.stderr
    check_all()
    for tournament in tournaments:
        change(stack, "POST", view(tournament.board, "close"))
    for tournament in tournaments:
        await_status(stack, tournament.board, "final")
        await_status(stack, tournament.teams, "final")
    check_all()
    assert stack.cli("verify").returncode == 0
