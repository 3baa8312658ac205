"""Comparing the ledger's totals and Redis's rankings with what the ledger's results add up to.

Reports may go on meanwhile: Redis is read together with its positions, and compared with the results before them.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, NamedTuple

from boards.amounts import to_text
from boards.errors import Unavailable
from boards.leaderboards import Leaderboard, find_leaderboard
from boards.marks import Marks
from boards.order import smallest_order
from boards.records import INDEX_BITS, home_partition
from boards.refold import refold, refold_as_shown
from boards.standings import Standing
from boards.tally import Tally, changed_profiles, changed_standings
from boards.text import TEAM
from pubsub.log import Positions, reached
from storage import state as fields
from storage.books import Books
from storage.generations import Generation, Lane, current_generation, lanes_of
from storage.postgres import SNAPSHOT, Connection, transaction
from storage.shard import READ, Batch, Shard, as_state
from storage.standings import ask_tally, entries_of
from workers.bookkeeper import reachable_standings
from workers.stores import Progress, Stores

STALL_S = 20.0  # without progress, after which a worker is taken not to be running
RECHECKS = 2


class Difference(NamedTuple):
    store: str  # "ledger" or "Redis"
    player_id: str
    what: str

    def __str__(self) -> str:
        who = f"{self.player_id.removeprefix(TEAM)!r} " if self.player_id else ""
        return f"{self.store}: {who}{self.what}"


async def verify(stores: Stores, connection: Connection, progress: Progress) -> AsyncIterator[Difference]:
    books, marks = Books(connection), _MarksAt(Books(connection))
    ends = await stores.log.ends()
    await _until("ledger", books.positions, ends)
    lanes = [
        _LaneCheck(books, marks, lane, await current_generation(stores.redis, lane))
        for lane in lanes_of(stores.boards).values()
    ]
    await _until("apply", lanes[0].settled, ends)
    size = await books.estimate_rows("results")
    async with transaction(connection, SNAPSHOT):
        positions, unaccounted = await books.positions(), await books.count_standings(stores.boards)
        async for players in books.players():
            histories, expected = await books.histories(players), Tally()
            for player, history in histories.items():
                refold(stores.boards, await marks.of(player, positions), history, expected)
            stored = await books.read_tally(reachable_standings(stores.boards, histories), players)
            unaccounted -= len(stored.profiles) + sum(map(len, stored.standings.values()))
            for difference in _compare("ledger", stored, expected):
                yield difference
            progress("Checking the ledger's totals", sum(map(len, histories.values())), size)
    if unaccounted:
        yield Difference("ledger", "", f"totals or profiles that no result accounts for: {unaccounted:,}")
    async for players in books.players():
        for lane in lanes:
            for difference in await lane.check(players):
                yield difference
        progress("Comparing Redis", len(players), None)
    for lane in lanes:
        async for difference in lane.strays(progress):
            yield difference


async def _until(worker: str, read: Callable[[], Awaitable[Positions]], target: Positions) -> None:
    last, deadline = None, 0.0
    while not reached(positions := await read(), target):
        if positions != last:
            last, deadline = positions, time.monotonic() + STALL_S
        elif time.monotonic() > deadline:
            raise Unavailable(f"the {worker} worker is not catching up with the score log; see that it is running")
        await asyncio.sleep(0.05)


class _MarksAt:
    """Each partition's marks at a position, reading only the markers that are new since the last call."""

    def __init__(self, books: Books) -> None:
        self._books = books
        self._known: dict[tuple[str, int], tuple[int, Marks]] = {}

    async def of(self, player_id: str, positions: Positions, reader: str = "") -> Marks:
        partition = home_partition(player_id, len(positions))
        position, (start, marks) = positions[partition], self._known.get((reader, partition), (0, Marks()))
        if position != start:
            start, marks = (0, Marks()) if position < start else (start, marks)
            for seq, marker in await self._books.markers(partition, start << INDEX_BITS, position << INDEX_BITS):
                marks.add(seq, marker)
            self._known[reader, partition] = position, marks
        return marks


class _LaneCheck:
    def __init__(self, books: Books, marks: _MarksAt, lane: Lane, generation: Generation) -> None:
        self._books = books
        self._marks = marks
        self._lane = lane
        self._generation = generation

    async def settled(self) -> Positions:
        return fields.by_partition(await self._generation.states(), fields.SETTLED)

    async def check(self, players: list[str]) -> list[Difference]:
        """A difference may be a correction that is on its way, so it counts only if it outlasts that."""
        found = []
        for shard in self._generation.shards:
            suspects = [player for player in players if self._generation.home_of(player) is shard]
            differences: list[Difference] = []
            for _ in range(1 + RECHECKS):
                if suspects:
                    differences, positions = await self._check_shard(shard, suspects)
                    if suspects := list({difference.player_id for difference in differences}):
                        await _until("apply", self.settled, positions)
            found += differences
        return found

    async def strays(self, progress: Progress) -> AsyncIterator[Difference]:
        """Entries of rankings that no standing accounts for, and standings of players whom the ledger lacks."""
        for shard, state in zip(self._generation.shards, await self._generation.states(), strict=True):
            for leaderboard in await self._leaderboards(shard, state):
                key, width = shard.leaderboard_key(leaderboard.name), smallest_order(leaderboard).width
                for split in [b"", *await shard.ask({}, "ZRANGE", key + b"s", 0, -1)]:
                    cursor = None
                    while cursor != b"0":
                        cursor, words = await shard.ask({}, "ZSCAN", key + b"r" + split, cursor or 0, "COUNT", 500)
                        players = [member[width:].decode(errors="replace") for member in words[::2]]
                        for player in await self._unaccounted(shard, leaderboard, split, players, words[::2]):
                            yield Difference(
                                "Redis", player, f"has a stray entry in {leaderboard.name} {split.decode()}"
                            )
                        known = () if split else await self._books.histories(players)
                        for difference in await self.check(
                            [each for each in players if not split and each not in known]
                        ):
                            yield difference
                        progress("Looking for stray entries", len(players), None)

    async def _check_shard(self, shard: Shard, players: list[str]) -> tuple[list[Difference], Positions]:
        leaderboards = await self._leaderboards(shard, await shard.state())
        stored, (words,) = await self._read(shard, leaderboards, players, [("HGETALL", shard.state_key)])
        own = fields.by_partition([as_state(words)], fields.POSITION)
        await _until("ledger", self._books.positions, own)
        positions = dict.fromkeys(range(self._generation.layout.partitions), 0) | own
        expected = Tally()
        for player, history in (await self._books.histories(players, positions)).items():
            marks = await self._marks.of(player, positions, self._lane.name)
            refold_as_shown(self._lane.boards, marks, player, history, expected)
        finals = await shard.finals({})
        for tally in (stored, expected):
            for leaderboard in [each for each in tally.standings if each.name in finals]:
                del tally.standings[leaderboard]
        return _compare("Redis", stored, expected) + await self._missing(shard, stored, players), own

    async def _missing(self, shard: Shard, stored: Tally, players: list[str]) -> list[Difference]:
        """Standings that are right but absent from a ranking. One that has moved since it was read is no such case."""
        asked = [
            (leaderboard, split, player, key)
            for leaderboard in list(stored.standings)
            for split, keys in entries_of(leaderboard, stored, players).items()
            for player, key in keys.items()
        ]
        commands = [
            ("ZSCORE", shard.leaderboard_key(leaderboard.name) + b"r" + split.encode(), _member(key, player))
            for leaderboard, split, player, key in asked
        ]
        now, scores = await self._read(shard, list(stored.standings), players, commands)
        moved = {*changed_profiles(stored, now), *(each for _, some in changed_standings(stored, now) for each in some)}
        return [
            Difference("Redis", player, f"is not in place in {leaderboard.name} {split}")
            for (leaderboard, split, player, key), score in zip(asked, scores, strict=True)
            if player not in moved and score != (b"%d" % key if isinstance(key, int) else b"0")
        ]

    async def _unaccounted(
        self, shard: Shard, leaderboard: Leaderboard, split: bytes, players: list[str], members: list[bytes]
    ) -> list[str]:
        ranking = shard.leaderboard_key(leaderboard.name) + b"r" + split
        stored, scores = await self._read(
            shard, [leaderboard], players, [("ZSCORE", ranking, each) for each in members]
        )
        expected = {
            _member(key, player) for player, key in entries_of(leaderboard, stored, players)[split.decode()].items()
        }
        return [
            player
            for player, member, score in zip(players, members, scores, strict=True)
            if score and member not in expected
        ]

    async def _read(
        self, shard: Shard, leaderboards: list[Leaderboard], players: list[str], commands: list[Any]
    ) -> tuple[Tally, list[Any]]:
        """Standings and the replies to some commands, as of one moment."""
        batch, noted = Batch(), {fields.NOTED + each.name: "1" for each in leaderboards}
        for command in commands:
            batch.add(*command)
        tally_of = ask_tally(batch, shard, noted, dict.fromkeys(leaderboards, players), players)
        replies = await shard.run(READ, batch, {})
        return tally_of(replies), replies[: len(commands)]

    async def _leaderboards(self, shard: Shard, state: fields.State) -> list[Leaderboard]:
        names = fields.named(state, fields.VERSION).keys() - await shard.finals({})
        return [found for name in names if (found := find_leaderboard(self._lane.boards, name))]


def _member(key: bytes | int, player_id: str) -> bytes:
    return (key if isinstance(key, bytes) else b"") + player_id.encode()


def _compare(store: str, stored: Tally, expected: Tally) -> list[Difference]:
    differences = [Difference(store, player, "has the wrong profile") for player in changed_profiles(stored, expected)]
    for leaderboard, players in changed_standings(stored, expected):
        for player in players:
            has, should = (
                _score(leaderboard, tally.standings[leaderboard].get(player)) for tally in (stored, expected)
            )
            what = (
                f"has {has}, and should have {should},"
                if has != should
                else "has the right score but the wrong standing"
            )
            differences.append(Difference(store, player, f"{what} on {leaderboard.name}"))
    return differences


def _score(leaderboard: Leaderboard, standing: Standing | None) -> str:
    return to_text(standing.score, leaderboard.board.decimals) if standing else "no standing"
