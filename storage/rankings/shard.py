"""One shard of one generation: its keys, and atomic batches of commands on them."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, count
from typing import Any

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from boards.errors import Unavailable
from storage.rankings.server import RedisServer, Script
from storage.rankings.state import Fields, ShardState, parse_state

ROOT = "rc2:"  # the 2 is the version of everything under it
MAX_WORDS = 4000  # of one command: Lua unpacks fewer than 8,000 values

READ = Script("batch", "no-writes")
WRITE = Script("batch", "")  # refused as a whole while Redis is full
FREE = Script("batch", "allow-oom")  # for what leads to memory being freed


class Stale(Unavailable):
    """The shard is not in the state that the caller knows: read its state again."""

    def __init__(self) -> None:
        super().__init__("the rankings are being rebuilt or handed over")


class Batch:
    """Commands that lua/batch.lua runs as one."""

    def __init__(self) -> None:
        self.words: list[Any] = []
        self.commands = 0

    def add(self, *command: Any) -> int:
        """Returns where its reply will be."""
        self.words.append(len(command))
        self.words += command
        self.commands += 1
        return self.commands - 1

    def add_each(self, commands: list[tuple[Any, ...]]) -> slice:
        """Returns where their replies will be."""
        for command in commands:
            self.words.append(len(command))
            self.words += command
        self.commands += len(commands)
        return slice(self.commands - len(commands), self.commands)

    def add_all(self, name: str, key: bytes, words: Sequence[Any]) -> slice:
        """One command for any number of words, or of pairs of words. See `joined` for its reply."""
        first = self.commands
        for start in range(0, len(words), MAX_WORDS):
            self.add(name, key, *words[start : start + MAX_WORDS])
        return slice(first, self.commands)


def joined(replies: list[Any], where: slice) -> list[Any]:
    return list(chain.from_iterable(replies[where]))


@cache
def hash_tag(index: int, shards: int) -> str:
    """A tag that a cluster hashes to the middle of this shard's even share of the slots."""
    middle, leeway = (index + 0.5) * REDIS_CLUSTER_HASH_SLOTS / shards, REDIS_CLUSTER_HASH_SLOTS / shards / 8
    return next(tag for tag in map("{:x}".format, count()) if abs(key_slot(tag.encode()) - middle) <= leeway)


class Shard:
    """All of its keys share one hash tag, so one script may use any of them."""

    def __init__(self, server: RedisServer, generation: str, index: int, shards: int) -> None:
        self.server = server
        self.generation = generation
        self.index = index
        self.prefix = f"{ROOT}{generation}{{{hash_tag(index, shards)}}}".encode()
        self.state_key = self.prefix + b"state"  # a hash: see state.py
        self.facts_key = self.prefix + b"facts"  # a hash: see facts.py
        self.profiles_key = self.prefix + b"profiles"  # a hash by player
        self.retired_key = self.prefix + b"retired"  # a set: the tables that may be neither read nor written
        self.doomed_key = self.prefix + b"doomed"  # a set: those of them whose keys are yet to be deleted
        # Where a player who changes country has to move: a sorted set of player, zero byte and table, for the first
        # entrants of each table that is split by country; and a set of the few such tables that have more.
        self.places_key = self.prefix + b"places"
        self.large_key = self.prefix + b"large"

    def table_key(self, table: str) -> bytes:
        """The start of its keys. After it: r + split, the ranking; k + bucket, each player's order key; n, extras;
        d + split, the distinct keys for dense ranks; s, the splits that have players; h, the histogram."""
        return b"%bl:%b\n" % (self.prefix, table.encode())

    def tables_key(self, board: str) -> bytes:
        """A set: the tables of a board that have keys here."""
        return b"%btables:%b" % (self.prefix, board.encode())

    def periods_key(self, board: str) -> bytes:
        """A sorted set: the periods of a board that have had results, by when they began."""
        return b"%bperiods:%b" % (self.prefix, board.encode())

    def markers_key(self, partition: int) -> bytes:
        """A list: the markers that the partition has had, each with its seq."""
        return b"%bmarkers:%d" % (self.prefix, partition)

    def hits_key(self, partition: int) -> bytes:
        """A sorted set: the results that were skipped as repeats, until the ledger has had its say."""
        return b"%bhits:%d" % (self.prefix, partition)

    def fingerprints_key(self, number: int) -> bytes:
        return b"%bf%d:" % (self.prefix, number)

    def receipt_key(self, request: int) -> bytes:
        """A hash that expires: why results of a waiting request did not count, by their index."""
        return b"%breceipt:%x" % (self.prefix, request)

    async def run(self, script: Script, batch: Batch, expected: Fields) -> list[Any]:
        """Runs the batch if the state's fields are as expected, where "" stands for a missing one."""
        replies: list[Any] | None = await self.server.run(script, self.state_key, [expected, batch.words])
        if replies is None:
            raise Stale
        return replies

    async def ask(self, expected: Fields, *command: Any) -> Any:
        batch = Batch()
        batch.add(*command)
        return (await self.run(READ, batch, expected))[0]

    async def state(self) -> ShardState:
        return parse_state(as_fields(await self.ask({}, "HGETALL", self.state_key)))


def as_fields(reply: list[bytes]) -> Fields:
    """The reply of HGETALL."""
    words = map(bytes.decode, reply)
    return dict(zip(words, words, strict=True))


def pairs(fields: Mapping[Any, Any]) -> list[Any]:
    return list(chain.from_iterable(fields.items()))
