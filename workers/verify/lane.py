"""Checking one lane of Redis."""

from collections.abc import AsyncIterator
from typing import Any

from boards.definitions.leaderboards import Leaderboard, find_leaderboards
from boards.scoring.refold import reachable_standings, refold_as_shown
from boards.scoring.tally import Tally, Wanted, changed_profiles, changed_standings
from pubsub.log import Positions
from storage.ledger.reading import Ledger
from storage.rankings import state as fields
from storage.rankings.generations import Generation, Lane
from storage.rankings.shard import READ, Batch, Shard, as_state
from storage.rankings.standings import SEPARATOR, ask_tally, entries_of
from workers.stores import Progress
from workers.verify.differences import Difference, compare
from workers.verify.positions import RulingsAt, until

RECHECKS = 2


class LaneCheck:
    def __init__(self, ledger: Ledger, rulings: RulingsAt, lane: Lane, generation: Generation) -> None:
        self._ledger = ledger
        self._rulings = rulings
        self._lane = lane
        self._generation = generation

    async def settled(self) -> Positions:
        return fields.by_partition(await self._generation.states(), fields.SETTLED)

    async def check(self, players: list[str], also: Leaderboard | None = None) -> list[Difference]:
        """A difference may be a correction that is on its way, so it counts only if it outlasts that."""
        found = []
        for shard in self._generation.shards:
            suspects = [player for player in players if self._generation.home_of(player) is shard]
            differences: list[Difference] = []
            for _ in range(1 + RECHECKS):
                if suspects:
                    differences, positions = await self._check_shard(shard, suspects, also)
                    if suspects := list({difference.player_id for difference in differences}):
                        await until("apply", self.settled, positions)
            found += differences
        return found

    async def strays(self, progress: Progress) -> AsyncIterator[Difference]:
        """Entries of rankings that no standing accounts for, and standings that no result in the ledger can explain."""
        for shard, state in zip(self._generation.shards, await self._generation.states(), strict=True):
            for leaderboard in await self._leaderboards(shard, state):
                key = shard.leaderboard_key(leaderboard.name)
                for split in [b"", *await shard.ask({}, "ZRANGE", key + b"s", 0, -1)]:
                    cursor = None
                    while cursor != b"0":
                        cursor, words = await shard.ask({}, "ZSCAN", key + b"r" + split, cursor or 0, "COUNT", 500)
                        players = [member.rpartition(SEPARATOR)[2].decode(errors="replace") for member in words[::2]]
                        for player in await self._unaccounted(shard, leaderboard, split, players, words[::2]):
                            yield Difference(
                                "Redis", player, f"has a stray entry in {leaderboard.name} {split.decode()}"
                            )
                        if not split:
                            explained = await self._reachable(players)
                            unexplained = list(set(players).difference(explained.get(leaderboard, ())))
                            for difference in await self.check(unexplained, leaderboard):
                                yield difference
                        progress("Looking for stray entries", len(players), None)

    async def _reachable(self, players: list[str]) -> Wanted:
        return reachable_standings(self._lane.boards, await self._ledger.histories(players))

    async def _check_shard(
        self, shard: Shard, players: list[str], also: Leaderboard | None
    ) -> tuple[list[Difference], Positions]:
        wanted = {**await self._reachable(players), **({also: players} if also else {})}
        stored, (words,) = await self._read(shard, wanted, players, [("HGETALL", shard.state_key)])
        own = fields.by_partition([as_state(words)], fields.POSITION)
        await until("ledger", self._ledger.positions, own)
        positions = dict.fromkeys(range(self._generation.layout.partitions), 0) | own
        expected = Tally()
        for player, history in (await self._ledger.histories(players, positions)).items():
            rulings = await self._rulings.of(player, positions, self._lane.name)
            refold_as_shown(self._lane.boards, rulings, player, history, expected)
        finals = await shard.finals({})
        stored.drop(finals)
        expected.drop(finals)
        return compare("Redis", stored, expected) + await self._missing(shard, stored, players), own

    async def _missing(self, shard: Shard, stored: Tally, players: list[str]) -> list[Difference]:
        """Standings that are right but absent from a ranking. One that has moved since it was read is no such case."""
        asked = [
            (leaderboard, split, player, key)
            for leaderboard, standings in stored.standings.items()
            for split, keys in entries_of(leaderboard, stored, standings).items()
            for player, key in keys.items()
        ]
        commands = [
            ("ZSCORE", shard.leaderboard_key(leaderboard.name) + b"r" + split.encode(), _member(key, player))
            for leaderboard, split, player, key in asked
        ]
        wanted = {leaderboard: list(standings) for leaderboard, standings in stored.standings.items()}
        now, scores = await self._read(shard, wanted, players, commands)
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
            shard, {leaderboard: players}, players, [("ZSCORE", ranking, each) for each in members]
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
        self, shard: Shard, wanted: Wanted, players: list[str], commands: list[Any]
    ) -> tuple[Tally, list[Any]]:
        """Standings and the replies to some commands, as of one moment."""
        batch, noted = Batch(), {fields.NOTED + each.name: "1" for each in wanted}
        for command in commands:
            batch.add(*command)
        tally_of = ask_tally(batch, shard, noted, wanted, players)
        replies = await shard.run(READ, batch, {})
        return tally_of(replies), replies[: len(commands)]

    async def _leaderboards(self, shard: Shard, state: fields.State) -> list[Leaderboard]:
        names = fields.named(state, fields.VERSION).keys() - await shard.finals({})
        return find_leaderboards(self._lane.boards, names)


def _member(key: bytes | int, player_id: str) -> bytes:
    return (key + SEPARATOR if isinstance(key, bytes) else b"") + player_id.encode()
