"""Writing records to the score log. Callers that arrive during one write share the next."""

import asyncio
from collections.abc import Iterator, Sequence

from boards.definitions.periods import now_ms
from boards.errors import Unavailable
from boards.records import FORMAT, MAX_RECORDS, Message, Record, by_partition, encode
from pubsub.log import APPEND_TIMEOUT_S, Positions, ScoreLog

MAX_MESSAGE_BYTES = 512 * 1024  # half of what a Kafka broker takes by default
MAX_WAITING_RECORDS = 100_000
# A write costs as much as a hundred results do, so a busy gateway makes one at most this often.
WRITE_INTERVAL_S = 0.02


class Appender:
    def __init__(self, log: ScoreLog) -> None:
        self._log = log
        self._records: list[Record] = []
        self._callers: list[asyncio.Future[Positions]] = []
        self._writer: asyncio.Task[None] | None = None

    async def append(self, records: Sequence[Record]) -> Positions:
        """Returns once the records are durable, with positions that lie after them."""
        if len(self._records) > MAX_WAITING_RECORDS:
            raise Unavailable("reports are arriving faster than the score log takes them; send this one again")
        self._records += records
        done = asyncio.get_running_loop().create_future()
        self._callers.append(done)
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_all())
        positions: Positions = await done
        return positions

    async def _write_all(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._callers:
            records, callers, self._records, self._callers = self._records, self._callers, [], []
            started = clock()
            outcome = (await asyncio.gather(self._write(records), return_exceptions=True))[0]
            for caller in callers:
                if caller.cancelled():
                    continue
                if isinstance(outcome, BaseException):
                    caller.set_exception(outcome)
                else:
                    caller.set_result(outcome)
            if len(callers) > 1 or self._callers:
                await asyncio.sleep(started + WRITE_INTERVAL_S - clock())
        self._writer = None

    async def _write(self, records: list[Record]) -> Positions:
        try:
            async with asyncio.timeout(APPEND_TIMEOUT_S):
                shares = by_partition(records, (await self._log.info()).partitions)
                sent_at = now_ms()
                messages = [(partition, data) for partition in shares for data in _pack(shares[partition], sent_at)]
                return await self._log.append(messages) if messages else {}
        except TimeoutError:
            raise Unavailable("the score log did not answer in time; send this again, it will count once") from None


def _pack(records: list[Record], sent_at: int) -> Iterator[bytes]:
    if len(records) <= MAX_RECORDS:
        data = encode(Message(FORMAT, sent_at, records))
        if len(data) <= MAX_MESSAGE_BYTES or len(records) == 1:
            if records:
                yield data
            return
    half = len(records) // 2
    yield from _pack(records[:half], sent_at)
    yield from _pack(records[half:], sent_at)
