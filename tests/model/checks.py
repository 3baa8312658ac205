"""Comparing what a stack serves with what the model says."""

from datetime import datetime
from fractions import Fraction

from tests.model.api import decode, read, view
from tests.model.standings import span


def assert_same(served, expected, where):
    assert served == expected, f"{where}\nserved:   {served}\nexpected: {expected}"


def assert_table(client, model, board, period, admin=False):
    answer = client.get(path := view(f"{board}:{period}", "top", limit=1000))
    assert answer.status_code == 200, f"{path}: {answer.text}"
    assert_same(decode(answer.text), model.leaderboard(board, period, admin).table()[:1000], path)
    if not admin:
        assert_same(answer.headers["Rankcast-Status"], model.status(board, period), path)


def assert_tables(client, model):
    for board in model.rules:
        for period in model.periods(board):
            assert_table(client, model, board, period)


def assert_player(client, name, leaderboard, player_id, around, **split):
    path = view(name, "players", player_id, around=around, **split)
    expected = leaderboard.player(player_id, around, **split)
    if expected is None:
        assert_same(client.get(path).status_code, 404, path)
        return
    served = read(client, path)
    table = leaderboard.table(**split)
    share = Fraction(100 * (1 + sum(row["rank"] < expected["rank"] for row in table)), expected["players"])
    assert 0 <= Fraction(served.pop("top_percent")) - share < Fraction(1, 100), path
    assert_same(served, expected, path)


def pages(client, path):
    """Every row, by following the Link header."""
    rows = []
    while path:
        answer = client.get(path)
        assert answer.status_code == 200, f"{path}: {answer.text}"
        rows += decode(answer.text)
        path = "next" in answer.links and str(answer.url.join(answer.links["next"]["url"]))
    return rows


def assert_views(client, model, board, period, random, splits=None):
    """Each kind of view, on the whole leaderboard and on one split of each kind, with random sizes and players."""
    name, leaderboard = f"{board}:{period}", model.leaderboard(board, period)
    everyone, values = [row["player_id"] for row in leaderboard.table()], leaderboard.splits()
    kinds = [kind for kind in values if splits is None or kind in splits]
    served = read(client, view(name, "splits"))
    assert_same({kind: served[kind] for kind in kinds}, {kind: values[kind] for kind in kinds}, f"{name} splits")

    summary = read(client, view(name))
    bounds = tuple(datetime.fromisoformat(summary[edge]) for edge in ("starts_at", "ends_at") if summary[edge])
    assert_same(bounds, span(leaderboard.rules, period) or (), name)
    assert_same(
        (summary["leaderboard"], summary["players"], summary["status"]),
        (name, len(everyone), model.status(board, period)),
        name,
    )

    for split in [{}, *({kind: random.choice(values[kind])} for kind in kinds if values[kind])]:
        table = leaderboard.table(**split)
        path = view(name, "top", limit=random.randint(1, 3) + len(table) // 4, **split)
        assert_same(pages(client, path), table, path)
        offset, limit = random.randint(0, len(table)), random.randint(1, 5)
        path = view(name, "top", offset=offset, limit=limit, **split)
        assert_same(read(client, path), table[offset : offset + limit], path)
        for player_id in random.sample(everyone, min(2, len(everyone))) or ["nobody"]:
            assert_player(client, name, leaderboard, player_id, random.randint(0, 4), **split)
        friends = ["nobody", *random.sample(everyone, min(5, len(everyone)))]
        path = view(name, "friends", player=friends, **split)
        assert_same(read(client, path), leaderboard.table(friends, **split), path)
