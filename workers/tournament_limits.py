"""Keeping tournaments within their limits for reports that come through Kafka, by the scorecards last seen."""

import asyncio
from contextlib import suppress

from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import Leaderboard
from boards.errors import Unavailable
from boards.records import Result
from boards.scoring.standings import decode_extras
from boards.tournaments.limits import by_tournament, require_within_limits
from boards.tournaments.scorecard import Scorecard
from storage import plans
from storage.pages import Ranking
from storage.rankings.reading import Rankings
from storage.rankings.shard import Stale

PATIENCE_S = 0.25  # reporting must go on while the rankings cannot be read


class TournamentLimits:
    """It reads a tournament once, when it first meets it. So make a new one every so often."""

    def __init__(self, rankings: Rankings | None) -> None:
        self._rankings = rankings
        self._cards: dict[Leaderboard, dict[str, Scorecard]] = {}

    async def require_room(self, boards: StoredBoards, results: list[Result]) -> None:
        for leaderboard, share in by_tournament(boards, results).items():
            if leaderboard not in self._cards:
                self._cards[leaderboard] = await self._read(leaderboard)
            require_within_limits(leaderboard, self._cards[leaderboard], share)

    async def _read(self, leaderboard: Leaderboard) -> dict[str, Scorecard]:
        pages = []
        if self._rankings:
            with suppress(Unavailable, Stale, TimeoutError):
                async with asyncio.timeout(PATIENCE_S):
                    pages = await plans.everything(self._rankings, Ranking(leaderboard))
        cards = {}
        for page in pages:
            for entrant in page.columns.entrants():
                cards[entrant.player.decode()] = decode_extras(entrant.extras or b"").card or Scorecard()
        return cards
