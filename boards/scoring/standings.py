"""What a player's results add up to. Folding gives the same standing in any order."""

import msgspec
from msgspec.structs import replace

from boards.amounts import LARGEST, rescale
from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import THE_START
from boards.leagues.rules import Seat
from boards.records import Adjustment, Placement, Result, Stored
from boards.scoring.shown import Shown, is_preferred, merged_shown, shown_of
from boards.scoring.stats import Stat, Values, values_of
from boards.tournaments.scorecard import Bonus, Score, Scorecard

Label = tuple[int, str]  # a group or a team, after the time of the result that named it


class Extras(Stored):
    """The part of a standing that has no say in the order. Most standings have none. A stored format."""

    group: Label | None = None
    team: Label | None = None
    # Where a rule needs it and `reached` does not give it: the time of the latest result under a sum, and otherwise
    # of the result that counts.
    last_at: int | None = None
    bonus: int = 0  # the adjustments within a `best` or `latest` score
    ranked: bool = True  # False while such adjustments have no result to add to
    bonus_at: int = THE_START  # the time of the last bonus among them
    value_times: tuple[int, ...] = ()  # when each tie-breaker was last given, if one under :latest is not `last_at`
    shown: Shown | None = None
    card: Scorecard | None = None  # in a tournament
    frozen_card: Scorecard | None = None  # what `card` was at the freeze, once its player has been revealed
    seat: Seat | None = None  # in a league


class Standing(Stored):
    """One player's score on one leaderboard, and what orders them among those who are level.

    A tournament's table is made from the scorecards alone. There the rest is the same for everyone.
    """

    score: int
    reached: int = THE_START
    breakers: Values = ()
    extras: Extras | None = None

    @classmethod
    def unranked(cls, board: Board, extras: Extras) -> "Standing":
        """Such a standing has no order key, so its extras are all that is stored."""
        return cls(extras.bonus, THE_START, (0,) * len(board.breakers), extras)


NO_EXTRAS = Extras()
decode_extras = msgspec.msgpack.Decoder(Extras).decode


class CannotCount(Exception):
    """A result or an adjustment does not fit a leaderboard, and is set aside."""


def fold(leaderboard: Leaderboard, old: Standing | None, result: Result) -> Standing:
    """Adds one result to a standing. It runs for every result and window, so the plain sum is written out here."""
    board = leaderboard.board
    if board.league and old and _is_only_a_seat(old):
        return _seated(fold(leaderboard, None, result), seat_of(old))
    points = result.points if result.decimals == board.decimals and not board.points else points_of(board, result)
    values = values_of(board.breakers, result) if board.breakers else ()
    first, last = leaderboard.time_range
    at = result.occurred_at
    reached = first if at < first else last if at > last else at
    if board.scoring == "sum":
        if not points and not any(values):
            reached = THE_START
        if old is None:
            new = Standing(points, reached, values)
        else:
            new = Standing(old.score + points, reached if reached > old.reached else old.reached, (), old.extras)
        if values:
            _merge_breakers(board, old, new, values, at)
        if result.details or board.other_stats:
            new.extras = _with_shown(board.other_stats, new.extras or NO_EXTRAS, result)
    elif board.scoring == "tournament":
        new = _add_to_card(board, old, result, points)
    else:
        new = _choose(board, old, Standing(points, reached, values), at, shown_of(board.other_stats, result))
    if abs(new.score) > board.total_limit:
        raise _overflow(board)
    if result.group or result.team_id:
        extras = new.extras or NO_EXTRAS
        group, team = _later(extras.group, at, result.group), _later(extras.team, at, result.team_id)
        new.extras = replace(extras, group=group, team=team)
    return new


def adjust(leaderboard: Leaderboard, old: Standing | None, adjustment: Adjustment) -> Standing:
    """Adds a penalty or a bonus. A bonus moves the time reached, and a penalty never costs a place in a tie."""
    board = leaderboard.board
    if old and _is_only_a_seat(old):
        return _seated(adjust(leaderboard, None, adjustment), seat_of(old))
    points = _points(board, adjustment)
    if board.is_tournament:
        bonus = Bonus(adjustment.occurred_at, points, adjustment.moves_time)
        extras = old.extras if old and old.extras else NO_EXTRAS
        return _with_card(board, extras, (extras.card or Scorecard()).with_bonus(bonus))
    bonus_at = THE_START
    if adjustment.moves_time and board.sign * points < 0:
        first, last = leaderboard.time_range
        bonus_at = min(max(adjustment.occurred_at, first), last)
    if old is None:
        left_out = None if adjustment.moves_time else 0
        values = tuple(0 if rule.merge == "sum" else left_out for rule in board.breakers)
        old = (
            Standing(0, THE_START, values) if board.scoring == "sum" else Standing.unranked(board, Extras(ranked=False))
        )
    new = replace(old, score=old.score + points)
    if board.scoring == "sum":
        new.reached = max(old.reached, bonus_at)
    else:
        extras = old.extras or NO_EXTRAS
        new.extras = replace(extras, bonus=extras.bonus + points, bonus_at=max(extras.bonus_at, bonus_at))
        if extras.ranked:
            _set_times(new, new.extras, _result_time(old))
    if abs(new.score) > board.total_limit:
        raise _overflow(board)
    return new


def as_revealed(live: Standing, frozen: Standing | None) -> Standing:
    """A revealed player's standing. In a tournament it keeps the frozen scorecard, which the others' lines rest on."""
    if live.extras is None or live.extras.card is None:
        return live
    frozen_card = frozen.extras.card if frozen and frozen.extras else Scorecard()
    return replace(live, extras=replace(live.extras, frozen_card=frozen_card))


def place(leaderboard: Leaderboard, old: Standing | None, placement: Placement) -> Standing:
    """Gives a standing its seat in a league, unless it has one. The seat is kept even while no result counts."""
    standing = old or Standing.unranked(leaderboard.board, Extras(ranked=False))
    return _seated(standing, seat_of(standing) or Seat(placement.tier, placement.cohort))


def seat_of(standing: Standing) -> Seat | None:
    return standing.extras.seat if standing.extras else None


def _seated(standing: Standing, seat: Seat | None) -> Standing:
    return replace(standing, extras=replace(standing.extras or NO_EXTRAS, seat=seat))


def _is_only_a_seat(standing: Standing) -> bool:
    return not is_ranked(standing) and standing.extras == Extras(ranked=False, seat=seat_of(standing))


def is_ranked(standing: Standing) -> bool:
    return standing.extras is None or standing.extras.ranked


def points_of(board: Board, result: Result) -> int:
    """What a result is worth under today's rules. A points table scores it again, whatever it was worth before."""
    if board.points_table is None:
        return _points(board, result)
    points = board.points_table.for_result(result.placement, result.stats or {})
    if abs(points) > LARGEST:
        raise CannotCount("the points table gives it more points than can be stored")
    return points


def rescored(board: Board | None, result: Result) -> Result:
    """A result with the points that the board's points table gives it today, for showing and comparing."""
    if board is None or board.points_table is None:
        return result
    points = board.points_table.for_result(result.placement, result.stats or {})
    return replace(result, points=points, decimals=board.decimals)


def _with_shown(stats: tuple[Stat, ...], extras: Extras, result: Result) -> Extras:
    shown = merged_shown(stats, extras.shown, result)
    for stat, total in zip(stats, shown.stats, strict=True):
        _storable(stat, total or 0)
    return replace(extras, shown=shown)


def _add_to_card(board: Board, old: Standing | None, result: Result, points: int) -> Standing:
    extras = old.extras if old and old.extras else NO_EXTRAS
    if result.details and result.provisional is None:
        extras = _with_shown((), extras, result)
    stats, scorer = values_of(board.all_stats, result), result.scorer or b""
    score = Score(result.match_id, result.occurred_at, points, result.placement, stats, result.provisional, scorer)
    return _with_card(board, extras, (extras.card or Scorecard()).with_score(score))


def _with_card(board: Board, extras: Extras, card: Scorecard) -> Standing:
    if abs(card.total()) > board.total_limit:
        raise _overflow(board)
    return Standing(0, THE_START, (0,) * len(board.breakers), replace(extras, card=card))


def _choose(board: Board, old: Standing | None, new: Standing, at: int, shown: Shown | None) -> Standing:
    """Under `best` and `latest`, one result counts: the one that made `old`, or the one that made `new`."""
    extras = old.extras if old and old.extras else NO_EXTRAS
    new.score += extras.bonus
    time = at if board.scoring == "latest" else new.reached
    if old is not None and extras.ranked:
        if board.scoring == "best":
            was, now = [*_merit(board, old), _result_time(old)], [*_merit(board, new), time]
        else:
            was, now = [-_result_time(old), *_merit(board, old)], [-time, *_merit(board, new)]
        if was < now or (was == now and not is_preferred(shown, extras.shown)):
            return replace(old)
    _set_times(new, replace(extras, shown=shown) if shown or extras.shown else extras, time)
    return new


def _result_time(standing: Standing) -> int:
    """Under `best` and `latest`, the time by which the result that counts is compared with another."""
    if standing.extras is None or standing.extras.last_at is None:
        return standing.reached
    return standing.extras.last_at


def _set_times(standing: Standing, extras: Extras, result_time: int) -> None:
    standing.reached = max(standing.reached, extras.bonus_at)
    extras = replace(extras, last_at=None if result_time == standing.reached else result_time, ranked=True)
    standing.extras = None if extras == NO_EXTRAS else extras


def _merit(board: Board, standing: Standing) -> list[float]:
    """Sorts the better first."""
    merit: list[float] = [board.sign * standing.score]
    for rule, value in zip(board.breakers, standing.breakers, strict=True):
        merit.append(float("inf") if value is None else rule.sign * value)
    return merit


def _merge_breakers(board: Board, old: Standing | None, new: Standing, values: Values, at: int) -> None:
    """Under a sum, gives `new` the tie-breakers of `old` with one more result's values."""
    extras = new.extras or NO_EXTRAS
    last_at = at if extras.last_at is None else max(at, extras.last_at)
    merged, times = [], []
    for index, rule in enumerate(board.breakers):
        before, value, time = old.breakers[index] if old else None, values[index], last_at
        if rule.merge == "sum":
            value = _storable(rule, (before or 0) + (value or 0))
        elif before is None or extras.last_at is None:  # nothing, or only an adjustment, came before
            time = at
        elif rule.merge == "latest":
            before_at = extras.value_times[index] if extras.value_times else extras.last_at
            stays = value is None or (-before_at, rule.sign * before) < (-at, rule.sign * value)
            value, time = (before, before_at) if stays else (value, at)
        elif value is None:
            value = before
        else:
            value = max(before, value) if rule.merge == "max" else min(before, value)
        merged.append(value)
        times.append(time if rule.merge == "latest" and value is not None else last_at)
    new.breakers = tuple(merged)
    if any(rule.merge != "sum" for rule in board.breakers):
        new.extras = replace(extras, last_at=last_at, value_times=tuple(times) if min(times) < last_at else ())


def _storable(stat: Stat, total: int) -> int:
    if abs(total) > LARGEST:
        raise CannotCount(f"the total of {stat.name} would overflow")
    return total


def _later(known: Label | None, at: int, label: str | None) -> Label | None:
    return known if label is None or (known and known > (at, label)) else (at, label)


def _points(board: Board, record: Result | Adjustment) -> int:
    points = rescale(record.points, record.decimals, board.decimals)
    if points is None:
        raise CannotCount("its points have more decimals than the board has now")
    return points


def _overflow(board: Board) -> CannotCount:
    return CannotCount("the total would overflow" if board.max_total is None else "the total would pass max_total")
