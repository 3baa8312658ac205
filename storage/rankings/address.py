"""From a URL to clients of one Redis, a Sentinel set or a cluster."""

import random
from typing import Any
from urllib.parse import urlsplit

from redis.asyncio import Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.cluster import LoadBalancingStrategy

from boards.errors import ConfigError

TIMEOUT_S = 3.0
# No retries: a script that timed out may have run, and only its caller knows whether it may run again.
OPTIONS: dict[str, Any] = {
    "protocol": 2,
    "retry": Retry(NoBackoff(), 0),
    "socket_timeout": TIMEOUT_S,
    "socket_connect_timeout": TIMEOUT_S,
    "max_connections": 10_000,
}
SENTINEL_OPTIONS = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}  # leaves time to ask the next one


class RedisAddress:
    """A URL: redis://, rediss://, unix://, or either of the first two with +sentinel or +cluster and several hosts."""

    def __init__(self, url: str, variable: str) -> None:
        try:
            parts = urlsplit(url)
            scheme, _, self.kind = parts.scheme.partition("+")
            if not self.kind:
                parse_url(url)
                self._url = url
                return
            credentials, at, hosts = parts.netloc.rpartition("@")
            parsed = [dict(parse_url(f"{scheme}://{credentials}{at}{host}?{parts.query}")) for host in hosts.split(",")]
        except ValueError:
            raise ConfigError(f"{variable} is not a Redis URL, such as redis://localhost:6379") from None
        self._name = parts.path.strip("/")
        if self.kind not in ("sentinel", "cluster") or (self.kind == "sentinel" and not self._name):
            raise ConfigError(f"{variable}: use redis+cluster://HOST:PORT or redis+sentinel://HOST:PORT/NAME")
        port = 26379 if self.kind == "sentinel" else 6379
        self._hosts: list[Any] = [(each.pop("host", "localhost"), each.pop("port", port)) for each in parsed]
        self._options: dict[str, Any] = OPTIONS | parsed[0]
        self._options["ssl"] = self._options.pop("connection_class", None) is not None
        self._sentinel: Sentinel | None = None

    def client(self, replicas: bool = False) -> Any:
        if self.kind == "cluster":
            return RedisCluster(
                startup_nodes=[ClusterNode(*host) for host in self._hosts],
                require_full_coverage=False,
                load_balancing_strategy=LoadBalancingStrategy.ROUND_ROBIN_REPLICAS if replicas else None,
                **self._options,
            )
        if self.kind == "sentinel":
            self._sentinel = self._sentinel or Sentinel(
                self._hosts, sentinel_kwargs=self._options | SENTINEL_OPTIONS, **self._options
            )
            return (self._sentinel.slave_for if replicas else self._sentinel.master_for)(self._name)
        if replicas:
            raise ConfigError("RANKCAST_READ_FROM_REPLICAS needs a redis+sentinel:// or redis+cluster:// URL")
        return Redis.from_url(self._url, **OPTIONS)

    def any_node(self) -> Any:
        """A client of its own for pub/sub, which every node of a cluster hears."""
        if self.kind != "cluster":
            return self.client()
        host, port = random.choice(self._hosts)
        return Redis(host=host, port=port, **self._options)

    async def close(self) -> None:
        if self.kind == "sentinel" and self._sentinel:
            await self._sentinel.aclose()
