"""Writing records to the score log. Callers that arrive during one write share the next."""

import asyncio
import time
from collections.abc import Iterator, Sequence

from boards.definitions.periods import now_ms
from boards.errors import ConfigError, Unavailable
from boards.records import FORMAT, MAX_RECORDS, Message, Record, by_partition, encode
from pubsub.log import APPEND_TIMEOUT_S, Positions, ScoreLog
from pubsub.pacing import Pacer

MAX_MESSAGE_BYTES = 512 * 1024  # half of what a Kafka broker takes by default
MAX_WAITING_RECORDS = 100_000
WRITE_INTERVAL_S = 0.02  # under a crowd


class Appender:
    """Gathers the records of many callers into few messages, and has one write under way at a time."""

    def __init__(self, log: ScoreLog) -> None:
        self._log = log
        self._records: list[Record] = []
        self._callers: list[asyncio.Future[Positions]] = []
        self._last_arrival = 0.0
        self._pacer = Pacer(WRITE_INTERVAL_S)
        self._writer: asyncio.Task[None] | None = None

    async def append(self, records: Sequence[Record]) -> Positions:
        """Write records, and return positions that lie after them once they are durable."""
        if len(self._records) > MAX_WAITING_RECORDS:
            raise Unavailable("reports are arriving faster than the score log takes them; send this one again")
        done: asyncio.Future[Positions] = asyncio.get_running_loop().create_future()
        self._records += records
        self._callers.append(done)
        self._last_arrival = time.monotonic()
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_all())
        return await done

    async def _write_all(self) -> None:
        try:
            while self._callers:
                records, self._records = self._records, []
                callers, self._callers = self._callers, []
                started_at = time.monotonic()
                await self._write_for(callers, records)
                self._pacer.note_batch(started_at, busy=len(callers) > 1 or bool(self._callers))
                pause_s = self._pacer.pause_s()
                if pause_s:
                    await asyncio.sleep(pause_s)
                    self._pacer.note_pause(quiet_s=time.monotonic() - self._last_arrival)
        finally:
            self._writer = None

    async def _write_for(self, callers: list[asyncio.Future[Positions]], records: list[Record]) -> None:
        try:
            positions = await self._write(records)
        except Exception as error:
            _fail(callers, error)
        except asyncio.CancelledError:
            _fail(callers, Unavailable("a write to the score log was interrupted; send this again, it will count once"))
            if self._writer and self._writer.cancelling():  # or else a client let out a cancellation of its own
                raise
        else:
            for caller in callers:
                if not caller.cancelled():
                    caller.set_result(positions)

    async def _write(self, records: list[Record]) -> Positions:
        if not records:
            return {}
        try:
            async with asyncio.timeout(APPEND_TIMEOUT_S):
                info = await self._log.info()
                sent_at = now_ms()
                messages = []
                for partition, share in by_partition(records, info.partitions).items():
                    for data in _pack(share, sent_at):
                        messages.append((partition, data))
                return await self._log.append(messages)
        except TimeoutError:
            raise Unavailable("the score log did not answer in time; send this again, it will count once") from None
        except ConfigError as error:
            raise Unavailable(str(error)) from None


def _fail(callers: list[asyncio.Future[Positions]], error: Exception) -> None:
    for caller in callers:
        if not caller.cancelled():
            caller.set_exception(error)


def _pack(records: list[Record], sent_at: int) -> Iterator[bytes]:
    """Encode records as messages, halving them until each is small enough."""
    if not records:
        return
    if len(records) <= MAX_RECORDS:
        data = encode(Message(FORMAT, sent_at, records))
        if len(data) <= MAX_MESSAGE_BYTES or len(records) == 1:
            yield data
            return
    half = len(records) // 2
    yield from _pack(records[:half], sent_at)
    yield from _pack(records[half:], sent_at)
