"""Redis's memory of which results it has seen: fingerprints in small integer sets.

A match's results share a set, so one command covers them. There are two numbered collections of sets, the current
and the previous; maintenance starts a new one when the current is both old enough and full.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from xxhash import xxh3_64_intdigest

from storage.rankings.shard import Batch, Shard, joined
from storage.rankings.state import FINGERPRINTS_COUNT

BUCKETS = 1 << 20  # 250 million results a day stay under the 512 entries up to which Redis keeps such a set compact

Buckets = dict[int, list[int]]


class Fingerprints:
    def __init__(self, shard: Shard, number: int, bits: int) -> None:
        """Fewer `bits` than FINGERPRINT_BITS only make collisions likelier, for tests."""
        self._shard = shard
        self._keys = [shard.fingerprints_key(each) for each in (number, number - 1) if each >= 0]
        self._shift = 64 - bits

    def bucketed(self, results: Iterable[tuple[str, int]]) -> tuple[list[int], Buckets]:
        """Takes each result's match id and fingerprint. Returns the fingerprints as stored, in order and by bucket."""
        stored: list[int] = []
        buckets: Buckets = defaultdict(list)
        by_match: dict[str, list[int]] = {}
        shift = self._shift
        for match_id, fingerprint in results:
            if (bucket := by_match.get(match_id)) is None:
                bucket = by_match[match_id] = buckets[(xxh3_64_intdigest(match_id.encode()) >> shift) % BUCKETS]
            fingerprint >>= shift
            bucket.append(fingerprint)
            stored.append(fingerprint)
        return stored, buckets

    def ask(self, batch: Batch, buckets: Buckets) -> Callable[[list[Any]], set[int]]:
        """Returns what picks the known fingerprints out of the replies."""
        asked = [
            (fingerprints, batch.add_all("SMISMEMBER", b"%b%x" % (key, bucket), fingerprints))
            for key in self._keys
            for bucket, fingerprints in buckets.items()
        ]

        def known(replies: list[Any]) -> set[int]:
            return {
                fingerprint
                for fingerprints, where in asked
                if any(map(any, replies[where]))
                for fingerprint, found in zip(fingerprints, joined(replies, where), strict=True)
                if found
            }

        return known

    def remember(self, batch: Batch, buckets: Buckets) -> None:
        for bucket, fingerprints in buckets.items():
            batch.add_all("SADD", b"%b%x" % (self._keys[0], bucket), fingerprints)
        batch.add("HINCRBY", self._shard.state_key, FINGERPRINTS_COUNT, sum(map(len, buckets.values())))
