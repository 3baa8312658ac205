"""Reading the catalog of a score log that is kept in Redis."""

from typing import Any

from redis.asyncio import Redis

from pubsub.stream_server import CATALOG_KEY, reachable

ENTRIES_PER_PAGE = 5000
FIRST_ID = b"-"


class StreamCatalogReader:
    """Gives the entries that are new since its last read.

    Each page starts at the last entry that was given. If that entry is gone, the log was replaced or went back.
    """

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._last: tuple[bytes, dict[bytes, bytes]] | None = None  # an id and its fields, as Redis gives them

    async def read(self) -> list[bytes]:
        entries: list[bytes] = []
        last = self._last
        while True:
            async with reachable():
                page: Any = await self._redis.xrange(CATALOG_KEY, last[0] if last else FIRST_ID, count=ENTRIES_PER_PAGE)
            if last and page[:1] != [last]:
                entries, last = [], None
                continue
            for _, fields in page[1:] if last else page:
                entries.append(fields[b"e"])
            if page:
                last = page[-1]
            if len(page) < ENTRIES_PER_PAGE:
                self._last = last
                return entries
