"""Cutting the log into batches."""

import asyncio
import time
from collections import deque
from collections.abc import Mapping

from boards.definitions.periods import now_ms
from boards.records import decode_header
from pubsub.arrivals import Arrivals
from pubsub.log import Delivery, LogReader, Seals
from pubsub.pacing import Pacer
from pubsub.seals import sealed_at

WAIT_S = 0.25  # for a message; a worker looks at its partitions again this often
WATCH_INTERVAL_S = 0.25  # with a delay, how often the log's ends are noted


class Backlog:
    """Messages that have been read and not yet committed. With a delay, each waits here until it is due.

    Under a crowd, batches that are not full start `interval_s` apart. If `eager`, that takes messages queueing up in
    a partition, so that those which a gateway has already gathered are not held a second time.
    """

    def __init__(
        self, reader: LogReader, batch_bytes: int, interval_s: float = 0, delay_s: float = 0, eager: bool = False
    ) -> None:
        self.reader = reader
        self._batch_bytes = batch_bytes
        self._delay_s = delay_s
        self._eager = eager
        self._pacer = Pacer(interval_s)
        self._queues: dict[int, deque[Delivery]] = {}  # none is empty
        self._arrivals = Arrivals()
        self._watch_at = 0.0

    async def next_batch(
        self, positions: Mapping[int, int], seals: Seals | None = None, wait_s: float = WAIT_S
    ) -> list[Delivery]:
        """The messages that follow those positions, or none after a short wait. Raises Gap as a reader does."""
        for partition, queue in list(self._queues.items()):
            if queue[0].offset != positions.get(partition):
                del self._queues[partition]
        for queue in self._queues.values():
            wait_s = min(wait_s, self._due_in_s(queue[0]))

        pause_s = self._pacer.pause_s() if wait_s else 0
        if pause_s:
            await asyncio.sleep(pause_s)
        paused_until_ms = now_ms()
        deliveries = await self._read(positions, seals, max(wait_s - pause_s, 0) if self._queues else wait_s)
        if pause_s and not self._delay_s:  # with a delay, no caller waits for a batch, and every pause pays
            self._pacer.note_pause(quiet_s=(paused_until_ms - _last_appended_ms(deliveries)) / 1000)
        if self._delay_s:
            await self._watch_log()

        batch, full = self._take_due()
        partitions = {delivery.partition for delivery in batch}
        busy = len(batch) > (len(partitions) if self._eager else 0)
        self._pacer.note_batch(time.monotonic(), busy and not full)
        return batch

    async def _read(self, positions: Mapping[int, int], seals: Seals | None, wait_s: float) -> list[Delivery]:
        """Read on in the partitions that have nothing queued."""
        drained = {partition: position for partition, position in positions.items() if partition not in self._queues}
        if not drained and not wait_s:
            return []
        deliveries = await self.reader.read(drained, wait_s, seals)
        for delivery in deliveries:
            self._queues.setdefault(delivery.partition, deque()).append(delivery)
        return deliveries

    async def _watch_log(self) -> None:
        now = time.monotonic()
        if now >= self._watch_at:
            self._arrivals.note_ends(await self.reader.ends(), asked_at=now)
            self._arrivals.forget_before(now - self._delay_s)
            self._watch_at = now + WATCH_INTERVAL_S

    def _take_due(self) -> tuple[list[Delivery], bool]:
        """Take a batch, and say whether it is full. Partitions take turns, so that a flood in one holds up no other."""
        batch = []
        room = self._batch_bytes
        while room > 0:
            due = [queue for queue in self._queues.values() if not self._due_in_s(queue[0])]
            if not due:
                break
            for queue in due:
                delivery = queue.popleft()
                batch.append(delivery)
                room -= len(delivery.data)
                if not queue:
                    del self._queues[delivery.partition]
        return batch, room <= 0

    def _due_in_s(self, delivery: Delivery) -> float:
        if not self._delay_s:
            return 0
        sent_at = decode_header(delivery.data).sent_at
        arrived_at = self._arrivals.arrived_at(delivery.partition, delivery.offset, sent_at)
        return max(arrived_at + self._delay_s - time.monotonic(), 0)


def _last_appended_ms(deliveries: list[Delivery]) -> int:
    last_by_partition = {delivery.partition: delivery for delivery in deliveries}
    return max((sealed_at(delivery.seal) for delivery in last_by_partition.values()), default=0)
