"""Telling a reporter which of their provisional results came too late to show."""

from boards.records import Result
from boards.tournaments.limits import by_tournament
from gateway.core import Gateway
from gateway.views.paths import Selector


async def superseded_reasons(gateway: Gateway, results: list[Result]) -> dict[int, str]:
    """By index, once they are ranked: "replaced" where a higher number or a final result stands instead."""
    indexes = {id(result): index for index, result in enumerate(results)}
    provisional = [result for result in results if result.provisional is not None and not result.scorer]
    reasons = {}
    for leaderboard, share in by_tournament(gateway.catalog.stored, provisional).items():
        snapshot = await gateway.reader.tournament(Selector(leaderboard.board, 0, leaderboard), "live")
        matches = {match.match_id: match for match in snapshot.field.tournament.matches} if snapshot else {}
        for result in share:
            match = matches.get(result.match_id)
            shown = match.results.get(result.player_id) if match else None
            if (match and not match.provisional) or (shown and shown.precedence > (result.provisional or 0)):
                reasons[indexes[id(result)]] = "replaced"
    return reasons
