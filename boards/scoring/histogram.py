"""Estimating a rank from counts of players by score."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate

from boards.definitions.board import Board

PRECISION_BITS = 8  # a bucket spans at most 1/256 of its scores
MAX_ERROR = 0.005  # of the number of players


def bucket_of(board: Board, score: int) -> int:
    """Buckets are numbered best first."""
    size = abs(score)
    shift = max(size.bit_length() - PRECISION_BITS - 1, 0)
    bucket = (shift << PRECISION_BITS) + (size >> shift)
    return board.sign * (bucket if score >= 0 else -bucket)


class Histogram:
    def __init__(self, counts: Mapping[int, int]) -> None:
        self._counts = counts
        self._buckets = sorted(counts)
        self._before = list(accumulate(map(counts.__getitem__, self._buckets), initial=0))
        self.players = self._before[-1]

    def estimate(self, board: Board, score: int) -> tuple[int, int] | None:
        """A rank and the most that it can be out by; None where the rank has to be counted.

        That is within `approximate_beyond`, and in a bucket so crowded that its middle would be too far out.
        """
        bucket = bucket_of(board, score)
        better, error = self._before[bisect_left(self._buckets, bucket)], self._counts.get(bucket, 0) // 2
        if better < (board.approximate_beyond or self.players) or error > MAX_ERROR * self.players:
            return None
        return min(better + 1 + error, self.players), error
