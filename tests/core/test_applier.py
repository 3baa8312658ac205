"""Counting and repairing take turns at an applier's memory, which after a refused commit is ahead of Redis."""

import asyncio

from boards.errors import Unavailable
from storage.rankings.shard import Stale
from workers.apply.applier import Applier


async def test_a_repair_that_was_waiting_behind_a_refused_commit_never_runs():
    applier, repairs = Applier(None, None, None, {}), []

    async def count():
        async with applier.turn():
            await asyncio.sleep(0)
            raise Unavailable("Redis is full")

    async def repair():
        async with applier.turn():
            repairs.append("made")

    await repair()
    outcomes = await asyncio.gather(count(), repair(), return_exceptions=True)
    assert ([type(outcome) for outcome in outcomes], repairs) == ([Unavailable, Stale], ["made"])
