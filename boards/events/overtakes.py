"""Who overtook whom between two looks at the top of a leaderboard."""

import math
from typing import NamedTuple

Ranks = dict[str, int]  # by player, in rank order


class Overtake(NamedTuple):
    player_id: str
    by: str
    rank: int
    previous_rank: int


def overtakes(before: Ranks, after: Ranks) -> list[Overtake]:
    """One for each player of `before` who has lost rank, naming the nearest player who passed them.

    A player whom `before` lacks was behind all of it. One whom `after` lacks has left the leaderboard.
    """
    found = []
    above: list[str] = []
    for player_id, rank in after.items():
        previous_rank = before.get(player_id, rank)
        if rank > previous_rank:
            for other in reversed(above):
                if after[other] < rank and before.get(other, math.inf) >= previous_rank:
                    found.append(Overtake(player_id, other, rank, previous_rank))
                    break
        above.append(player_id)
    return found
