"""Connections to the ledger's database, and its migrations."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import asyncpg

from boards.errors import ConfigError, Refusal, Unavailable
from storage.ledger.queries import FOLDER, SQL, Connection

CONNECT_TIMEOUT_S = 3.0
SNAPSHOT = "ISOLATION LEVEL REPEATABLE READ, READ ONLY"
FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
SESSION = {
    "application_name": "rankcast",
    "jit": "off",  # compiling takes longer than any of these queries
    # Tables grow by millions of rows between two ANALYZEs, and a plan that was made for an empty one would scan them.
    "enable_seqscan": "off",
}


class Postgres:
    """Connects on first use. Every call raises Unavailable while PostgreSQL cannot do it."""

    def __init__(self, url: str, timeout_s: float) -> None:
        self._url = url
        self._timeout_s = timeout_s
        self._pool: asyncpg.Pool[Any] | None = None

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        try:
            self._pool = self._pool or await asyncpg.create_pool(
                self._url,
                min_size=0,
                max_size=8,
                timeout=CONNECT_TIMEOUT_S,
                command_timeout=self._timeout_s,
                reset=_leave_as_it_is,
                init=_configure,
            )
            async with self._pool.acquire(timeout=CONNECT_TIMEOUT_S) as connection:
                try:
                    yield connection
                except BaseException as error:
                    # A rollback would wait on a server that may have stopped; dropping the connection never does.
                    if not isinstance(error, Refusal) or isinstance(error, Unavailable):
                        _drop(connection)
                    raise
        except asyncpg.ClientConfigurationError:
            raise ConfigError("RANKCAST_POSTGRES_URL is not a URL such as postgresql://USER@HOST/DATABASE") from None
        except asyncpg.UndefinedTableError as error:
            raise Unavailable("PostgreSQL has no ledger yet; start `rankcast worker ledger`") from error
        except FAILURES as error:
            raise Unavailable(f"PostgreSQL cannot serve the ledger ({type(error).__name__})") from error

    @asynccontextmanager
    async def transaction(self, mode: str = "") -> AsyncIterator[Connection]:
        async with self.connection() as connection, transaction(connection, mode):
            yield connection

    async def migrate(self) -> None:
        steps = {int(step.name[:4]): step for step in (FOLDER / "migrations").iterdir()}
        async with self.transaction() as connection:
            await connection.execute(SQL["prepare_migrations"])
            version = await connection.fetchval(SQL["schema_version"])
            if version > max(steps):
                raise ConfigError(f"the ledger has schema {version}, from a newer Rankcast; upgrade this one")
            for number in range(version + 1, max(steps) + 1):
                await connection.execute(steps[number].read_text())
                await connection.execute(SQL["note_migration"], number)

    async def close(self) -> None:
        if self._pool:
            try:
                await asyncio.wait_for(self._pool.close(), 1)
            except (TimeoutError, *FAILURES):
                self._pool.terminate()


@asynccontextmanager
async def transaction(connection: Connection, mode: str = "") -> AsyncIterator[None]:
    await connection.execute(f"BEGIN {mode}")
    try:
        yield
    except BaseException:
        _drop(connection)
        raise
    await connection.execute("COMMIT")


def _drop(connection: Connection) -> None:
    try:
        connection.terminate()
    except asyncpg.InterfaceError:  # it has already left the pool
        return


async def _configure(connection: Any) -> None:
    await connection.execute("".join(f"SET {name} = '{value}';" for name, value in SESSION.items()))


async def _leave_as_it_is(connection: Any) -> None:
    """Spares a round trip on every release. No session state outlives a block, or the connection is dropped."""
