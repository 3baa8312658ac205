"""Finding out that the log does not go on from a stored position, and going on after such a loss.

A log goes back when a replica that was behind takes over, or when its files are restored. New messages then get
offsets that were already read, so a position alone proves nothing: the message before it must still have its seal.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from pubsub.log import ORIGIN_SHIFT, Delivery, Gap, Positions, Seals
from pubsub.seals import sealed_at

RECHECK_S = 2.0  # how often a reader checks a position at which nothing arrives


class Bounds(NamedTuple):
    """The positions at which each partition starts and ends."""

    starts: Positions
    ends: Positions


class SealedLog(ABC):
    """What both kinds of log do about gaps, on top of four things that each does its own way."""

    @abstractmethod
    async def bounds(self) -> Bounds: ...

    @abstractmethod
    async def seals_at(self, offsets: Mapping[int, int]) -> Seals:
        """The seal of the message at one offset in each of some partitions."""

    @abstractmethod
    async def first_after(self, partition: int, time_ms: int, end: int) -> int:
        """The offset of the first message that may have been appended after that time, or `end` if none before it."""

    @abstractmethod
    async def renumber(self, partition: int, offset: int, new_offset: int) -> None:
        """Make the partition start at `offset`, and number it from `new_offset` on, for every process."""

    async def gaps(self, positions: Mapping[int, int], seals: Seals) -> set[int]:
        starts, ends = await self.bounds()
        gaps = set()
        last_read = {}
        for partition, position in positions.items():
            if partition not in starts or not starts[partition] <= position <= ends[partition]:
                gaps.add(partition)
            elif position > starts[partition] and seals.get(partition):
                last_read[partition] = position - 1
        if last_read:
            for partition, seal in (await self.seals_at(last_read)).items():
                if seal != seals[partition]:
                    gaps.add(partition)
        return gaps

    async def resume(self, positions: Mapping[int, int], seals: Seals) -> Positions:
        gaps = await self.gaps(positions, seals)
        starts, ends = await self.bounds()
        resumed = {}
        for partition in gaps & starts.keys():
            position = positions[partition]
            if position < starts[partition]:
                resumed[partition] = starts[partition]
                continue
            unread = await self._first_unread(partition, position, seals.get(partition, ""), ends[partition])
            # Other readers may have got further than this position, but not by a whole second's worth of offsets.
            resumed[partition] = max(int(time.time()) << ORIGIN_SHIFT, position + (1 << ORIGIN_SHIFT))
            await self.renumber(partition, max(unread, starts[partition]), resumed[partition])
        return resumed

    async def _first_unread(self, partition: int, position: int, seal: str, end: int) -> int:
        """Where the messages begin that were appended after the log went back.

        They are later than the last one that was read. Where times cannot tell, the answer is 0, since it is better to
        read a message twice than to lose one.
        """
        if not seal or sealed_at(seal) > time.time() * 1000:
            return 0
        offset = await self.first_after(partition, sealed_at(seal), end)
        return offset if offset < position else 0


class Run(NamedTuple):
    """Consecutive messages of one partition, fetched together."""

    deliveries: list[Delivery]
    follows: range  # if the message last read was appended at one of these times, the log cannot have gone back since


class Fetcher(Protocol):
    """The part of a reader that talks to the server."""

    async def assigned(self) -> set[int]: ...

    async def fetch(self, positions: Mapping[int, int], wait_s: float) -> list[Run]:
        """A run for each partition that has news. It may start elsewhere than it was asked to."""


class Checked(NamedTuple):
    """A position that is known to be sound, and until when that is taken on trust."""

    position: int
    seal: str
    until: float


class CheckedReader:
    """A reader that raises Gap rather than pass over a message. While messages keep coming, that costs no request."""

    def __init__(self, log: SealedLog, fetcher: Fetcher) -> None:
        self._log = log
        self._fetcher = fetcher
        self._checked: dict[int, Checked] = {}

    async def assigned(self) -> set[int]:
        return await self._fetcher.assigned()

    async def ends(self) -> Positions:
        return (await self._log.bounds()).ends

    async def read(self, positions: Mapping[int, int], wait_s: float, seals: Seals | None = None) -> list[Delivery]:
        seals = seals or {}
        if not self._trusts(positions, seals):
            await self._check(positions, seals)
        runs = await self._fetcher.fetch(positions, wait_s)

        doubtful = {}
        for run in runs:
            first = run.deliveries[0]
            position, seal = positions[first.partition], seals.get(first.partition)
            if first.offset != position or (seal and sealed_at(seal) not in run.follows):
                doubtful[first.partition] = position
        if doubtful:
            await self._check(doubtful, seals)

        deliveries = []
        for run in runs:
            first, last = run.deliveries[0], run.deliveries[-1]
            if first.offset == positions[first.partition]:
                deliveries += run.deliveries
                self._checked[last.partition] = Checked(last.offset + 1, last.seal, time.monotonic() + RECHECK_S)
        return deliveries

    def _trusts(self, positions: Mapping[int, int], seals: Seals) -> bool:
        now = time.monotonic()
        for partition, position in positions.items():
            checked = self._checked.get(partition)
            if checked is None or checked.position != position or checked.until < now:
                return False
            if seals.get(partition, "") not in ("", checked.seal):
                return False
        return True

    async def _check(self, positions: Mapping[int, int], seals: Seals) -> None:
        for partition in positions:
            self._checked.pop(partition, None)
        gaps = await self._log.gaps(positions, seals)
        if gaps:
            raise Gap(min(gaps))
        until = time.monotonic() + RECHECK_S
        for partition, position in positions.items():
            self._checked[partition] = Checked(position, seals.get(partition, ""), until)
