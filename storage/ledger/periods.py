"""The periods that have had results: when each is due to close, and which closed ones are waiting to be ranked."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from boards.definitions.leaderboards import Leaderboard
from storage.ledger.queries import Queries

LAST_CHARACTER = "\U0010ffff" * 33  # sorts after every period


class Period(NamedTuple):
    leaderboard: str  # its key
    began_at: int  # when its first result came
    changed_at: int  # when it last changed, if that was after its end


class KeyRange(NamedTuple):
    """The first and the last key that some leaderboards can have."""

    first: str = ""
    last: str = LAST_CHARACTER

    @classmethod
    def of_board(cls, board: str) -> "KeyRange":
        return cls(f"{board}:", f"{board}:{LAST_CHARACTER}")


class Periods(Queries):
    async def touch(self, leaderboards: Iterable[Leaderboard], now_ms: int) -> None:
        """Notes that these have changed. That rewrites a row only for a period that has ended."""
        running: dict[str, int | None] = {}
        ended: dict[str, int | None] = {}
        for leaderboard in leaderboards:
            ends_at = leaderboard.bounds and leaderboard.bounds[1]
            (ended if ends_at is not None and ends_at <= now_ms else running)[leaderboard.key] = ends_at
        await self._insert("add_periods", list(running.items()), now_ms)
        await self._insert("touch_ended_periods", list(ended.items()), now_ms)

    async def to_check(self, now_ms: int, limit: int) -> list[Period]:
        """Some that may be due to close."""
        return list(map(Period._make, await self._rows("periods_to_check", now_ms, limit)))

    async def check_at(self, times: Mapping[Period, int | None]) -> None:
        """Sets when to look at each of these again, unless it has changed meanwhile. None is for never."""
        await self._insert(
            "check_period_at", [(period.leaderboard, period.changed_at, times[period]) for period in times]
        )

    async def check_again(self, keys: KeyRange) -> None:
        """Has open periods looked at anew, since the time after which they close may have changed."""
        await self._execute("check_periods_again", *keys)

    async def within(self, keys: KeyRange) -> list[Period]:
        return list(map(Period._make, await self._rows("periods_between", *keys)))

    async def named(self, leaderboards: Collection[str]) -> list[Period]:
        return list(map(Period._make, await self._rows("periods_named", list(leaderboards))))

    async def delete(self, keys: KeyRange) -> None:
        await self._execute("delete_periods", *keys)

    async def delete_if_empty(self, leaderboard: Leaderboard) -> None:
        await self._execute("delete_period_if_empty", leaderboard.key, leaderboard.table)

    async def mark_unranked(self, families: Collection[str], thawed_boards: Collection[str] = ()) -> None:
        """Asks for these closed periods to be ranked, and those that were waiting for these boards' freezes to end."""
        waiting = await self._column("unranked_of_boards", list(thawed_boards)) if thawed_boards else []
        if families or waiting:
            await self._execute("add_unranked", list({*families, *waiting}))

    async def unranked(self, busy: Collection[str], limit: int) -> dict[str, int]:
        """Some periods that wait to be ranked, each with a count of its changes. `busy` are those to skip."""
        return dict(await self._rows("unranked", list(busy), limit))

    async def changes_of(self, families: Collection[str]) -> dict[str, int]:
        return dict(await self._rows("unranked_changes", list(families)))

    async def waiting(self, families: Collection[str]) -> set[str]:
        """Those of these periods that are about to be ranked."""
        return set(await self._column("waiting_periods", list(families)))

    async def mark_ranked(self, changes: Mapping[str, int], frozen: Collection[str]) -> None:
        """Unless they have changed again. Those that were ranked behind a freeze are ranked once more when it ends."""
        await self._insert("finish_unranked", [(family, count, family in frozen) for family, count in changes.items()])
