from rankcast.client import Client, Match, Result
from tests.harness import eventually


def test_a_league_is_read_by_cohort_and_by_earlier_season(stack):
    with Client(stack.url, stack.report_key) as client:
        assert client.board("ranked").league.tiers == ["bronze", "gold"]
        assert client.cohort("ranked", "a") is None
        client.report(Match("m", [Result("a", 2), Result("b", 1)], "ranked"), wait=True)
        expected = [("a", "bronze", "promotion"), ("b", "bronze", None)]
        eventually(
            lambda: [(row.player_id, row.tier, row.zone) for row in client.cohort("ranked", "b") or []] == expected
        )
        earlier = client.leaderboard("ranked", ago=1)
        assert (earlier.players, earlier.next_starts_at) == (0, client.leaderboard("ranked").starts_at)


def test_events_are_read_in_order_after_an_id(stack, season):
    with Client(stack.url, stack.admin_key) as client:
        client.report(Match(season, [Result("a", 1)], "cup", season), wait=True)
        client.close_period(f"cup:{season}", wait=True)
        (closed,) = eventually(lambda: [event for event in client.events() if event.leaderboard == f"cup:{season}"])
        assert (closed.type, closed.data) == ("period.closed", {"revision": 1, "players": 1})
        assert closed not in client.events(after=closed.id)
        assert client.webhooks() == []
