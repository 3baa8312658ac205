"""A commit: changes to one shard that take effect together, with one notice."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from boards.records import RECEIPT_INDEX_BITS, Marker, encode
from boards.scoring.tally import Tally
from storage.rankings.server import Script
from storage.rankings.shard import WRITE, Batch, Shard, pairs
from storage.rankings.standings import StoredTally, TallyWrite
from storage.rankings.state import CHANNEL, CURSOR, FACTS, POSITION, SEAL, SETTLED, Fields, Notice, encode_notice, token

SEQ_BYTES = 8
RECEIPT_KEEP_S = 60  # a reporter waits for five


class RecordKey(NamedTuple):
    """Names one record about a player. Both stores list what may need a repair under these, in this order."""

    seq: int
    player_id: str = ""

    @classmethod
    def unpack(cls, packed: bytes) -> "RecordKey":
        return cls(int.from_bytes(packed[:SEQ_BYTES]), packed[SEQ_BYTES:].decode())

    def pack(self) -> bytes:
        """Bytes that sort as the keys do."""
        return self.seq.to_bytes(SEQ_BYTES) + self.player_id.encode()


class Commit:
    """Gathers the changes. Nothing reaches Redis before `run`."""

    def __init__(self, shard: Shard) -> None:
        self.shard = shard
        self.batch = Batch()
        self.fields: Fields = {}  # of the state
        self.notice = Notice(shard.generation, shard.index, token())

    def advance(self, partition: int, position: int, seal: str) -> None:
        self.fields[f"{POSITION}{partition}"] = str(position)
        self.fields[f"{SEAL}{partition}"] = seal
        self.notice.positions[partition] = position

    def settle(self, partition: int, position: int) -> None:
        """Every repair before this offset has been made."""
        self.fields[f"{SETTLED}{partition}"] = str(position)
        self.fields[f"{CURSOR}{partition}"] = ""
        self.notice.settled[partition] = position

    def settle_some(self, partition: int, last: RecordKey) -> None:
        """The repairs up to and including this one have been made."""
        self.fields[f"{CURSOR}{partition}"] = last.pack().hex()

    def add_markers(self, partition: int, markers: Iterable[tuple[int, Marker]]) -> None:
        self.batch.add_all("RPUSH", self.shard.markers_key(partition), list(map(encode, markers)))

    def add_hits(self, partition: int, hits: Iterable[RecordKey]) -> None:
        words = [word for hit in hits for word in (b"0", hit.pack())]
        self.batch.add_all("ZADD", self.shard.hits_key(partition), words)

    def drop_hits(self, partition: int, last: RecordKey) -> None:
        """Up to and including this one."""
        self.batch.add("ZREMRANGEBYLEX", self.shard.hits_key(partition), "-", b"[" + last.pack())

    def answer_receipts(self, reasons: Mapping[int, str]) -> None:
        """Keeps, by receipt, why results did not count, for reporters who are waiting to hear."""
        keys = set()
        for receipt, reason in reasons.items():
            request, index = divmod(receipt, 1 << RECEIPT_INDEX_BITS)
            keys.add(self.shard.receipt_key(request))
            self.batch.add("HSET", self.shard.receipt_key(request), index, reason)
        self.batch.add_each([("EXPIRE", key, RECEIPT_KEEP_S) for key in keys])
        self.notice.answers_receipts |= bool(reasons)

    def set_facts(self, facts: Fields) -> None:
        self.notice.facts |= facts

    def announce_behind_freeze(self, boards: Collection[str]) -> None:
        self.notice.behind_freeze += boards

    def write_tally(self, before: StoredTally, after: Tally, now_ms: int) -> None:
        written = TallyWrite(self.batch, self.shard, before, after, now_ms)
        self.notice.leaderboards += [leaderboard.key for leaderboard in written.leaderboards]
        self.notice.profiles += written.profiles
        self.notice.opens_period |= written.opens_period

    async def run(self, expected: Fields, script: Script = WRITE, announce: bool = True) -> None:
        """Raises Stale, and changes nothing, unless the state's fields are as expected."""
        facts, shard = self.notice.facts, self.shard
        if facts:
            self.batch.add_all("HSET", shard.facts_key, pairs({name: facts[name] for name in facts if facts[name]}))
            self.batch.add_all("HDEL", shard.facts_key, [name for name in facts if not facts[name]])
            self.fields[FACTS] = self.notice.commit
        self.batch.add_all("HSET", shard.state_key, pairs(self.fields))
        if announce:
            self.batch.add("NOTIFY", CHANNEL, self.notice.commit, encode_notice(self.notice))
        await shard.run(script, self.batch, expected)
