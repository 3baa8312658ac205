"""A shard's state, one small hash that says how far the shard has come; and the notice that each commit publishes."""

import secrets
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

Fields = dict[str, str]
Positions = dict[int, int]

CHANNEL = "rc2:notices"

# The names of the fields. Those that end in a colon are followed by a partition.
EPOCH = "epoch"
BUILDING = "building"  # a token that the writes of a rebuild check, until there is an epoch
FACTS = "facts"
SWITCHED = "switched"
FINGERPRINTS = "fingerprints"
FINGERPRINTS_SINCE = "fingerprints-since"
FINGERPRINTS_COUNT = "fingerprints-count"
POSITION = "position:"
SEAL = "seal:"
SETTLED = "settled:"
CURSOR = "cursor:"
FENCE = "fence:"


class ShardState(msgspec.Struct):
    """Tokens are random, not counted, because a counter would repeat itself after a failover."""

    epoch: str  # a token: empty until the shard is ready, and new when maintenance changes what workers have cached
    clock: int  # counts commits
    commit: str  # a token: the last commit's
    facts: str  # that of the last commit that changed a fact
    switched: int  # the last of the ledger's switches that was made
    tables: int  # how many have keys on the shard
    fingerprints: int  # the number of the current collection of fingerprints
    fingerprints_since: int
    fingerprints_count: int
    positions: Positions  # the next offset to apply
    seals: dict[int, str]  # of the message before it
    settled: Positions  # the offset before which every repair has been made
    cursors: dict[int, str]  # the last repair that was made, in hexadecimal, where it lies past that offset
    fences: dict[int, str]  # a token, new at each of the partition's commits, without which the next is refused


class Notice(msgspec.Struct, array_like=True):
    """What one commit changed."""

    generation: str
    shard: int
    commit: str
    due_at: int = 0  # when the oldest message of its batch was due
    positions: Positions = {}
    settled: Positions = {}
    leaderboards: list[str] = []  # by key
    behind_freeze: list[str] = []  # the frozen boards whose totals in the ledger may have changed
    profiles: list[str] = []
    facts: Fields = {}
    opens_period: bool = False  # whether a board's list of periods may have grown
    answers_receipts: bool = False


class HeardNotice(NamedTuple):
    """A notice with its place among the shard's commits."""

    clock: int
    previous: str  # the commit before
    notice: Notice


encode_notice = msgspec.msgpack.Encoder().encode
_decode_notice = msgspec.msgpack.Decoder(Notice).decode


def parse_notice(message: bytes) -> HeardNotice:
    clock, previous, notice = message.split(b" ", 2)
    return HeardNotice(int(clock), previous.decode(), _decode_notice(notice))


def token() -> str:
    return secrets.token_hex(6)


def parse_state(fields: Fields) -> ShardState:
    by_partition: dict[str, dict[int, str]] = {POSITION: {}, SEAL: {}, SETTLED: {}, CURSOR: {}, FENCE: {}}
    for field, value in fields.items():
        name, colon, partition = field.partition(":")
        if colon:
            by_partition[name + colon][int(partition)] = value
    return ShardState(
        epoch=fields.get(EPOCH, ""),
        clock=int(fields.get("clock", 0)),
        commit=fields.get("commit", ""),
        facts=fields.get(FACTS, ""),
        switched=int(fields.get(SWITCHED, 0)),
        tables=int(fields.get("tables", 0)),
        fingerprints=int(fields.get(FINGERPRINTS, 0)),
        fingerprints_since=int(fields.get(FINGERPRINTS_SINCE, 0)),
        fingerprints_count=int(fields.get(FINGERPRINTS_COUNT, 0)),
        positions={partition: int(value) for partition, value in by_partition[POSITION].items()},
        seals=by_partition[SEAL],
        settled={partition: int(value) for partition, value in by_partition[SETTLED].items()},
        cursors=by_partition[CURSOR],
        fences=by_partition[FENCE],
    )


def positions_of(states: Iterable[ShardState]) -> Positions:
    return {partition: position for state in states for partition, position in state.positions.items()}


def settled_of(states: Iterable[ShardState]) -> Positions:
    return {partition: position for state in states for partition, position in state.settled.items()}


def seals_of(states: Iterable[ShardState]) -> dict[int, str]:
    return {partition: seal for state in states for partition, seal in state.seals.items()}
