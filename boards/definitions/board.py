"""A board: one named set of rules."""

from decimal import Decimal
from functools import cached_property
from typing import Annotated, Literal, NamedTuple
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from boards.amounts import LARGEST, to_units
from boards.definitions.periods import Window

Split = Literal["country", "group", "team_id"]
MAX_DELAY_S = 1800

# Stored standings depend on these rules; the others can change at any restart.
RANKING_RULES = (
    "windows", "timezone", "scoring", "order", "decimals", "tie_breakers", "ties", "split_by", "max_total", "teams_of",
)  # fmt: skip


class TieBreaker(NamedTuple):
    name: str
    sign: int  # 1 where lower ranks first, so that sign * value always sorts best first
    merge: str  # "sum", "max", "min" or "latest"

    @classmethod
    def parse(cls, rule: str) -> "TieBreaker":
        name, _, merge = rule.removeprefix("-").partition(":")
        return cls(name, 1 if rule[:1] == "-" else -1, merge or "sum")


class Board(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True, cache_hash=True):
    name: str
    title: str
    windows: Annotated[tuple[Window, ...], Meta(min_length=1)] = ("monthly",)
    season: str = "main"
    timezone: str = "UTC"
    scoring: Literal["sum", "best", "latest"] = "sum"
    order: Literal["highest", "lowest"] = "highest"
    decimals: Annotated[int, Meta(ge=0, le=6)] = 0
    tie_breakers: Annotated[tuple[str, ...], Meta(max_length=32)] = ()
    ties: Literal["earliest", "shared", "dense"] = "earliest"
    split_by: tuple[Split, ...] = ()
    min_points: int | Decimal = 0
    max_points: int | Decimal = 1_000_000_000
    max_total: int | Decimal | None = None
    review_above: int | Decimal | None = None
    approximate_beyond: Annotated[int, Meta(ge=1)] | None = None
    delay: Annotated[int, Meta(ge=0, le=MAX_DELAY_S)] = 0
    private: bool = False
    teams_of: str | None = None
    team_boards: tuple[str, ...] = ()  # the boards whose `teams_of` names this one

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @cached_property
    def sign(self) -> int:
        """sign * score sorts best first."""
        return 1 if self.order == "lowest" else -1

    @cached_property
    def breakers(self) -> tuple[TieBreaker, ...]:
        return tuple(map(TieBreaker.parse, self.tie_breakers))

    @cached_property
    def total_limit(self) -> int:
        return LARGEST if self.max_total is None else to_units(self.max_total, self.decimals)

    @cached_property
    def point_range(self) -> tuple[int, int]:
        low, high = to_units(self.min_points, self.decimals), to_units(self.max_points, self.decimals)
        return max(low, -self.total_limit), min(high, self.total_limit)

    @cached_property
    def review_limit(self) -> int:
        return LARGEST if self.review_above is None else to_units(self.review_above, self.decimals)

    @cached_property
    def ranking_rules(self) -> str:
        """Kept beside the standings that were folded under it."""
        rules = {name: getattr(self, name) for name in RANKING_RULES}
        rules["max_total"] = self.max_total and self.total_limit
        rules["approximate_beyond"] = self.approximate_beyond is not None
        return msgspec.json.encode(rules).decode()


Boards = dict[str, Board]  # the first is the default board


def family(boards: Boards, board: Board) -> tuple[str, ...]:
    """The boards that share a delay and a freeze: one that takes reports, and its team boards."""
    source = boards[board.teams_of or board.name]
    return (source.name, *source.team_boards)
