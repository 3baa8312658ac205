from contextlib import closing
from decimal import Decimal

import pytest

from rankcast.client import Client, Match, Refused, Result, views


def test_several_views_are_followed_across_a_restart(stack, connect, season):
    leaderboard = f"cup:{season}"
    watched = [views.top(leaderboard), views.player(leaderboard, "a"), views.friends(leaderboard, ["b"])]
    with Client(stack.url, stack.report_key) as game, closing(connect(stack.url).subscribe(*watched)) as updates:
        shown = {}

        def follow(condition):
            while len(shown) < len(watched) or not all(map(condition, shown.values())):
                update = next(updates)
                shown[update.path] = update
            return [shown[view.path].data for view in watched]

        assert follow(lambda update: update.status == "live") == [[], None, []]
        game.report(Match(season, [Result("a", "0.1"), Result("b", 2)], "cup", season))
        before = follow(lambda update: update.data)
        assert before == [game.send(view) for view in watched]

        stack["gateway"].kill()
        try:
            assert follow(lambda update: update.status == "reconnecting") == before
        finally:
            stack["gateway"].start()
        game.report(Match(f"{season}-2", [Result("a", "0.2"), Result("b", 1)], "cup", season), wait=True)
        assert follow(lambda update: update.status == "live")[1].score == Decimal("0.3")


def test_the_key_opens_a_private_board_and_a_refusal_is_raised(stack, connect):
    with closing(connect(stack.url, stack.admin_key).subscribe(views.top("secret"))) as updates:
        assert next(updates).data == []
    with pytest.raises(Refused) as refused:
        next(connect(stack.url).subscribe(views.top("secret")))
    assert refused.value.code == "unauthorized"


def test_a_game_servers_key_reads_as_the_audience_does(stack, season):
    with (
        Client(stack.url, stack.report_key) as client,
        closing(client.subscribe(views.top(f"cup:{season}"))) as updates,
    ):
        assert next(updates).data == []


def test_two_lists_of_friends_cannot_share_a_subscription(stack):
    with Client(stack.url) as client, pytest.raises(ValueError, match="friends"):
        next(client.subscribe(views.friends("cup", ["a"]), views.friends("cup", ["b"])))
