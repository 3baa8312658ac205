"""A league's rules: who goes up, who goes down, and where a newcomer starts."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from boards.text import is_text

MAX_SIZE = 1000  # a cohort is read as one view
MAX_TIERS = 100

Move = Literal["promotion", "relegation"]


class Seat(NamedTuple):
    """Where a player plays in one period. Cohorts are numbered from 1 within a period, over all tiers."""

    tier: str
    cohort: int


class League(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A board's `league`. Its tiers go from the lowest to the highest."""

    size: int
    tiers: tuple[str, ...]
    promote: int = 0
    relegate: int = 0

    def move(self, tier: str, place: int, players: int) -> Move | None:
        """What a place, counted from 1, earns in a cohort of so many players. Nobody leaves the ladder at its ends."""
        if tier not in self.tiers:
            return None
        if place <= self.promote:
            return "promotion" if tier != self.tiers[-1] else None
        if place > players - self.relegate and tier != self.tiers[0]:
            return "relegation"
        return None

    def next_tier(self, tier: str, place: int, players: int) -> str:
        """The tier in which a player who finishes in this place plays next."""
        move = self.move(tier, place, players)
        if move is None:
            return tier
        return self.tiers[self.tiers.index(tier) + (1 if move == "promotion" else -1)]

    def entry_tier(self, earned: str | None) -> str:
        """Newcomers start in the lowest tier, and so does anyone whose tier has left the list."""
        return earned if earned and earned in self.tiers else self.tiers[0]


def league_faults(league: League) -> Iterator[tuple[str, str]]:
    """Each key of a league that cannot work, with the fix."""
    if not 2 <= league.size <= MAX_SIZE:
        yield "league.size", f"must be from 2 to {MAX_SIZE:,} players"
    if not 1 <= len(league.tiers) <= MAX_TIERS or not all(map(is_text, league.tiers)):
        yield "league.tiers", f'name 1 to {MAX_TIERS} tiers, the lowest first, such as ["bronze", "silver", "gold"]'
    if len(set(league.tiers)) < len(league.tiers):
        yield "league.tiers", "a tier stands twice; remove one"
    for key, players in (("promote", league.promote), ("relegate", league.relegate)):
        if not 0 <= players <= league.size:
            yield f"league.{key}", f"must be from 0 to the league's size, {league.size}"
    if len(league.tiers) > 1 and not league.promote:
        yield "league.promote", "nobody could reach a higher tier; set it to 1 or more, or keep one tier"
