"""How each kind of read is answered from a ranking's shards, without I/O.

A plan yields probes for shards, is sent each shard's own page in the same order, and returns the whole ranking's page.
"""

from bisect import bisect_left
from collections.abc import Generator, Sequence
from typing import Any

from boards.scoring.histogram import Histogram
from boards.scoring.order import smallest_order
from storage.pages import Columns, Page, Ranking, among_themselves, ranks_of
from storage.rankings.generations import Generation
from storage.rankings.range_queries import RangeQuery, at_entry, at_index, at_player

Ask = tuple[int, Ranking, RangeQuery]  # of which shard
Plan = Generator[list[Ask], list[Any], Page | None]

SHALLOW = 256  # up to this offset, a page is cut from the merged tops of the shards
MAX_REACH = 2048  # entries on each side of a pivot, which keeps a probe within what Lua can unpack


def top(generation: Generation, ranking: Ranking, offset: int, limit: int) -> Plan:
    shards = range(len(generation.shards))
    if len(shards) == 1:
        only: list[Page] = yield [(0, ranking, at_index(offset, limit))]
        return only[0]
    shallow = offset + limit if offset <= SHALLOW else 0
    tops = yield [(shard, ranking, at_index(0, shallow)) for shard in shards]
    page = _merged(ranking, tops, 0, shallow)
    # Players are spread by hash, so the shards are alike: the wanted entry lies near the same fraction of each.
    # Each round takes a pivot there, learns its true index, and corrects the guess by the miss.
    largest = max(shards, key=lambda shard: tops[shard].players)
    size, guess, reach = tops[largest].players, offset // len(shards), 0
    while offset < page.players and not page.start <= offset <= page.stop - min(limit, page.players - offset):
        if reach == MAX_REACH and page.ranks:  # the shards are not alike after all: walk
            near, index = page, min(max(offset, page.start), page.stop - 1) - page.start
        else:
            (near,) = yield [(largest, ranking, at_index(min(max(guess, 0), size - 1), 1))]
            if not near.ranks:  # the shard has shrunk
                return (yield from top(generation, ranking, offset, limit))
            size, index = near.players, 0
        key, player = near.columns.keys[index], near.columns.ids[index]
        page = yield from _around(generation, ranking, key, player, reach, reach and reach + limit)
        guess += (offset - page.place) // len(shards)
        reach = min(max(2 * reach, 64), MAX_REACH)
    return page.cut(offset, offset + limit)


def following(generation: Generation, ranking: Ranking, key: Any, player: bytes, limit: int) -> Plan:
    """The page after an entry, whether or not that entry is still there."""
    return (yield from _around(generation, ranking, key, player + b"\0", 0, limit))


def neighbours(generation: Generation, ranking: Ranking, player_id: str, around: int) -> Plan:
    if len(generation.shards) == 1:
        only: list[Page | None] = yield [(0, ranking, at_player(player_id, around, around + 1))]
        return only[0]
    home = generation.home_of(player_id).index
    (own,) = yield [(home, ranking, at_player(player_id, around + 1, around + 1))]
    if own is None:
        return None
    key = own.columns.keys[own.place - own.start]
    return (yield from _around(generation, ranking, key, player_id.encode(), around, around + 1, {home: own}))


def estimated(generation: Generation, ranking: Ranking, player_id: str, around: int, histogram: Histogram) -> Plan:
    """As `neighbours`, but without neighbours only the player's own shard is asked, if the histogram will do."""
    page = yield from (
        neighbours(generation, ranking, player_id, around) if around else friends(generation, ranking, [player_id])
    )
    if page is None or not page.ranks:
        return None
    own = page.place - page.start
    estimate = histogram.estimate(ranking.leaderboard.board, page.order.standing(page.columns.keys[own]).score)
    if estimate is None:
        return page if around else (yield from neighbours(generation, ranking, player_id, 0))
    rank, page.rank_error = estimate
    page.ranks = [max(1, each - page.ranks[own] + rank) for each in page.ranks]
    page.players = histogram.players
    return page


def friends(generation: Generation, ranking: Ranking, player_ids: Sequence[str]) -> Plan:
    pages = yield [(generation.home_of(each).index, ranking, at_player(each, 0, 1)) for each in player_ids]
    entries = [entry for page in pages if page for entry in page.columns.entries()]
    return among_themselves(smallest_order(ranking.leaderboard), ranking.leaderboard.board.ties, entries)


def _around(
    generation: Generation,
    ranking: Ranking,
    key: Any,
    player: bytes,
    before: int,
    after: int,
    known: dict[int, Page] | None = None,
) -> Generator[list[Ask], list[Any], Page]:
    known = known or {}
    probe = at_entry(key, player, before + 1, after)  # one more before: see `_merged`
    shares = yield [(shard.index, ranking, probe) for shard in generation.shards if shard.index not in known]
    return _merged(ranking, [*known.values(), *shares], before, after)


def _merged(ranking: Ranking, shares: list[Page], before: int, after: int) -> Page:
    """Each shard gave the entries around one place in the order; a rank is the sum of what the shards count."""
    place = sum(share.place for share in shares)
    if len(shares) == 1:
        return shares[0].cut(place - before, place + after)
    earlier = sum(share.place - share.start for share in shares)
    entries = sorted(entry for share in shares for entry in share.columns.entries())
    columns = Columns.of(entries[max(earlier - before, 0) : earlier + after])
    start, above = place - min(before, earlier), 0
    # Every shard's share starts at the top or before the page does, so it shows where the first entry's tie begins.
    for share in shares:
        if columns.keys and share.ranks:
            better = bisect_left(share.columns.keys, columns.keys[0])
            above += share.start + better if better else share.ranks[0] - 1
    ranks = ranks_of(ranking.leaderboard.board.ties, columns.keys, start, above)
    return Page(shares[0].order, sum(share.players for share in shares), start, columns, ranks, place)
