"""Running a tournament: live points, reviews, delay, freeze, reveal, limits, and rules that are refused."""

import pytest

from boards.definitions.leaderboards import leaderboard_of
from boards.definitions.parsing import parse_boards
from boards.errors import ConfigError, Refusal
from boards.records import Result
from boards.tournaments.limits import MAX_ENTRANTS, MAX_MATCHES, MAX_RESULTS, require_within_limits
from boards.tournaments.scorecard import Score, Scorecard
from tests.harness import eventually
from tests.model.api import Screen, await_ranked, await_status, change, match, read, view
from tests.tournaments.calls import await_columns, make_board, play, refusal, top, top_csv


def make_tournament(stack, name, **keys):
    return make_board(stack, name, scoring="tournament", **keys)


def test_provisional_results_reach_a_screen_and_give_way_to_the_final_ones(stack):
    board = make_tournament(stack, "live")
    path = view(board, "top", matches=1)
    with Screen(stack, path) as screen:
        for number, results in ((2, {"a": 5, "b": 1}), (1, {"a": 3, "c": 2}), (3, {"b": 7})):
            answer = stack.reporter.post("/v1/scores?wait=true", json=match(board, "m1", results, provisional=number))
            assert answer.status_code == 200, answer.text
            late = [{"match_id": "m1", "player_id": "a", "reason": "replaced"}] if number == 1 else None
            assert answer.json().get("not_counted") == late
        eventually(lambda: screen.scores(path) == [("b", 7), ("a", 5), ("c", 2)])
        live = {"match_id": "m1", "points": 7, "placement": None, "counted": True, "provisional": True}
        assert screen.last(path)["data"][0]["matches"] == [live]
        answer = play(stack, board, "m1", {"a": 6})
        assert ([row["score"] for row in answer["standings"]], answer.get("not_counted")) == ([6], None)
        answer = play(stack, board, "m1", {"a": 9, "d": 9}, provisional=4)
        assert [entry["reason"] for entry in answer["not_counted"]] == ["replaced", "replaced"]
        eventually(lambda: screen.scores(path) == [("a", 6)])
        screen.assert_fresh()
    assert read(stack.http, view(board))["players"] == 1
    assert stack.http.get(view(board, "players", "b")).status_code == 404
    await_ranked(stack)
    assert [entry for entry in read(stack.admin, "/v1/rejected") if entry["board"] == board] == []


def test_the_trail_has_the_results_that_show_and_a_restored_match_has_only_those(stack):
    board = make_tournament(stack, "trail")
    path = f"/v1/boards/{board}/matches/m1"

    def listed():
        await_ranked(stack)
        results = read(stack.admin, path)["results"]
        return [(entry["player_id"], entry["points"], entry.get("provisional")) for entry in results]

    for number in (1, 2):
        play(stack, board, "m1", {"a": number, "b": 0}, provisional=number)
    assert sorted(listed()) == [("a", 2, 2), ("b", 0, 2)]
    assert [entry["results"] for entry in read(stack.admin, f"/v1/boards/{board}/matches")] == [2]
    play(stack, board, "m1", {"a": 3})
    assert listed() == [("a", 3, None)]
    assert change(stack, "POST", "/v1/scores/compare", match(board, "m1", {"a": 3}))["counted"] == {"m1": 1}
    change(stack, "DELETE", path)
    await_columns(stack, board, "score", [])
    change(stack, "PUT", path)
    await_columns(stack, board, "score", [("a", 3)])


def test_a_held_result_counts_once_approved_and_an_approval_covers_no_later_result(stack):
    board = make_tournament(stack, "held", review_above=10)
    change(stack, "PUT", "/v1/boards/held-teams", {"teams_of": board})

    def approve(points):
        def find():
            return [entry for entry in read(stack.admin, "/v1/reviews") if entry["points"] == points]

        change(stack, "POST", f"/v1/reviews/{eventually(find)[0]['id']}/approve?wait=true")
        await_columns(stack, board, "score", [("a", points)])
        await_columns(stack, "held-teams", "score", [("t", points)])

    play(stack, board, "m1", {"a": {"points": 5, "team_id": "t"}}, provisional=1)
    play(stack, board, "m1", {"a": {"points": 20, "team_id": "t"}}, provisional=2)
    await_columns(stack, board, "score", [("a", 5)])
    approve(20)
    play(stack, board, "m1", {"a": {"points": 99, "team_id": "t"}})
    change(stack, "PUT", "/v1/players/a/ban?wait=true")
    change(stack, "DELETE", "/v1/players/a/ban?wait=true")
    await_columns(stack, board, "score", [("a", 20)])
    approve(99)


def test_a_reveal_goes_up_the_tournaments_own_order(stack):
    board = make_tournament(stack, "show", count_best=1)
    play(stack, board, "m1", {"a": 9, "b": 5, "c": 6})
    play(stack, board, "m2", {"b": 5, "c": 6})
    change(stack, "POST", view(board, "freeze", wait="true"))
    play(stack, board, "m3", {"a": 10, "b": 30, "c": 20})
    await_columns(stack, board, "score", [("b", 30), ("c", 20), ("a", 10)], stack.admin)
    await_columns(stack, board, "score", [("a", 9), ("c", 6), ("b", 5)])
    assert [cell["match_id"] for cell in top(stack, board, matches=5)[0]["matches"]] == ["m1", "m2"]
    for expected in ([("b", 30), ("a", 9), ("c", 6)], [("b", 30), ("c", 20), ("a", 9)]):
        change(stack, "POST", view(board, "reveal", wait="true"), {"step": 1})
        await_columns(stack, board, "score", expected)
    change(stack, "POST", view(board, "unfreeze"))
    await_columns(stack, board, "score", [("b", 30), ("c", 20), ("a", 10)])


def test_those_not_yet_revealed_stand_as_frozen_whatever_the_revealed_have_played(stack):
    board = make_tournament(stack, "regatta", order="lowest", missed_points=10)
    play(stack, board, "r1", {"a": 1, "b": 2, "c": 3})
    play(stack, board, "r2", {"a": 1, "b": 2, "c": 3}, provisional=1)
    change(stack, "POST", view(board, "freeze", wait="true"))
    play(stack, board, "r2", {"a": 3, "b": 2, "c": 1})
    play(stack, board, "r3", {"b": 2, "c": 1, "d": 3})
    play(stack, board, "r4", {"a": 2, "c": 1})
    steps = [
        [("a", 2, 2), ("b", 4, 2), ("c", 6, 4)],
        [("a", 2, 2), ("c", 6, 4), ("b", 16, 3)],
        [("c", 6, 4), ("b", 16, 3), ("a", 16, 3)],
        [("c", 6, 4), ("b", 16, 3), ("a", 16, 3), ("d", 33, 1)],
    ]
    change(stack, "POST", view(board, "reveal", wait="true"), {"step": 1})
    await_columns(stack, board, "score played previous_rank", [("a", 2, 2, 1), ("b", 4, 2, 2), ("c", 6, 4, 3)])
    assert [cell["points"] for cell in top(stack, board, matches=4)[0]["matches"]] == [1, 1, None, None]
    for count, expected in enumerate(steps, 1):
        change(stack, "POST", view(board, "reveal", wait="true"), {"count": count})
        await_columns(stack, board, "score played", expected)
    assert stack.cli("verify").returncode == 0
    change(stack, "POST", view(board, "unfreeze", wait="true"))
    play(stack, board, "r5", {"d": 1})
    await_columns(stack, board, "score", [("c", 16), ("b", 26), ("a", 26), ("d", 34)])


def test_the_audience_of_a_delayed_tournament_sees_it_later(stack):
    board = make_tournament(stack, "late", count_best=1, delay=3)
    eventually(lambda: stack.http.get(view(board, "top")).status_code == 200)
    play(stack, board, "m1", {"a": 9, "b": 5})
    play(stack, board, "m2", {"b": 5}, provisional=1)
    assert top(stack, board) == []
    await_columns(stack, board, "score", [("a", 9), ("b", 5)], stack.admin)
    await_columns(stack, board, "score", [("a", 9), ("b", 5)])


def test_a_correction_reaches_a_closed_tournament_and_a_changed_rule_ranks_it_again(stack):
    board = make_tournament(stack, "closed", count_best=1, split_by=["country"])
    play(stack, board, "m1", {"a": {"points": 9, "country": "FR"}, "b": {"points": 5, "country": "FR"}, "c": 7})
    play(stack, board, "m2", {"b": 6})
    change(stack, "POST", view(board, "close"))
    await_status(stack, board, "final")
    await_columns(stack, board, "rank score", [("a", 1, 9), ("b", 2, 6)], country="FR")
    change(stack, "PUT", f"/v1/boards/{board}/matches/m2", {"results": [{"player_id": "b", "points": 8}]})
    await_columns(stack, board, "score previous_rank", [("a", 9, 1), ("b", 8, 3), ("c", 7, 2)])
    await_columns(stack, board, "score", [("a", 9), ("c", 7), ("b", 6)], stack.admin, revision=1)
    change(stack, "PATCH", f"/v1/boards/{board}?rebuild=true", {"count_best": 2})
    await_columns(stack, board, "score", [("b", 13), ("a", 9), ("c", 7)])


def test_a_table_follows_profiles_and_bans_and_an_earlier_revision_keeps_its_ranks(stack):
    board = make_tournament(stack, "people", ties="dense", split_by=["country"])
    play(stack, board, "m1", {"ann": 9, "ben": 9, "cat": {"points": 7, "country": "FR"}, "dan": 8})
    change(stack, "PUT", "/v1/players/dan", {"name": "Dan", "country": "FR"})
    await_columns(stack, board, "rank name", [("dan", 1, "Dan"), ("cat", 2, "cat")], country="FR")
    assert read(stack.http, view(board, "splits")) == {"country": ["FR"]}
    assert top(stack, board, country="DE") == []
    assert read(stack.http, view(board, "players", "dan"))["top_percent"] == 75
    assert read(stack.admin, "/v1/players/dan/export")["scores"] == {"people:main": 8}
    change(stack, "PUT", "/v1/players/ann/ban")
    await_columns(stack, board, "rank", [("ben", 1), ("dan", 2), ("cat", 3)])
    change(stack, "POST", view(board, "close"))
    await_status(stack, board, "final")
    change(stack, "PUT", "/v1/players/cat?wait=true", {"country": "DE"})
    change(stack, "DELETE", "/v1/players/dan")
    await_columns(stack, board, "rank", [("ben", 1), ("cat", 2)])
    await_columns(stack, board, "rank", [("ben", 1), ("cat", 3)], stack.admin, revision=1)
    await_columns(stack, board, "rank", [("cat", 1)], country="FR")


def test_search_history_and_a_players_own_view_have_the_tournaments_ranks(stack):
    board = make_tournament(stack, "found", count_best=1)
    play(stack, board, "m1", {"abe": {"points": 5, "name": "Abe"}, "zoe": {"points": 9, "name": "Zoe"}})
    play(stack, board, "m2", {"abe": 6})

    def agree():
        rows = [
            *read(stack.http, view(board, "search", name="abe")),
            *read(stack.http, f"/v1/boards/{board}/players/abe/history"),
            read(stack.http, f"/v1/players/abe?leaderboard={board}")["standings"][board],
        ]
        assert [(row["rank"], row["score"]) for row in rows] == [(2, 6)] * 3

    eventually(agree)
    change(stack, "POST", view(board, "close"))
    await_status(stack, board, "final")
    eventually(agree)


def test_pages_follow_their_links_and_csv_has_a_column_for_each_match(stack):
    board = make_tournament(stack, "pages", count_best=1, zones=[{"name": "Out", "bottom": 1}])
    play(stack, board, "m1", {"a": 9, "b": 5, "c": 6})
    play(stack, board, "m2", {"b": 5, "c": 7})
    first = stack.http.get(view(board, "top", limit=2, matches=2))
    rows = first.json() + stack.http.get(first.links["next"]["url"]).json()
    assert rows == top(stack, board, matches=2)
    columns = ("player_id", "score", "played", "previous_rank", "zone", "m1", "m2")
    assert [tuple(map(row.get, columns)) for row in top_csv(stack, board, matches=2)] == [
        ("a", "9", "1", "1", "", "9", ""),
        ("c", "7", "2", "2", "", "6", "7"),
        ("b", "5", "2", "3", "Out", "5", "5"),
    ]


def test_a_report_past_the_limit_on_entrants_is_refused(stack):
    board = make_tournament(stack, "full")
    crowd = {f"p{number}": 1 for number in range(MAX_ENTRANTS + 1)}
    assert "5,000 entrants" in refusal(stack, "POST", "/v1/scores", match(board, "m1", crowd))
    del crowd["p0"]
    play(stack, board, "m1", crowd)
    assert "5,000 entrants" in refusal(stack, "POST", "/v1/scores", match(board, "m2", {"p0": 1}))
    play(stack, board, "m2", {"p1": 1})
    play(stack, board, "m3", {"p0": 1}, season="next")
    await_columns(stack, board, "score", [("p1", 2)], limit=1)


def test_a_report_past_the_limit_on_matches_is_refused_but_a_repeat_is_not(stack):
    board = make_tournament(stack, "long")
    matches = [match(board, f"m{number}", {"a": 1}) for number in range(MAX_MATCHES)]
    for _ in range(2):
        change(stack, "POST", "/v1/scores?wait=true", matches)
    assert "250 matches" in refusal(stack, "POST", "/v1/scores", match(board, "more", {"a": 1}))
    await_columns(stack, board, "played", [("a", MAX_MATCHES)])


def test_the_limit_on_results_counts_those_of_every_entrant():
    board = parse_boards({"cup": {"scoring": "tournament", "windows": ["all-time"]}})["cup"]
    leaderboard, card = leaderboard_of(board, "all-time"), Scorecard(tuple(Score(f"m{n}", 0, 1) for n in range(100)))
    cards = dict.fromkeys(map(str, range(MAX_RESULTS // 100)), card)
    require_within_limits(leaderboard, cards, [Result("cup", "m0", "0", 1, 0, 0, 0)])
    with pytest.raises(Refusal, match="250,000 results"):
        require_within_limits(leaderboard, cards, [Result("cup", "more", "0", 1, 0, 0, 0)])


def test_only_a_tournament_takes_provisional_results(stack):
    message = refusal(stack, "POST", "/v1/scores", match("global", "m1", {"a": 1}, provisional=1))
    assert 'provisional takes a board with scoring = "tournament"' in message


@pytest.mark.parametrize(
    ("keys", "key", "fix"),
    [
        ({"count_best": 3, "discard": 1}, "discard", "remove one"),
        ({"count_best": 0}, "count_best", ">= 1"),
        ({"order": "lowest"}, "missed_points", "set it"),
        ({"order": "lowest", "missed_points": 9, "match_point": 5}, "match_point", "remove"),
        ({"missed_points": "0.5"}, "missed_points", "decimals"),
        ({"match_point": 0}, "match_point", "above 0"),
        ({"approximate_beyond": 100}, "approximate_beyond", "remove"),
        ({"tie_breakers": ["@count_back"]}, "tie_breakers", "@countback"),
        ({"tie_breakers": ["@countback:kills", "kills"]}, "tie_breakers", "@head_to_head:STAT"),
        ({"tie_breakers": ["@head_to_head:goals"]}, "tie_breakers", "add it to `stats`"),
        ({"scoring": "sum", "discard": 1}, "discard", 'scoring = "tournament"'),
        ({"scoring": "best", "tie_breakers": ["@countback"]}, "tie_breakers", 'scoring = "tournament"'),
    ],
)
def test_rules_that_contradict_each_other_are_refused_with_the_key_and_the_fix(keys, key, fix):
    with pytest.raises(ConfigError) as refused:
        parse_boards({"cup": {"scoring": "tournament"} | keys})
    assert str(refused.value).startswith(f"boards.cup.{key}: ")
    assert fix in str(refused.value)
