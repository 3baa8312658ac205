"""Deciding, once, where a cohort's players go when its period has ended."""

from typing import NamedTuple

from boards.leagues.rules import League


class Member(NamedTuple):
    """A player of a cohort."""

    player_id: str
    next_tier: str | None  # None until it is decided
    key: bytes | None  # their order key at the period's end, or None if they were not in its table then


def next_tiers(league: League | None, tier: str, members: list[Member]) -> dict[str, str]:
    """The next tier of each member who has none yet. Whoever was not in the table at the end stays where they are."""
    tiers = {member.player_id: tier for member in members if member.next_tier is None}
    if league is None or len(tiers) < len(members):  # the moves were made before these players came
        return tiers
    table = sorted((member.key, member.player_id) for member in members if member.key is not None)
    for place, (_, player_id) in enumerate(table, 1):
        tiers[player_id] = league.next_tier(tier, place, len(table))
    return tiers
