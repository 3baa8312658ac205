from datetime import UTC, datetime
from decimal import Decimal

import pytest

from rankcast.client import Client, Match, NotCounted, PeriodStanding, Refused, Result
from tests.harness import eventually


def scores(client, leaderboard):
    return {row.player_id: row.score for row in client.top(leaderboard)}


def test_points_go_there_and_back_digit_for_digit(stack, connect, season):
    client = connect(stack.url, stack.report_key)
    large = Decimal("9007199254740993.01")
    typed = Match(f"{season}-1", [Result("a", large), Result("b", "0.1")], "cup", season, datetime.now(UTC))
    plain = {
        "match_id": f"{season}-2",
        "board": "cup",
        "season": season,
        "results": [{"player_id": "b", "points": 0.2}],
    }
    receipt = client.report(typed)
    assert (receipt.accepted, receipt.ranked) == (2, False)
    receipt = client.report([typed, plain], wait=True)
    assert (receipt.accepted, receipt.ranked) == (3, True)
    expected = {"a": large, "b": Decimal("0.3")}
    assert {row.player_id: row.score for row in receipt.standings} == scores(client, f"cup:{season}") == expected
    assert client.get(f"/v1/leaderboards/cup:{season}/top")[0]["score"] == large


def test_every_view_can_be_read(stack, connect, season):
    client = connect(stack.url, stack.report_key)
    leaderboard = f"cup:{season}"
    ids = [f"{season}-{n}" for n in range(7)]
    results = [Result(id_, 10 - n, {"wins": n}, country="FR" if n % 2 else "DE") for n, id_ in enumerate(ids)]
    client.report(Match(season, results, "cup", season), wait=True)

    def listed(rows):
        return [row.player_id for row in rows]

    assert listed(client.top(leaderboard, 2, offset=1, country="FR")) == ids[3::2]
    assert [listed(page.rows) for page in client.pages(leaderboard, 3)] == [ids[:3], ids[3:6], ids[6:]]
    assert [each for page in client.pages(leaderboard, 2, country="DE") for each in listed(page.rows)] == ids[::2]
    view = client.player(leaderboard, ids[2], around=1)
    assert (view.rank, view.players, view.tie_breakers, listed(view.above + view.below)) == (3, 7, [2], ids[1:4:2])
    assert client.player(leaderboard, "nobody") is None
    assert listed(client.friends(leaderboard, [ids[5], "nobody", ids[1]])) == [ids[1], ids[5]]
    assert client.leaderboard(leaderboard).players == 7
    assert sorted(client.splits(leaderboard)["country"]) == ["DE", "FR"]
    assert season in [period.period for period in client.boards()[1].periods]

    client.set_profile(ids[0], name="Ada", metadata={"kd": Decimal("1.10")}, wait=True)
    row = client.top(leaderboard)[0]
    assert (row.name, str(row.metadata["kd"]), row.country) == ("Ada", "1.10", "DE")


@pytest.mark.parametrize("player_id", ["a/b", "50% ?#&+", "..", "%2F", "佐藤"])
def test_any_id_works_in_a_path(stack, season, player_id):
    with Client(stack.url, stack.admin_key) as client:
        period = f"{season}/{player_id}"
        client.report(Match(period, [Result(player_id, 1)], "cup", period), wait=True)
        assert client.player(f"cup:{period}", player_id).player_id == player_id
        assert client.match_history("cup", period).results[0].player_id == player_id


def test_a_refusal_carries_its_code_status_and_message(stack, connect):
    with pytest.raises(Refused, match="points") as refused:
        connect(stack.url, stack.report_key).report(Match("m", [Result("a", "0.5")]))
    assert (refused.value.code, refused.value.status) == ("invalid_field", 422)
    with pytest.raises(Refused) as refused:
        connect(stack.url).player("nope:2026-10", "a")
    assert refused.value.code == "unknown_board"


def test_an_operator_can_correct_and_audit(stack, season):
    leaderboard, a, b = f"cup:{season}", f"{season}-a", f"{season}-b"
    with Client(stack.url, stack.admin_key) as client:
        client.report(Match(season, [Result(a, 1), Result(b, 2)], "cup", season), wait=True)
        steps = [
            (client.replace_match, ("cup", season, [Result(a, 5), {"player_id": b, "points": 2}]), {a: 5, b: 2}),
            (client.void_match, ("cup", season), {}),
            (client.restore_match, ("cup", season), {a: 5, b: 2}),
            (client.ban, (b,), {a: 5}),
            (client.unban, (b,), {a: 5, b: 2}),
        ]
        for call, arguments, expected in steps:
            assert call(*arguments, reason="why", wait=True).ranked
            assert scores(client, leaderboard) == expected
        client.adjust("cup", season, a, Decimal("-0.25"), season=season, wait=True)
        assert scores(client, leaderboard)[a] == Decimal("4.75")
        client.undo_adjustment("cup", season, wait=True)
        client.ban(a)
        last = client.erase(b, wait=True)

        eventually(lambda: a in [ban.player_id for ban in client.bans()])
        assert scores(client, leaderboard) == {}
        assert [each.undone for each in client.adjustments("cup") if each.adjustment_id == season] == [True]
        assert [change.reason for change in client.match_history("cup", season).changes] == ["why"] * 3
        assert 5 in [entry.points for entry in client.player_history("cup", a).results]
        assert client.recent_matches("cup")[0].match_id == season
        assert [each.change for each in client.changes(limit=1)] == [last.change]
        client.report(Match(season, [Result(a, 9)], "cup", season))
        eventually(lambda: season in [each.match_id for each in client.rejected()])
        assert client.status().gateways == 1


def test_an_operator_can_review_freeze_reveal_and_close(stack, season):
    leaderboard = f"show:{season}"
    with Client(stack.url, stack.admin_key) as client, Client(stack.url) as audience:

        def sees(expected):
            eventually(lambda: scores(audience, leaderboard) == expected)

        client.report(Match(season, [Result("a", 200), Result("b", 300), Result("c", 1)], "show", season))
        reviews = eventually(
            lambda: len(found := client.reviews()) == 2 and {each.player_id: each.id for each in found}
        )
        client.approve(reviews["a"], wait=True)
        client.reject(reviews["b"], wait=True)
        sees({"a": 200, "c": 1})
        client.freeze(leaderboard, wait=True)
        client.report(Match(f"{season}-2", [Result("a", 1), Result("c", 1)], "show", season), wait=True)
        client.reveal(leaderboard, step=1)
        sees({"a": 200, "c": 2})
        client.unfreeze(leaderboard)
        sees({"a": 201, "c": 2})
        client.close_period(leaderboard)
        eventually(lambda: audience.leaderboard(leaderboard).status == "final")
        client.reopen_period(leaderboard)
        eventually(lambda: audience.leaderboard(leaderboard).status == "live")


def test_a_receipt_lists_what_does_not_count_and_raises_nothing(stack, connect, season):
    client = connect(stack.url, stack.report_key)
    match = Match(season, [Result("a", 1)], "cup", season)
    assert client.report(match, wait=True).not_counted == []
    assert client.report(match, wait=True).not_counted == [NotCounted(season, "a", "repeat")]


def test_a_replacement_can_insist_on_the_match_that_it_read(stack, season):
    with Client(stack.url, stack.admin_key) as client:
        client.report(Match(season, [Result("a", 1)], "cup", season), wait=True)
        history = client.match_history("cup", season)
        assert history.periods == [season]
        client.replace_match("cup", season, [Result("a", 2)], if_match=history.etag, wait=True)
        with pytest.raises(Refused) as refused:
            client.replace_match("cup", season, [Result("a", 3)], if_match=history.etag)
        assert (refused.value.status, scores(client, f"cup:{season}")) == (412, {"a": 2})
        (change,) = client.match_history("cup", season).changes
        assert [(fix.player_id, fix.was, fix.now) for fix in change.corrections] == [("a", 1, 2)]
        assert [match.match_id for match in client.recent_matches("cup", period=season)] == [season]


def test_an_earlier_revision_of_a_closed_table_can_be_read(stack, season):
    leaderboard, cheat = f"cup:{season}", f"{season}-cheat"
    with Client(stack.url, stack.admin_key) as client:
        client.report(Match(season, [Result(cheat, 2), Result("a", 1)], "cup", season), wait=True)
        client.close_period(leaderboard)
        eventually(lambda: client.leaderboard(leaderboard).revision == 1)
        client.ban(cheat)
        eventually(lambda: client.leaderboard(leaderboard).revision == 2)
        assert scores(client, leaderboard) == {"a": 1}
        assert [row.player_id for page in client.pages(leaderboard, 1, revision=1) for row in page.rows] == [cheat, "a"]
        assert client.export_player(cheat)["player_id"] == cheat


def test_a_player_is_found_by_name_and_followed_across_leaderboards(stack, connect, season):
    client = connect(stack.url, stack.report_key)
    leaderboard = f"cup:{season}"
    client.report(Match(season, [Result(season, "1.5", name="Zoë"), Result("b", 2)], "cup", season), wait=True)
    found = client.standings(season, [leaderboard, "global"])
    assert (found.name, found.standings) == ("Zoë", {leaderboard: client.top(leaderboard)[1], "global": None})
    eventually(lambda: [(row.rank, row.player_id) for row in client.search(leaderboard, "zoe")] == [(2, season)])
    expected = [PeriodStanding(season, "named", 2, Decimal("1.5"), 2, "live")]
    eventually(lambda: client.history("cup", season, window="named") == expected)
