"""Commands and scripts on the Redis that holds the rankings."""

import asyncio
import hashlib
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any, NamedTuple

import hiredis
import msgpack
from redis.exceptions import NoScriptError, OutOfMemoryError

from boards.errors import ConfigError, Unavailable
from pubsub.redis_calls import FAILURES, TIMEOUT_S, deadline, explain, refusing_misconfiguration, require_fit
from storage.rankings.address import RedisAddress

NAME = "the rankings' Redis"
KEYS_PER_SCAN = 2000
UNLINK_TIMEOUT_S = 10.0  # on a cluster, the keys of each slot take a command of their own

# Lua's cmsgpack knows no binary type. It reads every number as a double, so an integer must fit 53 bits.
_pack = msgpack.Packer(use_bin_type=False).pack


class Script:
    """A file of the lua folder, with the flags that Redis runs it under."""

    def __init__(self, name: str, flags: str) -> None:
        self.source = f"#!lua flags={flags}\n" + (files("storage.rankings") / "lua" / f"{name}.lua").read_text()
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()
        self.by_hash, self.by_source = ("EVALSHA_RO", "EVAL_RO") if flags == "no-writes" else ("EVALSHA", "EVAL")


class Route(NamedTuple):
    """What decides the node that a script goes to."""

    hash_tag: bytes  # empty unless Redis is a cluster
    replica: bool


class RedisServer:
    """The rankings' Redis, in any layout. Every call raises Unavailable while Redis cannot do it."""

    def __init__(self, address: RedisAddress, read_from_replicas: bool = False, timeout_s: float = TIMEOUT_S) -> None:
        self.address = address
        self.has_replicas = read_from_replicas
        self._clustered = address.kind == "cluster"
        self._timeout_s = timeout_s
        self._primary = address.client()
        self._replicas = address.client(replicas=True) if read_from_replicas else None
        self._idle: defaultdict[Route, deque[Any]] = defaultdict(deque)

    async def check(self) -> None:
        """Raise ConfigError if the server cannot keep rankings. On a cluster, one node stands for all."""
        with refusing_misconfiguration():
            async with _reachable(TIMEOUT_S):
                info = await self._primary.execute_command("INFO")
        require_fit(NAME, info, self._clustered)
        if _evicts(info):
            raise ConfigError("Redis would evict rankings when it is full; set its maxmemory-policy to noeviction")

    async def call(self, *command: Any) -> Any:
        """Run one command on the primary."""
        async with _reachable(self._timeout_s):
            return await self._primary.execute_command(*command)

    async def run(self, script: Script, key: bytes, args: list[Any], replica: bool = False) -> Any:
        """Run a script on the node that has `key`.

        Scripts are nearly all of the traffic, so they go straight to a connection, past redis-py's command path. The
        arguments travel as one MessagePack list, which costs both ends a fraction of what separate words do.
        """
        packed = _pack(args)
        route = Route(_hash_tag(key) if self._clustered else b"", replica)
        idle = self._idle[route]
        connection = None
        try:
            async with asyncio.timeout(self._timeout_s):
                connection = idle.popleft() if idle else await self._connect(key, replica)
                try:
                    reply = await _exchange(connection, (script.by_hash, script.sha, 1, key, packed))
                except NoScriptError:
                    reply = await _exchange(connection, (script.by_source, script.source, 1, key, packed))
        except BaseException as error:
            # Whatever went wrong, the node may no longer be the right one, and new connections find out.
            if connection:
                self._idle[route].append(connection)
            await self._disconnect(route)
            if isinstance(error, FAILURES):
                raise _unavailable(error) from error
            raise
        self._idle[route].append(connection)
        return reply

    async def evicts(self) -> bool:
        """Whether Redis would drop keys when it is full."""
        return _evicts(await self.call("INFO", "memory"))

    async def primaries(self) -> int:
        if not self._clustered:
            return 1
        await self.call("EXISTS", "rc1")  # makes the client learn the cluster
        return len(self._primary.get_primaries())

    async def scan(self, prefix: bytes) -> AsyncIterator[list[bytes]]:
        """The keys that start with a prefix, some at a time."""
        pattern = b"".join(b"\\%c" % byte for byte in prefix) + b"*"
        await self.primaries()
        targets = [{"target_nodes": node} for node in self._primary.get_primaries()] if self._clustered else [{}]
        for target in targets:
            cursor = 0
            while True:
                async with _reachable(TIMEOUT_S):
                    cursor, keys = await self._primary.scan(cursor, pattern, KEYS_PER_SCAN, **target)
                if self._clustered:
                    (cursor,) = cursor.values()
                if keys:
                    yield keys
                if not cursor:
                    break

    async def unlink(self, keys: list[bytes]) -> None:
        if keys:
            async with _reachable(UNLINK_TIMEOUT_S):
                await self._primary.unlink(*keys)

    async def unlink_all(self, prefix: bytes) -> None:
        async for keys in self.scan(prefix):
            await self.unlink(keys)

    async def close(self) -> None:
        for route in list(self._idle):
            await self._disconnect(route)
        await self._primary.aclose()
        if self._replicas:
            await self._replicas.aclose()
        await self.address.close()

    async def _connect(self, key: bytes, replica: bool) -> Any:
        """Open a connection outside the client's pool, to the node that has `key` now."""
        client = self._replicas if replica and self._replicas else self._primary
        async with deadline(self._timeout_s):
            if self._clustered:
                await client.execute_command("EXISTS", key)  # follows a redirect, and so learns who has the slot
                node = (replica and client.get_node_from_key(key, replica=True)) or client.get_node_from_key(key)
                connection = node.connection_class(**node.connection_kwargs)
            else:
                connection = client.connection_pool.make_connection()
            connection.socket_timeout = None  # the caller times the whole exchange
            await connection.connect()  # only this asks Sentinel for the address
        return connection

    async def _disconnect(self, route: Route) -> None:
        for connection in self._idle.pop(route, ()):
            await connection.disconnect(nowait=True)


async def _exchange(connection: Any, command: tuple[Any, ...]) -> Any:
    await connection.send_packed_command(hiredis.pack_command(command), check_health=False)
    return await connection.read_response()


def _hash_tag(key: bytes) -> bytes:
    return key[key.find(b"{") : key.find(b"}")]


def _evicts(info: dict[str, Any]) -> bool:
    return bool(info.get("maxmemory")) and info.get("maxmemory_policy", "").startswith("allkeys")


@asynccontextmanager
async def _reachable(timeout_s: float) -> AsyncIterator[None]:
    try:
        async with deadline(timeout_s):
            yield
    except FAILURES as error:
        raise _unavailable(error) from error


def _unavailable(error: Exception) -> Unavailable:
    if isinstance(error, OutOfMemoryError):
        return Unavailable("Redis is full: raise its maxmemory, or close old periods; results wait in the score log")
    return explain(NAME, error)
