"""An embedded Redis: for the rankings, or for the score log."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rankcast.runtime.durable import make_folder, write_private
from rankcast.runtime.process import STORE_GRACE_S, Child
from rankcast.runtime.redis_programs import redis_program

SOCKET = "redis.sock"
ONLY_ON_SOCKET = ("--port", "0", "--unixsocket", SOCKET, "--unixsocketperm", "600")


class Tuning(NamedTuple):
    """How a Redis is set up for its job."""

    settings: str  # the first contents of redis.conf
    env: Mapping[str, str] = {}
    flags: Sequence[str] = ()  # settings that hold whatever that file says


RANKINGS = Tuning(
    """\
# Rankings can be rebuilt from the ledger, so a snapshot only shortens a restart. One is taken only at shutdown:
# on a large board it needs a core for seconds, and screens would wait.
save ""
shutdown-on-sigterm save force
stop-writes-on-bgsave-error no
maxmemory-policy noeviction
lazyfree-lazy-user-del yes
loglevel warning
# Huge pages hurt only a server that forks.
disable-thp no
""",
    # A large sorted set is walked all over the memory, and with huge pages few steps wait for an address to be
    # translated. Redis's own jemalloc reads the first name, and a system's the second.
    dict.fromkeys(("JE_MALLOC_CONF", "MALLOC_CONF"), "thp:always" if sys.platform == "linux" else ""),
)

SCORE_LOG = Tuning(
    """\
# A report is on disk before it is answered. When the log is full, reports get 503.
appendonly yes
appendfsync always
save ""
maxmemory 1gb
maxmemory-policy noeviction
loglevel warning
""",
    # A snapshot copies trimmed entries of a stream, so it would bring an erased player back into the file.
    flags=("--aof-use-rdb-preamble", "no"),
)


def redis_server(name: str, folder: Path, tuning: Tuning, socket: Path, env: Mapping[str, str]) -> Child:
    """A server with its files in `folder`. The settings are written once, so that an operator can edit them.

    `socket` is the path by which clients reach the socket in that folder.
    """
    make_folder(folder)
    if not (folder / "redis.conf").exists():
        write_private(folder / "redis.conf", tuning.settings)
    return Child(
        name,
        [redis_program(folder), "redis.conf", *ONLY_ON_SOCKET, *tuning.flags],
        env={**tuning.env, **env},
        cwd=folder,
        log=folder.with_suffix(".log"),
        grace_s=STORE_GRACE_S,
        ready=lambda pid: answers(f"unix://{socket}"),
    )


def answers(url: str) -> bool:
    """False also while the server is loading its data."""
    try:
        with redis.Redis.from_url(url, retry=Retry(NoBackoff(), 0), socket_timeout=1) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
