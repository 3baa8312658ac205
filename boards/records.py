"""What the score log carries. This is a stored format: add fields only at the end, with defaults."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from boards.definitions.periods import Window
from boards.errors import ConfigError

FORMAT = 1
INDEX_BITS = 12  # a record's `seq` in its partition is its message's offset, then its index in the message
MAX_RECORDS = 1 << INDEX_BITS
FINGERPRINT_BITS = 53  # of its 64 that Redis keeps: all that pass through Lua, and plenty for a set of a few hundred


class Stored(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    pass


class Profile(Stored):
    """A player's profile, or a change to it, in which None leaves a field alone and "" clears it."""

    name: str | None = None
    country: str | None = None
    avatar: str | None = None
    metadata: str | None = None  # a JSON object


class Result(Stored, tag=0):
    board: str
    match_id: str
    player_id: str
    points: int
    decimals: int  # of `points`; the board's may change
    occurred_at: int
    received_at: int
    seasons: dict[Window, str] | None = None
    profile: Profile | None = None
    breakers: dict[str, int] | None = None
    group: str | None = None
    team_id: str | None = None
    held: bool = False
    revision: int = 0  # of the change that replaced the match; 0 for a report
    scorer: bytes | None = None  # on a team's result: the digest of the player who scored


class ProfileChange(Stored, tag=1):
    player_id: str
    profile: Profile


class Rejected(Stored, tag=2):
    """A record of the public topic that could not be admitted."""

    source: str
    reason: str
    excerpt: str


class Change(Stored):
    """An operator's change. Of those to one subject the highest revision stands, so a repeat is harmless."""

    revision: int


class Adjustment(Change, tag=3):
    board: str
    adjustment_id: str
    player_id: str
    points: int
    decimals: int
    occurred_at: int
    seasons: dict[Window, str] | None
    undone: bool = False


class Verdict(Change, tag=4):
    """Whether one result counts."""

    board: str
    match_id: str
    player_id: str
    scorer: bytes | None
    counts: bool


class Erasure(Change, tag=5):
    player_id: str


class Ban(Change, tag=6):
    player_id: str
    banned: bool


class Void(Change, tag=7):
    """From now on only results of this revision count in the match: its replacement, or none."""

    boards: tuple[str, ...]
    match_id: str


class Closing(Change, tag=8):
    leaderboards: tuple[str, ...]
    closed: bool


class Freeze(Change, tag=9):
    boards: tuple[str, ...]
    frozen: bool


class Reveal(Change, tag=10):
    leaderboard: str
    player_ids: tuple[str, ...]


class Audit(Change, tag=11):
    """The line of the audit trail that goes with a change."""

    at: int
    action: str
    board: str | None
    target: str | None
    reason: str | None


Entry = Result | ProfileChange | Adjustment | Verdict | Erasure  # one player's history is made of these
Marker = Ban | Void | Closing | Freeze | Reveal  # these decide how entries count
Record = Entry | Marker | Rejected | Audit


class Message(Stored):
    format: int
    sent_at: int
    records: list[Record]


class _Header(Stored):
    format: int
    sent_at: int


encode = msgspec.msgpack.Encoder().encode
decode_record: Callable[[bytes], Any] = msgspec.msgpack.Decoder(Record).decode
decode_profile = msgspec.msgpack.Decoder(Profile).decode
decode_header = msgspec.msgpack.Decoder(_Header).decode
_decode_message = msgspec.msgpack.Decoder(Message).decode


def decode_message(data: bytes) -> Message:
    try:
        message = _decode_message(data)
        if message.format == FORMAT:
            return message
    except msgspec.ValidationError:
        if decode_header(data).format == FORMAT:
            raise
    raise ConfigError("the score log holds records of a newer Rankcast; upgrade this worker")


def home_partition(player_id: str, partitions: int) -> int:
    return xxh3_64_intdigest(player_id.encode()) % partitions


def by_partition(records: Iterable[Record], partitions: int) -> dict[int, list[Record]]:
    """A record about a player goes to that player's home; one about a match or a leaderboard goes everywhere."""
    if partitions == 1:
        return {0: list(records)}
    routed: list[list[Record]] = [[] for _ in range(partitions)]
    for record in records:
        if (player_id := getattr(record, "player_id", None)) is not None:
            routed[home_partition(player_id, partitions)].append(record)
        else:
            for share in routed[:1] if isinstance(record, Rejected | Audit) else routed:
                share.append(record)
    return {partition: share for partition, share in enumerate(routed) if share}


def fingerprint(result: Result) -> int:
    """A signed 64-bit hash of a result's identity."""
    identity = f"{result.board}\0{result.match_id}\0{result.player_id}".encode()
    return xxh3_64_intdigest(identity + result.scorer if result.scorer else identity) - (1 << 63)


def digest(player_id: str) -> bytes:
    """Stands for a player in the identity of a result, which outlives the player's erasure."""
    return hashlib.blake2s(player_id.encode(), digest_size=16).digest()
