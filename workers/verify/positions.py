"""Waiting for a position in the log, and knowing the rulings as they stood there."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from boards.changes.rulings import Rulings
from boards.errors import Unavailable
from boards.records import INDEX_BITS, home_partition
from pubsub.log import Positions, reached
from storage.ledger.reading import Ledger

STALL_S = 20.0  # without progress, after which a worker is taken not to be running


async def until(worker: str, read: Callable[[], Awaitable[Positions]], target: Positions) -> None:
    last, deadline = None, 0.0
    while not reached(positions := await read(), target):
        if positions != last:
            last, deadline = positions, time.monotonic() + STALL_S
        elif time.monotonic() > deadline:
            raise Unavailable(f"the {worker} worker is not catching up with the score log; see that it is running")
        await asyncio.sleep(0.05)


class RulingsAt:
    """Each partition's rulings at a position, reading only the markers that are new since the last call."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._known: dict[tuple[str, int], tuple[int, Rulings]] = {}

    async def of(self, player_id: str, positions: Positions, reader: str = "") -> Rulings:
        partition = home_partition(player_id, len(positions))
        position, (start, rulings) = positions[partition], self._known.get((reader, partition), (0, Rulings()))
        if position != start:
            start, rulings = (0, Rulings()) if position < start else (start, rulings)
            for seq, marker in await self._ledger.markers(partition, start << INDEX_BITS, position << INDEX_BITS):
                rulings.add(seq, marker)
            self._known[reader, partition] = position, rulings
        return rulings
