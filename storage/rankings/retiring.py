"""Pointing a lane's readers to other tables, and deleting those that are no longer read."""

from collections.abc import Collection
from dataclasses import dataclass, field

from boards.definitions.leaderboards import board_key_of, period_of
from storage.rankings.commits import Commit
from storage.rankings.generations import Generation
from storage.rankings.shard import FREE, READ, Batch, Shard
from storage.rankings.standings import KEY_BUCKET_BITS, SEPARATOR, key_bucket, place_of
from storage.rankings.state import EPOCH, SWITCHED, Fields, ShardState

TABLES_AT_A_TIME = 200
FIRST_PAGE = 200  # members; most tables have fewer, and go in one call with many others
LATER_PAGE = 4000


@dataclass
class Switchover:
    """What some of the ledger's switches mean for one lane."""

    last: int  # the id of the last of them
    facts: Fields = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)  # tables
    listed: dict[str, int] = field(default_factory=dict)  # by leaderboard key: when its period began
    unlisted: list[str] = field(default_factory=list)  # tables that are to be forgotten if they are empty
    deleted_boards: list[str] = field(default_factory=list)

    def publish(self, commit: Commit) -> None:
        """Adds what readers go by to a commit of the first shard."""
        commit.set_facts(self.facts)
        for leaderboard, began_at in self.listed.items():
            key = commit.shard.periods_key(board_key_of(leaderboard))
            commit.batch.add("ZADD", key, "NX", str(began_at), period_of(leaderboard))


async def switch_over(generation: Generation, states: list[ShardState], switchover: Switchover) -> None:
    """The facts go first, so that no reader is left with a retired table alone. All of it is safe to repeat."""
    commit = Commit(generation.shards[0])
    switchover.publish(commit)
    await commit.run({EPOCH: states[0].epoch}, FREE)
    for shard, state in reversed(list(zip(generation.shards, states, strict=True))):
        commit = Commit(shard)
        commit.batch.add_all("SADD", shard.retired_key, switchover.retired)
        commit.batch.add_all("SADD", shard.doomed_key, switchover.retired)
        commit.batch.add_each([("UNLINK", shard.periods_key(board)) for board in switchover.deleted_boards])
        for table in switchover.unlisted:
            keys = shard.tables_key(board_key_of(table)), shard.periods_key(board_key_of(table))
            commit.batch.add("UNLIST", shard.table_key(table), table, *keys, period_of(table))
        commit.fields[SWITCHED] = str(switchover.last)
        await commit.run({EPOCH: state.epoch}, FREE, announce=False)


async def tables_of(generation: Generation, board: str) -> set[str]:
    """The tables of a board that have keys on any shard."""
    tables: set[str] = set()
    for shard in generation.shards:
        tables.update(map(bytes.decode, await shard.ask({}, "SMEMBERS", shard.tables_key(board))))
    return tables


async def revive(generation: Generation, tables: Collection[str]) -> None:
    """Lets retired tables be written again, from empty."""
    for shard in generation.shards:
        for table in tables:
            if await shard.ask({}, "SISMEMBER", shard.retired_key, table):
                await _delete(shard, [table])
                batch = Batch()
                batch.add("SREM", shard.retired_key, table)
                await shard.run(FREE, batch, {})


async def delete_doomed(shard: Shard) -> int:
    """Deletes the keys of some retired tables, and returns how many tables those were."""
    tables = await shard.ask({}, "SRANDMEMBER", shard.doomed_key, TABLES_AT_A_TIME)
    if tables:
        await _delete(shard, list(map(bytes.decode, tables)))
    return len(tables)


async def _delete(shard: Shard, tables: list[str]) -> None:
    """A table's own members name its other keys, so nothing is scanned, and the members go last."""
    reads = Batch()
    for table in tables:
        reads.add("ZRANGE", shard.table_key(table) + b"r", 0, FIRST_PAGE - 1)
        reads.add("ZRANGE", shard.table_key(table) + b"s", 0, -1)
    replies = await shard.run(READ, reads, {})
    writes = Batch()
    for table, members, splits in zip(tables, replies[::2], replies[1::2], strict=True):
        key = shard.table_key(table)
        if len(members) == FIRST_PAGE:
            await _delete_by_members(shard, table)
        else:
            _forget_members(writes, shard, table, members, set())
        for split in [*splits, b""]:
            writes.add("UNLINK", key + b"d" + split, key + b"r" + split)
        writes.add("UNLINK", key + b"n", key + b"s", key + b"h")
        writes.add("REGISTER", shard.tables_key(board_key_of(table)), table, -1)
    writes.add_all("SREM", shard.large_key, tables)
    writes.add_all("SREM", shard.doomed_key, tables)
    await shard.run(FREE, writes, {})


async def _delete_by_members(shard: Shard, table: str) -> None:
    """Goes through a larger table until it has seen every bucket, or to the end if players may be in the places."""
    has_places = await shard.ask({}, "EXISTS", shard.places_key)
    deleted: set[bytes] = set()
    start = 0
    while has_places or len(deleted) < 1 << KEY_BUCKET_BITS:
        members = await shard.ask({}, "ZRANGE", shard.table_key(table) + b"r", start, start + LATER_PAGE - 1)
        if not members:
            return
        writes = Batch()
        _forget_members(writes, shard, table, members, deleted)
        await shard.run(FREE, writes, {})
        start += LATER_PAGE


def _forget_members(writes: Batch, shard: Shard, table: str, members: list[bytes], deleted: set[bytes]) -> None:
    """Removes these members' places and buckets. `deleted` has the buckets that are gone already, and gains these."""
    players = [member.rpartition(SEPARATOR)[2] for member in members]
    writes.add_all("ZREM", shard.places_key, [place_of(player, table) for player in players])
    buckets = set(map(key_bucket, players)) - deleted
    if buckets:
        key = shard.table_key(table)
        writes.add("UNLINK", *[key + bucket for bucket in buckets])
        deleted |= buckets
