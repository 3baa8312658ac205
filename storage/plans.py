"""How each kind of read is answered from a ranking's shards, without I/O.

A rank is the sum of what the shards count.
"""

from bisect import bisect_left
from collections.abc import Generator, Sequence
from typing import Any, Literal

from boards.definitions.leaderboards import Leaderboard
from boards.leagues.rules import MAX_SIZE
from boards.scoring.histogram import Histogram
from boards.scoring.order import ranks_of
from boards.scoring.standings import decode_extras
from storage.pages import Columns, Entrant, Page, RangeQuery, Ranking, among_themselves
from storage.sources import Plan, Source

Step = Generator[list[RangeQuery], list[Any], Page]  # a part of a plan that always finds a page

SHALLOW = 256  # up to this offset, a page is cut from the merged tops of the shards
FIRST_REACH = 64
MAX_REACH = 2048  # entries on each side of a pivot, which keeps a query within what Lua can unpack


def top(source: Source, ranking: Ranking, offset: int, limit: int) -> Plan:
    """The entries from an index on."""
    if source.shard_count == 1:
        only: list[Page] = yield [RangeQuery(0, ranking, "index", 0, limit, offset)]
        return only[0]
    depth = offset + limit if offset <= SHALLOW else 0
    tops = yield [RangeQuery(shard, ranking, "index", 0, depth) for shard in range(source.shard_count)]
    page = _merged(ranking, tops, 0, depth)
    if not _covers(page, offset, limit):
        largest = max(range(source.shard_count), key=lambda shard: tops[shard].players)
        page = yield from _search(source, ranking, offset, limit, largest, tops[largest].players)
    if not _covers(page, offset, limit):
        page = yield from _walk(source, ranking, offset, limit, page)
    return page.cut(offset, offset + limit)


def following(source: Source, ranking: Ranking, key: Any, player: bytes, limit: int) -> Plan:
    """The page after an entry, whether or not that entry is still there."""
    return (yield from _around(source, ranking, Entrant(key, player, None, None), 0, limit, "past"))


def neighbours(source: Source, ranking: Ranking, player_id: str, around: int) -> Plan:
    """A player with so many entries on each side, or None if they have no standing."""
    player = player_id.encode()
    if source.shard_count == 1:
        only: list[Page | None] = yield [RangeQuery(0, ranking, "player", around, around + 1, 0, player)]
        return only[0]
    home = source.home_of(player_id)
    (own,) = yield [RangeQuery(home, ranking, "player", around + 1, around + 1, 0, player)]
    if own is None:
        return None
    pivot = Entrant(own.columns.keys[own.place - own.start], player, None, None)
    return (yield from _around(source, ranking, pivot, around, around + 1, known={home: own}))


def estimated(source: Source, ranking: Ranking, player_id: str, around: int, histogram: Histogram) -> Plan:
    """As `neighbours`, with ranks from the histogram if it will do. Without neighbours that asks only one shard."""
    page = yield from (
        neighbours(source, ranking, player_id, around) if around else friends(source, ranking, [player_id])
    )
    if page is None or not page.ranks:
        return None
    own = page.place - page.start
    estimate = histogram.estimate(ranking.leaderboard.board, page.order.standing(page.columns.keys[own]).score)
    if estimate is None:
        return page if around else (yield from neighbours(source, ranking, player_id, 0))
    rank, page.rank_error = estimate
    shift = rank - page.ranks[own]
    page.ranks = [max(1, counted + shift) for counted in page.ranks]
    page.players = histogram.players
    return page


def friends(source: Source, ranking: Ranking, player_ids: Sequence[str]) -> Plan:
    """Those of some players who have a standing, ranked among themselves."""
    pages = yield [
        RangeQuery(source.home_of(player_id), ranking, "player", 0, 1, 0, player_id.encode())
        for player_id in player_ids
    ]
    entrants = [entrant for page in pages if page for entrant in page.columns.entrants()]
    return among_themselves(source.order_of(ranking.leaderboard), ranking.leaderboard.board.ties, entrants)


async def everything(source: Source, ranking: Ranking) -> list[Page]:
    """All of a small ranking, as pages of its shards. Those of one shard are of one moment."""
    starts = range(0, 3 * MAX_REACH, MAX_REACH)
    while True:
        shards = range(source.shard_count)
        queries = [RangeQuery(shard, ranking, "index", 0, MAX_REACH, start) for start in starts for shard in shards]
        pages = [page for page in await source.answer(queries) if page]
        if all(len(page.ranks) < MAX_REACH for page in pages[-source.shard_count :]):
            return pages
        starts = range(0, 2 * starts.stop, MAX_REACH)


def _covers(page: Page, offset: int, limit: int) -> bool:
    """Whether a page has all that there is of the wanted stretch."""
    return offset >= page.players or (page.start <= offset and min(offset + limit, page.players) <= page.stop)


def _search(source: Source, ranking: Ranking, offset: int, limit: int, shard: int, size: int) -> Step:
    """Finds a deep page by guessing. It gives up, with the nearest page that it found, if the shards are not alike.

    Players are spread by hash, so the wanted entry lies near the same fraction of each shard. Each round takes a pivot
    there from one shard, learns the pivot's true index, and corrects the guess by the miss.
    """
    guess, reach = offset // source.shard_count, 0
    while True:
        (found,) = yield [RangeQuery(shard, ranking, "index", 0, 1, min(max(guess, 0), size - 1))]
        if not found.ranks:  # the shard has shrunk meanwhile
            return (yield from _first_entries(source, ranking))
        size = found.players
        page = yield from _around(source, ranking, found.columns.entrants()[0], reach, reach and reach + limit)
        if _covers(page, offset, limit) or reach == MAX_REACH:
            return page
        guess += (offset - page.place) // source.shard_count
        reach = min(max(2 * reach, FIRST_REACH), MAX_REACH)


def _walk(source: Source, ranking: Ranking, offset: int, limit: int, page: Page) -> Step:
    """Steps from a page towards the wanted one, each time around its entry that is nearest."""
    while not _covers(page, offset, limit):
        if page.ranks:
            nearest = min(max(offset, page.start), page.stop - 1) - page.start
            page = yield from _around(source, ranking, page.columns.entrants()[nearest], MAX_REACH, MAX_REACH + limit)
        else:
            page = yield from _first_entries(source, ranking)
    return page


def _first_entries(source: Source, ranking: Ranking) -> Step:
    tops = yield [RangeQuery(shard, ranking, "index", 0, MAX_REACH) for shard in range(source.shard_count)]
    return _merged(ranking, tops, 0, MAX_REACH)


def _around(
    source: Source,
    ranking: Ranking,
    pivot: Entrant,
    before: int,
    after: int,
    place: Literal["entry", "past"] = "entry",
    known: dict[int, Page] | None = None,
) -> Step:
    """The entries around a pivot, from every shard whose share is not `known` yet."""
    known = known or {}
    # Each share reaches one entry further back: see `_rank_of_first`.
    shares = yield [
        RangeQuery(shard, ranking, place, before + 1, after, 0, pivot.player, pivot.key)
        for shard in range(source.shard_count)
        if shard not in known
    ]
    return _merged(ranking, [*known.values(), *shares], before, after)


def _merged(ranking: Ranking, shares: list[Page], before: int, after: int) -> Page:
    """One page from each shard's entries around the same place in the order."""
    place = sum(share.place for share in shares)
    if len(shares) == 1:
        return shares[0].cut(place - before, place + after)
    earlier = sum(share.place - share.start for share in shares)
    entrants = sorted(entrant for share in shares for entrant in share.columns.entrants())
    columns = Columns.of(entrants[max(earlier - before, 0) : earlier + after])
    start = place - min(before, earlier)
    first_rank = _rank_of_first(columns.keys[0], shares) if columns.keys else 1
    ranks = ranks_of(ranking.leaderboard.board.ties, columns.keys, start, first_rank)
    return Page(shares[0].order, sum(share.players for share in shares), start, columns, ranks, place)


def _rank_of_first(key: Any, shares: list[Page]) -> int:
    """Every share starts at the top or before the merged page does, so it shows how many there are above this key."""
    above = 0
    for share in shares:
        if share.ranks:
            better = bisect_left(share.columns.keys, key)
            above += share.start + better if better else share.ranks[0] - 1
    return above + 1


def cohort(source: Source, leaderboard: Leaderboard, player_id: str) -> Plan:
    """A player's whole cohort in a league, or None if they have no standing or no cohort yet."""
    (own,) = yield [RangeQuery(source.home_of(player_id), Ranking(leaderboard), "player", 0, 1, 0, player_id.encode())]
    extras = own.columns.extras[0] if own and own.columns.extras else None
    seat = decode_extras(extras).seat if extras else None
    if seat is None:
        return None
    return (yield from top(source, Ranking(leaderboard, f"cohort={seat.cohort}"), 0, MAX_SIZE))
