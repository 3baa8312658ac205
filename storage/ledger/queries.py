"""The named queries of sql/, and the ways to run one.

A list of keys is looked up through LATERAL with a LIMIT, which allows one plan only. With `= ANY` beside another
condition, a plan made while a table was small reads a whole leaderboard for each batch.
"""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeAlias

import asyncpg

from boards.records import decode_record

if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[Any]
else:
    Connection = asyncpg.pool.PoolConnectionProxy

PAGE = 5000  # rows, where many are read
FOLDER = files("storage.ledger") / "sql"
SQL: dict[str, str] = {
    name: query
    for file in FOLDER.iterdir()
    if file.is_file()
    for name, query in re.findall(
        r"^-- name: (\w+)\n(.*?)(?=^-- name: |\Z)", file.read_text(), re.MULTILINE | re.DOTALL
    )
}


class Queries:
    """Runs named queries on one connection. Each subclass has those of one part of the ledger."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    async def _execute(self, name: str, *arguments: object) -> None:
        await self.connection.execute(SQL[name], *arguments)

    async def _value(self, name: str, *arguments: object) -> Any:
        return await self.connection.fetchval(SQL[name], *arguments)

    async def _rows(self, name: str, *arguments: object) -> list[Any]:
        return await self.connection.fetch(SQL[name], *arguments)

    async def _column(self, name: str, *arguments: object) -> list[Any]:
        return [row[0] for row in await self._rows(name, *arguments)]

    async def _records(self, name: str, *arguments: object) -> list[Any]:
        return list(map(decode_record, await self._column(name, *arguments)))

    async def _insert(self, name: str, rows: Sequence[tuple[object, ...]], *first: object) -> int:
        """Sends rows as one array for each column, and returns how many were written."""
        if not rows:
            return 0
        status = await self.connection.execute(SQL[name], *first, *zip(*rows, strict=True))
        return int(status.rpartition(" ")[2])

    async def _stream(self, name: str, *arguments: object, page: int = PAGE) -> AsyncIterator[list[Any]]:
        """A query's rows, some at a time. It needs a transaction."""
        cursor = await self.connection.cursor(SQL[name], *arguments)
        rows = await cursor.fetch(page)
        while rows:
            yield rows
            rows = await cursor.fetch(page) if len(rows) == page else []

    @asynccontextmanager
    async def _session_lock(self, name: str) -> AsyncIterator[bool]:
        """Tries the query `lock_NAME`. An error drops the connection, and the lock with it."""
        locked = await self._value(f"lock_{name}")
        yield locked
        if locked:
            await self._execute(f"unlock_{name}")

    async def _copy(self, table: str, columns: str, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            await self.connection.copy_records_to_table(table, columns=columns.split(), records=rows)
