"""Putting a table's lines in order. Each rule in turn separates those whom the rules before it left level."""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

from boards.tournaments.lines import Line
from boards.tournaments.rules import BEST_MATCH, COUNTBACK, HEAD_TO_HEAD, LAST_MATCH, TieBreak, TournamentRules

Tier = list[str]  # entrants who share a rank, by id
Step = Callable[[list[Line]], Iterable[Any]]  # gives each of some level lines a key that sorts best first

_match_id = attrgetter("match_id")
_placement = attrgetter("placement")
_key = itemgetter(0)


def tiers_of(rules: TournamentRules, lines: list[Line]) -> list[Tier]:
    """The entrants from first to last. Under `earliest` each tier has one."""
    levels = [sorted(lines, key=attrgetter("player_id"))] if lines else []
    for step in _steps(rules):
        separated = []
        for level in levels:
            separated += _separate(level, step) if len(level) > 1 else [level]
        levels = separated
    if rules.ties == "earliest":
        return [[line.player_id] for level in levels for line in level]
    return [[line.player_id for line in level] for level in levels]


def ranks_of(ties: str, tiers: Iterable[Tier], among: Container[str] | None = None) -> dict[str, int]:
    """Each entrant's rank, from first to last. With `among`, as if there were no others."""
    ranks: dict[str, int] = {}
    rank = 0
    for tier in tiers:
        if among is not None:
            tier = [player_id for player_id in tier if player_id in among]
        if tier:
            rank = rank + 1 if ties == "dense" else len(ranks) + 1
        for player_id in tier:
            ranks[player_id] = rank
    return ranks


def _separate(level: list[Line], step: Step) -> list[list[Line]]:
    keyed = sorted(zip(step(level), level, strict=True), key=_key)
    return [[line for _, line in run] for _, run in groupby(keyed, _key)]


def _steps(rules: TournamentRules) -> list[Step]:
    steps: list[Step] = [partial(map, _by_score)]
    for is_head_to_head, run in groupby(rules.tie_breaks, lambda rule: rule.kind == HEAD_TO_HEAD):
        if is_head_to_head:
            steps.append(partial(_by_head_to_head, rules, list(run)))
            continue
        for rule in run:
            key = _KEYS[rule.kind] if rule.kind else partial(_by_stat, rules.stat_index(rule.stat))
            steps.append(partial(map, key))
    if rules.ties == "earliest":
        steps.append(partial(map, Line.reached))
    return steps


def _by_score(line: Line) -> tuple[bool, int]:
    return not line.champion, line.rules.sign * line.score()


def _by_stat(index: int, line: Line) -> float:
    """An entrant who has never had a value comes after those who have."""
    value = line.stat(index)
    return math.inf if value is None else line.rules.stats[index].sign * value


def _by_countback(line: Line) -> list[float]:
    """Sorted placements compare as "most firsts, then most seconds" does, once a longer list beats its start."""
    return [*sorted(filter(None, map(_placement, line.results))), math.inf]


def _by_best_match(line: Line) -> list[tuple[float, int]]:
    """The counted amounts from best to worst, each with how often it counts. A result beats none."""
    runs = [(line.rules.sign * points, -times) for points, times in line.counted_amounts().items()]
    return [*sorted(runs), (math.inf, 0)]


def _by_last_match(line: Line) -> list[tuple[int, int, int]]:
    """Each match's points, from the last to the first, with a missed match as `missed_points` or 0.

    Only the matches that differ from a missed one are listed. A better one sorts before the list's end, the more so
    the later it was, and a worse one sorts after it.
    """
    rules, key = line.rules, []
    for score in reversed(line.results):
        loss = rules.sign * (score.points - (rules.missed_points or 0))
        age = line.matches - line.numbers[score.match_id]
        if loss:
            key.append((-1, age, loss) if loss < 0 else (1, -age, loss))
    return [*key, (0, 0, 0)]


def _by_head_to_head(rules: TournamentRules, run: list[TieBreak], level: list[Line]) -> Iterable[list[int]]:
    """A run of head-to-head rules, all over the matches that have two or more of these entrants."""
    present: Counter[str] = Counter()
    for line in level:
        present.update(map(_match_id, line.results))
    for line in level:
        met = [score for score in line.results if present[score.match_id] > 1]
        key = []
        for rule in run:
            if rule.stat:
                index = rules.stat_index(rule.stat)
                key.append(rules.stats[index].sign * sum([score.stats[index] or 0 for score in met]))
            else:
                key.append(rules.sign * sum([score.points for score in met]))
        yield key


_KEYS: dict[str, Callable[[Line], Any]] = {
    COUNTBACK: _by_countback,
    BEST_MATCH: _by_best_match,
    LAST_MATCH: _by_last_match,
}
