"""The Redis that keeps a score log: its keys, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis.exceptions import OutOfMemoryError, RedisError

from boards.errors import Unavailable

KEY = "rc1log"
CATALOG_KEY = f"{KEY}:catalog"


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError:
        raise Unavailable("the score log is full; see that the apply and ledger workers are running") from None
    except (RedisError, OSError) as error:
        raise Unavailable(f"the score log's Redis cannot be reached ({type(error).__name__})") from error
