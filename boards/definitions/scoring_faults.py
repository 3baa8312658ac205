"""Checking a board's tie-breakers, stats, points table, zones and tournament rules.

Each check yields the key that is wrong and the fix. Later checks rely on the earlier ones having passed.
"""

import re
from collections.abc import Iterator

from boards.amounts import to_units
from boards.definitions.board import Board
from boards.scoring.points import PLACEMENT
from boards.scoring.stats import Stat
from boards.scoring.zones import CONDITIONS, Zone
from boards.text import is_text, quoted
from boards.tournaments.rules import HEAD_TO_HEAD, TABLE_RULES, TieBreak

Faults = Iterator[tuple[str, str]]

STAT_NAME = re.compile(r"\w{1,64}")
STAT_RULE = re.compile(r"-?\w{1,64}(:(max|min|latest))?")
TOURNAMENT_KEYS = ("count_best", "discard", "missed_points", "match_point")
MAX_PLACEMENTS = 10_000
PERCENT_DECIMALS = 6
NEEDS_TOURNAMENT = 'takes scoring = "tournament"'


def scoring_faults(board: Board) -> Faults:
    yield from _stat_faults(board)
    yield from _points_faults(board)
    for zone in board.zones:
        for problem in _zone_problems(zone, board.decimals):
            yield "zones", problem
        if board.ties == "dense" and (zone.top_percent or zone.bottom):
            problem = f"{quoted(zone.name)} counts players, and a dense rank counts scores"
            yield "zones", f'{problem}; use top, min_score or max_score, or ties = "shared"'
    yield from _table_rule_faults(board)
    yield from _tournament_faults(board)


def _stat_faults(board: Board) -> Faults:
    plain = [rule for rule in board.tie_breakers if not rule.startswith("@")]
    for key, rules in (("tie_breakers", plain), ("stats", board.stats)):
        for rule in rules:
            if not STAT_RULE.fullmatch(rule):
                examples = '"kills", "-deaths", "kills:max"'
                yield key, f"write {quoted(rule)} as a name of letters, digits and _, like {examples}"
    stats = [Stat.parse(rule) for rule in board.stats]
    if len({stat.name for stat in stats}) < len(stats):
        yield "stats", "an entry stands twice; remove one"
    merges = {breaker.name: breaker.merge for breaker in board.breakers}
    for stat in stats:
        if merges.get(stat.name, stat.merge) != stat.merge:
            yield "stats", f"{stat.name} is merged in another way in tie_breakers; remove it here"


def _points_faults(board: Board) -> Faults:
    for name, worth in (board.points or {}).items():
        key = f"points.{name}"
        if not STAT_NAME.fullmatch(name):
            yield "points", f"write {quoted(name)} as a name of letters, digits and _"
        if name == PLACEMENT and not (isinstance(worth, tuple) and 0 < len(worth) <= MAX_PLACEMENTS):
            yield key, f"give a list of the points for 1 to {MAX_PLACEMENTS:,} places, such as [12, 9, 7]"
        if name != PLACEMENT and isinstance(worth, tuple):
            yield key, f"give the points for each unit as one number; only `{PLACEMENT}` takes a list"
        if name == PLACEMENT and board.teams_of and not board.is_tournament:
            problem = f"a team earns its best placement once a match, which {NEEDS_TOURNAMENT}"
            yield "teams_of", f"{problem}; set that on boards.{board.teams_of}"
        for amount in worth if isinstance(worth, tuple) else [worth]:
            try:
                to_units(amount, board.decimals)
            except ValueError as error:
                yield key, f"the value {error}"


def _zone_problems(zone: Zone, decimals: int) -> Iterator[str]:
    if not is_text(zone.name):
        yield "a name must be 1 to 128 bytes without control characters"
    conditions = [name for name in CONDITIONS if getattr(zone, name) is not None]
    if len(conditions) != 1:
        yield f"give {quoted(zone.name)} exactly one of {', '.join(CONDITIONS)}"
    condition = conditions[0]
    try:
        to_units(getattr(zone, condition), PERCENT_DECIMALS if condition == "top_percent" else decimals)
    except ValueError as error:
        yield f"{condition} of {quoted(zone.name)} {error}"
    if zone.top_percent is not None and not 0 < zone.top_percent <= 100:
        yield f"top_percent of {quoted(zone.name)} must be above 0 and at most 100"


def _table_rule_faults(board: Board) -> Faults:
    names = [stat.name for stat in board.all_stats]
    for rule in board.tie_breakers:
        kind, stat = TieBreak.parse(rule)
        if not kind:
            continue
        if rule not in TABLE_RULES and not (kind == HEAD_TO_HEAD and stat):
            yield "tie_breakers", f"{quoted(rule)} is unknown; use {', '.join(TABLE_RULES)} or {HEAD_TO_HEAD}:STAT"
        if not board.is_tournament:
            yield "tie_breakers", f"{quoted(rule)} {NEEDS_TOURNAMENT}; set that, or remove it"
        if stat and stat not in names:
            yield "tie_breakers", f"the board has no stat {quoted(stat)}; add it to `stats` or `tie_breakers`"


def _tournament_faults(board: Board) -> Faults:
    if not board.is_tournament:
        for key in TOURNAMENT_KEYS:
            if getattr(board, key) is not None:
                yield key, f"this {NEEDS_TOURNAMENT}; set that, or remove this key"
        return
    if board.count_best is not None and board.discard is not None:
        yield "discard", "this and count_best both say how many results count; remove one"
    if board.order == "lowest" and board.missed_points is None:
        yield (
            "missed_points",
            'under order = "lowest", whoever plays least would lead; set it to what a missed match costs',
        )
    if board.match_point is not None and board.order == "lowest":
        yield "match_point", 'this needs the highest score to win; remove it, or remove order = "lowest"'
    if board.match_point is not None and board.match_point <= 0:
        yield "match_point", "must be above 0"
    if board.approximate_beyond:
        yield "approximate_beyond", "a tournament's ranks are always exact; remove this key"
