"""The one interface through which rankings are read: from Redis, from the ledger's totals, or from its finals."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from typing import Any

from boards.definitions.leaderboards import Leaderboard
from boards.scoring.order import Order, byte_order
from storage.pages import Page, RangeQuery

# A read without I/O: it yields range queries, is sent their pages in the same order, and returns the page that was
# wanted.
Plan = Generator[list[RangeQuery], list[Any], Page | None]


class Source(ABC):
    """A store of rankings. Unless it says otherwise it has one shard, and its order keys are bytes."""

    shard_count = 1

    def home_of(self, player_id: str) -> int:
        """The shard that has a player."""
        return 0

    def order_of(self, leaderboard: Leaderboard) -> Order:
        return byte_order(leaderboard)

    @abstractmethod
    async def answer(self, queries: list[RangeQuery]) -> list[Page | None]:
        """A page for each query, with the ranks within its shard. None for a player who is not there."""

    @abstractmethod
    async def splits(self, leaderboard: Leaderboard) -> set[str]:
        """Those that have players, such as "country=FR"."""

    async def read(self, plans: Sequence[Plan]) -> list[Page | None]:
        """Runs plans side by side, so that each round of all of them is one call to the store."""
        pages: list[Page | None] = [None] * len(plans)
        replies: dict[int, Any] = dict.fromkeys(range(len(plans)))  # what each unfinished plan is sent next
        while replies:
            queries: list[RangeQuery] = []
            shares = {}
            for number, reply in replies.items():
                try:
                    more = plans[number].send(reply)
                except StopIteration as finished:
                    pages[number] = finished.value
                else:
                    shares[number] = slice(len(queries), len(queries) + len(more))
                    queries += more
            answers = await self.answer(queries) if queries else []
            replies = {number: answers[share] for number, share in shares.items()}
        return pages
