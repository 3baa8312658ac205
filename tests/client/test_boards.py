from decimal import Decimal

import pytest

from rankcast.client import Client, Match, Refused, Result
from tests.harness import eventually


def test_a_board_is_made_changed_and_deleted(stack, connect, season):
    client = connect(stack.url, stack.admin_key)
    definition = {"windows": ["named"], "decimals": 1, "max_points": Decimal("9.5")}
    client.put_board(season, definition, reason="a new cup")
    assert client.board(season).definition == definition
    client.report(Match("m", [Result("a", 1), Result("b", 2)], season), wait=True)

    with pytest.raises(Refused) as refused:
        client.patch_board(season, {"order": "lowest"})
    assert refused.value.status == 409
    client.patch_board(season, {"order": "lowest"}, rebuild=True)
    eventually(lambda: [row.player_id for row in client.top(season)] == ["a", "b"])

    client.delete_leaderboard(f"{season}:main")
    eventually(lambda: client.top(season) == [])
    client.delete_board(season)
    eventually(lambda: season not in [board.board for board in client.boards()])


def test_lists_of_boards_and_periods_are_read_to_their_ends(stack, connect, season):
    names = {f"{season}-{number}" for number in range(105)}
    with Client(stack.url, stack.admin_key) as admin:
        for name in names:
            admin.put_board(name, {"windows": ["named"]})
        board = min(names)
        admin.report([Match(name, [Result("a", 1)], board, name) for name in names], wait=True)
    client = connect(stack.url)
    assert names <= {board.board for board in client.boards()}
    eventually(lambda: sorted(period.period for period in client.periods(board)) == sorted(names))
