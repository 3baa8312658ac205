"""A stretch of a ranking, whichever store it came from."""

from collections.abc import Sequence
from typing import Any

import msgspec

from boards.leaderboards import Leaderboard
from boards.order import Order

Entry = tuple[Any, bytes, bytes | None, bytes | None]  # order key, player id, profile, notes


class Ranking(msgspec.Struct, frozen=True, cache_hash=True):
    leaderboard: Leaderboard
    split: str = ""  # such as "country=FR"


class Page(msgspec.Struct, gc=False):
    order: Order  # of the entries' keys
    players: int  # in the whole ranking
    start: int  # the index of the first entry
    entries: list[Entry]
    ranks: Sequence[int]
    place: int = 0  # the index that was asked about
    rank_error: int | None = None  # where the ranks are estimates

    def cut(self, start: int, stop: int) -> "Page":
        """The part between two indexes of the ranking."""
        start = max(start, self.start)
        part = slice(start - self.start, max(stop - self.start, 0))
        return Page(self.order, self.players, start, self.entries[part], self.ranks[part], self.place)


def ranks_of(ties: str, entries: list[Entry], start: int, above: int) -> Sequence[int]:
    """`above` is the first entry's rank less one."""
    if ties == "earliest" or not entries:
        return range(start + 1, start + 1 + len(entries))
    ranks = [above + 1]
    for index in range(1, len(entries)):
        if entries[index][0] == entries[index - 1][0]:
            ranks.append(ranks[-1])
        else:
            ranks.append(ranks[-1] + 1 if ties == "dense" else start + index + 1)
    return ranks


def among_themselves(order: Order, ties: str, entries: list[Entry]) -> Page:
    entries.sort()
    return Page(order, len(entries), 0, entries, ranks_of(ties, entries, 0, 0))
