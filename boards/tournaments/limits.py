"""How large a tournament may grow. Every gateway ranks all of it after each change, so the size must be bounded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import Leaderboard, calendar_of
from boards.errors import Refusal
from boards.records import Result
from boards.text import TEAM, quoted
from boards.tournaments.scorecard import Scorecard

MAX_ENTRANTS = 5000
MAX_MATCHES = 250  # for one entrant
MAX_RESULTS = 250_000
NO_CARD = Scorecard()


def by_tournament(boards: StoredBoards, results: Iterable[Result]) -> dict[Leaderboard, list[Result]]:
    """Each tournament leaderboard that some of these results are meant for, with those."""
    shares = defaultdict(list)
    for result in results:
        board = boards.get(result.board)
        if board and board.is_tournament:
            for leaderboard in calendar_of(board).at(result.occurred_at, result.seasons):
                shares[leaderboard].append(result)
    return shares


def require_within_limits(leaderboard: Leaderboard, cards: Mapping[str, Scorecard], results: list[Result]) -> None:
    """Refuses results that would take these scorecards past a limit. A result that they have already adds nothing."""
    added: defaultdict[str, set[tuple[str, bytes]]] = defaultdict(set)
    for result in results:
        identity = result.match_id, result.scorer or b""
        if not cards.get(result.player_id, NO_CARD).has(*identity):
            added[result.player_id].add(identity)
    newcomers = added.keys() - cards.keys()
    if newcomers and len(cards) + len(newcomers) > MAX_ENTRANTS:
        raise _past_limit(leaderboard, f"{MAX_ENTRANTS:,} entrants")
    if added and sum(len(card.scores) for card in cards.values()) + sum(map(len, added.values())) > MAX_RESULTS:
        raise _past_limit(leaderboard, f"{MAX_RESULTS:,} results")
    for player_id, identities in added.items():
        scores = cards.get(player_id, NO_CARD).scores
        if len(scores) + len(identities) > MAX_MATCHES:
            match_ids = {score.match_id for score in scores} | {match_id for match_id, _ in identities}
            if len(match_ids) > MAX_MATCHES:
                raise _past_limit(leaderboard, f"{MAX_MATCHES} matches for {quoted(player_id.removeprefix(TEAM))}")


def _past_limit(leaderboard: Leaderboard, limit: str) -> Refusal:
    fix = 'report to another season, or use scoring = "sum", which has no such limit'
    return Refusal("invalid_field", f"results: the tournament {leaderboard.name} takes up to {limit}; {fix}")
