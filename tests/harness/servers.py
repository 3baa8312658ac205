"""The servers that are slow to start. A test process has one of each, from first use until it exits."""

import asyncio
import atexit
import shutil
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import asyncpg

from rankcast.runtime.embedded import server_environment
from rankcast.runtime.postgres_server import DEFAULT_PORT, postgres_server, postgres_url
from tests.harness.kafka import Broker
from tests.harness.ports import release_ports
from tests.harness.process import Process
from tests.harness.waiting import eventually, run_async

_until_exit = ExitStack()
_until_exit.callback(release_ports)
atexit.register(_until_exit.close)


@contextmanager
def short_folder():
    """A temporary folder whose path leaves room for a Unix socket's name."""
    folder = Path(tempfile.mkdtemp(prefix="rankcast-test-", dir="/tmp"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


class Postgres(Process):
    """The embedded server, with the settings that `serve` gives it."""

    def __init__(self, folder: Path):
        self.folder, self.port = folder, DEFAULT_PORT
        super().__init__(_until_exit.enter_context(postgres_server(folder, server_environment())))

    def url(self, database="postgres"):
        return postgres_url(self.folder, database, self.port)

    def start(self, wait=True):
        super().start(wait)
        if wait:
            eventually(lambda: query(self.url(), "SELECT 1"), ignore=[OSError, asyncpg.PostgresError])
        return self


def query(url, statement, *arguments):
    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            return await asyncio.wait_for(connection.fetch(statement, *arguments), 60)
        finally:
            await connection.close()

    return run_async(fetch())


@cache
def _folder():
    return _until_exit.enter_context(short_folder())


@cache
def shared_postgres():
    server = Postgres(_folder() / "postgres")
    _until_exit.callback(server.stop)
    return server


@cache
def shared_kafka():
    broker = Broker(_folder() / "kafka")
    _until_exit.callback(broker.kill)
    return broker
