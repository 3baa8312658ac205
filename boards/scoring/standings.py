"""What a player's results add up to. Folding gives the same standing in any order."""

import msgspec
from msgspec.structs import replace

from boards.amounts import LARGEST, rescale
from boards.definitions.board import Board, TieBreaker
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import THE_START
from boards.records import Adjustment, Result, Stored

Values = tuple[int | None, ...]  # one for each tie-breaker; None where no result has given one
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


class Standing(Stored):
    """One player's score on one leaderboard, and what orders them among those who are level."""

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
    points = result.points if result.decimals == board.decimals else _points(board, result)
    values = breaker_values(board, result) if board.breakers else ()
    first, last = leaderboard.time_range
    at = result.occurred_at
    reached = first if at < first else last if at > last else at
    if board.scoring != "sum":
        new = _choose(board, old, Standing(points, reached, values), at)
    else:
        if not points and not any(values):
            reached = THE_START
        if old is None:
            new = Standing(points, reached, values)
        else:
            new = Standing(old.score + points, reached if reached > old.reached else old.reached, (), old.extras)
        if values:
            _merge_breakers(board, old, new, values, at)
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
    points = _points(board, adjustment)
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


def is_ranked(standing: Standing) -> bool:
    return standing.extras is None or standing.extras.ranked


def breaker_values(board: Board, result: Result) -> Values:
    """A result's value for each of the board's tie-breakers."""
    stats, left_out = result.stats or {}, result.left_out
    return tuple([stats.get(rule.name, 0 if rule.merge == "sum" else left_out) for rule in board.breakers])


def _choose(board: Board, old: Standing | None, new: Standing, at: int) -> Standing:
    """Under `best` and `latest`, one result counts: the one that made `old`, or the one that made `new`."""
    extras = old.extras if old and old.extras else NO_EXTRAS
    new.score += extras.bonus
    time = at if board.scoring == "latest" else new.reached
    if old is not None and extras.ranked:
        if board.scoring == "best":
            stays = (_merit(board, old), _result_time(old)) <= (_merit(board, new), time)
        else:
            stays = (-_result_time(old), _merit(board, old)) <= (-time, _merit(board, new))
        if stays:
            return replace(old)
    _set_times(new, extras, time)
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
            value = _sum(rule, before or 0, value or 0)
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


def _sum(rule: TieBreaker, before: int, value: int) -> int:
    if abs(before + value) > LARGEST:
        raise CannotCount(f"the total of {rule.name} would overflow")
    return before + value


def _later(known: Label | None, at: int, label: str | None) -> Label | None:
    return known if label is None or (known and known > (at, label)) else (at, label)


def _points(board: Board, record: Result | Adjustment) -> int:
    points = rescale(record.points, record.decimals, board.decimals)
    if points is None:
        raise CannotCount("its points have more decimals than the board has now")
    return points


def _overflow(board: Board) -> CannotCount:
    return CannotCount("the total would overflow" if board.max_total is None else "the total would pass max_total")
