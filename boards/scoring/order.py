"""A standing's place as one key that sorts best first. Player ids settle what is still level.

Where ranks are shared, the key has no time in it, so equal keys are exactly the players who share a rank.
Both encodings are stored formats.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Protocol

import msgspec

from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import THE_START
from boards.scoring.standings import Extras, Standing

EXACT_IN_A_DOUBLE = 2**53
TIME_BYTES = 6
ZERO = 8  # the first byte of an integer: this plus how many bytes follow, or minus that for a negative one

# By first byte: an integer's length, and what is added to it so that its bytes sort as it does.
_LENGTHS = [1 + abs(first - ZERO) for first in range(2 * ZERO + 1)]
_BIASES = [first + (first < ZERO) << 8 * abs(first - ZERO) for first in range(2 * ZERO + 1)]

decode_extras = msgspec.msgpack.Decoder(Extras).decode


class Order(Protocol):
    compact: bool  # whether a key is a number, rather than bytes

    def key(self, standing: Standing) -> Any: ...

    def standing(self, key: Any) -> Standing:
        """Without its notes."""

    def scores(self, keys: Iterable[Any]) -> list[int]: ...


class ByteOrder:
    """Score, tie-breakers and time as bytes. It serves any rules, and no key is the start of another."""

    compact = False

    def __init__(self, leaderboard: Leaderboard) -> None:
        board = leaderboard.board
        self._sign = board.sign
        self._signs = [rule.sign for rule in board.breakers]
        self._timed = board.ties == "earliest"

    def key(self, standing: Standing) -> bytes:
        key = _packed(self._sign * standing.score)
        if self._signs:
            key += b"".join([_packed(sign * each) for sign, each in zip(self._signs, standing.breakers, strict=True)])
        return key + (standing.reached - THE_START).to_bytes(TIME_BYTES) if self._timed else key

    def standing(self, key: bytes) -> Standing:
        stop = _LENGTHS[key[0]]
        standing = Standing(self._sign * (int.from_bytes(key[:stop]) - _BIASES[key[0]]))
        for sign in self._signs:
            start, stop = stop, stop + _LENGTHS[key[stop]]
            standing.breakers += (sign * (int.from_bytes(key[start:stop]) - _BIASES[key[start]]),)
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

    def __init__(self, leaderboard: Leaderboard) -> None:
        first, last = leaderboard.time_range
        self._sign = leaderboard.board.sign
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


byte_order = lru_cache(maxsize=4096)(ByteOrder)


@lru_cache(maxsize=4096)
def smallest_order(leaderboard: Leaderboard) -> Order:
    board, number = leaderboard.board, NumberOrder(leaderboard)
    fits = (board.total_limit + 1) * number.span <= EXACT_IN_A_DOUBLE
    return number if fits and not board.breakers and board.ties != "dense" else byte_order(leaderboard)
