"""What the score log and its catalog carry. This is a stored format: add fields only at the end, with defaults."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Literal

import msgspec
from xxhash import xxh3_64_intdigest

from boards.definitions.periods import Window
from boards.errors import ConfigError

FORMAT = 2
INDEX_BITS = 12  # a record's `seq` in its partition is its message's offset, then its index in the message
MAX_RECORDS = 1 << INDEX_BITS
FINGERPRINT_BITS = 53  # of its 64 that Redis keeps: all that pass through Lua, and plenty for a set of a few hundred
RECEIPT_INDEX_BITS = 20  # a receipt is a request's random number, then the record's index in the request


class Stored(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """A value that is kept as a MessagePack array."""


class Profile(Stored):
    """A change to a player's profile, in which None leaves a field alone and "" clears it."""

    name: str | None = None
    country: str | None = None
    avatar: str | None = None
    metadata: str | None = None  # a JSON object


class Scope(Stored):
    """Keeps the profile that a result carries to one board and its team boards."""

    board: str
    until: int | None  # when everyone may see it; None for never


class Result(Stored, tag=12):
    """One player's points in one match. A team is a player on another board, with a result of its own."""

    left_out: ClassVar[int | None] = None  # the value of a stat that it lacks, under :min, :max and :latest

    board: str  # this and every other `board` of a record is the board's key
    match_id: str
    player_id: str
    points: int
    decimals: int  # of `points`; the board's may change
    occurred_at: int
    received_at: int
    seasons: dict[Window, str] | None = None
    profile: Profile | None = None
    stats: dict[str, int] | None = None
    group: str | None = None
    team_id: str | None = None
    held: bool = False  # it counts only once a verdict says so
    revision: int = 0  # of the change that replaced the match; 0 for a report
    scorer: bytes | None = None  # on a team's result: the digest of the player who scored
    scope: Scope | None = None
    receipt: int = 0  # set where the reporter waits to hear whether it counted
    placement: int | None = None
    details: str | None = None  # a JSON object
    provisional: int | None = None  # its number while the match is on, which is part of its identity


class ResultV1(Result, tag=0):
    """A result of format 1, which keeps the meaning that it had."""

    left_out = 0


class ProfileChange(Stored, tag=1):
    scope: ClassVar[None] = None

    player_id: str
    profile: Profile
    publishes: int = 0  # makes public the player's scoped fields that were kept until this time


class Rejected(Stored, tag=2):
    """A record of the public topic that could not be admitted."""

    source: str
    reason: str
    excerpt: str


class Refold(Stored, tag=14):
    """Asks for a player's standings to be worked out again from their history."""

    player_id: str


class Placement(Stored, tag=18):
    """A player's cohort in one period of a league. The first one stands."""

    profile: ClassVar[None] = None

    board: str
    period: str
    player_id: str
    tier: str
    cohort: int


class Change(Stored):
    """An operator's change. Of those to one subject the highest revision stands, so a repeat is harmless."""

    revision: int


class Adjustment(Change, tag=13):
    """A penalty or a bonus."""

    moves_time: ClassVar[bool] = True  # whether, as a bonus, it moves the time reached

    board: str
    adjustment_id: str
    player_id: str
    points: int
    decimals: int
    occurred_at: int
    seasons: dict[Window, str] | None
    undone: bool = False


class AdjustmentV1(Adjustment, tag=3):
    """An adjustment of format 1, which keeps the meaning that it had."""

    moves_time = False


class Verdict(Change, tag=4):
    """Whether one result counts."""

    board: str
    match_id: str
    player_id: str
    scorer: bytes | None
    counts: bool
    strikes_repeat: bool = False  # the ledger's own, against what should never have counted; no freeze holds it back
    provisional: int | None = None  # as on the result


class Erasure(Change, tag=5):
    player_id: str


class Ban(Change, tag=6):
    player_id: str
    banned: bool


class Void(Change, tag=7):
    """From now on only results of this revision count in the match: its replacement, or none."""

    boards: tuple[str, ...]  # the board that takes the reports; format 1 has its team boards after it
    match_id: str
    replaced: bool = False


class Closing(Change, tag=8):
    """Closes or reopens a period."""

    leaderboards: tuple[str, ...]  # its `family` name; format 1 has those of the team boards after it
    closed: bool


class Freeze(Change, tag=9):
    boards: tuple[str, ...]  # as in a Void
    frozen: bool


class Reveal(Change, tag=10):
    """Names all the players who are live on a frozen leaderboard."""

    leaderboard: str
    player_ids: tuple[str, ...]
    source: str | None = None  # the board that takes the reports, and so has the freeze


class Clearing(Change, tag=15):
    """Removes a period, by its `family` name: nothing that came before counts there."""

    leaderboard: str


class Redefinition(Change, tag=16):
    """A board's tables are outdated: its ranking rules have changed, or it was deleted. The catalog says which."""

    board: str


class Audit(Change, tag=11):
    """The line of the audit trail that goes with a change."""

    at: int
    action: str
    board: str | None
    target: str | None
    reason: str | None
    match_id: str | None = None
    adjustment_id: str | None = None
    points: str | None = None  # a JSON number
    by: str | None = None
    line: int = 0  # tells apart the lines of a change that is about several boards or periods


class Definition(Change, tag=17):
    """A board at one revision. It goes to the log's catalog, which is never trimmed, and not to a partition."""

    board: str  # a Board, in JSON


class NamedKey(Change, tag=30):
    """A key with a name, from this revision on. It goes to the log's catalog, as a Definition does."""

    name: str
    role: Literal["reporter", "operator", "admin"]
    boards: tuple[str, ...]  # their names, or "*"
    digest: bytes | None  # the key's SHA-256; None revokes it


# An entry is part of a player's history.
Entry = Result | ResultV1 | ProfileChange | Adjustment | AdjustmentV1 | Verdict | Erasure | Placement
Marker = Ban | Void | Closing | Freeze | Reveal | Clearing | Redefinition  # these decide how entries count
CatalogRecord = Definition | NamedKey
Record = Entry | Marker | Refold | Rejected | Audit | CatalogRecord


class Message(Stored):
    format: int
    sent_at: int
    records: list[Record]


class _Header(Stored):
    format: int
    sent_at: int


encode = msgspec.msgpack.Encoder().encode
decode_record: Callable[[bytes], Any] = msgspec.msgpack.Decoder(Record).decode
decode_header = msgspec.msgpack.Decoder(_Header).decode
_decode_message = msgspec.msgpack.Decoder(Message).decode


def decode_message(data: bytes) -> Message:
    try:
        message = _decode_message(data)
        if message.format <= FORMAT:
            return message
    except msgspec.ValidationError:
        if decode_header(data).format <= FORMAT:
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
        player_id = getattr(record, "player_id", None)
        if player_id is not None:
            routed[home_partition(player_id, partitions)].append(record)
        else:
            for share in routed[:1] if isinstance(record, Rejected | Audit) else routed:
                share.append(record)
    return {partition: share for partition, share in enumerate(routed) if share}


def fingerprint(board: str, match_id: str, player_id: str, scorer: bytes | None, provisional: int | None = None) -> int:
    """A signed 64-bit hash of a result's identity.

    A team's result is known by its scorer and not by its team, so a repeat that names another team is recognised.
    """
    if provisional is not None:
        match_id += f"\1{provisional}"
    if scorer:
        return xxh3_64_intdigest(f"{board}\0{match_id}\0\0".encode() + scorer) - (1 << 63)
    return xxh3_64_intdigest(f"{board}\0{match_id}\0{player_id}".encode()) - (1 << 63)


def digest(player_id: str) -> bytes:
    """Stands for a player in the identity of a result, which outlives the player's erasure."""
    return hashlib.blake2s(player_id.encode(), digest_size=16).digest()
