"""The score log: numbered partitions of messages, each message holding many records."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

# A log's offsets start at its creation time in seconds, shifted by this. So they keep rising even when a lost log is
# replaced, and no stored position is ever mistaken for a place in another log.
ORIGIN_SHIFT = 18
APPEND_TIMEOUT_S = 5.0

Positions = dict[int, int]  # partition: the offset of the next message
Seals = Mapping[int, str]  # partition: the seal of the message before its position; missing or "" if unknown


class LogInfo(NamedTuple):
    """What is fixed when a log is created."""

    partitions: int
    origin: int  # the first offset of every partition


class Delivery(NamedTuple):
    """One message, as a reader gets it.

    Its seal tells it from any other message at that offset. A log that goes back gives the same offsets out again, so
    whoever stores a position stores the seal of the last message with it.
    """

    partition: int
    offset: int
    data: bytes
    seal: str = ""


class Gap(Exception):
    """The log cannot be read on from a position without losing results: it was trimmed, replaced, or went back."""

    def __init__(self, partition: int) -> None:
        super().__init__(f"partition {partition} of the score log does not go on from the last record that was read")
        self.partition = partition


class LogReader(Protocol):
    """Reads messages from positions that its caller keeps."""

    async def assigned(self) -> set[int]:
        """The partitions that are this reader's for now. Only a position check at commit makes that certain."""

    async def read(self, positions: Mapping[int, int], wait_s: float, seals: Seals | None = None) -> list[Delivery]:
        """Messages from those positions on, in order within each partition. Raises Gap, even with nothing to read."""

    async def ends(self) -> Positions:
        """Where the log ends now."""


class CatalogReader(Protocol):
    """Follows the catalog, from its first entry."""

    async def read(self) -> list[bytes]:
        """Every entry acknowledged before this call that this reader has not yet given, without waiting for more.

        If the log was replaced or went back, it gives everything again from the start. It can go on after an error.
        """


class ScoreLog(Protocol):
    """The durable, ordered record of what was reported.

    Every call raises Unavailable while the log cannot do it, and ConfigError if its server could lose messages.
    """

    keep_s: float  # how long messages are kept after every worker has passed them, by default

    async def check(self) -> None:
        """See that the server is fit to keep the log. A refused password is a ConfigError here."""

    async def info(self) -> LogInfo:
        """Describe the log, and create it if there is none."""

    async def append(self, messages: list[tuple[int, bytes]]) -> Positions:
        """Add messages, each to its partition, and return the positions after them once all are durable.

        After an error, any of them may be in the log.
        """

    async def publish(self, entries: Sequence[bytes]) -> None:
        """Add entries to the catalog, an ordered list that is never trimmed. Returns once they are durable."""

    def catalog_reader(self) -> AbstractAsyncContextManager[CatalogReader]:
        """A reader that starts at the catalog's first entry. Nothing connects before its first read."""

    async def starts(self) -> Positions:
        """The position of each partition's oldest message."""

    async def ends(self) -> Positions:
        """The position after each partition's newest message."""

    def reader(self, group: str | None) -> AbstractAsyncContextManager[LogReader]:
        """A reader. Those of a group share the partitions; without a group, the reader has them all."""

    async def gaps(self, positions: Mapping[int, int], seals: Seals) -> set[int]:
        """The partitions that cannot be read on from these positions."""

    async def resume(self, positions: Mapping[int, int], seals: Seals) -> Positions:
        """Accept a loss: return the position to go on from, for each partition that has a gap.

        That position is above the old one, and before every message that was appended since the loss. It becomes the
        partition's start. Calling again with the same arguments gives the same answer.
        """

    async def trim(self, before: Positions) -> None:
        """Delete the messages before these positions."""

    async def compact(self) -> None:
        """Take what was trimmed out of the server's files, where the server does not do so by itself."""

    async def is_crowded(self) -> bool:
        """Whether it should be trimmed as far as is safe, however recent that is."""

    async def intake_backlog(self) -> int:
        """How many records of the public topic, if there is one, wait for the intake worker."""

    async def close(self) -> None: ...


def reached(positions: Mapping[int, int], target: Mapping[int, int]) -> bool:
    """Whether the positions are at or past the target in each of the target's partitions."""
    return all(positions.get(partition, -1) >= position for partition, position in target.items())
