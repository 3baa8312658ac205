"""What an apply worker holds for one partition. The fence proves at each commit that it is still true."""

from collections import deque
from dataclasses import dataclass, field

from boards.changes.rulings import Rulings
from pubsub.log import Delivery


@dataclass
class Partition:
    position: int
    rulings: Rulings
    # The latest messages, each with the seqs that were skipped as repeats. A refold needs those that the ledger lacks.
    tail: deque[tuple[Delivery, set[int]]] = field(default_factory=deque)
    tail_bytes: int = 0

    @property
    def tail_start(self) -> int:
        return self.tail[0][0].offset if self.tail else self.position

    def advance(self, delivery: Delivery, skipped: set[int], keep_bytes: int) -> None:
        self.position = delivery.offset + 1
        self.tail.append((delivery, skipped))
        self.tail_bytes += len(delivery.data)
        while self.tail_bytes > keep_bytes:
            self._drop_oldest()

    def drop_tail(self, before: int) -> None:
        while self.tail and self.tail_start < before:
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        self.tail_bytes -= len(self.tail.popleft()[0].data)


def hit(seq: int, player_id: str) -> bytes:
    """A fingerprint that was already known, as the shard lists it until the ledger has had its say."""
    return seq.to_bytes(8) + player_id.encode()
