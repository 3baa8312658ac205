"""Notices: what a commit changed in a shard's state. They are only hints, since Redis may drop any of them."""

import asyncio
import logging
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import msgspec
from redis.asyncio import Redis
from redis.exceptions import RedisClusterException, RedisError

CHANNEL = "rc1:notices"
RETRY_S = 0.5

logger = logging.getLogger(__name__)


class Notice(NamedTuple):
    generation: str
    shard: int
    fields: dict[str, str]


def encode_notice(notice: Notice) -> bytes:
    """The commit script puts its clock and a space before this."""
    return msgspec.json.encode(notice)


class Notices:
    def __init__(self, connect: Callable[[], Redis]) -> None:
        self._connect = connect
        self._decode = msgspec.json.Decoder(Notice).decode
        self._missed = False

    def reconnect(self) -> None:
        """For a listener who sees changes but hears no notices: a connection can die without any sign."""
        self._missed = True

    async def listen(self, hear: Callable[[int, Notice], None]) -> NoReturn:
        while True:
            try:
                async with self._connect() as redis, redis.pubsub(ignore_subscribe_messages=True) as channel:
                    await channel.subscribe(CHANNEL)
                    self._missed = False
                    while not self._missed:
                        if message := await channel.get_message(timeout=1):
                            clock, _, notice = message["data"].partition(b" ")
                            hear(int(clock), self._decode(notice))
            except (RedisError, RedisClusterException, OSError, ValueError) as error:
                logger.debug("notices were interrupted: %r", error)
                await asyncio.sleep(RETRY_S)
