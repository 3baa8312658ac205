"""The Python side of lua/range_query.lua: what can be asked of a ranking on one shard, and what comes back."""

from collections.abc import Mapping
from itertools import repeat
from typing import Any

import msgpack
import msgspec

from boards.scoring.order import smallest_order
from storage.pages import Columns, Page, Ranking, ranks_of
from storage.rankings.server import Script
from storage.rankings.shard import Shard
from storage.rankings.standings import SEPARATOR, key_bucket

RANGE_QUERY = Script("range_query", "no-writes")

RangeQuery = tuple[str, Any, Any, int, int]  # each takes `before` entries before its place, and `after` from it on


def at_index(index: int, after: int) -> RangeQuery:
    return "at", index, "", 0, after


def at_entry(key: bytes | int, player: bytes, before: int, after: int) -> RangeQuery:
    """Where that entry is, or would be."""
    return "key", key if isinstance(key, bytes) else str(key), player, before, after  # Lua prints only 14 digits


def at_player(player_id: str, before: int, after: int) -> RangeQuery:
    return "of", key_bucket(player_id), player_id, before, after


class Answers(msgspec.Struct):
    clock: int
    pages: list[Page | None]  # in the order of the probes; None for a player who is not there


async def run_range_queries(
    shard: Shard, epoch: str, probes: Mapping[Ranking, list[RangeQuery]], replica: bool = False
) -> Answers | None:
    """None if the shard has another epoch. The ranks are those within the shard."""
    rankings = []
    for ranking, asked in probes.items():
        leaderboard = ranking.leaderboard
        key, compact = shard.leaderboard_key(leaderboard.name), smallest_order(leaderboard).compact
        rankings.append((key, ranking.split, compact, leaderboard.board.ties, asked))
    packed = await shard.server.run(RANGE_QUERY, shard.state_key, [epoch, shard.profiles_key, rankings], replica)
    if packed is None:
        return None
    clock, *shares = msgpack.unpackb(packed, raw=True)
    pages: list[Page | None] = []
    for ranking, (size, *replies) in zip(probes, shares, strict=True):
        pages += _pages(ranking, size, replies)
    return Answers(int(clock), pages)


def _pages(ranking: Ranking, size: int, replies: list[Any]) -> list[Page | None]:
    order, ties = smallest_order(ranking.leaderboard), ranking.leaderboard.board.ties
    pages: list[Page | None] = []
    for reply in replies:
        if not reply:
            pages.append(None)
            continue
        place, start, above, members, profiles, notes = reply
        if order.compact:
            columns = Columns(list(map(int, members[1::2])), members[::2], profiles or (), notes or ())
        elif members:
            keys, _, ids = zip(*map(bytes.rpartition, members, repeat(SEPARATOR)), strict=True)
            columns = Columns(keys, ids, profiles or (), notes or ())
        else:
            columns = Columns()
        pages.append(Page(order, size, start, columns, ranks_of(ties, columns.keys, start, above), place))
    return pages
