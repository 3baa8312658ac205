"""What every worker works with."""

from collections.abc import Callable
from dataclasses import dataclass

from boards.definitions.catalog import Catalog
from pubsub.following import CatalogFollower
from pubsub.log import ScoreLog
from storage.ledger.postgres import Postgres
from storage.rankings.generations import Lane
from storage.rankings.server import RedisServer
from workers.policy import Policy

Progress = Callable[[str, int, int | None], None]  # a step, how much more of it is done, and roughly its size


@dataclass(frozen=True)
class Stores:
    follower: CatalogFollower
    log: ScoreLog
    redis: RedisServer
    postgres: Postgres
    policy: Policy

    @property
    def catalog(self) -> Catalog:
        return self.follower.catalog

    @property
    def lanes(self) -> list[Lane]:
        """Those that today's boards need, the live one first."""
        return list(map(Lane, sorted(self.catalog.delays)))
