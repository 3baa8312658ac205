"""Listening for notices: what each commit changed in a shard. They are only hints, since Redis may drop any of them."""

import asyncio
import logging
from collections.abc import Callable
from typing import NoReturn

from redis.asyncio import Redis
from redis.exceptions import RedisClusterException, RedisError

from pubsub.redis_calls import deadline

RETRY_S = 0.5

logger = logging.getLogger(__name__)


class Notices:
    """A subscription to one channel that outlasts any connection."""

    def __init__(self, connect: Callable[[], Redis], channel: str) -> None:
        self._connect = connect
        self._channel = channel
        self._missed = False

    def reconnect(self) -> None:
        """For a listener who sees changes but hears no notices: a connection can die without any sign."""
        self._missed = True

    async def listen(self, hear: Callable[[bytes], None]) -> NoReturn:
        while True:
            try:
                async with self._connect() as redis, redis.pubsub(ignore_subscribe_messages=True) as subscription:
                    async with deadline():
                        await subscription.subscribe(self._channel)
                    self._missed = False
                    while not self._missed:
                        async with deadline():
                            message = await subscription.get_message(timeout=1)
                        if message:
                            hear(message["data"])
            except (RedisError, RedisClusterException, OSError, ValueError) as error:
                logger.debug("notices were interrupted: %r", error)
                await asyncio.sleep(RETRY_S)
