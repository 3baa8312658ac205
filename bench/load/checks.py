"""What a right answer looks like, and how a wrong one ends the run."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Generic, TypeVar

import msgspec
import uvloop

T = TypeVar("T")

TOP = 10
AROUND = 5


class CheckFailed(Exception):
    """The service answered wrongly, or not at all, so the figures would mean nothing."""


class Row(msgspec.Struct, gc=False):
    rank: int
    player_id: str
    name: str
    score: int


class PlayerView(Row, gc=False):
    above: list[Row]
    below: list[Row]


class Message(msgspec.Struct, Generic[T], gc=False):
    type: str
    data: T | None = None


def require(holds: object, problem: str, evidence: object = "") -> None:
    if not holds:
        raise CheckFailed(f"{problem}: {str(evidence)[:600]}")


def check_order(rows: Sequence[Row], rank: int) -> None:
    score = rows[0].score
    for row in rows:
        if row.rank != rank or row.score > score:
            raise CheckFailed(f"the rows are out of order: {rows}")
        rank, score = rank + 1, row.score


def check_top(rows: Sequence[Row], leader: str) -> None:
    require(len(rows) == TOP and rows[0].player_id == leader, f"not {TOP} rows led by {leader}", rows)
    check_order(rows, 1)


def check_neighbours(view: PlayerView) -> None:
    require(len(view.above) == min(AROUND, view.rank - 1), "neighbours are missing", view)
    check_order([*view.above, view, *view.below], view.rank - len(view.above))


async def until(condition: Callable[[], object], what: str, timeout_s: float = 120) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        require(time.monotonic() < deadline, f"still waiting after {timeout_s:g} s", what)
        await asyncio.sleep(0.01)


def run_checked(scenario: Coroutine[Any, Any, T]) -> T:
    """Checks run in callbacks, where the event loop would only log an exception. Here the first one ends the run."""
    failures: list[BaseException] = []

    async def main() -> T:
        task = asyncio.create_task(scenario)

        def fail(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
            failures.append(context.get("exception") or CheckFailed(context["message"]))
            task.cancel()

        asyncio.get_running_loop().set_exception_handler(fail)
        try:
            return await task
        finally:
            if failures:
                raise failures[0] from None

    return uvloop.run(main())
