"""How many viewers each gateway has, so that any of them can give the total."""

import time
from typing import NamedTuple

import msgspec

from storage.rankings.server import RedisServer

KEY = "rc2gateways"
INTERVAL_S = 2.0


class Presence(NamedTuple):
    connections: int
    subscriptions: int


async def announce(redis: RedisServer, gateway: str, presence: Presence) -> None:
    await redis.call("HSET", KEY, gateway, msgspec.json.encode((time.time(), presence)))


async def present(redis: RedisServer) -> dict[str, Presence]:
    """Forgets the gateways that have fallen silent."""
    found = {}
    for gateway, text in (await redis.call("HGETALL", KEY)).items():
        at, presence = msgspec.json.decode(text, type=tuple[float, Presence])
        if at > time.time() - 3 * INTERVAL_S:
            found[gateway.decode()] = presence
        else:
            await redis.call("HDEL", KEY, gateway)
    return found
