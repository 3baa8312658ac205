"""Zones: named parts of a table, such as the places that qualify."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated

import msgspec
from msgspec import Meta

Count = Annotated[int, Meta(ge=1)]
CONDITIONS = ("top", "top_percent", "bottom", "min_score", "max_score")


class Zone(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A name, and one of the conditions."""

    name: str
    top: Count | None = None
    top_percent: int | Decimal | None = None
    bottom: Count | None = None
    min_score: int | Decimal | None = None
    max_score: int | Decimal | None = None

    def fits(self, rank: int, players: int, score: int, decimals: int) -> bool:
        """`score` is in the board's smallest unit."""
        if self.top is not None:
            return rank <= self.top
        if self.top_percent is not None:
            return rank * 100 <= self.top_percent * players
        if self.bottom is not None:
            return rank > players - self.bottom
        unit: int = 10**decimals
        if self.min_score is not None:
            return score >= self.min_score * unit
        return self.max_score is not None and score <= self.max_score * unit


def zone_of(zones: Iterable[Zone], rank: int, players: int, score: int, decimals: int) -> str | None:
    """The name of the first zone that fits a row of a table with this many players."""
    for zone in zones:
        if zone.fits(rank, players, score, decimals):
            return zone.name
    return None
