"""Following the log's catalog, and sending records to where they belong: the catalog, or the partitions."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from boards.definitions.board import Board
from boards.definitions.catalog import Catalog
from boards.errors import Unavailable
from boards.records import CatalogRecord, Definition, NamedKey, Record, decode_record, encode
from pubsub.appender import Appender
from pubsub.log import CatalogReader, ScoreLog

POLL_INTERVAL_S = 0.4


class CatalogFollower:
    """Keeps a process's catalog current. Whoever meets a board that it lacks catches up first, and then judges."""

    def __init__(self, log: ScoreLog, reader: CatalogReader) -> None:
        self.catalog = Catalog()
        self.on_change: Callable[[list[Board]], None] = lambda boards: None
        self.on_keys: Callable[[list[NamedKey]], None] = lambda keys: None
        self.appender = Appender(log)
        self._log = log
        self._reader = reader
        self._lock = asyncio.Lock()
        self._reads_begun = 0
        self._last_read = 0  # the number of the last that succeeded

    async def catch_up(self) -> None:
        """Returns with everything that was published before the call. Callers who wait together share one read."""
        begun = self._reads_begun
        async with self._lock:
            if self._last_read > begun:
                return
            self._reads_begun += 1
            entries = await self._reader.read()
            self._last_read = self._reads_begun
            self.take(entries)

    def take(self, entries: list[bytes]) -> None:
        """Takes in entries of the catalog, from the log or from a copy."""
        records = list(map(decode_record, entries))
        self.on_keys([record for record in records if isinstance(record, NamedKey)])
        changed = self.catalog.add(record for record in records if isinstance(record, Definition))
        if changed:
            self.on_change(changed)

    async def run(self) -> NoReturn:
        while True:
            with suppress(Unavailable):
                await self.catch_up()
            await asyncio.sleep(POLL_INTERVAL_S)

    async def send(self, records: Sequence[Record]) -> None:
        """The catalog comes first, so that no worker meets a marker before the definition that it is about."""
        entries = [encode(record) for record in records if isinstance(record, CatalogRecord)]
        if entries:
            await self._log.publish(entries)
            await self.catch_up()
        await self.appender.append([record for record in records if not isinstance(record, CatalogRecord)])
