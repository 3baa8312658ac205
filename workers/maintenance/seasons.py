"""The end of a period: closing it, ranking it for good in PostgreSQL, and freeing its room in Redis."""

import logging
from collections import defaultdict
from functools import partial

from boards.changes.drafts import closing
from boards.changes.rulings import Rulings
from boards.definitions.board import Boards
from boards.definitions.leaderboards import Leaderboard, board_of, find_leaderboard
from boards.definitions.periods import now_ms
from boards.records import INDEX_BITS, Audit, Closing, Freeze, Record
from pubsub.log import Positions
from storage.ledger.finals import write_finals
from storage.ledger.outbox import Outbox
from storage.ledger.reading import Ledger, Period
from storage.rankings import state as fields
from storage.rankings.generations import Generation, Lane
from storage.rankings.shard import FREE, Batch, pairs
from storage.rankings.state import State, token
from workers.stores import Stores

logger = logging.getLogger(__name__)


class Seasons:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._rulings: defaultdict[int, Rulings] = defaultdict(Rulings)
        self._read_to: Positions = {}

    async def follow(self, ledger: Ledger, positions: Positions) -> None:
        """Reads the markers that are new since the last call."""
        if any(positions[partition] < position for partition, position in self._read_to.items()):
            self._rulings.clear()
            self._read_to.clear()
        for partition, position in positions.items():
            if (start := self._read_to.get(partition, 0)) < position:
                for seq, marker in await ledger.markers(partition, start << INDEX_BITS, position << INDEX_BITS):
                    if isinstance(marker, Closing | Freeze):
                        self._rulings[partition].add(seq, marker)
                self._read_to[partition] = position

    async def close_due(self, outbox: Outbox, periods: list[Period]) -> None:
        now, boards = now_ms(), self._stores.boards
        for period in periods:
            leaderboard = None if period.is_final else find_leaderboard(boards, period.leaderboard)
            if not leaderboard or not leaderboard.bounds or leaderboard.board.teams_of or self._is_frozen(period):
                continue
            due = max(leaderboard.bounds[1], period.changed_at) + self._stores.policy.close_after_seconds * 1000
            if now > due and not any(leaderboard.name in rulings.closed for rulings in self._rulings.values()):
                await outbox.post_own(partial(_closing_in_time, boards, leaderboard))

    async def finalize(self, ledger: Ledger, periods: list[Period]) -> None:
        """Finals are public, so they wait for a freeze to end and for a delay to pass."""
        for period in periods:
            if period.edition == period.changes or self._is_frozen(period):
                continue
            leaderboard = find_leaderboard(self._stores.boards, period.leaderboard)
            closed = all(period.leaderboard in self._rulings[partition].closed for partition in self._read_to)
            if leaderboard and closed and now_ms() >= period.changed_at + leaderboard.board.delay * 1000:
                await write_finals(ledger.connection, leaderboard, period.changes)

    def _is_frozen(self, period: Period) -> bool:
        return any(board_of(period.leaderboard) in rulings.frozen for rulings in self._rulings.values())


def _closing_in_time(boards: Boards, leaderboard: Leaderboard, revision: int) -> list[Record]:
    line = Audit(revision, now_ms(), "close", leaderboard.board.name, leaderboard.name, "its time was up")
    return [*closing(boards, leaderboard, True, revision), line]


async def retire_finals(generation: Generation, states: list[State], lane: Lane, periods: list[Period]) -> bool:
    """Points a lane's readers to the finals, and deletes those leaderboards. False if one has reopened since."""
    finals = {
        each.leaderboard: str(each.edition)
        for each in periods
        if each.is_final and board_of(each.leaderboard) in lane.boards
    }
    for shard, state in zip(generation.shards, states, strict=True):
        known = await shard.finals({})
        if any(name not in finals and board_of(name) in lane.boards for name in known):
            return False
        if news := dict(finals.items() - known.items()):
            batch = Batch()
            batch.add_all("HSET", shard.finals_key, pairs(news))
            batch.add("HSET", shard.state_key, fields.EPOCH, token())
            await shard.run(FREE, batch, {fields.EPOCH: state[fields.EPOCH]})
        # The version goes last, so that an interrupted deletion is taken up again.
        for name in fields.named(state, fields.VERSION).keys() & finals.keys():
            await generation.server.unlink_all(shard.leaderboard_key(name))
            batch = Batch()
            batch.add("HDEL", shard.state_key, fields.VERSION + name, fields.NOTED + name)
            await shard.run(FREE, batch, {})
            logger.info("%s is final and has left Redis", name)
    return True
