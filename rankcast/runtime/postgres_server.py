"""An embedded PostgreSQL, for the ledger."""

import os
import pwd
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from rankcast.runtime.durable import rename
from rankcast.runtime.process import STORE_GRACE_S, Account, Child, StartError, is_alive, run_as
from rankcast.runtime.programs import find_program

USER = "rankcast"
OLDEST_MAJOR = 14
PID_FILE = "postmaster.pid"
DEFAULT_PORT = 5432  # nothing listens there, but it is part of the socket's name
SOCKET = f".s.PGSQL.{DEFAULT_PORT}"

INITDB_OPTIONS = (f"--username={USER}", "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C")
SETTINGS = """
# Rankcast. Only the owner of this folder can reach the socket in it.
listen_addresses = ''
unix_socket_directories = '.'
timezone = 'UTC'
# The ledger writes large batches without pause: spread the checkpoints, and keep the indexes in memory.
shared_buffers = {buffers_mb}MB
max_wal_size = 8GB
checkpoint_timeout = 15min
maintenance_work_mem = 256MB
work_mem = 32MB
random_page_cost = 1.1
jit = off
log_checkpoints = off
"""


def postgres_url(socket_folder: Path, database: str = "postgres", port: int = DEFAULT_PORT) -> str:
    return f"postgresql://{USER}@/{database}?host={socket_folder}&port={port}"


@contextmanager
def postgres_server(folder: Path, env: Mapping[str, str], oldest: int = OLDEST_MAJOR) -> Iterator[Child]:
    """A server with its files and its socket in `folder`, which version `oldest` or newer initialises on first use."""
    account = _account(folder)
    if folder.exists():
        major = int((folder / "PG_VERSION").read_text())  # no other major version can open these files
        program = find_program("postgres", [major], f"postgresql {major}.*", account)
        _hand_over(folder, account)
        _ensure_settings(folder)
        _disown_stale_locks(folder)
    else:
        program = find_program("postgres", range(oldest, 100), f"postgresql >={max(oldest, 17)}", account)
        _initialise(folder, program.with_name("initdb"), account, env)
    with _reachable(folder, account) as (path, descriptors):
        yield Child(
            "PostgreSQL",
            [program, "-D", path],
            env=env,
            cwd=Path("/"),
            log=folder.with_suffix(".log"),
            account=account,
            pass_fds=descriptors,
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave
            grace_s=STORE_GRACE_S,
            ready=lambda pid: _is_ready(folder, pid),
        )


def _account(folder: Path) -> Account | None:
    """PostgreSQL refuses to run as root, so root runs it as the owner of its files, or else as `nobody`."""
    if os.geteuid() != 0:
        return None
    if folder.exists() and (status := folder.stat()).st_uid != 0:
        return Account(status.st_uid, status.st_gid)
    nobody = pwd.getpwnam("nobody")
    return Account(nobody.pw_uid, nobody.pw_gid)


def _hand_over(folder: Path, account: Account | None) -> None:
    """Put right the owner and the mode of a folder that is new, or was copied from a backup."""
    if account and folder.stat().st_uid != account.uid:
        for path in (*folder.rglob("*"), folder):
            os.chown(path, *account, follow_symlinks=False)
    folder.chmod(0o700)


@contextmanager
def _reachable(folder: Path, account: Account | None) -> Iterator[tuple[Path, list[int]]]:
    """A path to the folder for that account, and the descriptors that it must inherit.

    The folders above may be closed to it, as /root is. An open descriptor leads past them without opening them up.
    """
    descriptors = Path("/proc/self/fd")
    if account is None or not descriptors.exists():
        yield folder, []
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptors / str(descriptor), [descriptor]
    finally:
        os.close(descriptor)


def _initialise(folder: Path, initdb: Path, account: Account | None, env: Mapping[str, str]) -> None:
    draft = folder.with_suffix(".new")  # renamed when whole, so that an interrupted first start leaves no half
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(exist_ok=True)
    _hand_over(draft, account)
    with _reachable(draft, account) as (path, descriptors):
        done = subprocess.run(
            [initdb, "-D", path, *INITDB_OPTIONS],
            env=env,
            cwd="/",
            pass_fds=descriptors,
            capture_output=True,
            text=True,
            **run_as(account),
        )
    if done.returncode != 0:
        raise StartError(f"PostgreSQL could not make its files in {folder}: {done.stderr.strip()}")
    _ensure_settings(draft)
    rename(draft, folder)


def _ensure_settings(folder: Path) -> None:
    """Add Rankcast's settings to a new folder's, or to those of one that has lost them.

    Without them PostgreSQL would listen on the network.
    """
    with (folder / "postgresql.conf").open("r+b") as file:
        settings = file.read().rstrip(b"\0")  # what a power cut may leave in place of an append
        if not re.search(rb"^\s*unix_socket_directories\b", settings, re.MULTILINE):
            file.seek(len(settings))
            file.write(SETTINGS.format(buffers_mb=_buffers_mb()).encode())
            file.truncate()
            file.flush()
            os.fsync(file.fileno())


def _buffers_mb() -> int:
    """A sixth of the memory. A ledger of millions of players needs gigabytes; a small one touches little of it."""
    memory = psutil.virtual_memory().total
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):  # in a container
        with suppress(OSError, ValueError):
            memory = min(memory, int(Path(limit).read_text()))
    return min(max(memory // 6 >> 20, 128), 8192)


def _disown_stale_locks(folder: Path) -> None:
    """Free the lock files of a server that has gone, or that runs in the folder of which this one is a copy.

    PostgreSQL will not start while the process id in one is in use, if only by a zombie or a stranger. It does accept
    its parent's id. Deleting the file instead would skip its check for backends that are still alive.
    """
    for lock in (folder / PID_FILE, folder / f"{SOCKET}.lock"):
        if not lock.exists():
            continue
        pid, _, rest = lock.read_text(errors="replace").partition("\n")
        pid = pid.removeprefix("-")  # negative in single-user mode
        if not pid.isdecimal():  # cut short by a power cut
            lock.unlink()
        elif not _runs_in(int(pid), folder):
            lock.write_text(f"{os.getpid()}\n{rest}")


def _runs_in(pid: int, folder: Path) -> bool:
    """Whether that process is a PostgreSQL with its files in this folder, which is then its working directory."""
    try:
        process = psutil.Process(pid)
        return is_alive(process) and process.name() == "postgres" and folder.samefile(process.cwd())
    except (psutil.Error, OSError):
        return False


def _is_ready(folder: Path, pid: int) -> bool:
    """The test that `pg_ctl` makes: the lock file begins with the server's id and ends with its state."""
    try:
        words = (folder / PID_FILE).read_text().split()
    except FileNotFoundError:
        return False
    return words[:1] == [str(pid)] and words[-1] == "ready"
