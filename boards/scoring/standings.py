"""What a player's results add up to. Folding gives the same standing in any order."""

from msgspec.structs import replace

from boards.amounts import LARGEST, rescale
from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import THE_START
from boards.records import Adjustment, Result, Stored


class Extras(Stored):
    """The part of a standing that has no say in the order. Most standings have none."""

    group: tuple[int, str] | None = None  # when, and which
    team: tuple[int, str] | None = None
    last_at: int | None = None  # of the latest result, where a rule needs it and `reached` does not give it
    bonus: int = 0  # the adjustments within a `best` or `latest` score
    ranked: bool = True  # False while such a bonus has no result to add to


class Standing(Stored):
    score: int
    reached: int = THE_START
    breakers: tuple[int, ...] = ()
    notes: Extras | None = None

    @classmethod
    def unranked(cls, board: Board, notes: Extras) -> "Standing":
        """Such a standing has no order key, so its notes are all that is stored."""
        return cls(notes.bonus, THE_START, (0,) * len(board.breakers), notes)


NO_EXTRAS = Extras()


class SetAside(Exception):
    """The result cannot count on this leaderboard."""


def fold(leaderboard: Leaderboard, old: Standing | None, result: Result) -> Standing:
    board = leaderboard.board
    points = result.points if result.decimals == board.decimals else _points(board, result)
    values = tuple([(result.breakers or {}).get(each.name, 0) for each in board.breakers]) if board.breakers else ()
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
            new = Standing(old.score + points, reached if reached > old.reached else old.reached, (), old.notes)
        if values:
            _merge_breakers(board, old, new, values, at)
    if abs(new.score) > board.total_limit:
        raise _overflow(board)
    if result.group or result.team_id:
        notes = new.notes or NO_EXTRAS
        new.notes = replace(
            notes, group=_later(notes.group, at, result.group), team=_later(notes.team, at, result.team_id)
        )
    return new


def adjust(leaderboard: Leaderboard, old: Standing | None, adjustment: Adjustment) -> Standing:
    """An adjustment moves the score alone, so it never costs a player their place in a tie."""
    board = leaderboard.board
    points = _points(board, adjustment)
    new = replace(old, score=old.score + points) if old else Standing(points, THE_START, (0,) * len(board.breakers))
    if board.scoring != "sum":
        notes = new.notes or Extras(ranked=old is not None)
        new.notes = _tidy(replace(notes, bonus=notes.bonus + points))
    if abs(new.score) > board.total_limit:
        raise _overflow(board)
    return new


def is_ranked(standing: Standing) -> bool:
    return standing.notes is None or standing.notes.ranked


def _choose(board: Board, old: Standing | None, new: Standing, at: int) -> Standing:
    """Under `best` and `latest`, one result counts."""
    notes = old.notes if old and old.notes else NO_EXTRAS
    new.score += notes.bonus
    if old is not None and notes.ranked:
        if board.scoring == "best":
            stays = (_merit(board, old), old.reached) <= (_merit(board, new), new.reached)
        else:
            last_at = old.reached if notes.last_at is None else notes.last_at
            stays = (-last_at, _merit(board, old)) <= (-at, _merit(board, new))
        if stays:
            return replace(old)
    noted_at = at if board.scoring == "latest" and at != new.reached else None
    new.notes = _tidy(replace(notes, last_at=noted_at, ranked=True))
    return new


def _merit(board: Board, standing: Standing) -> list[int]:
    breakers = zip(board.breakers, standing.breakers, strict=True)
    return [board.sign * standing.score, *(rule.sign * value for rule, value in breakers)]


def _merge_breakers(board: Board, old: Standing | None, new: Standing, values: tuple[int, ...], at: int) -> None:
    notes = new.notes or NO_EXTRAS
    last_at = notes.last_at
    # Anything but a sum must tell a first result from one that follows, even where an adjustment came before it.
    if any(rule.merge != "sum" for rule in board.breakers):
        new.notes = replace(notes, last_at=at if last_at is None else max(at, last_at))
    merged = []
    for rule, before, value in zip(board.breakers, old.breakers if old else [0] * len(values), values, strict=True):
        if rule.merge == "sum":
            value += before
        elif last_at is None:
            pass
        elif rule.merge == "latest":
            value = before if (-last_at, rule.sign * before) < (-at, rule.sign * value) else value
        else:
            value = max(before, value) if rule.merge == "max" else min(before, value)
        if abs(value) > LARGEST:
            raise SetAside(f"the total of {rule.name} would overflow")
        merged.append(value)
    new.breakers = tuple(merged)


def _later(known: tuple[int, str] | None, at: int, label: str | None) -> tuple[int, str] | None:
    return known if label is None or (known and known > (at, label)) else (at, label)


def _tidy(notes: Extras) -> Extras | None:
    return None if notes == NO_EXTRAS else notes


def _points(board: Board, record: Result | Adjustment) -> int:
    points = rescale(record.points, record.decimals, board.decimals)
    if points is None:
        raise SetAside("its points have more decimals than the board has now")
    return points


def _overflow(board: Board) -> SetAside:
    return SetAside("the total would overflow" if board.max_total is None else "the total would pass max_total")
