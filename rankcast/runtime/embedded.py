"""Runs a server in the data folder for each store that the environment gives no URL for."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from boards.errors import ConfigError
from rankcast.runtime.local import (
    FORMAT_FILE,
    PROCESSES_FILE,
    adopt_folder,
    local_environment,
    prepare_folder,
    read_addresses,
    write_addresses,
)
from rankcast.runtime.postgres_server import OLDEST_MAJOR, postgres_server, postgres_url
from rankcast.runtime.process import Child, StartError, rankcast_command
from rankcast.runtime.redis_server import RANKINGS, SCORE_LOG, SOCKET, redis_server
from rankcast.runtime.supervisor import Supervisor

REDIS, STREAM, POSTGRES = "RANKCAST_REDIS_URL", "RANKCAST_STREAM_URL", "RANKCAST_POSTGRES_URL"
RANKINGS_FOLDER, STREAM_FOLDER, LEDGER_FOLDER = "redis", "stream", "postgres"

# A socket's path has at most 103 bytes on macOS and 107 on Linux, and this leaves room for the longest name in the
# folder. These characters need no quoting in a URL.
SOCKET_FOLDER = re.compile(r"[\w./-]{1,78}", re.ASCII)


class FolderInUse(StartError):
    """Another command is running the folder's servers."""


def missing_stores() -> list[str]:
    needed = [REDIS, POSTGRES] if os.environ.get("RANKCAST_KAFKA") else [REDIS, STREAM, POSTGRES]
    return [variable for variable in needed if not os.environ.get(variable)]


@contextmanager
def stores(folder: Path, workers: Sequence[str] = (), config: Path | None = None) -> Iterator[dict[str, str]]:
    """An environment that reaches every store: through a running `serve`, or through servers started for the while.

    With such servers run the `workers` ("ledger", "apply") that the caller will wait for.
    """
    with ExitStack() as stack:
        if missing := missing_stores():
            if not (folder / FORMAT_FILE).exists():
                raise ConfigError(f"{folder} holds no Rankcast data. Give --data-dir, or set {' and '.join(missing)}.")
            try:
                supervisor = stack.enter_context(claim(folder))
            except FolderInUse:
                pass
            else:
                addresses = stack.enter_context(embedded_servers(folder, supervisor))
                write_addresses(folder, read_addresses(folder) | addresses)
                options = [f"--data-dir={folder}", *([f"--config={config}"] if config else [])]
                supervisor.start([_quiet_worker(kind, options, folder) for kind in workers])
        yield local_environment(folder)


def _quiet_worker(kind: str, options: list[str], folder: Path) -> Child:
    return Child(f"rankcast worker {kind}", rankcast_command("worker", kind, *options), log=folder / "workers.log")


@contextmanager
def claim(folder: Path) -> Iterator[Supervisor]:
    """Take sole charge of a data folder, and end what a killed `serve` left running in it."""
    prepare_folder(folder)
    try:
        lock = FileLock(folder / "lock", mode=0o600).acquire(blocking=False)
    except Timeout:
        raise FolderInUse(
            f"Another rankcast command is using {folder}. Stop it, or choose another --data-dir."
        ) from None
    with lock:
        adopt_folder(folder)
        with Supervisor(folder / PROCESSES_FILE) as supervisor:
            yield supervisor


@contextmanager
def embedded_servers(
    folder: Path, supervisor: Supervisor, ledger: str = LEDGER_FOLDER, oldest_postgres: int = OLDEST_MAJOR
) -> Iterator[dict[str, str]]:
    """Start the missing stores, and give their URLs by variable. They stop with the supervisor."""
    env = server_environment()
    with ExitStack() as stack:
        short = stack.enter_context(_short_path(folder))
        children, urls = [], {}
        for variable, name, part, tuning in (
            (REDIS, "Redis", RANKINGS_FOLDER, RANKINGS),
            (STREAM, "The score log's Redis", STREAM_FOLDER, SCORE_LOG),
        ):
            if variable in missing_stores():
                children.append(redis_server(name, folder / part, tuning, short / part / SOCKET, env))
                urls[variable] = f"unix://{short / part / SOCKET}"
        if POSTGRES in missing_stores():
            children.append(stack.enter_context(postgres_server(folder / ledger, env, oldest_postgres)))
            urls[POSTGRES] = postgres_url(short / ledger)
        stack.callback(supervisor.stop)  # before the link and PostgreSQL's descriptor go
        supervisor.start(children)
        yield urls


def server_environment() -> dict[str, str]:
    """Without Rankcast's keys, and without settings that were meant for another PostgreSQL."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("RANKCAST_", "PG"))}
    return kept | {"LC_ALL": "C"}


@contextmanager
def _short_path(folder: Path) -> Iterator[Path]:
    """The folder itself if its sockets can be reached that way, or else a link to it in a private folder."""
    if SOCKET_FOLDER.fullmatch(str(folder)):
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="rankcast-", dir="/tmp") as private:  # TMPDIR may be long as well
        link = Path(private, "data")
        link.symlink_to(folder)
        yield link
