"""Cases that leaderboards often get wrong."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from tests.harness import Stack, eventually
from tests.model.api import Screen, await_ranked, await_scores, change, match, read, scores, view

CONFIG = """
[boards]
sum = { windows = ["named"], min_points = -10 }
shared = { windows = ["named"], ties = "shared" }
dense = { windows = ["named"], ties = "dense" }
lowest = { windows = ["named"], ties = "shared", order = "lowest" }
best = { windows = ["named"], scoring = "best" }
tenths = { windows = ["named"], decimals = 1 }
huge = { windows = ["named"], max_points = 9_223_372_036_854_775_807 }
bounded = { windows = ["named", "all-time"], max_total = 100 }
calendar = { windows = ["monthly", "weekly", "daily"] }

[boards.edges]
windows = ["named"]
tie_breakers = ["edge"]
min_points = -9_223_372_036_854_775_807
max_points = 9_223_372_036_854_775_807
"""


@pytest.fixture(scope="module")
def stack():
    """The host's clock is fourteen hours ahead of the boards'."""
    with Stack(CONFIG, env={"TZ": "XXX-14"}) as running:
        yield running


def play(stack, leaderboard, match_id, points, **fields):
    board, _, season = leaderboard.partition(":")
    played = match(board, f"{season} {match_id}", points, **({"season": season} if season else {}), **fields)
    assert "standings" in change(stack, "POST", "/v1/scores?wait=true", played)


def at(minute):
    return datetime(2025, 5, 5, 12, minute, tzinfo=UTC)


def ranks(stack, leaderboard, **query):
    return [row["rank"] for row in read(stack.http, view(leaderboard, "top", **query))]


def test_the_first_to_reach_a_score_ranks_first_and_a_result_of_zero_does_not_change_that(stack):
    play(stack, "sum:first", 1, {"zed": 10}, occurred_at=at(1))
    play(stack, "sum:first", 2, {"amy": 10}, occurred_at=at(2))
    assert scores(stack, "sum:first") == [("zed", 10), ("amy", 10)]
    play(stack, "sum:first", 3, {"zed": 0}, occurred_at=at(3))
    assert scores(stack, "sum:first") == [("zed", 10), ("amy", 10)]


def test_a_player_whose_only_result_is_zero_is_ranked(stack):
    play(stack, "sum:zero", 1, {"nil": 0, "minus": -1})
    assert scores(stack, "sum:zero") == [("nil", 0), ("minus", -1)]


@pytest.mark.parametrize(
    ("board", "expected"), [("shared", [1, 1, 3, 3, 5]), ("dense", [1, 1, 2, 2, 3]), ("lowest", [1, 2, 2, 4, 4])]
)
def test_level_players_share_a_rank(stack, board, expected):
    play(stack, f"{board}:level", 1, dict(zip("abcde", [50, 50, 30, 30, 10], strict=True)))
    assert ranks(stack, f"{board}:level") == expected


def test_a_page_that_starts_inside_a_tie_has_the_rank_of_that_tie(stack):
    play(stack, "shared:page", 1, dict(zip("abcdefghij", [50] * 4 + [30] * 4 + [10] * 2, strict=True)))
    assert ranks(stack, "shared:page", limit=3, offset=3) == [1, 5, 5]


@pytest.mark.parametrize("step", [1, -1])
def test_a_best_result_keeps_its_own_time_in_either_order(stack, step):
    leaderboard = f"best:order{step}"
    for points, minute in [(10, 5), (20, 1)][::step]:
        play(stack, leaderboard, minute, {"mid": points}, occurred_at=at(minute))
    play(stack, leaderboard, "before", {"zed": 20}, occurred_at=at(1) - timedelta(milliseconds=1))
    play(stack, leaderboard, "after", {"amy": 20}, occurred_at=at(1) + timedelta(milliseconds=1))
    assert scores(stack, leaderboard) == [("zed", 20), ("mid", 20), ("amy", 20)]


def test_a_worse_result_under_best_pushes_nothing(stack):
    play(stack, "best:worse", 1, {"ada": 20})
    with Screen(stack, top := view("best:worse", "top")) as screen:
        eventually(lambda: screen.updates[top])
        play(stack, "best:worse", 2, {"ada": 5})
        await_ranked(stack)
        play(stack, "best:worse", 3, {"bob": 1})
        eventually(lambda: len(screen.scores(top)) == 2)
    assert [[row["score"] for row in update["data"]] for update in screen.updates[top]] == [[20], [20, 1]]


def test_neighbours_stop_at_the_ends_of_the_table(stack):
    play(stack, "sum:ends", 1, {"a": 4, "b": 3, "c": 2, "d": 1})
    for player, above, below in [("a", "", "bc"), ("b", "a", "cd"), ("d", "bc", "")]:
        own = read(stack.http, view("sum:ends", "players", player, around=2))
        assert ["".join(row["player_id"] for row in own[side]) for side in ("above", "below")] == [above, below]


def test_decimals_add_up_exactly(stack):
    play(stack, "tenths:exact", 1, {"ada": Decimal("0.1")})
    play(stack, "tenths:exact", 2, {"ada": Decimal("0.2")})
    assert '"score":0.3}' in stack.http.get(view("tenths:exact", "top")).text


def test_a_total_past_what_a_double_holds_is_exact(stack):
    play(stack, "huge:double", 1, {"ada": 2**53, "bob": 2**53}, occurred_at=at(1))
    play(stack, "huge:double", 2, {"bob": 1}, occurred_at=at(2))
    assert scores(stack, "huge:double") == [("bob", 2**53 + 1), ("ada", 2**53)]


def test_a_result_that_would_overflow_is_set_aside(stack):
    play(stack, "huge:overflow", 1, {"ada": 2**63 - 1})
    play(stack, "huge:overflow", 2, {"ada": 1})
    assert scores(stack, "huge:overflow") == [("ada", 2**63 - 1)]
    (listed,) = [each for each in read(stack.admin, "/v1/rejected") if each["match_id"] == "overflow 2"]
    assert "overflow" in listed["reason"]


def test_a_result_past_max_total_is_set_aside_only_where_it_does_not_fit(stack):
    play(stack, "bounded:spring", 1, {"ada": 70})
    play(stack, "bounded:autumn", 1, {"ada": 60})
    assert (scores(stack, "bounded:autumn"), scores(stack, "bounded:all-time")) == ([("ada", 60)], [("ada", 70)])
    (listed,) = [each for each in read(stack.admin, "/v1/rejected") if each["match_id"] == "autumn 1"]
    assert "bounded:all-time" in listed["reason"]
    assert "max_total" in listed["reason"]


def test_periods_follow_the_iso_week_and_not_the_zone_of_the_host(stack):
    play(stack, "calendar", "eve", {"ada": 1}, occurred_at="2024-12-31T23:59:59.999Z")
    for period in ("2024-12", "2025-W01", "2024-12-31"):
        assert scores(stack, f"calendar:{period}") == [("ada", 1)]
    for period in ("2025-01", "2024-W01", "2025-01-01"):
        assert scores(stack, f"calendar:{period}") == []


@pytest.mark.parametrize(
    ("year", "retry"), [(2021, {"occurred_at": "2021-07-01T00:00:01Z"}), (2022, {"season": "2022-07"})]
)
def test_a_retry_after_midnight_or_for_another_season_counts_once(stack, year, retry):
    first = match("calendar", f"retried {year}", {"ada": 3}, occurred_at=f"{year}-06-30T23:59:59Z")
    for body in (first, first | retry):
        change(stack, "POST", "/v1/scores?wait=true", body)
    assert (scores(stack, f"calendar:{year}-06"), scores(stack, f"calendar:{year}-07")) == ([("ada", 3)], [])


def test_an_idle_player_who_is_overtaken_gets_an_update(stack):
    play(stack, "sum:idle", 1, {"idle": 5, "rival": 1})
    with Screen(stack, own := view("sum:idle", "players", "idle", around=0)) as screen:
        eventually(lambda: screen.last(own)["data"]["rank"] == 1)
        play(stack, "sum:idle", 2, {"rival": 9})
        eventually(lambda: screen.last(own)["data"]["rank"] == 2)


def test_a_change_that_races_a_subscription_is_not_missed(stack):
    for number in range(1, 11):
        change(stack, "POST", "/v1/scores", match("sum", f"race {number}", {"ada": 1}, season=f"race{number}"))
        with Screen(stack, top := view(f"sum:race{number}", "top")) as screen:
            eventually(lambda top=top: screen.scores(top) == [("ada", 1)])


def test_updates_go_on_after_redis_drops_the_subscriber_connection(stack):
    with Screen(stack, top := view("sum:dropped", "top")) as screen:
        eventually(lambda: screen.last(top))
        assert stack["redis"].call("CLIENT", "KILL", "TYPE", "pubsub") >= 1
        for total in (1, 2):
            play(stack, "sum:dropped", total, {"ada": 1})
            eventually(lambda total=total: screen.scores(top) == [("ada", total)])


def test_a_screen_keeps_its_table_while_a_flushed_redis_is_rebuilt(stack):
    play(stack, "sum:flushed", 1, {"ada": 7})
    await_ranked(stack)
    with Screen(stack, top := view("sum:flushed", "top")) as screen:
        eventually(lambda: screen.scores(top) == scores(stack, "sum:flushed"))
        stack["ledger"].stop()
        stack["redis"].call("FLUSHALL")
        eventually(lambda: screen.last(top)["status"] == "updating")
        assert scores(stack, "sum:flushed") == [("ada", 7)]
        assert stack.http.get(view("sum:flushed", "top", limit=3)).status_code == 503
        stack["ledger"].start()
        eventually(lambda: screen.last(top)["status"] == "live")
        await_scores(stack, "sum:flushed", [("ada", 7)])
    assert all(update["data"] == screen.updates[top][0]["data"] for update in screen.updates[top])


def test_scores_and_tie_breakers_of_every_size_and_sign_keep_their_order(stack):
    edges = [256**size + step for size in range(8) for step in (-1, 0, 1)] + [2**63 - 1]
    values = sorted({*edges, *(-edge for edge in edges)}, reverse=True)
    standings = [(value, breaker) for value in values for breaker in (values if value in (-256, 0) else [0])]
    results = {f"p{n}": {"points": score, "tie_breakers": {"edge": edge}} for n, (score, edge) in enumerate(standings)}
    play(stack, "edges:all", 1, results)
    rows = read(stack.http, view("edges:all", "top", limit=1000))
    assert [(row["score"], *row["tie_breakers"]) for row in rows] == standings
