"""From a URL to clients of one Redis, a Sentinel set or a cluster."""

import random
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from redis.asyncio import ConnectionPool, Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.cluster import LoadBalancingStrategy

from boards.errors import ConfigError
from pubsub.redis_calls import TIMEOUT_S

OPTIONS: dict[str, Any] = {
    "protocol": 2,
    # A script that timed out may have run, and only its caller knows whether it may run again.
    "retry": Retry(NoBackoff(), 0),
    # Callers set a deadline on a whole call. This time-out would cost a task for every send.
    "socket_timeout": None,
    "socket_connect_timeout": TIMEOUT_S,
    "max_connections": 10_000,
}
# A node's time-out makes the client look for its successor.
CLUSTER_OPTIONS: dict[str, Any] = {"socket_timeout": TIMEOUT_S}
SENTINEL_OPTIONS = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5, "db": 0}  # leaves time to ask the next one
SENTINEL_LOGIN = {"sentinel_username": "username", "sentinel_password": "password"}  # parameter of the URL: option
DEFAULT_PORTS = {"sentinel": 26379, "cluster": 6379}


class RedisAddress:
    """A URL: redis://, rediss://, unix://, or either of the first two with +sentinel or +cluster and several hosts.

    `variable` is the setting that it came from, for errors.
    """

    def __init__(self, url: str, variable: str) -> None:
        self._url = url
        self._hosts: list[tuple[str, int]] = []
        self._options = dict(OPTIONS)
        self._sentinel_login: dict[str, str | None] = {}
        self._sentinel: Sentinel | None = None
        try:
            parts = urlsplit(url)
            self.kind = parts.scheme.partition("+")[2]
            self._name = parts.path.strip("/")  # under which Sentinels know the primary
            if not self.kind:
                _check_parameters(url)
            elif self.kind == "cluster" or (self.kind == "sentinel" and self._name):
                self._parse_hosts(parts)
            else:
                raise ConfigError(f"{variable}: use redis+cluster://HOST:PORT or redis+sentinel://HOST:PORT/NAME")
        except ValueError:
            raise ConfigError(f"{variable} is not a Redis URL, such as redis://localhost:6379") from None
        except TypeError as error:
            raise ConfigError(f"{variable} has a parameter that redis-py does not take: {error}") from None

    def client(self, replicas: bool = False) -> Any:
        """A new client of the primaries, or of their replicas."""
        if self.kind == "cluster":
            return RedisCluster(
                startup_nodes=[ClusterNode(host, port) for host, port in self._hosts],
                require_full_coverage=False,
                load_balancing_strategy=LoadBalancingStrategy.ROUND_ROBIN_REPLICAS if replicas else None,
                **(self._options | CLUSTER_OPTIONS),
            )
        if self.kind == "sentinel":
            if self._sentinel is None:
                options = self._options | SENTINEL_OPTIONS | self._sentinel_login
                self._sentinel = Sentinel(self._hosts, sentinel_kwargs=options, **self._options)
            return self._sentinel.slave_for(self._name) if replicas else self._sentinel.master_for(self._name)
        if replicas:
            raise ConfigError("RANKCAST_READ_FROM_REPLICAS needs a redis+sentinel:// or redis+cluster:// URL")
        return Redis.from_url(self._url, **OPTIONS)

    def any_node(self) -> Any:
        """A new client for pub/sub, which every node of a cluster hears."""
        if self.kind != "cluster":
            return self.client()
        host, port = random.choice(self._hosts)
        return Redis(host=host, port=port, **self._options)

    async def close(self) -> None:
        if self._sentinel:
            await self._sentinel.aclose()

    def _parse_hosts(self, parts: SplitResult) -> None:
        """Read a URL with several hosts as one ordinary URL for each."""
        parameters = dict(parse_qsl(parts.query, keep_blank_values=True))
        if parameters.keys() & SENTINEL_LOGIN.keys():  # or else the Sentinels have the servers' login
            for parameter, option in SENTINEL_LOGIN.items():
                self._sentinel_login[option] = parameters.pop(parameter, None) or None
        scheme = parts.scheme.partition("+")[0]
        login, at, hosts = parts.netloc.rpartition("@")
        for host in hosts.split(","):
            url = f"{scheme}://{login}{at}{host}?{urlencode(parameters)}"
            _check_parameters(url)
            options: dict[str, Any] = dict(parse_url(url))
            self._hosts.append((options.pop("host", "localhost"), options.pop("port", DEFAULT_PORTS[self.kind])))
            options["ssl"] = options.pop("connection_class", None) is not None
            self._options |= options


def _check_parameters(url: str) -> None:
    """Raise now what redis-py would raise at the first use of this URL. Nothing connects."""
    pool = ConnectionPool.from_url(url)
    pool.connection_class(**pool.connection_kwargs)
