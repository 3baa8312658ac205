"""Asking for a stretch of a ranking, and the page that comes back, whichever store it is in."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from boards.definitions.board import Ties
from boards.definitions.leaderboards import Leaderboard
from boards.scoring.order import Order, ranks_of


class Ranking(msgspec.Struct, frozen=True, cache_hash=True):
    """A whole leaderboard, or one split of it."""

    leaderboard: Leaderboard
    split: str = ""  # such as "country=FR"


class RangeQuery(msgspec.Struct, gc=False):
    """Finds a place in one shard's share of a ranking, and takes `before` entries before it and `after` from it on.

    The place is an index; where a player is, if they are there at all; where an entry is or would be; or just past
    that.
    """

    shard: int
    ranking: Ranking
    place: Literal["index", "player", "entry", "past"]
    before: int
    after: int
    index: int = 0
    player: bytes = b""
    key: Any = None  # the order key of an entry


class Entrant(NamedTuple):
    """One entry of a ranking, as it is stored. Entrants sort best first."""

    key: Any
    player: bytes
    profile: bytes | None
    extras: bytes | None


class Columns(msgspec.Struct, gc=False):
    """Entries as Redis gives them and as rows are made of them. Only merging needs them one by one."""

    keys: Sequence[Any] = ()
    ids: Sequence[bytes] = ()
    profiles: Sequence[bytes | None] = ()  # this and the next may be empty, for none at all
    extras: Sequence[bytes | None] = ()

    @classmethod
    def of(cls, entrants: Sequence[Entrant]) -> "Columns":
        return cls(*zip(*entrants, strict=True))

    def entrants(self) -> list[Entrant]:
        nothing = [None] * len(self.keys)
        return list(map(Entrant, self.keys, self.ids, self.profiles or nothing, self.extras or nothing))


class Page(msgspec.Struct, gc=False):
    """A stretch of a ranking, with its ranks."""

    order: Order  # of the keys
    players: int  # in the whole ranking
    start: int  # the index of the first entry
    columns: Columns
    ranks: Sequence[int]
    place: int = 0  # the index that was asked about
    rank_error: int | None = None  # where the ranks are estimates
    ahead: int | None = None  # under dense ranks: how many players rank above the one who was asked about

    @property
    def stop(self) -> int:
        return self.start + len(self.ranks)

    def cut(self, start: int, stop: int) -> "Page":
        """The part between two indexes of the ranking."""
        start = max(start, self.start)
        part = slice(start - self.start, max(stop - self.start, 0))
        columns = Columns(*[column[part] for column in msgspec.structs.astuple(self.columns)])
        return Page(self.order, self.players, start, columns, self.ranks[part], self.place)


def among_themselves(order: Order, ties: Ties, entrants: list[Entrant]) -> Page:
    """Ranks some entrants as if there were no others."""
    columns = Columns.of(sorted(entrants))
    return Page(order, len(entrants), 0, columns, ranks_of(ties, columns.keys, 0, 1))
