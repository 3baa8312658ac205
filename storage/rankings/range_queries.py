"""The Python side of lua/range_query.lua."""

from collections.abc import Mapping
from itertools import repeat
from typing import Any, NamedTuple

import msgpack

from boards.scoring.order import Order, ranks_of, smallest_order
from storage.pages import Columns, Page, RangeQuery, Ranking
from storage.rankings.server import Script
from storage.rankings.shard import Shard
from storage.rankings.standings import SEPARATOR, key_bucket

RANGE_QUERY = Script("range_query", "no-writes")


class ShardPages(NamedTuple):
    clock: int  # of the shard when it was read
    pages: list[Page | None]  # in the order of the queries


async def run_range_queries(
    shard: Shard, epoch: str, queries: Mapping[Ranking, list[RangeQuery]], replica: bool = False
) -> ShardPages | None:
    """Answers queries from one shard in one call. None if it has another epoch, or has retired one of the tables."""
    orders = [smallest_order(ranking.leaderboard) for ranking in queries]
    rankings = []
    for (ranking, asked), order in zip(queries.items(), orders, strict=True):
        words = [_words(query, order.compact) for query in asked]
        rankings.append(
            (ranking.leaderboard.table, ranking.split, order.compact, ranking.leaderboard.board.ties, words)
        )
    packed = await shard.server.run(RANGE_QUERY, shard.state_key, [epoch, rankings], replica)
    if packed is None:
        return None
    clock, *shares = msgpack.unpackb(packed, raw=True)
    pages: list[Page | None] = []
    for ranking, order, (size, *replies) in zip(queries, orders, shares, strict=True):
        pages += [_page(ranking, order, size, reply) if reply else None for reply in replies]
    return ShardPages(int(clock), pages)


def _words(query: RangeQuery, compact: bool) -> tuple[Any, ...]:
    if query.place == "player":
        return "player", "" if compact else key_bucket(query.player), query.player, query.before, query.after
    if query.place == "index":
        return "index", query.index, "", query.before, query.after
    key = str(query.key) if compact else query.key  # Lua prints only 14 digits of a number
    player = query.player + b"\0" if query.place == "past" else query.player  # the least that sorts after it
    return "entry", key, player, query.before, query.after


def _page(ranking: Ranking, order: Order, size: int, reply: list[Any]) -> Page:
    place, start, above, members, profiles, extras, ahead = reply
    if order.compact:
        columns = Columns(list(map(int, members[1::2])), members[::2], profiles or (), extras or ())
    elif members:
        keys, _, ids = zip(*map(bytes.rpartition, members, repeat(SEPARATOR)), strict=True)
        columns = Columns(keys, ids, profiles or (), extras or ())
    else:
        columns = Columns()
    ranks = ranks_of(ranking.leaderboard.board.ties, columns.keys, start, above + 1)
    return Page(order, size, start, columns, ranks, place, None, None if ahead is False else ahead)
