"""What an apply worker keeps in memory for one partition. The fence proves at each commit that it is still true."""

from collections import deque
from typing import NamedTuple

from boards.changes.rulings import Rulings
from boards.records import INDEX_BITS, Closing, Freeze, Marker, Reveal
from pubsub.log import Delivery
from storage.rankings.commits import Commit, RecordKey
from storage.rankings.facts import closed_fact, frozen_fact
from storage.rankings.state import ShardState


class AppliedMessage(NamedTuple):
    delivery: Delivery
    skipped: set[int]  # the seqs of its results that were taken for repeats


class Partition:
    def __init__(self, number: int, state: ShardState, rulings: Rulings) -> None:
        self.number = number
        self.rulings = rulings
        self.position = state.positions[number]
        self.seal = state.seals[number]
        self.settled = state.settled[number]
        cursor = bytes.fromhex(state.cursors[number])
        self.last_repair = RecordKey.unpack(cursor) if cursor else RecordKey(self.settled << INDEX_BITS)
        self.tail: deque[AppliedMessage] = deque()  # the latest; a refold needs those that the ledger lacks
        self._tail_bytes = 0
        # By board, the offset at which a freeze ended. It shows as frozen until the repairs that follow have been made.
        thaws = {board: seq >> INDEX_BITS for board, seq in rulings.thawed.items()}
        self._thawing = {board: offset for board, offset in thaws.items() if offset >= self.settled}
        # By frozen board, the offset of its last hidden change, until the ledger is known to have that.
        self._hidden = dict.fromkeys(rulings.frozen, self.position - 1)

    @property
    def tail_start(self) -> int:
        return self.tail[0].delivery.offset if self.tail else self.position

    def advance(self, commit: Commit, message: AppliedMessage, keep_bytes: int) -> None:
        """Moves past a message, which stays in the tail while that is no larger than `keep_bytes`."""
        self.position, self.seal = message.delivery.offset + 1, message.delivery.seal
        commit.advance(self.number, self.position, self.seal)
        self.tail.append(message)
        self._tail_bytes += len(message.delivery.data)
        while self._tail_bytes > keep_bytes:
            self._drop_oldest()

    def add_marker(self, commit: Commit, seq: int, marker: Marker) -> None:
        """Stores a marker that is news, with the facts that gateways need of it."""
        if not self.rulings.add(seq, marker):
            return
        commit.add_markers(self.number, [(seq, marker)])
        if isinstance(marker, Closing) and self.number == 0:
            commit.set_facts(closed_fact(marker.leaderboards[0], marker.closed))
        elif isinstance(marker, Freeze | Reveal):
            board = marker.boards[0] if isinstance(marker, Freeze) else self.rulings.frozen_board_of(marker)
            if self.rulings.thawed.get(board) == seq:
                self._thawing[board] = seq >> INDEX_BITS
            if board in self.rulings.frozen or board in self._thawing:
                commit.set_facts(frozen_fact(board, self.number, self.rulings.reveal_counts(board)))

    def note_hidden_change(self, board: str, seq: int) -> None:
        self._hidden[board] = seq >> INDEX_BITS

    def settle(self, commit: Commit, horizon: int) -> None:
        """Every repair before this offset is made, and the ledger has everything before it."""
        self.settled, self.last_repair = horizon, RecordKey(horizon << INDEX_BITS)
        commit.settle(self.number, horizon)
        for board, offset in list(self._thawing.items()):
            if offset < horizon:
                del self._thawing[board]
                if board not in self.rulings.frozen:
                    commit.set_facts(frozen_fact(board, self.number, None))
        commit.announce_behind_freeze(self._hidden)
        self._hidden = {board: offset for board, offset in self._hidden.items() if offset >= horizon}

    def drop_tail(self, before: int) -> None:
        while self.tail and self.tail_start < before:
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        self._tail_bytes -= len(self.tail.popleft().delivery.data)
