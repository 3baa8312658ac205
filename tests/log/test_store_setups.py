"""Set-ups of Redis and PostgreSQL that people have: each works, or is refused with its real cause."""

import asyncio
import os
import secrets
from contextlib import asynccontextmanager

import pytest

from boards.errors import ConfigError, Unavailable
from pubsub.redis_calls import deadline
from rankcast.runtime.process import Child
from rankcast.runtime.programs import find_program
from storage.ledger.postgres import Postgres
from storage.rankings.address import RedisAddress
from storage.rankings.server import RedisServer
from tests.harness import Process, free_port
from tests.harness.ports import HOST, is_listening
from tests.harness.redis_layouts import on_port
from tests.harness.servers import Postgres as PostgresServer
from tests.harness.servers import query, shared_postgres
from tests.log.logs import score_log


@pytest.fixture
def database():
    """`database(options)` makes one, and returns its name."""
    server, name = shared_postgres().start(), f"test_{secrets.token_hex(6)}"

    def create(options=""):
        query(server.url(), f"CREATE DATABASE {name} {options}")
        return name

    yield create
    query(server.url(), f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@asynccontextmanager
async def checked(store):
    try:
        await store.check()
        yield store
    finally:
        await store.close()


def postgres(url):
    return checked(Postgres(url, 10))


def rankings(url):
    return checked(RedisServer(RedisAddress(url, "RANKCAST_REDIS_URL")))


async def assert_refused(open_store, url, words, error=ConfigError):
    with pytest.raises(error, match=words):
        async with open_store(url):
            pass


async def test_a_postgres_url_may_have_the_parameters_that_libpq_takes(database):
    parameters = (
        "connect_timeout=10&channel_binding=prefer&gssencmode=disable&keepalives=1&keepalives_idle=30"
        "&client_encoding=utf8&application_name=game&target_session_attrs=read-write&options=-c%20work_mem%3D9MB"
    )
    async with postgres(f"{shared_postgres().url(database())}&{parameters}") as ledger:
        await ledger.migrate()
        async with ledger.connection() as connection:
            assert await connection.fetchval("SHOW work_mem") == "9MB"


@pytest.mark.parametrize("parameter", ["gssencmode=require", "connect_timeout=soon", "no_such=1", "sslmode=please"])
async def test_a_postgres_parameter_that_cannot_be_honoured_is_named(parameter):
    await assert_refused(postgres, f"{shared_postgres().start().url()}&{parameter}", parameter.partition("=")[0])


async def test_a_database_that_is_missing_or_latin1_is_refused_and_a_server_that_is_down_is_waited_for(database):
    server = shared_postgres()
    await assert_refused(postgres, server.url("missing"), "no database")
    await assert_refused(postgres, server.url(database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")), "LATIN1")
    await assert_refused(postgres, f"postgresql://{HOST}:{free_port()}/game", "cannot be reached", Unavailable)
    await assert_refused(postgres, f"postgresql://{HOST}:port/game", "not a URL")


async def test_a_statement_timeout_of_the_database_does_not_end_the_ledgers_queries(database):
    server, name = shared_postgres(), database()
    query(server.url(), f"ALTER DATABASE {name} SET statement_timeout = '200ms'")
    async with postgres(server.url(name)) as ledger, ledger.connection() as connection:
        assert await connection.fetchval("SELECT 'done' FROM pg_sleep(0.3)") == "done"


async def test_pgbouncer_works_in_session_mode_and_is_refused_in_the_others(program, folder, run):
    pgbouncer, server, port = program("pgbouncer"), PostgresServer(folder / "postgres"), free_port()
    server.port = free_port()
    with (server.folder / "postgresql.conf").open("a") as settings:
        settings.write(f"listen_addresses = '{HOST}'\nport = {server.port}\n")
    (server.folder / "pg_hba.conf").write_text(f"local all all trust\nhost all all {HOST}/32 trust\n")
    run(server)
    target = f"host={HOST} port={server.port} dbname=postgres user=rankcast"
    pools = "".join(f"{mode} = {target} pool_mode={mode}\n" for mode in ("session", "transaction", "statement"))
    user = f"user = {server.folder.owner()}\n" if os.geteuid() == 0 else ""
    settings = folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n{pools}[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {port}\n"
        f"auth_type = any\nunix_socket_dir =\n{user}"
    )
    command = [pgbouncer, settings]
    run(Process(Child("PgBouncer", command, log=folder / "pgbouncer.log", ready=lambda pid: is_listening(port))))
    async with postgres(f"postgresql://game@{HOST}:{port}/session") as ledger:
        await ledger.migrate()
    for mode in ("transaction", "statement"):
        await assert_refused(postgres, f"postgresql://game@{HOST}:{port}/{mode}", "pool_mode = session")


async def test_sentinels_may_have_the_servers_password_or_their_own_or_none(folder, run):
    primary = run(on_port(folder / "redis", ""))
    primary.call("CONFIG", "SET", "requirepass", "data")
    watching = f"sentinel monitor main {HOST} {primary.port} 1\nsentinel auth-pass main data"
    sentinel = run(on_port(folder / "sentinel", watching, "--sentinel"))
    url = f"redis+sentinel://:data@{HOST}:{sentinel.port}/main"

    async def assert_works(url):
        async with rankings(url) as redis:
            assert await redis.call("ECHO", "here") == b"here"

    await assert_works(f"{url}?sentinel_password=&db=1")
    await assert_refused(rankings, url, "sentinel_password")
    await assert_refused(rankings, sentinel.url, "is a Sentinel")
    await assert_refused(rankings, f"{url}x?sentinel_password=", "no primary", Unavailable)
    sentinel.call("ACL", "SETUSER", "default", ">own", ">data")
    await assert_works(f"{url}?sentinel_password=own")
    await assert_works(url)
    await assert_refused(rankings, f"{url}?sentinel_password=wrong", "sentinel_password")


async def test_redis_is_said_to_be_out_of_reach_only_when_it_is(folder, run):
    server = run(on_port(folder / "redis", "maxmemory 100mb\nmaxmemory-policy allkeys-lru"))
    await assert_refused(rankings, server.url, "noeviction")
    await assert_refused(rankings, server.url.replace("redis:", "redis+cluster:"), "not a cluster")
    await assert_refused(rankings, f"{server.url}?no_such=1", "no_such")
    server.call("CONFIG", "SET", "requirepass", "right")
    for url in (server.url, server.url.replace("//", "//:wrong@")):
        await assert_refused(rankings, url, "refused authentication")
    server.kill()
    await assert_refused(rankings, server.url, "cannot be reached", Unavailable)


async def test_redis_6_is_refused_by_its_version(folder, run):
    server = run(on_port(folder / "redis", "", program=find_program("redis-server", [6], "redis-server 6.2.*")))
    await assert_refused(rankings, server.url, r"version 6\.2.*needs Redis 7")
    async with score_log({"RANKCAST_STREAM_URL": server.url}) as log:
        with pytest.raises(ConfigError, match=r"version 6\.2.*needs Redis 7"):
            await log.info()


async def test_a_cancellation_that_comes_just_as_a_send_ends_is_not_lost():
    sent = asyncio.Event()

    async def call():
        async with deadline():
            await asyncio.wait_for(sent.wait(), 3)  # as redis-py sends
        return "went on"

    task = asyncio.create_task(call())
    await asyncio.sleep(0)
    sent.set()
    await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
