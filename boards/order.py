"""A standing's place as one key that sorts best first. Player ids settle what is still level.

Where ranks are shared, the key has no time in it, so equal keys are exactly the players who share a rank.
Both encodings are stored formats.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Protocol

import msgspec

from boards.leaderboards import Leaderboard
from boards.periods import THE_START
from boards.standings import Notes, Standing

EXACT_IN_A_DOUBLE = 2**53
MIDDLE = 1 << 63
WORD = (1 << 64) - 1

decode_notes = msgspec.msgpack.Decoder(Notes).decode


class Order(Protocol):
    width: int  # of a key in bytes; 0 where the key is a number

    def key(self, standing: Standing) -> Any: ...

    def standing(self, key: Any) -> Standing:
        """Without its notes."""

    def scores(self, keys: Iterable[Any]) -> list[int]: ...


class ByteOrder:
    """Score, tie-breakers and time as big-endian bytes. It serves any rules."""

    def __init__(self, leaderboard: Leaderboard) -> None:
        board = leaderboard.board
        self._sign = board.sign
        self._signs = [rule.sign for rule in board.breakers]
        self._time_bits = 48 if board.ties == "earliest" else 0
        self._time_mask = (1 << self._time_bits) - 1
        self.width = 8 + 8 * len(self._signs) + self._time_bits // 8

    def key(self, standing: Standing) -> bytes:
        packed = MIDDLE + self._sign * standing.score
        if self._signs:
            for sign, value in zip(self._signs, standing.breakers, strict=True):
                packed = packed << 64 | MIDDLE + sign * value
        return (packed << self._time_bits | standing.reached - THE_START).to_bytes(self.width)

    def standing(self, key: bytes) -> Standing:
        packed = int.from_bytes(key)
        reached = (packed & self._time_mask) + THE_START
        packed >>= self._time_bits
        if not self._signs:
            return Standing(self._sign * (packed - MIDDLE), reached)
        breakers = []
        for sign in reversed(self._signs):
            breakers.append(sign * ((packed & WORD) - MIDDLE))
            packed >>= 64
        return Standing(self._sign * (packed - MIDDLE), reached, tuple(reversed(breakers)))

    def scores(self, keys: Iterable[bytes]) -> list[int]:
        sign = self._sign
        return [sign * (int.from_bytes(key[:8]) - MIDDLE) for key in keys]


class NumberOrder:
    """Score and time in one integer, for leaderboards on which a double holds that exactly."""

    width = 0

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
