"""Chooses a Redis, or a Valkey, that can read the files that an earlier one left in a folder."""

import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from rankcast.runtime.process import POLL_INTERVAL_S
from rankcast.runtime.programs import find_program

MAJORS = range(7, 100)
PACKAGE = "redis-server >=8"
HEAD_BYTES = 64
# A snapshot starts with its format, such as REDIS0012 or VALKEY080, and then names the program that wrote it.
SNAPSHOT_HEAD = re.compile(
    rb"(?P<format>(?:REDIS\d|VALKEY)\d{3}).{2}(?P<maker>redis|valkey)-ver.(?P<version>\d+\.\d+)", re.DOTALL
)
END_OF_SNAPSHOT = b"\xff" + bytes(8)  # a checksum of zero is not checked


def redis_program(folder: Path | None = None) -> Path:
    """A server for the files in `folder`. If none at hand reads them, one like that which wrote them is installed."""
    heads = list(_snapshot_heads(folder)) if folder else []
    if not heads:
        return find_program("redis-server", MAJORS, PACKAGE)
    newest = max(heads, key=lambda head: head["format"])
    package = f"{newest['maker'].decode()}-server >={newest['version'].decode()}"
    return find_program("redis-server", MAJORS, package, suits=lambda program: _reads(program, newest["format"]))


def _snapshot_heads(folder: Path) -> Iterator[re.Match[bytes]]:
    """An append-only file may begin with a snapshot too. The rest of it is commands, which any of them reads."""
    for snapshot in (*folder.glob("dump.rdb"), *folder.glob("appendonlydir/*.base.rdb")):
        with snapshot.open("rb") as file:
            head = SNAPSHOT_HEAD.match(file.read(HEAD_BYTES))
        if head:
            yield head


def _reads(program: Path, snapshot_format: bytes) -> bool:
    """Start the program on an empty snapshot. Versions cannot tell: Redis and Valkey number theirs separately."""
    with tempfile.TemporaryDirectory(prefix="rankcast-") as folder:
        Path(folder, "dump.rdb").write_bytes(snapshot_format + END_OF_SNAPSHOT)
        log = Path(folder, "log")
        log.touch()
        command = [str(program), "--port", "0", "--unixsocket", "socket", "--logfile", log.name]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None:
                    if b"DB loaded from disk" in log.read_bytes():
                        return True
                    time.sleep(POLL_INTERVAL_S)
                return False
            finally:
                server.kill()
