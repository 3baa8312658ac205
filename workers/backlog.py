"""Cutting the log into batches."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Mapping

from boards.definitions.periods import now_ms
from boards.records import decode_header
from pubsub.log import Delivery, LogReader

WAIT_S = 0.25  # for a message; a worker looks at its partitions again this often


class Backlog:
    """Messages that have been read and not yet committed. With a delay, each waits here until it is due."""

    def __init__(
        self, reader: LogReader, batch_bytes: int, interval_s: float = 0, delay_s: float = 0, eager: bool = False
    ) -> None:
        """A commit costs as much as a hundred results do, so batches that are not full start `interval_s` apart.

        If `eager`, they do so only while messages queue up, and one caller who waits for each result is never held.
        """
        self._eager = eager
        self.reader = reader
        self._batch_bytes = batch_bytes
        self._interval_s = interval_s
        self._delay_ms = delay_s * 1000
        self._queues: defaultdict[int, deque[Delivery]] = defaultdict(deque)
        self._not_before = 0.0

    async def next_batch(self, positions: Mapping[int, int], wait_s: float = WAIT_S) -> list[Delivery]:
        """What follows those positions, or nothing after a short wait."""
        self._queues = defaultdict(
            deque,
            {each: queue for each, queue in self._queues.items() if queue and queue[0].offset == positions.get(each)},
        )
        wait_s = min([wait_s, *(self._due_in_s(queue[0]) for queue in self._queues.values())])
        drained = {partition: position for partition, position in positions.items() if partition not in self._queues}
        if wait_s and (pause := self._not_before - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        if drained or wait_s:
            for delivery in await self.reader.read(drained, wait_s):
                self._queues[delivery.partition].append(delivery)
        batch, room = [], self._batch_bytes
        # Partitions take turns, so that a flood in one holds up no other.
        while room > 0 and (
            due := [queue for queue in self._queues.values() if queue and not self._due_in_s(queue[0])]
        ):
            for queue in due:
                batch.append(queue.popleft())
                room -= len(batch[-1].data)
        busy = len(batch) > (len({delivery.partition for delivery in batch}) if self._eager else 0)
        self._not_before = time.monotonic() + self._interval_s if busy and room > 0 else 0
        return batch

    def _due_in_s(self, delivery: Delivery) -> float:
        if not self._delay_ms:
            return 0
        return max(decode_header(delivery.data).sent_at + self._delay_ms - now_ms(), 0) / 1000
