"""How each kind of read is answered from a ranking's shards, without I/O.

A plan yields probes for shards (see lua/probe.lua), is sent their replies in the same order, and returns a page.
"""

from bisect import bisect_left
from collections.abc import Generator, Sequence
from itertools import chain, repeat
from typing import Any

from boards.histogram import Histogram
from boards.order import smallest_order
from storage.generations import Generation
from storage.pages import Entry, Page, Ranking, among_themselves, ranks_of
from storage.standings import SEPARATOR, key_bucket

Probe = tuple[int, Ranking, tuple[Any, ...]]  # shard, ranking, the five words
Reply = list[Any]
Plan = Generator[list[Probe], list[Any], Page | None]

SHALLOW = 256  # up to this offset, a page is cut from the merged tops of the shards
MAX_REACH = 2048  # entries on each side of a pivot, which keeps a probe within what Lua can unpack
NOTHING = repeat(None)


def top(generation: Generation, ranking: Ranking, offset: int, limit: int) -> Plan:
    shards = range(len(generation.shards))
    if len(shards) == 1:
        (reply,) = yield [(0, ranking, ("at", offset, "", 0, limit))]
        return _page(ranking, reply)
    shallow = offset + limit if offset <= SHALLOW else 0
    replies = yield [(shard, ranking, ("at", 0, "", 0, shallow)) for shard in shards]
    page = _merged(ranking, replies, 0, shallow)
    # Players are spread by hash, so the shards are alike: the wanted entry lies near the same fraction of each.
    # Each round takes a pivot there, learns its true index, and corrects the guess by the miss.
    largest = max(shards, key=lambda shard: replies[shard][0])
    size, guess, reach = replies[largest][0], offset // len(shards), 0
    while offset < page.players and not page.start <= offset <= _stop(page) - min(limit, page.players - offset):
        if reach == MAX_REACH and page.entries:  # the shards are not alike after all: walk
            pivot = page.entries[min(max(offset - page.start, 0), len(page.entries) - 1)]
        else:
            (reply,) = yield [(largest, ranking, ("at", min(max(guess, 0), size - 1), "", 0, 1))]
            if not reply[4]:  # the shard has shrunk
                return (yield from top(generation, ranking, offset, limit))
            size, (pivot,) = reply[0], _entries(ranking, reply)
        page = yield from _around(generation, ranking, pivot[0], pivot[1], reach, reach and reach + limit)
        guess += (offset - page.place) // len(shards)
        reach = min(max(2 * reach, 64), MAX_REACH)
    return page.cut(offset, offset + limit)


def following(generation: Generation, ranking: Ranking, key: Any, player: bytes, limit: int) -> Plan:
    """The page after an entry, whether or not that entry is still there."""
    return (yield from _around(generation, ranking, key, player + b"\0", 0, limit))


def neighbours(generation: Generation, ranking: Ranking, player_id: str, around: int) -> Plan:
    home = generation.home_of(player_id).index
    if len(generation.shards) == 1:
        (reply,) = yield [(home, ranking, _find(player_id, around, around + 1))]
        return _page(ranking, reply) if reply else None
    (reply,) = yield [(home, ranking, _find(player_id, around + 1, around + 1))]
    if not reply:
        return None
    key, player, *_ = _entries(ranking, reply)[reply[1] - reply[2]]
    return (yield from _around(generation, ranking, key, player, around, around + 1, {home: reply}))


def estimated(generation: Generation, ranking: Ranking, player_id: str, around: int, histogram: Histogram) -> Plan:
    """As `neighbours`, but without neighbours only the player's own shard is asked, if the histogram will do."""
    page = yield from (
        neighbours(generation, ranking, player_id, around) if around else friends(generation, ranking, [player_id])
    )
    if page is None or not page.entries:
        return None
    own = page.place - page.start
    estimate = histogram.estimate(ranking.leaderboard.board, page.order.standing(page.entries[own][0]).score)
    if estimate is None:
        return page if around else (yield from neighbours(generation, ranking, player_id, 0))
    rank, page.rank_error = estimate
    page.ranks = [max(1, each - page.ranks[own] + rank) for each in page.ranks]
    page.players = histogram.players
    return page


def friends(generation: Generation, ranking: Ranking, player_ids: Sequence[str]) -> Plan:
    replies = yield [(generation.home_of(player_id).index, ranking, _find(player_id, 0, 1)) for player_id in player_ids]
    entries = [_entries(ranking, reply)[0] for reply in replies if reply]
    return among_themselves(smallest_order(ranking.leaderboard), ranking.leaderboard.board.ties, entries)


def _find(player_id: str, before: int, after: int) -> tuple[Any, ...]:
    player = player_id.encode()
    return "of", b"%x" % key_bucket(player), player, before, after


def _around(
    generation: Generation,
    ranking: Ranking,
    key: Any,
    player: bytes,
    before: int,
    after: int,
    known: dict[int, Reply] | None = None,
) -> Generator[list[Probe], list[Any], Page]:
    known = known or {}
    place = key if isinstance(key, bytes) else str(key)  # Lua would print a number with 14 digits
    probe = ("key", place, player, before + 1, after)  # one more before: see `_merged`
    replies = yield [(shard.index, ranking, probe) for shard in generation.shards if shard.index not in known]
    return _merged(ranking, [*known.values(), *replies], before, after)


def _merged(ranking: Ranking, replies: list[Reply], before: int, after: int) -> Page:
    """Each shard gave the entries around one place in the order; a rank is the sum of what the shards count."""
    place = sum(reply[1] for reply in replies)
    if len(replies) == 1:
        return _page(ranking, replies[0]).cut(place - before, place + after)
    shares = [_entries(ranking, reply) for reply in replies]
    earlier = sum(reply[1] - reply[2] for reply in replies)
    entries = sorted(chain.from_iterable(shares))[max(earlier - before, 0) : earlier + after]
    start, above = place - min(before, earlier), 0
    # Every shard's share starts at the top or before the page does, so it shows where the first entry's tie begins.
    for reply, share in zip(replies, shares, strict=True):
        if entries and share:
            better = bisect_left(share, entries[0][:1])
            above += reply[2] + better if better else reply[3]
    leaderboard = ranking.leaderboard
    ranks = ranks_of(leaderboard.board.ties, entries, start, above)
    return Page(smallest_order(leaderboard), sum(reply[0] for reply in replies), start, entries, ranks, place)


def _page(ranking: Ranking, reply: Reply) -> Page:
    leaderboard, entries = ranking.leaderboard, _entries(ranking, reply)
    ranks = ranks_of(leaderboard.board.ties, entries, reply[2], reply[3])
    return Page(smallest_order(leaderboard), reply[0], reply[2], entries, ranks, reply[1])


def _entries(ranking: Ranking, reply: Reply) -> list[Entry]:
    members, profiles, notes = reply[4], reply[5] or NOTHING, reply[6] or NOTHING
    if smallest_order(ranking.leaderboard).compact:
        return list(zip(map(int, members[1::2]), members[::2], profiles, notes, strict=False))
    parts = zip(map(bytes.rpartition, members, repeat(SEPARATOR)), profiles, notes, strict=False)
    return [(key, player, profile, noted) for (key, _, player), profile, noted in parts]


def _stop(page: Page) -> int:
    return page.start + len(page.entries)
