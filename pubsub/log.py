"""The score log: numbered partitions of messages, each message holding many records."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

# A log's offsets start at its creation time in seconds, shifted by this. So they keep rising even when a lost log is
# replaced, and no stored position is ever mistaken for a place in another log.
ORIGIN_SHIFT = 18
APPEND_TIMEOUT_S = 5.0

Positions = dict[int, int]  # partition: the offset of the next message


class LogInfo(NamedTuple):
    partitions: int
    origin: int


class Delivery(NamedTuple):
    partition: int
    offset: int
    data: bytes


class Gap(Exception):
    """The log does not hold the position that was asked for. Skipping ahead would lose results."""

    def __init__(self, partition: int) -> None:
        super().__init__(f"partition {partition} of the score log no longer holds the next record to be read")


class LogReader(Protocol):
    async def assigned(self) -> set[int]:
        """The partitions that are this reader's for now. Only a position check at commit makes that certain."""

    async def read(self, positions: Mapping[int, int], wait_s: float) -> list[Delivery]:
        """Messages from those positions on, in order within each partition."""


class CatalogReader(Protocol):
    async def read(self) -> list[bytes]:
        """Every entry acknowledged before this call that this reader has not yet given, without waiting for more.

        If the log was replaced or went back, it gives everything again from the start. It can go on after an error.
        """


class ScoreLog(Protocol):
    """Every call raises Unavailable while the log cannot be reached."""

    keep_s: float  # how long messages are kept after every worker has passed them, by default

    async def info(self) -> LogInfo:
        """Creates the log if there is none."""

    async def append(self, messages: list[tuple[int, bytes]]) -> Positions:
        """Returns once all are durable, with the position after them. After an error, any of them may be."""

    async def publish(self, entries: Sequence[bytes]) -> None:
        """Add entries to the catalog, an ordered list that is never trimmed. Returns once they are durable."""

    def catalog_reader(self) -> AbstractAsyncContextManager[CatalogReader]:
        """A reader that starts at the catalog's first entry. Nothing connects before its first read."""

    async def starts(self) -> Positions: ...

    async def ends(self) -> Positions: ...

    def reader(self, group: str | None) -> AbstractAsyncContextManager[LogReader]:
        """The readers of a group share the partitions. Without a group, the reader has them all."""

    async def trim(self, before: Positions) -> None: ...

    async def is_crowded(self) -> bool:
        """Whether it should be trimmed as far as is safe, however recent that is."""

    async def intake_backlog(self) -> int:
        """How many records of the public topic, if there is one, wait for the intake worker."""

    async def close(self) -> None: ...


def reached(positions: Mapping[int, int], target: Mapping[int, int]) -> bool:
    return all(positions.get(partition, -1) >= position for partition, position in target.items())
