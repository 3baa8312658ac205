"""Opening a batch of the log, with every board that it needs."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from boards.definitions.board import StoredBoards
from boards.records import INDEX_BITS, Change, Record, Result, decode_message
from pubsub.following import CatalogFollower
from pubsub.log import Delivery


class OpenedMessage(NamedTuple):
    delivery: Delivery
    sent_at: int
    records: list[Record]

    def numbered(self) -> Iterator[tuple[int, Record]]:
        """Each record with its seq."""
        return enumerate(self.records, self.delivery.offset << INDEX_BITS)


def open_message(delivery: Delivery) -> OpenedMessage:
    message = decode_message(delivery.data)
    return OpenedMessage(delivery, message.sent_at, message.records)


async def open_batch(follower: CatalogFollower, batch: list[Delivery]) -> list[OpenedMessage]:
    """Decodes a batch, in the order of sending as far as each partition's own order allows.

    A definition is published before any record that needs it, so catching up with the catalog here is enough.
    """
    by_partition: defaultdict[int, list[OpenedMessage]] = defaultdict(list)
    for delivery in batch:
        by_partition[delivery.partition].append(open_message(delivery))
    messages = list(heapq.merge(*by_partition.values(), key=lambda message: message.sent_at))
    if any(_may_need_newer_boards(message.records, follower.catalog.stored) for message in messages):
        await follower.catch_up()
    return messages


def _may_need_newer_boards(records: list[Record], boards: StoredBoards) -> bool:
    for record in records:
        if isinstance(record, Result):
            if record.board not in boards:
                return True
        elif isinstance(record, Change):
            return True
    return False
