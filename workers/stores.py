"""What every worker works with."""

from collections.abc import Callable
from dataclasses import dataclass

from boards.definitions.board import Boards
from pubsub.log import ScoreLog
from storage.ledger.postgres import Postgres
from storage.rankings.server import RedisServer
from workers.policy import Policy

Progress = Callable[[str, int, int | None], None]  # a step, how much more of it is done, and roughly its size


@dataclass(frozen=True)
class Stores:
    boards: Boards
    log: ScoreLog
    redis: RedisServer
    postgres: Postgres
    policy: Policy
