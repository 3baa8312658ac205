"""Leagues on a running service, one rule at a time."""

import time

import pytest
from websockets.sync.client import connect

from tests.harness import eventually
from tests.seasons.calls import define, message_where, operate, read, report, scheduled, scores

HOUR = 3600
LEAGUE = {"size": 3, "tiers": ["bronze", "silver", "gold"], "promote": 1, "relegate": 1}


def seats(stack, leaderboard, client=None):
    rows = read(stack, f"{leaderboard}/top?limit=100", client)
    return {row["player_id"]: (row.get("tier"), row.get("cohort")) for row in rows}


def placed(stack, leaderboard, players, client=None):
    """Everyone's tier and cohort, once so many players have them."""

    def all_placed():
        found = seats(stack, leaderboard, client)
        return len(found) == players and all(tier for tier, _ in found.values()) and found

    return eventually(all_placed)


def cohort(stack, leaderboard, player_id, client=None):
    rows = read(stack, f"{leaderboard}/players/{player_id}/cohort", client)
    return [(row["rank"], row["player_id"], row.get("zone")) for row in rows]


def test_players_fill_cohorts_in_the_order_of_their_first_results_and_see_their_own(stack, board):
    define(stack, board, scheduled(-60, "1h", league=LEAGUE, windows=["scheduled", "all-time"]))
    with connect(f"{stack.ws_url}/v1/leaderboards/{board}/players/di/cohort") as socket:
        assert message_where(socket, lambda message: message["type"] == "update")["data"] is None
        for count, (player_id, points) in enumerate({"ada": 1, "bob": 5, "cy": 3, "di": 4, "ed": 2}.items(), 1):
            report(stack, board, {player_id: points})
            found = placed(stack, board, count)
        pushed = message_where(socket, lambda update: len(update.get("data") or ()) == 2)
    assert found == dict.fromkeys(["ada", "bob", "cy"], ("bronze", 1)) | dict.fromkeys(["di", "ed"], ("bronze", 2))
    assert cohort(stack, board, "ada") == [(1, "bob", "promotion"), (2, "cy", None), (3, "ada", None)]
    assert pushed["data"] == read(stack, f"{board}/players/ed/cohort")
    assert "tier" not in read(stack, f"{board}:all-time/top")[0]
    assert read(stack, f"{board}/splits") == {}
    for path, code in [
        (f"{board}/players/nobody/cohort", "no_standing"),
        (f"{board}:all-time/players/ada/cohort", "invalid_request"),
        ("global/players/ada/cohort", "invalid_request"),
    ]:
        assert stack.http.get(f"/v1/leaderboards/{path}").json()["error"]["code"] == code


def test_the_moves_are_those_of_the_table_at_the_end_even_if_the_ledger_was_away(stack, board):
    """The ledger meets the last results in time and the late ones in one batch."""
    keys = scheduled(8 - HOUR, "1h", league=LEAGUE)
    ends_at = int(time.time()) + 9
    define(stack, board, keys)
    report(stack, board, {"ada": 3, "bob": 2, "cy": 1})
    placed(stack, f"{board}:s1", 3)
    stack["ledger"].kill()
    try:
        report(stack, board, {"bob": 2})
        assert scores(stack, f"{board}:s1/top")["bob"] == 4, "the machine was too slow to play within the period"
        eventually(lambda: time.time() > ends_at)
        report(stack, board, {"cy": 100, "late": 50}, season="s1")
        report(stack, board, {"ada": 1, "bob": 1, "cy": 1, "late": 1})
        assert set(seats(stack, f"{board}:s2").values()) == {(None, None)}
    finally:
        stack["ledger"].start()
    tiers = {player: tier for player, (tier, _) in placed(stack, f"{board}:s2", 4).items()}
    assert tiers == {"ada": "bronze", "bob": "silver", "cy": "bronze", "late": "bronze"}
    assert placed(stack, f"{board}:s1", 4)["late"] == ("bronze", 2)

    operate(stack, "POST", f"/leaderboards/{board}:s1/close")
    eventually(lambda: read(stack, f"{board}:s1")["status"] == "final")
    assert [player for _, player, _ in cohort(stack, f"{board}:s1", "ada")] == ["cy", "bob", "ada"]


def test_a_seat_outlasts_a_void_and_a_ban_but_not_an_erasure_or_the_periods_removal(stack, board):
    ada, bob = f"{board}-ada", f"{board}-bob"
    define(stack, board, scheduled(-60, "1h", league=LEAGUE | {"size": 2}))
    report(stack, board, {ada: 1, bob: 2}, match_id="first")
    placed(stack, board, 2)
    operate(stack, "DELETE", f"/boards/{board}/matches/first")
    operate(stack, "PUT", f"/players/{bob}/ban")
    report(stack, board, {"cy": 1, "di": 1})
    report(stack, board, {ada: 7, bob: 8})
    operate(stack, "DELETE", f"/players/{bob}/ban")
    assert {player: seat[1] for player, seat in placed(stack, board, 4).items()} == {ada: 1, bob: 1, "cy": 2, "di": 2}
    assert scores(stack, f"{board}/top")[ada] == 7

    exported = stack.admin.get(f"/v1/players/{ada}/export").json()
    assert exported["placements"] == [{"leaderboard": f"{board}:s1", "tier": "bronze", "cohort": 1}]

    operate(stack, "DELETE", f"/players/{ada}")
    assert cohort(stack, board, bob) == [(1, bob, "promotion")]
    assert stack.sql("SELECT FROM league_players WHERE player_id = $1", ada) == []

    operate(stack, "DELETE", f"/leaderboards/{board}:s1")
    eventually(lambda: seats(stack, board) == {})
    report(stack, board, {"di": 1})
    assert placed(stack, board, 1) == {"di": ("bronze", 1)}


def test_a_player_who_is_erased_before_being_placed_leaves_nothing(stack, board):
    define(stack, board, scheduled(-60, "1h", league=LEAGUE))
    for number in range(10):
        report(stack, board, {f"{board}-{number}": 1}, wait=False)
        time.sleep(number * 0.03)  # so that the erasures fall at different steps of a placement
        stack.admin.delete(f"/v1/players/{board}-{number}").raise_for_status()
    report(stack, board, {"ada": 1})
    placed(stack, board, 1)
    for table in ("entries", "totals", "league_players"):
        assert stack.sql(f"SELECT FROM {table} WHERE starts_with(player_id, $1)", board) == []


def test_a_freeze_hides_a_cohorts_changes_from_all_but_the_operator(stack, board):
    define(stack, board, scheduled(-60, "1h", league=LEAGUE))
    report(stack, board, {"ada": 2, "bob": 1})
    placed(stack, board, 2)
    operate(stack, "POST", f"/leaderboards/{board}/freeze")
    report(stack, board, {"bob": 5, "cy": 9})
    placed(stack, board, 3, stack.admin)
    live = [(1, "cy", "promotion"), (2, "bob", None), (3, "ada", None)]
    assert cohort(stack, board, "ada", stack.admin) == live
    assert cohort(stack, board, "ada") == [(1, "ada", "promotion"), (2, "bob", None)]
    assert stack.http.get(f"/v1/leaderboards/{board}/players/cy/cohort").status_code == 404
    operate(stack, "POST", f"/leaderboards/{board}/unfreeze")
    eventually(lambda: cohort(stack, board, "cy") == live)


def test_a_delayed_private_league_is_read_with_a_key_and_shows_after_its_delay(stack, board):
    define(stack, board, scheduled(-60, "1h", league=LEAGUE, private=True))
    report(stack, board, {"ada": 2})
    placed(stack, board, 1, stack.admin)
    assert stack.http.get(f"/v1/leaderboards/{board}/players/ada/cohort").status_code == 401

    define(stack, f"{board}-late", scheduled(-60, "1h", league=LEAGUE, delay=2))
    reported_at = time.time()
    report(stack, f"{board}-late", {"ada": 2})
    eventually(lambda: stack.http.get(f"/v1/leaderboards/{board}-late/players/ada/cohort").is_success)
    assert time.time() >= reported_at + 2


def test_a_league_that_is_added_places_those_who_have_played(stack, board):
    keys = scheduled(-60, "1h")
    define(stack, board, keys)
    report(stack, board, {"ada": 2, "bob": 1})
    define(stack, board, keys | {"league": LEAGUE}, "&rebuild=true")
    assert placed(stack, board, 2) == {"ada": ("bronze", 1), "bob": ("bronze", 1)}


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"size": 1}, "league.size: must be from 2"),
        ({"tiers": []}, "league.tiers: name 1 to"),
        ({"tiers": ["a", "a"]}, "league.tiers: a tier stands twice"),
        ({"promote": 4}, "league.promote: must be from 0"),
        ({"promote": 0}, "league.promote: nobody could reach"),
        ({"promoted": 1}, "promoted"),
    ],
)
def test_a_league_that_cannot_work_is_refused_with_the_key_and_the_fix(stack, board, changed, words):
    answer = stack.admin.put(f"/v1/boards/{board}", json={"league": LEAGUE | changed})
    assert answer.status_code == 422
    assert words in answer.json()["error"]["message"]


def test_a_league_needs_a_first_window_that_ends_and_cannot_be_a_tournament(stack, board):
    answer = stack.admin.put(f"/v1/boards/{board}", json={"league": LEAGUE, "scoring": "tournament"})
    assert "league: a tournament" in answer.json()["error"]["message"]
    answer = stack.admin.put(f"/v1/boards/{board}", json={"league": LEAGUE, "windows": ["all-time", "daily"]})
    assert "league: its first window must end" in answer.json()["error"]["message"]
