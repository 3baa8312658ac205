"""What every worker works with."""

from collections.abc import Callable
from dataclasses import dataclass

from boards.board import Boards
from pubsub.log import ScoreLog
from storage.postgres import Postgres
from storage.redis_server import RedisServer
from workers.policy import Policy

Progress = Callable[[str, int, int | None], None]  # a step, how much more of it is done, and roughly its size


@dataclass(frozen=True)
class Stores:
    boards: Boards
    log: ScoreLog
    redis: RedisServer
    postgres: Postgres
    policy: Policy
