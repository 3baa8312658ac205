"""A tournament's matches, put together from its scorecards."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter

import msgspec

from boards.tournaments.rules import TournamentRules
from boards.tournaments.scorecard import Score, Scorecard

_time = attrgetter("at")
_provisional = attrgetter("provisional")


class Match(msgspec.Struct, gc=False):
    """The results that show in one match: the final ones, or while it has none, the provisional ones."""

    match_id: str
    at: int  # of its earliest result
    provisional: bool
    results: dict[str, Score]  # by entrant


def matches_of(rules: TournamentRules, cards: Mapping[str, Scorecard]) -> list[Match]:
    """The matches, in order of time and then of id."""
    matches = _team_matches(rules, cards) if rules.of_teams else _player_matches(cards)
    return sorted(matches, key=attrgetter("at", "match_id"))


def _player_matches(cards: Mapping[str, Scorecard]) -> Iterable[Match]:
    by_match: defaultdict[str, dict[str, Score]] = defaultdict(dict)
    for player_id, card in cards.items():
        for score in card.scores:
            by_match[score.match_id][player_id] = score
    for match_id, results in by_match.items():
        numbers = set(map(_provisional, results.values()))
        has_final = None in numbers
        if has_final and len(numbers) > 1:
            results = {player_id: score for player_id, score in results.items() if score.provisional is None}
        yield Match(match_id, min(map(_time, results.values())), not has_final, results)


def _team_matches(rules: TournamentRules, cards: Mapping[str, Scorecard]) -> Iterable[Match]:
    # A member whom a later report put in another team is on two scorecards. Only the later result stands.
    by_match: defaultdict[str, dict[bytes, tuple[str, Score]]] = defaultdict(dict)
    for team_id, card in cards.items():
        for score in card.scores:
            members = by_match[score.match_id]
            known = members.get(score.scorer)
            if known is None or (known[1].precedence, known[0]) < (score.precedence, team_id):
                members[score.scorer] = team_id, score
    for match_id, members in by_match.items():
        has_final = any(score.provisional is None for _, score in members.values())
        by_team: defaultdict[str, list[Score]] = defaultdict(list)
        for team_id, score in members.values():
            if score.provisional is None or not has_final:
                by_team[team_id].append(score)
        at = min(score.at for scores in by_team.values() for score in scores)
        results = {team_id: _team_result(rules, scores) for team_id, scores in by_team.items()}
        yield Match(match_id, at, not has_final, results)


def _team_result(rules: TournamentRules, scores: list[Score]) -> Score:
    """The members' results as one. Only the best placement earns points, and only once."""
    if len(scores) == 1:
        return scores[0]
    placement = min((score.placement for score in scores if score.placement), default=None)
    points = rules.points.for_placement(placement)
    for score in scores:
        points += score.points - rules.points.for_placement(score.placement)
    times = [score.at for score in scores]
    columns = zip(*[score.stats for score in scores], strict=True)
    stats = [stat.merged(values, times) for stat, values in zip(rules.stats, columns, strict=True)]
    return Score(scores[0].match_id, max(times), points, placement, tuple(stats), scores[0].provisional)
