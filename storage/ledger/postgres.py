"""Connections to the ledger's database, and its migrations."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import asyncpg

from boards.errors import ConfigError, Refusal, Unavailable
from storage.ledger.queries import FOLDER, SQL, Connection
from storage.ledger.url import NOT_A_URL, parse_url

SNAPSHOT = "ISOLATION LEVEL REPEATABLE READ, READ ONLY"
FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
REFUSED_SETTINGS = (asyncpg.UndefinedObjectError, asyncpg.InvalidParameterValueError)
OLDEST_VERSION = 14
ENCODINGS = ("UTF8", "SQL_ASCII")  # the second stores whatever bytes it is given
SESSION = {
    "application_name": "rankcast",
    "jit": "off",  # compiling takes longer than any of these queries
    # Tables grow by millions of rows between two ANALYZEs, and a plan that was made for an empty one would scan them.
    "enable_seqscan": "off",
    "default_transaction_isolation": "read committed",
    # Each role has a time-out of its own. One that suits an application's queries would end every rebuild.
    "statement_timeout": "0",
    "lock_timeout": "0",
}
SESSION_SINCE_17 = {"transaction_timeout": "0"}


class Misconfigured(Unavailable):
    """A failure that waiting is unlikely to end. A role that is starting refuses it, and a running one waits."""


class Postgres:
    """A pool that connects on first use. Every call raises Unavailable while PostgreSQL cannot do it."""

    def __init__(self, url: str, timeout_s: float) -> None:
        self._target = parse_url(url)
        self._timeout_s = timeout_s
        self._pool: asyncpg.Pool[Any] | None = None
        self._checked = False

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        async with self._explained():
            self._pool = self._pool or await asyncpg.create_pool(
                self._target.dsn,
                min_size=0,
                max_size=8,
                command_timeout=self._timeout_s,
                reset=_leave_as_it_is,
                init=_configure,
                **self._target.options,
            )
            async with self._pool.acquire(timeout=self._target.options["timeout"]) as connection:
                try:
                    yield connection
                except BaseException as error:
                    # A rollback would wait on a server that may have stopped; dropping the connection never does.
                    if not isinstance(error, Refusal) or isinstance(error, Unavailable):
                        _drop(connection)
                    raise

    @asynccontextmanager
    async def transaction(self, mode: str = "") -> AsyncIterator[Connection]:
        async with self.connection() as connection, transaction(connection, mode):
            yield connection

    async def check(self) -> None:
        """Raise ConfigError if this database cannot keep the ledger, or refuses the login."""
        try:
            async with self._explained():
                await self._require_fit()
        except Misconfigured as error:
            raise ConfigError(error.message) from None

    async def migrate(self) -> None:
        """Run the numbered files of sql/migrations that the database has not had yet."""
        if not self._checked:
            async with self._explained():
                await self._require_fit()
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
                async with asyncio.timeout(1):
                    await self._pool.close()
            except FAILURES:
                self._pool.terminate()

    async def _require_fit(self) -> None:
        async with AsyncExitStack() as closing:
            connection = await self._connect_once(closing)
            version = connection.get_server_version().major
            if version < OLDEST_VERSION:
                raise ConfigError(f"PostgreSQL is version {version}; Rankcast needs {OLDEST_VERSION} or newer")
            encoding = connection.get_settings().server_encoding
            if encoding not in ENCODINGS:
                raise ConfigError(
                    f"the PostgreSQL database has the encoding {encoding}, which cannot hold every player's name; "
                    "use one made with `CREATE DATABASE NAME ENCODING 'UTF8' TEMPLATE template0`"
                )
            if not await self._has_own_session(connection, closing):
                raise ConfigError(
                    "RANKCAST_POSTGRES_URL leads to a pooler, such as PgBouncer, in transaction or statement mode. "
                    "The ledger's locks last for a session: use pool_mode = session, or connect to PostgreSQL directly"
                )
        self._checked = True

    async def _has_own_session(self, connection: "asyncpg.Connection[Any]", closing: AsyncExitStack) -> bool:
        try:
            if await _backend_pid(connection) == connection.get_server_pid():  # a pooler makes up the id that it gives
                return True
        except (asyncpg.ProtocolViolationError, asyncpg.ConnectionDoesNotExistError) as error:
            if "statement pooling" in f"{error} {error.__cause__}":
                return False
            raise
        return await _keep_their_sessions(connection, await self._connect_once(closing))

    async def _connect_once(self, closing: AsyncExitStack) -> "asyncpg.Connection[Any]":
        """A connection outside the pool that leaves no prepared statement behind."""
        try:
            connection: asyncpg.Connection[Any] = await asyncpg.connect(
                self._target.dsn,
                statement_cache_size=0,
                command_timeout=self._target.options["timeout"],
                **self._target.options,
            )
        except (asyncpg.ClientConfigurationError, *REFUSED_SETTINGS) as error:
            raise ConfigError(f"RANKCAST_POSTGRES_URL cannot be used: {error}") from None
        except FAILURES:
            raise
        except ValueError:  # whose text may quote part of the password
            raise ConfigError(f"{NOT_A_URL}; percent-encode the password") from None
        closing.callback(connection.terminate)
        return connection

    @asynccontextmanager
    async def _explained(self) -> AsyncIterator[None]:
        try:
            yield
        except asyncpg.ClientConfigurationError:
            raise ConfigError(NOT_A_URL) from None
        except FAILURES as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> Unavailable:
        """Say why a call failed. Anyone may be shown the message, so it names no host and no user."""
        if isinstance(error, asyncpg.UndefinedTableError):
            return Unavailable("PostgreSQL has no ledger yet; start `rankcast worker ledger`")
        if isinstance(error, asyncpg.InvalidAuthorizationSpecificationError):
            return Misconfigured("PostgreSQL refused authentication; check the user, the password and pg_hba.conf")
        if isinstance(error, asyncpg.InvalidCatalogNameError):
            return Misconfigured("PostgreSQL has no database of the name in RANKCAST_POSTGRES_URL; create it")
        if isinstance(error, asyncpg.InsufficientPrivilegeError):
            return Misconfigured("PostgreSQL denied this user a right; make it the owner of the database")
        if isinstance(error, ssl.SSLCertVerificationError):
            return Misconfigured(f"PostgreSQL has a certificate that is not trusted; {self._target.certificate_advice}")
        if isinstance(error, ConnectionError) and "rejected SSL upgrade" in str(error):
            return Misconfigured("PostgreSQL does not offer TLS, which RANKCAST_POSTGRES_URL asks for")
        if isinstance(error, asyncpg.ReadOnlySQLTransactionError):
            return Unavailable("PostgreSQL is a standby, or read-only, and takes no writes")
        if isinstance(error, TimeoutError):
            return Unavailable("PostgreSQL did not answer in time")
        if isinstance(error, OSError):
            return Unavailable(f"PostgreSQL cannot be reached ({type(error).__name__})")
        return Unavailable(f"PostgreSQL cannot serve the ledger ({type(error).__name__})")


@asynccontextmanager
async def transaction(connection: Connection, mode: str = "") -> AsyncIterator[None]:
    """A transaction that is undone by dropping its connection."""
    await connection.execute(f"BEGIN {mode}")
    try:
        yield
    except BaseException:
        _drop(connection)
        raise
    await connection.execute("COMMIT")


async def _backend_pid(connection: "asyncpg.Connection[Any]") -> int:
    """The server process that serves a connection now. The transaction keeps a pooler from changing it halfway."""
    await connection.execute("BEGIN")
    pid: int = await connection.fetchval("SELECT pg_backend_pid()")
    await connection.execute("COMMIT")
    return pid


async def _keep_their_sessions(first: "asyncpg.Connection[Any]", second: "asyncpg.Connection[Any]") -> bool:
    """Whether two connections each stay with a server process of their own, as they take turns."""
    first_pids: set[int] = set()
    second_pids: set[int] = set()
    for connection in (first, second, first, first, second, second, first, second):
        pids = first_pids if connection is first else second_pids
        pids.add(await _backend_pid(connection))
    return len(first_pids) == len(second_pids) == 1 and first_pids != second_pids


def _drop(connection: Connection) -> None:
    with suppress(asyncpg.InterfaceError):  # it has already left the pool
        connection.terminate()


async def _configure(connection: Any) -> None:
    settings = SESSION | (SESSION_SINCE_17 if connection.get_server_version().major >= 17 else {})
    await connection.execute("".join(f"SET {name} = '{value}';" for name, value in settings.items()))


async def _leave_as_it_is(connection: Any) -> None:
    """Spares a round trip on every release. No session state outlives a block, or the connection is dropped."""
