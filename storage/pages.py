"""A stretch of a ranking, whichever store it came from."""

from collections.abc import Sequence
from typing import Any

import msgspec

from boards.definitions.leaderboards import Leaderboard
from boards.scoring.order import Order

Entry = tuple[Any, bytes, bytes | None, bytes | None]  # order key, player id, profile, notes


class Ranking(msgspec.Struct, frozen=True, cache_hash=True):
    leaderboard: Leaderboard
    split: str = ""  # such as "country=FR"


class Columns(msgspec.Struct, gc=False):
    """Entries as Redis gives them and as rows are made of them. Only merging needs them one by one."""

    keys: Sequence[Any] = ()
    ids: Sequence[bytes] = ()
    profiles: Sequence[bytes | None] = ()  # this and the next may be empty, for none at all
    notes: Sequence[bytes | None] = ()

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Columns":
        return cls(*zip(*entries, strict=True))

    def entries(self) -> list[Entry]:
        nothing = [None] * len(self.keys)
        return list(zip(self.keys, self.ids, self.profiles or nothing, self.notes or nothing, strict=True))


class Page(msgspec.Struct, gc=False):
    order: Order  # of the keys
    players: int  # in the whole ranking
    start: int  # the index of the first entry
    columns: Columns
    ranks: Sequence[int]
    place: int = 0  # the index that was asked about
    rank_error: int | None = None  # where the ranks are estimates

    @property
    def stop(self) -> int:
        return self.start + len(self.ranks)

    def cut(self, start: int, stop: int) -> "Page":
        """The part between two indexes of the ranking."""
        start = max(start, self.start)
        part = slice(start - self.start, max(stop - self.start, 0))
        columns = Columns(*[column[part] for column in msgspec.structs.astuple(self.columns)])
        return Page(self.order, self.players, start, columns, self.ranks[part], self.place)


def ranks_of(ties: str, keys: Sequence[Any], start: int, above: int) -> Sequence[int]:
    """`above` is the first entry's rank less one."""
    if ties == "earliest" or not keys:
        return range(start + 1, start + 1 + len(keys))
    ranks = [above + 1]
    for index in range(1, len(keys)):
        if keys[index] == keys[index - 1]:
            ranks.append(ranks[-1])
        else:
            ranks.append(ranks[-1] + 1 if ties == "dense" else start + index + 1)
    return ranks


def among_themselves(order: Order, ties: str, entries: list[Entry]) -> Page:
    columns = Columns.of(sorted(entries))
    return Page(order, len(entries), 0, columns, ranks_of(ties, columns.keys, 0, 0))
