"""Keeping tournaments within their limits, by the gateway's last known tables."""

import asyncio
import time
from contextlib import suppress

from boards.errors import Unavailable
from boards.records import Result
from boards.tournaments.limits import by_tournament, require_within_limits
from gateway.core import Gateway
from gateway.views.paths import Selector

RECENT_S = 1.0  # for a few results a table of this age will do, so that it is not ranked once for each report
FEW_RESULTS = 500
PATIENCE_S = 0.25  # reporting must go on while the rankings cannot be read


async def require_tournament_room(gateway: Gateway, results: list[Result]) -> None:
    """Refuses results that would take a tournament past one of its limits."""
    deadline = asyncio.get_running_loop().time() + PATIENCE_S
    for leaderboard, share in by_tournament(gateway.catalog.stored, results).items():
        selector = Selector(leaderboard.board, 0, leaderboard)
        known = gateway.reader.last_known_tournament(selector, "admin")
        if known is None or len(share) > FEW_RESULTS or known.made_at < time.monotonic() - RECENT_S:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout_at(deadline):
                    known = await gateway.reader.tournament(selector, "admin")
        require_within_limits(leaderboard, known.field.tournament.cards if known else {}, share)
