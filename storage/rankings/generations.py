"""Lanes and their generations: which keys hold the rankings now."""

import asyncio
import secrets
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from boards.definitions.board import Board
from boards.errors import Unavailable
from boards.records import home_partition
from storage.rankings.server import RedisServer
from storage.rankings.shard import ROOT, Shard
from storage.rankings.state import Positions, ShardState

POINTER = f"{ROOT}lane:"
OUTDATED_ROOT = "rc1:"  # of version 1, whose keys are deleted once the live lane has been built in this one


class Lane(NamedTuple):
    """A whole copy of some boards' rankings, folded from the log `delay` seconds late."""

    delay: int

    @property
    def name(self) -> str:
        return f"{self.delay}s" if self.delay else "live"

    def holds(self, board: Board) -> bool:
        """The live lane has every board, and each delay in use has a lane for its own."""
        return not self.delay or board.delay == self.delay


LIVE = Lane(0)


class Layout(msgspec.Struct, frozen=True):
    id: str
    shards: int
    partitions: int
    catalog: int  # the catalog's revision when it was built: it lacks a board whose delay has changed since
    loaded: Positions  # up to which it was filled from the ledger, and not from the log


class Lost(Unavailable):
    def __init__(self) -> None:
        super().__init__("Redis holds no rankings yet; the ledger worker builds them from PostgreSQL")


class Generation:
    """One build of a lane. A shard owns whole partitions."""

    def __init__(self, server: RedisServer, layout: Layout) -> None:
        self.server = server
        self.layout = layout
        self.shards = [Shard(server, layout.id, index, layout.shards) for index in range(layout.shards)]

    @classmethod
    def new(cls, server: RedisServer, shards: int, partitions: int, catalog: int, loaded: Positions) -> "Generation":
        return cls(server, Layout(secrets.token_hex(4), shards, partitions, catalog, loaded))

    def shard_of(self, partition: int) -> Shard:
        return self.shards[partition % len(self.shards)]

    def home_of(self, player_id: str) -> Shard:
        if len(self.shards) == 1:
            return self.shards[0]
        return self.shard_of(home_partition(player_id, self.layout.partitions))

    async def states(self) -> list[ShardState]:
        """Raises Lost unless every shard is ready: an empty Redis must never pass for an empty leaderboard."""
        states = await asyncio.gather(*(shard.state() for shard in self.shards))
        if not all(state.epoch for state in states):
            raise Lost
        return states


async def current_generation(server: RedisServer, lane: Lane) -> Generation:
    stored = await server.call("GET", POINTER + lane.name)
    if stored is None:
        raise Lost
    return Generation(server, msgspec.json.decode(stored, type=Layout))


async def switch_to(generation: Generation, lane: Lane) -> None:
    await generation.server.call("SET", POINTER + lane.name, msgspec.json.encode(generation.layout))


async def sweep(server: RedisServer, lanes: Iterable[Lane]) -> None:
    """Deletes every generation that is not the current one of these lanes. Only maintenance's lock makes this safe."""
    kept = {(POINTER + lane.name).encode() for lane in lanes}
    layouts = [await server.call("GET", pointer) for pointer in list(kept)]
    kept |= {(ROOT + msgspec.json.decode(layout, type=Layout).id).encode() for layout in layouts if layout}
    async for keys in server.scan(ROOT.encode()):
        doomed = [key for key in keys if key.partition(b"{")[0] not in kept]
        # A shard's state goes first, so that nobody reads or writes what is left of the shard.
        await server.unlink(list({key.partition(b"}")[0] + b"}state" for key in doomed if b"}" in key}))
        await server.unlink(doomed)


async def sweep_outdated_format(server: RedisServer) -> None:
    await server.unlink_all(OUTDATED_ROOT.encode())
