"""Read plans over shards that are sorted lists give what one sorted list gives."""

from bisect import bisect_left, bisect_right
from random import Random
from zlib import crc32

import pytest

from boards.scoring.order import byte_order, ranks_of
from boards.scoring.standings import Standing
from storage import plans
from storage.pages import Columns, Page, Ranking
from storage.sources import Source
from tests.core.cases import boards_with, january


class Lists(Source):
    def __init__(self, ranking, entries, shard_count, home_of):
        self.shard_count, self.home_of, self._ranking = shard_count, home_of, ranking
        self._shards = [[each for each in entries if home_of(each[1].decode()) == n] for n in range(shard_count)]
        self._ranks = [ranks_among(ranking, shard) for shard in self._shards]

    async def splits(self, leaderboard):
        return set()

    async def answer(self, queries):
        return [self._answer(query) for query in queries]

    def _answer(self, query):
        entries, place = self._shards[query.shard], query.index
        if query.place == "player":
            place = next((index for index, (_, player) in enumerate(entries) if player == query.player), None)
            if place is None:
                return None
        elif query.place != "index":
            place = (bisect_left if query.place == "entry" else bisect_right)(entries, (query.key, query.player))
        part = slice(max(place - query.before, 0), place + query.after)
        columns = Columns(*zip(*entries[part], strict=True))
        order = byte_order(self._ranking.leaderboard)
        return Page(order, len(entries), part.start, columns, self._ranks[query.shard][part], place)


def ranks_among(ranking, entries):
    return list(ranks_of(ranking.leaderboard.board.ties, [key for key, _ in entries], 0, 1))


def rows(page):
    return list(zip(page.ranks, page.columns.ids, strict=True))


HOMES = {
    "one shard": (1, lambda player: 0),
    "by hash": (4, lambda player: crc32(player.encode()) % 4),
    "lopsided": (3, lambda player: min(int(player[1:]) // 1000, 2)),  # the best are together, so guesses miss
}


@pytest.mark.parametrize("ties", ["earliest", "shared"])
@pytest.mark.parametrize("homes", HOMES)
async def test_pages_neighbours_and_friends_are_those_of_the_whole_table(ties, homes):
    random, ranking = Random(1), Ranking(january(boards_with(ties=ties)))
    key_of = byte_order(ranking.leaderboard).key
    entries = sorted((key_of(Standing(random.randint(0, 9) - n // 30)), b"p%d" % n) for n in range(9000))
    table = list(zip(ranks_among(ranking, entries), (player for _, player in entries), strict=True))
    source = Lists(ranking, entries, *HOMES[homes])
    for index in [0, 1, 255, 257, len(table) - 1, *random.sample(range(len(table)), 25)]:
        size, (key, player), some = random.randint(1, 40), entries[index], sorted(random.sample(entries, 8))
        top, after, around, friends, absent = await source.read(
            [
                plans.top(source, ranking, index, size),
                plans.following(source, ranking, key, player, size),
                plans.neighbours(source, ranking, player.decode(), size),
                plans.friends(source, ranking, [each.decode() for _, each in reversed(some)]),
                plans.neighbours(source, ranking, "p99999", size),
            ]
        )
        assert (rows(top), top.players) == (table[index : index + size], len(table))
        assert rows(after) == table[index + 1 : index + 1 + size]
        assert (rows(around), around.place) == (table[max(index - size, 0) : index + size + 1], index)
        assert rows(friends) == list(zip(ranks_among(ranking, some), (each for _, each in some), strict=True))
        assert absent is None
