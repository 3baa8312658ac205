"""Commands and scripts on the Redis that holds the rankings."""

import asyncio
import hashlib
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from importlib.resources import files
from typing import Any

import hiredis
import msgpack
from redis.exceptions import NoScriptError, OutOfMemoryError, RedisClusterException, RedisError

from boards.errors import Unavailable
from storage.rankings.address import TIMEOUT_S, RedisAddress

FAILURES = (RedisError, RedisClusterException, OSError)

# Lua's cmsgpack knows no binary type. It reads every number as a double, so an integer must fit 53 bits.
_pack = msgpack.Packer(use_bin_type=False).pack


class Script:
    def __init__(self, name: str, flags: str) -> None:
        self.source = f"#!lua flags={flags}\n" + (files("storage.rankings") / "lua" / f"{name}.lua").read_text()
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()
        self.by_hash, self.by_source = ("EVALSHA_RO", "EVAL_RO") if flags == "no-writes" else ("EVALSHA", "EVAL")


class RedisServer:
    """Every call raises Unavailable while Redis cannot do it."""

    def __init__(self, address: RedisAddress, read_from_replicas: bool = False, timeout_s: float = TIMEOUT_S) -> None:
        self.address = address
        self._timeout_s = timeout_s
        self.has_replicas = read_from_replicas
        self._primary = address.client()
        self._replicas = address.client(replicas=True) if read_from_replicas else None
        self._idle: defaultdict[tuple[bytes, bool], deque[Any]] = defaultdict(deque)

    async def call(self, *command: Any) -> Any:
        try:
            async with asyncio.timeout(self._timeout_s):
                return await self._primary.execute_command(*command)
        except FAILURES as error:
            raise _unavailable(error) from error

    async def run(self, script: Script, key: bytes, args: list[Any], replica: bool = False) -> Any:
        """Scripts are nearly all of the traffic, so they go straight to a connection, past redis-py's command path.

        The arguments travel as one MessagePack list, which costs both ends a fraction of what separate words do.
        """
        packed = _pack(args)
        node = key[key.find(b"{") :] if self.address.kind == "cluster" else b"", replica
        idle, connection = self._idle[node], None
        try:
            async with asyncio.timeout(self._timeout_s):
                connection = idle.popleft() if idle else await self._connect(key, replica)
                try:
                    reply = await _exchange(connection, (script.by_hash, script.sha, 1, key, packed))
                except NoScriptError:
                    reply = await _exchange(connection, (script.by_source, script.source, 1, key, packed))
        except BaseException as error:
            # Whatever went wrong, the node may no longer be the right one, and new connections find out.
            for each in filter(None, [connection, *self._idle.pop(node, ())]):
                await each.disconnect(nowait=True)
            if isinstance(error, FAILURES):
                raise _unavailable(error) from error
            raise
        self._idle[node].append(connection)
        return reply

    async def _connect(self, key: bytes, replica: bool) -> Any:
        client = self._replicas if replica and self._replicas else self._primary
        if self.address.kind == "cluster":
            await client.execute_command("EXISTS", key)  # follows a redirect, and so learns who has the slot now
            node = (replica and client.get_node_from_key(key, replica=True)) or client.get_node_from_key(key)
            connection = node.connection_class(**node.connection_kwargs)
        else:
            connection = client.connection_pool.make_connection()
        connection.socket_timeout = None  # the caller times the whole exchange
        await connection.connect()  # only this asks Sentinel for the address
        return connection

    async def evicts(self) -> bool:
        """Whether Redis would drop keys when it is full. On a cluster, one node stands for all."""
        memory = await self.call("INFO", "memory")
        return bool(memory.get("maxmemory")) and memory.get("maxmemory_policy", "").startswith("allkeys")

    async def primaries(self) -> int:
        if self.address.kind != "cluster":
            return 1
        await self.call("EXISTS", "rc1")  # makes the client learn the cluster
        return len(self._primary.get_primaries())

    async def scan(self, prefix: bytes) -> AsyncIterator[list[bytes]]:
        """The keys that start with a prefix, some at a time."""
        pattern = b"".join(b"\\%c" % byte for byte in prefix) + b"*"
        keys = []
        try:
            async for key in self._primary.scan_iter(pattern, 2000):
                keys.append(key)
                if len(keys) == 2000:
                    yield keys
                    keys = []
        except FAILURES as error:
            raise _unavailable(error) from error
        if keys:
            yield keys

    async def unlink(self, keys: list[bytes]) -> None:
        try:
            if keys:
                await self._primary.unlink(*keys)
        except FAILURES as error:
            raise _unavailable(error) from error

    async def unlink_all(self, prefix: bytes) -> None:
        async for keys in self.scan(prefix):
            await self.unlink(keys)

    async def close(self) -> None:
        for connection in [connection for idle in self._idle.values() for connection in idle]:
            await connection.disconnect(nowait=True)
        for client in filter(None, (self._primary, self._replicas)):
            await client.aclose()
        await self.address.close()


async def _exchange(connection: Any, command: tuple[Any, ...]) -> Any:
    await connection.send_packed_command(hiredis.pack_command(command), check_health=False)
    return await connection.read_response()


def _unavailable(error: Exception) -> Unavailable:
    if isinstance(error, OutOfMemoryError):
        return Unavailable("Redis is full: raise its maxmemory, or close old periods; results wait in the score log")
    return Unavailable(f"Redis cannot serve the rankings ({type(error).__name__})")
