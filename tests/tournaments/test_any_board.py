"""Stats, points tables, zones, details and team logos, on boards that are not tournaments."""

from decimal import Decimal
from itertools import permutations

import pytest

from boards.definitions.parsing import parse_boards
from boards.errors import ConfigError
from tests.model.api import await_ranked, await_status, change, match, read, view
from tests.tournaments.calls import await_columns, make_board, play, refusal, top, top_csv

POINTS = {"placement": [12, 9], "kills": 1}


def at(second):
    return f"2020-01-01T00:00:{second:02}Z"


def test_a_points_table_scores_placement_and_stats(stack):
    board = make_board(stack, "arena", points=POINTS, stats=["damage", "speed:max"], tie_breakers=["-deaths"])
    play(stack, board, "m1", {"a": {"placement": 2, "stats": {"kills": 3, "damage": 80, "speed": 7, "deaths": 1}}})
    results = {
        "a": {"placement": 3, "stats": {"damage": 20, "speed": 5}, "tie_breakers": {"deaths": 2}},
        "b": {"placement": 1, "points": 12},
        "c": {},
    }
    play(stack, board, "m2", results)
    expected = [
        ("b", 12, [0], {"deaths": 0, "damage": 0, "speed": None, "kills": 0}),
        ("a", 12, [3], {"deaths": 3, "damage": 100, "speed": 7, "kills": 3}),
        ("c", 0, [0], {"deaths": 0, "damage": 0, "speed": None, "kills": 0}),
    ]
    await_columns(stack, board, "score tie_breakers stats", expected)
    change(stack, "POST", f"/v1/leaderboards/{board}/close")
    await_status(stack, board, "final")
    await_columns(stack, board, "score tie_breakers stats", expected)
    entry = read(stack.http, f"/v1/boards/{board}")
    assert (entry["points"], entry["stats"]) == (POINTS, ["damage", "speed:max"])


def test_a_changed_table_scores_the_results_again_and_a_stat_can_become_a_tie_breaker(stack):
    board = make_board(stack, "again", points=POINTS, stats=["damage"])
    results = {
        "a": {"placement": 1, "stats": {"kills": 1, "damage": 5}},
        "b": {"placement": 2, "stats": {"kills": 2, "damage": 6}},
    }
    play(stack, board, "m1", results)
    await_columns(stack, board, "score", [("a", 13), ("b", 11)])
    rules = {"points": {"placement": [10, 6], "kills": 4}, "stats": [], "tie_breakers": ["damage"]}
    assert "rebuild" in refusal(stack, "PATCH", f"/v1/boards/{board}", rules)
    change(stack, "PATCH", f"/v1/boards/{board}?rebuild=true", rules)
    await_columns(stack, board, "score tie_breakers", [("b", 14, [6]), ("a", 14, [5])])
    assert change(stack, "POST", "/v1/scores/compare", match(board, "m1", results))["differences"] == []


def test_a_table_may_have_decimals_and_negative_points(stack):
    points = {"placement": [Decimal("0.7"), 2], "faults": Decimal("-0.5")}
    board = make_board(stack, "tenths", decimals=1, min_points=-10, points=points)
    play(stack, board, "m1", {"a": {"placement": 1}, "b": {"placement": 2, "stats": {"faults": 5}}})
    await_columns(stack, board, "score", [("a", Decimal("0.7")), ("b", Decimal("-0.5"))])
    assert read(stack.http, f"/v1/boards/{board}")["points"] == points


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ({"placement": 1, "points": 11}, "results[0].points is 11, but the board's points table gives 12"),
        ({"placement": 0}, "placement"),
        ({"stats": {"kils": 1}}, 'stats: "kils" is unknown'),
        ({"stats": {"kills": 1.5}}, "stats"),
        ({"stats": {"kills": 1}, "tie_breakers": {"kills": 2}}, "kills stands in both"),
        ({"stats": {"kills": -20}}, "min_points"),
        ({"details": [1]}, "details must be a JSON object"),
        ({"details": {"text": "x" * 1024}}, "details takes up to 1024 bytes"),
        ({"team_avatar": "https://example.com/owls.png"}, "team_avatar needs a team_id"),
    ],
)
def test_a_bad_result_is_refused_with_its_cause(stack, result, words):
    board = make_board(stack, "strict", points=POINTS, tie_breakers=["kills"])
    assert words in refusal(stack, "POST", "/v1/scores", match(board, "m1", {"a": result}))


def test_points_are_required_without_a_table(stack):
    message = refusal(stack, "POST", "/v1/scores", match("global", "m1", {"a": {"placement": 1}}))
    assert "results[0].points is required" in message


@pytest.mark.parametrize(("scoring", "replay", "laps"), [("best", 2, 20), ("latest", 3, 30), ("sum", 3, 60)])
def test_details_and_stats_go_with_the_result_that_makes_the_standing(stack, scoring, replay, laps):
    board = make_board(stack, f"levels-{scoring}", scoring=scoring, stats=["laps"], ties="shared")
    players = []
    for number, order in enumerate(permutations([(1, 5), (2, 9), (3, 7)])):
        players.append(f"p{number}")
        for second, points in order:
            result = {"points": points, "details": {"replay": second}, "stats": {"laps": 10 * second}}
            play(stack, board, f"m{second}", {players[-1]: result}, occurred_at=at(second))
    await_columns(stack, board, "details stats", [(player, {"replay": replay}, {"laps": laps}) for player in players])


def test_details_stay_on_their_own_leaderboard_and_leave_with_their_result(stack):
    board = make_board(stack, "tracks", scoring="best")
    play(stack, board, "m1", {"a": {"points": 1, "details": {"replay": 1}}}, season="one")
    play(stack, board, "m2", {"a": {"points": 1, "details": {"replay": 2}}}, season="two")
    await_columns(stack, "tracks:one", "details", [("a", {"replay": 1})])
    play(stack, board, "m3", {"a": 2}, season="one")
    await_columns(stack, "tracks:one", "details", [("a", None)])
    await_columns(stack, "tracks:two", "details", [("a", {"replay": 2})])
    change(stack, "DELETE", f"/v1/boards/{board}/matches/m3")
    await_columns(stack, "tracks:one", "details", [("a", {"replay": 1})])


def test_a_zone_follows_the_rank_in_the_table_that_is_read(stack):
    zones = [{"name": "Up", "top": 1}, {"name": "Safe", "min_score": 4}, {"name": "Down", "bottom": 1}]
    board = make_board(stack, "zoned", split_by=["group"], zones=zones)
    play(stack, board, "m1", {f"p{n}": {"points": n, "group": "AB"[n % 2]} for n in range(1, 6)})
    await_columns(stack, board, "zone", [("p5", "Up"), ("p4", "Safe"), ("p3", None), ("p2", None), ("p1", "Down")])
    await_columns(stack, board, "zone", [("p2", None)], offset=3, limit=1)
    await_columns(stack, board, "zone", [("p4", "Up"), ("p2", "Down")], group="A")
    own = read(stack.http, view(board, "players", "p2", around=1))
    assert ("zone" in own, own["below"][0]["zone"]) == (False, "Down")
    change(stack, "PATCH", f"/v1/boards/{board}", {"zones": [{"name": "Gold", "top_percent": 40}]})
    await_columns(stack, board, "zone", [("p5", "Gold"), ("p4", "Gold"), ("p3", None)], limit=3)


def test_csv_gains_a_column_for_each_stat_the_details_and_the_zone(stack):
    board = make_board(stack, "sheet", stats=["laps"], zones=[{"name": "Up", "top": 1}])
    play(stack, board, "m1", {"a": {"points": 1, "stats": {"laps": 3}, "details": {"replay": "r1"}}})
    [row] = top_csv(stack, board)
    assert (row["laps"], row["details"], row["zone"]) == ("3", '{"replay":"r1"}', "Up")


def test_a_team_has_its_logo_and_its_members_stats(stack):
    board = make_board(stack, "members", points={"kills": 2})
    change(stack, "PUT", "/v1/boards/clubs", {"teams_of": board})
    logo = "https://example.com/owls.png"
    results = {
        "a": {"stats": {"kills": 1}, "team_id": "owls", "team_avatar": logo},
        "b": {"stats": {"kills": 2}, "team_id": "owls", "team_name": "Owls"},
    }
    play(stack, board, "m1", results)
    await_columns(stack, "clubs", "name avatar score stats", [("owls", "Owls", logo, 6, {"kills": 3})])
    assert all("avatar" not in row for row in top(stack, board))


def test_a_board_that_uses_none_of_this_has_no_new_fields(stack):
    board = make_board(stack, "plain", tie_breakers=["kills"])
    play(stack, board, "m1", {"a": {"points": 1, "stats": {"kills": 2}}})
    assert top(stack, board) == [{"rank": 1, "player_id": "a", "name": "a", "score": 1, "tie_breakers": [2]}]


def test_verify_agrees_with_all_of_the_above(stack):
    await_ranked(stack)
    done = stack.cli("verify")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"stats": ["a b"]}, "stats: write"),
        ({"stats": ["laps", "laps:max"]}, "stats: an entry stands twice"),
        ({"stats": ["laps:max"], "tie_breakers": ["laps"]}, "stats: laps is merged in another way"),
        ({"points": {}}, "points: "),
        ({"points": {"placement": 3}}, "points.placement: "),
        ({"points": {"kills": [1]}}, "points.kills: "),
        ({"points": {"kills": Decimal("0.5")}}, "points.kills: the value has more decimals"),
        ({"points": {"a b": 1}}, "points: write"),
        ({"zones": [{"name": "Up"}]}, "zones: give"),
        ({"zones": [{"name": "Up", "top": 1, "bottom": 1}]}, "zones: give"),
        ({"zones": [{"name": "", "top": 1}]}, "zones: a name"),
        ({"zones": [{"name": "Up", "top": 0}]}, "zones: "),
        ({"zones": [{"name": "Out", "bottom": 1}], "ties": "dense"}, 'zones: "Out" counts players'),
        ({"zones": [{"name": "Up", "top_percent": 101}]}, "zones: top_percent"),
        ({"zones": [{"name": "Up", "min_score": Decimal("NaN")}]}, "zones: min_score"),
    ],
)
def test_bad_rules_are_refused_with_their_key(keys, words):
    with pytest.raises(ConfigError) as refused:
        parse_boards({"cup": keys})
    assert f"boards.cup.{words}" in str(refused.value)


def test_teams_that_earn_points_by_placement_need_a_tournament():
    with pytest.raises(ConfigError, match='scoring = "tournament"'):
        parse_boards({"cup": {"points": POINTS}, "teams": {"teams_of": "cup"}})
