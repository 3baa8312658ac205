"""The rules of a tournament, without a server: real competitions, examples, and the naive model."""

import csv
import tomllib
from collections import defaultdict
from datetime import date
from decimal import Decimal
from random import Random

import msgspec
import pytest

from boards.scoring.points import PointsTable
from boards.scoring.stats import Stat
from boards.tournaments.rules import TieBreak, TournamentRules
from boards.tournaments.scorecard import Bonus, Score, Scorecard
from boards.tournaments.table import Tournament
from tests.tournaments.naive import Naive, stat_rules
from tests.tournaments.random_events import random_adjustments, random_results, rule_combinations, with_tie_breakers


def units(board, amount):
    return None if amount is None else int(Decimal(str(amount)).scaleb(board.get("decimals", 0)))


def rules_of(board, teams=False):
    table = dict(board.get("points", {}))
    placements = tuple(table.pop("placement", ()))
    return TournamentRules(
        sign=1 if board.get("order") == "lowest" else -1,
        ties=board.get("ties", "earliest"),
        stats=tuple(Stat(name, -better, how) for name, (better, how) in stat_rules(board).items()),
        tie_breaks=tuple(map(TieBreak.parse, board.get("tie_breakers", ()))),
        points=PointsTable(placements, tuple(table.items())),
        count_best=board.get("count_best"),
        discard=board.get("discard"),
        missed_points=units(board, board.get("missed_points")),
        match_point=units(board, board.get("match_point")),
        of_teams=teams,
    )


def tournament_of(board, results, adjustments=(), teams=False, earlier=None):
    rules, cards, labels = rules_of(board, teams), defaultdict(Scorecard), {}
    for result in results:
        stats, placement = result.get("stats", {}), result.get("placement")
        points = rules.points.for_result(placement, stats) if "points" in board else units(board, result["points"])
        values = tuple(stats.get(stat.name) for stat in rules.stats)
        score = Score(result["match_id"], result["at"], points, placement, values, result.get("provisional"))
        score.scorer = result["player_id"].encode() if teams else b""
        entrant = result["team_id" if teams else "player_id"]
        cards[entrant] = cards[entrant].with_score(score)
        if "group" in result and "split_by" in board and not teams:
            labels[entrant] = result["group"]
    for change in adjustments:
        cards[change["player_id"]] = cards[change["player_id"]].with_bonus(Bonus(change["at"], change["points"]))
    return Tournament(rules, dict(cards), labels, earlier)


def rows_of(tournament, group=None, among=None, last=0):
    table, rows = tournament.table(group, among), []
    for player in table.players:
        row = msgspec.structs.asdict(table.row(player)) | {"player_id": player}
        row["stats"] = {stat.name: value for stat, value in zip(tournament.rules.stats, row["stats"], strict=True)}
        cells = zip(table.cells(player, last), table.ranks_by_match(player, last), strict=True)
        rows.append(row | {"matches": [msgspec.structs.asdict(cell) | {"rank": rank} for cell, rank in cells]})
    return rows


def read_csv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def real_competition(folder):
    [board] = tomllib.loads((folder / "rankcast.toml").read_text())["boards"].values()
    results = []
    for row in read_csv(folder / "results.csv"):
        result = row | {"at": date.fromisoformat(row.get("occurred_at", "2019-01-01")).toordinal()}
        result["placement"] = int(row["placement"]) if row.get("placement") else None
        results.append(result | {"stats": {name: int(row[name]) for name in stat_rules(board)}})
    return board, tournament_of(board, results)


@pytest.mark.parametrize(
    "name", ["f1-1988-best-11", "laliga-2006-07", "worldcup-1994-groups", "windsurf-2019-discards"]
)
def test_a_real_competition_gives_its_published_table(shared_data, name):
    board, tournament = real_competition(shared_data / name)
    published = defaultdict(list)
    for row in read_csv(shared_data / name / "standings.csv"):
        published[row.get("group")].append((int(row["rank"]), row["player_id"], units(board, row["score"])))
    assert published
    for group, expected in published.items():
        rows = rows_of(tournament, group)[: len(expected)]
        assert [(row["rank"], row["player_id"], row["score"]) for row in rows] == expected


def test_the_discards_are_those_that_the_published_sheet_has_in_brackets(shared_data):
    folder = shared_data / "windsurf-2019-discards"
    table = real_competition(folder)[1].table()
    for row in read_csv(folder / "wide.csv"):
        cells = table.cells(row["Boat"], 7)
        assert [cell.counted for cell in cells] == [not row[f"R{race}"].startswith("(") for race in range(1, 8)]


def matches(*outcomes):
    """Each outcome gives each player's points in one match. They finish in the order given."""
    return [
        {"match_id": f"m{at}", "at": at, "player_id": player, "points": points, "placement": place}
        for at, outcome in enumerate(outcomes, 1)
        for place, (player, points) in enumerate(outcome.items(), 1)
    ]


def column(tournament, name):
    return [(row["player_id"], row[name]) for row in rows_of(tournament)]


def test_the_champion_wins_a_match_after_reaching_match_point_and_then_stays_first():
    board = {"match_point": 10}
    played = [{"a": 10, "b": 9}, {"b": 20, "a": 1}, {"a": 1, "b": 0}, {"b": 20, "a": 0}]
    assert column(tournament_of(board, matches(*played[:1])), "match_point") == [("a", True), ("b", False)]
    assert column(tournament_of(board, matches(*played[:2])), "champion") == [("b", False), ("a", False)]
    assert column(tournament_of(board, matches(*played)), "champion") == [("a", True), ("b", False)]


def test_a_match_that_is_still_on_gives_neither_match_point_nor_the_title():
    live = [result | {"provisional": 1} for result in matches({"a": 10, "b": 9}, {"a": 1, "b": 5})[2:]]
    tournament = tournament_of({"match_point": 10}, matches({"a": 10, "b": 9}) + live)
    assert column(tournament, "champion") == [("b", False), ("a", False)]
    assert column(tournament, "match_point") == [("b", False), ("a", True)]


def test_an_adjustment_counts_towards_match_point_only_from_its_time_on():
    results = matches({"a": 1, "b": 0})
    for at, crowned in ((0, True), (2, False)):
        tournament = tournament_of({"match_point": 10}, results, [{"player_id": "a", "at": at, "points": 10}])
        assert column(tournament, "champion")[0] == ("a", crowned)


def test_a_team_earns_its_best_placement_once_and_all_its_members_kills():
    members = [("a", 2, 3), ("b", 1, 1), ("c", 1, 0)]
    results = [
        {"match_id": "m", "at": 1, "player_id": player, "team_id": "t", "placement": place, "stats": {"kills": kills}}
        for player, place, kills in members
    ]
    tournament = tournament_of({"points": {"placement": [12, 9], "kills": 1}}, results, teams=True)
    assert column(tournament, "score") == [("t", 16)]


def test_a_run_of_head_to_head_rules_keeps_to_the_players_who_were_level_at_its_start():
    # All end on 4. Among the three, c has fewer points. Then b has more goals than a, but not in their own match.
    results = matches({"a": 1, "b": 1}, {"a": 3, "c": 0}, {"b": 3, "c": 0}, {"c": 4})
    goals = {("m1", "a"): 2, ("m1", "b"): 1, ("m3", "b"): 5}
    for result in results:
        result["stats"] = {"goals": goals.get((result["match_id"], result["player_id"]), 0)}
    board = {"stats": ["goals"], "tie_breakers": ["@head_to_head", "@head_to_head:goals"], "ties": "shared"}
    assert column(tournament_of(board, results), "rank") == [("b", 1), ("a", 2), ("c", 3)]


def test_a_scorecard_is_stored_the_same_whatever_the_order_of_its_results():
    random = Random(1)
    board = with_tie_breakers(random, {})
    for _ in range(50):
        results, adjustments = random_results(random, board), random_adjustments(random, ["t0", "t1"])
        cards = tournament_of(board, results, adjustments, teams=True).cards
        again = tournament_of(board, results[::-1] + results, adjustments[::-1], teams=True).cards
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(again), type=dict[str, Scorecard]) == cards


@pytest.mark.parametrize("teams", [False, True], ids=["players", "teams"])
def test_random_tournaments_agree_with_the_naive_model_under_every_combination_of_rules(teams):
    for seed, combination in enumerate(rule_combinations() * 8):
        random = Random(seed)
        board = with_tie_breakers(random, combination)
        results = random_results(random, board)
        entrants = [f"{'t' if teams else 'p'}{number}" for number in range(9)]
        adjustments = random_adjustments(random, entrants)
        views = [(None, None), (None, set(random.sample(entrants, 5))), ("A", None)]
        # The tournament is first seen without one match or one adjustment, and may reuse what it worked out then.
        late = random.choice(results)["match_id"]
        early = [result for result in results if result["match_id"] != late]
        earlier = tournament_of(board, early, adjustments[seed % 2 :], teams)
        for view in views:
            rows_of(earlier, *view, last=6)
        tournament = tournament_of(board, results, adjustments, teams, earlier)
        model = Naive(board, results, adjustments, teams)
        for view in views:
            last = random.randint(0, 7)
            assert rows_of(tournament, *view, last) == model.table(*view, last), f"seed {seed}: {board}"
