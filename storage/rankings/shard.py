"""One shard of one generation: its keys, and atomic batches of commands on them."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, count
from typing import Any

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from boards.errors import Unavailable
from storage.rankings.server import RedisServer, Script
from storage.rankings.state import State

ROOT = "rc1:"  # the 1 is the version of everything under it
MAX_WORDS = 4000  # of one command: Lua unpacks fewer than 8,000 values

READ = Script("batch", "no-writes")
WRITE = Script("batch", "")  # refused as a whole while Redis is full
FREE = Script("batch", "allow-oom")  # for what leads to memory being freed


class Stale(Unavailable):
    """The shard is not in the state that the caller knows: read its state again."""

    def __init__(self) -> None:
        super().__init__("the rankings are being rebuilt or handed over")


class Batch:
    def __init__(self) -> None:
        self.words: list[Any] = []
        self.commands = 0

    def add(self, *command: Any) -> None:
        self.add_each([command])

    def add_each(self, commands: list[tuple[Any, ...]]) -> slice:
        """Returns where their replies will be."""
        for command in commands:
            self.words.append(len(command))
            self.words += command
        self.commands += len(commands)
        return slice(self.commands - len(commands), self.commands)

    def add_all(self, name: str, key: bytes, words: Sequence[Any]) -> slice:
        """One command for any number of words, or of pairs of words. See `joined` for its reply."""
        return self.add_each([(name, key, *words[at : at + MAX_WORDS]) for at in range(0, len(words), MAX_WORDS)])


def joined(replies: list[Any], where: slice) -> list[Any]:
    return list(chain.from_iterable(replies[where]))


@cache
def hash_tag(index: int, shards: int) -> str:
    """A tag that a cluster hashes to the middle of this shard's even share of the slots."""
    middle, leeway = (index + 0.5) * REDIS_CLUSTER_HASH_SLOTS / shards, REDIS_CLUSTER_HASH_SLOTS / shards / 8
    return next(tag for tag in map("{:x}".format, count()) if abs(key_slot(tag.encode()) - middle) <= leeway)


class Shard:
    def __init__(self, server: RedisServer, generation: str, index: int, shards: int) -> None:
        self.server = server
        self.index = index
        self.prefix = f"{ROOT}{generation}{{{hash_tag(index, shards)}}}".encode()
        self.state_key = self.prefix + b"state"
        self.profiles_key = self.prefix + b"profiles"
        self.closed_key = self.prefix + b"closed"  # a set of leaderboards
        self.finals_key = self.prefix + b"finals"  # a hash: each leaderboard that has left Redis, and its edition

    def leaderboard_key(self, name: str) -> bytes:
        """The start of its keys. After it: r + split, the ranking; k + bucket, each player's order key; n, notes;
        d + split, the distinct keys for dense ranks; s, the splits that have players; h, the histogram."""
        return b"%bl:%b\n" % (self.prefix, name.encode())

    def markers_key(self, partition: int) -> bytes:
        return b"%bmarkers:%d" % (self.prefix, partition)

    def hits_key(self, partition: int) -> bytes:
        return b"%bhits:%d" % (self.prefix, partition)

    def fingerprints_key(self, number: int) -> bytes:
        return b"%bf%d:" % (self.prefix, number)

    async def run(self, script: Script, batch: Batch, expected: State) -> list[Any]:
        """Runs the batch if the state's fields are as expected, where "" stands for a missing one."""
        replies: list[Any] | None = await self.server.run(script, self.state_key, [expected, batch.words])
        if replies is None:
            raise Stale
        return replies

    async def ask(self, expected: State, *command: Any) -> Any:
        batch = Batch()
        batch.add(*command)
        return (await self.run(READ, batch, expected))[0]

    async def state(self) -> State:
        return as_state(await self.ask({}, "HGETALL", self.state_key))

    async def finals(self, expected: State) -> dict[str, str]:
        return as_state(await self.ask(expected, "HGETALL", self.finals_key))


def as_state(reply: list[bytes]) -> State:
    words = map(bytes.decode, reply)
    return dict(zip(words, words, strict=True))


def pairs(fields: Mapping[Any, Any]) -> list[Any]:
    return list(chain.from_iterable(fields.items()))
