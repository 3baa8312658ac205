"""Redis's memory of which results it has seen: fingerprints in small integer sets.

A match's results share a set, so one command covers them. There are two numbered collections of sets, the current
and the previous; maintenance starts a new one when the current is both old enough and full.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from storage.rankings.commits import Commit
from storage.rankings.shard import FREE, READ, Batch, Shard, joined
from storage.rankings.state import EPOCH, FINGERPRINTS, FINGERPRINTS_COUNT, FINGERPRINTS_SINCE, ShardState, token

BUCKETS = 1 << 20  # 250 million results a day stay under the 512 entries up to which Redis keeps such a set compact


class Sighting(NamedTuple):
    """Some results' fingerprints as they are stored."""

    in_order: list[int]
    by_bucket: dict[int, list[int]]


def sighting_of(results: Iterable[tuple[str, int]], bits: int) -> Sighting:
    """Takes each result's match id and fingerprint. Fewer `bits` than the most only make collisions likelier."""
    in_order: list[int] = []
    by_bucket: dict[int, list[int]] = defaultdict(list)
    by_match: dict[str, list[int]] = {}
    shift = 64 - bits
    for match_id, fingerprint in results:
        bucket = by_match.get(match_id)
        if bucket is None:
            bucket = by_match[match_id] = by_bucket[(xxh3_64_intdigest(match_id.encode()) >> shift) % BUCKETS]
        fingerprint >>= shift
        bucket.append(fingerprint)
        in_order.append(fingerprint)
    return Sighting(in_order, by_bucket)


class Fingerprints:
    """One shard's collection of this number, and the one before."""

    def __init__(self, shard: Shard, number: int) -> None:
        self._shard = shard
        self._keys = [shard.fingerprints_key(kept) for kept in (number, number - 1) if kept >= 0]

    def ask(self, batch: Batch, sighting: Sighting) -> Callable[[list[Any]], set[int]]:
        """Adds the reads to a batch, and returns what picks the known fingerprints out of the replies."""
        asked = [
            (fingerprints, batch.add_all("SMISMEMBER", b"%b%x" % (key, bucket), fingerprints))
            for key in self._keys
            for bucket, fingerprints in sighting.by_bucket.items()
        ]

        def known_in(replies: list[Any]) -> set[int]:
            known = set()
            for fingerprints, where in asked:
                if any(map(any, replies[where])):
                    answers = zip(fingerprints, joined(replies, where), strict=True)
                    known.update([fingerprint for fingerprint, is_known in answers if is_known])
            return known

        return known_in

    def remember(self, commit: Commit, sighting: Sighting) -> None:
        for bucket, fingerprints in sighting.by_bucket.items():
            commit.batch.add_all("SADD", b"%b%x" % (self._keys[0], bucket), fingerprints)
        commit.batch.add("HINCRBY", self._shard.state_key, FINGERPRINTS_COUNT, len(sighting.in_order))


async def known_on(shard: Shard, sighting: Sighting) -> set[int]:
    """Those of some fingerprints that any one shard has seen."""
    batch = Batch()
    known_in = Fingerprints(shard, (await shard.state()).fingerprints).ask(batch, sighting)
    return known_in(await shard.run(READ, batch, {}))


async def start_new_collection(shard: Shard, state: ShardState, now_ms: int) -> None:
    """Forgets the previous collection. The new epoch makes the apply workers read the number again."""
    await shard.server.unlink_all(shard.fingerprints_key(state.fingerprints - 1))
    commit = Commit(shard)
    commit.fields |= {
        FINGERPRINTS: str(state.fingerprints + 1),
        FINGERPRINTS_COUNT: "0",
        FINGERPRINTS_SINCE: str(now_ms),
        EPOCH: token(),
    }
    await commit.run({EPOCH: state.epoch}, FREE, announce=False)
