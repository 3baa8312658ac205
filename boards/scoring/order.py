"""A standing's place as one key that sorts best first. Player ids settle what is still level.

Where ranks are shared, the key has no time in it, so equal keys are exactly the players who share a rank.
Both encodings are stored formats.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from boards.definitions.board import Board, Ties
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import THE_START
from boards.scoring.standings import Standing

EXACT_IN_A_DOUBLE = 2**53
TIME_BYTES = 6
ZERO = 8  # the first byte of an integer: this plus how many bytes follow, or minus that for a negative one
MISSING = bytes([2 * ZERO + 1])  # a tie-breaker without a value, which sorts after every integer
# By first byte: an integer's length, and what is added to it so that its bytes sort as it does.
_LENGTHS = [1 + abs(first - ZERO) for first in range(2 * ZERO + 1)] + [len(MISSING)]
_BIASES = [first + (first < ZERO) << 8 * abs(first - ZERO) for first in range(2 * ZERO + 1)]


class Order(Protocol):
    """Turns standings into order keys, and back."""

    compact: bool  # whether a key is a number, rather than bytes

    def key(self, standing: Standing) -> Any: ...

    def standing(self, key: Any) -> Standing:
        """Without its extras."""

    def scores(self, keys: Iterable[Any]) -> list[int]: ...


class ByteOrder:
    """Score, tie-breakers and time as bytes. It serves any rules, and no key is the start of another."""

    compact = False

    def __init__(self, board: Board) -> None:
        self._sign = board.sign
        self._signs = [rule.sign for rule in board.breakers]
        self._timed = board.ties == "earliest"

    def key(self, standing: Standing) -> bytes:
        key = _packed(self._sign * standing.score)
        if self._signs:
            for sign, value in zip(self._signs, standing.breakers, strict=True):
                key += MISSING if value is None else _packed(sign * value)
        return key + (standing.reached - THE_START).to_bytes(TIME_BYTES) if self._timed else key

    def standing(self, key: bytes) -> Standing:
        stop = _LENGTHS[key[0]]
        standing = Standing(self._sign * (int.from_bytes(key[:stop]) - _BIASES[key[0]]))
        for sign in self._signs:
            start, stop = stop, stop + _LENGTHS[key[stop]]
            packed = key[start:stop]
            standing.breakers += (None if packed == MISSING else sign * (int.from_bytes(packed) - _BIASES[packed[0]]),)
        standing.reached += int.from_bytes(key[stop:])
        return standing

    def scores(self, keys: Iterable[bytes]) -> list[int]:
        sign = self._sign
        return [sign * (int.from_bytes(key[: _LENGTHS[key[0]]]) - _BIASES[key[0]]) for key in keys]


def _packed(value: int) -> bytes:
    size = value.bit_length() + 7 >> 3
    return (value + _BIASES[ZERO - size if value < 0 else ZERO + size]).to_bytes(1 + size)


class NumberOrder:
    """Score and time in one integer, for leaderboards on which a double holds that exactly."""

    compact = True

    def __init__(self, sign: int, time_range: tuple[int, int]) -> None:
        first, last = time_range
        self._sign = sign
        self._before_first = first - 1
        self.span = 1 if first == last else last - first + 2  # each millisecond, and "from the start"

    def key(self, standing: Standing) -> int:
        tick = 0 if standing.reached == THE_START else standing.reached - self._before_first
        return self._sign * standing.score * self.span + tick

    def standing(self, key: int) -> Standing:
        score, tick = divmod(key, self.span)
        return Standing(self._sign * score, self._before_first + tick if tick else THE_START)

    def scores(self, keys: Iterable[int]) -> list[int]:
        sign, span = self._sign, self.span
        return [sign * (key // span) for key in keys]


def byte_order(leaderboard: Leaderboard) -> ByteOrder:
    """The order of the ledger's keys."""
    derived = leaderboard.board.derived
    order: ByteOrder | None = derived.get(ByteOrder)
    if order is None:
        order = derived[ByteOrder] = ByteOrder(leaderboard.board)
    return order


def smallest_order(leaderboard: Leaderboard) -> Order:
    """The order of Redis's keys: numbers where the rules prove that they fit."""
    board = leaderboard.board
    if board.max_total is not None and not board.breakers and board.ties != "dense":
        number = NumberOrder(board.sign, leaderboard.time_range)
        if (board.total_limit + 1) * number.span <= EXACT_IN_A_DOUBLE:
            return number
    return byte_order(leaderboard)


def ranks_of(ties: Ties, keys: Sequence[Any], start: int, first_rank: int) -> Sequence[int]:
    """The ranks of a stretch of a ranking, given its keys, the index of its first entry and that entry's rank."""
    if ties == "earliest" or not keys:
        return range(start + 1, start + 1 + len(keys))
    ranks = [first_rank]
    for index in range(1, len(keys)):
        if keys[index] == keys[index - 1]:
            ranks.append(ranks[-1])
        else:
            ranks.append(ranks[-1] + 1 if ties == "dense" else start + index + 1)
    return ranks
