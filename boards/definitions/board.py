"""A board: one named set of rules, and the names under which its data is stored."""

from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from boards.amounts import LARGEST, to_units
from boards.definitions.periods import Window
from boards.definitions.schedule import Duration, Schedule, Timetable
from boards.leagues.rules import League
from boards.scoring.points import PointsKeys, PointsTable
from boards.scoring.stats import Stat
from boards.scoring.zones import Zone
from boards.tournaments.rules import TieBreak, TournamentRules

Split = Literal["country", "group", "team_id"]
Division = Split | Literal["cohort"]  # a split that callers name, or a league's own
Ties = Literal["earliest", "shared", "dense"]
MAX_DELAY_S = 1800
INCARNATION = "~"  # in the key of a board that was made under the name of a deleted one

# Stored standings depend on these rules, so a change to one ranks the board again. The others take effect at once.
RANKING_RULES = (
    "windows", "timezone", "scoring", "order", "decimals", "tie_breakers", "ties", "split_by", "max_total", "teams_of",
)  # fmt: skip


class Rules(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The keys of a board's definition, as `rankcast.toml` and the API give them."""

    title: str
    windows: Annotated[tuple[Window, ...], Meta(min_length=1)] = ("monthly",)
    season: str = "main"
    timezone: str = "UTC"
    scoring: Literal["sum", "best", "latest", "tournament"] = "sum"
    order: Literal["highest", "lowest"] = "highest"
    decimals: Annotated[int, Meta(ge=0, le=6)] = 0
    tie_breakers: Annotated[tuple[str, ...], Meta(max_length=32)] = ()
    ties: Ties = "earliest"
    split_by: tuple[Split, ...] = ()
    min_points: int | Decimal = 0
    max_points: int | Decimal = 1_000_000_000
    max_total: int | Decimal | None = None
    review_above: int | Decimal | None = None
    approximate_beyond: Annotated[int, Meta(ge=1)] | None = None
    delay: Annotated[int, Meta(ge=0, le=MAX_DELAY_S)] = 0
    private: bool = False
    teams_of: str | None = None
    format: Literal["number", "time"] = "number"
    stats: Annotated[tuple[str, ...], Meta(max_length=32)] = ()
    points: Annotated[PointsKeys, Meta(min_length=1, max_length=33)] | None = None
    zones: Annotated[tuple[Zone, ...], Meta(max_length=32)] = ()
    count_best: Annotated[int, Meta(ge=1)] | None = None
    discard: Annotated[int, Meta(ge=0)] | None = None
    missed_points: int | Decimal | None = None
    match_point: int | Decimal | None = None
    schedule: Schedule | None = None
    close_after: str | None = None
    announce_top: Annotated[int, Meta(ge=1, le=1000)] | None = None
    league: League | None = None


class Board(Rules, frozen=True, kw_only=True, dict=True):
    """A board at one revision: its rules, with a team board's inherited ones filled in, and its place in the stores.

    Its JSON is a stored format.
    """

    name: str
    key: str  # what records and stores call it: the name, unless a deleted board had that name before
    source: str  # the key of the board that takes the reports: its own, unless it is a team board
    team_boards: tuple[str, ...] = ()  # the keys of the boards whose `teams_of` names this one
    given: str = "{}"  # the keys of its definition as they were written, in JSON
    status: Literal["served", "hidden", "deleted"] = "served"  # hidden: it has left the file, and keeps its results
    revision: int = 0
    was_changed: bool = False  # since it was made
    made: int = 0  # orders the boards by age
    made_default: int = 0  # the revision at which it last became the first of the file
    ranking: int = 0  # the revision at which its ranking rules last changed, which names its tables
    first_ranking: int = 0  # the one under which it took its first result; tables of a later one must be filled first
    first_season: str = ""  # where results count that were reported before it had a `named` window
    delay_changed: int = 0  # the revision at which its results had to move to another lane

    def __hash__(self) -> int:
        return hash((self.key, self.revision))  # `points` is a dict, which has no hash

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @cached_property
    def timetable(self) -> Timetable | None:
        return Timetable(self.schedule, self.zone) if self.schedule else None

    def closes_at(self, quiet_since: int) -> int | None:
        """When a period that has ended, and has not changed since this time, closes. None without `close_after`."""
        if self.close_after is None:
            return None
        return Duration.parse(self.close_after).after_ms(quiet_since, self.zone)

    @cached_property
    def divisions(self) -> tuple[Division, ...]:
        """What its leaderboards are also ranked within."""
        return (*self.split_by, "cohort") if self.league else self.split_by

    @cached_property
    def sign(self) -> int:
        """sign * score sorts best first."""
        return 1 if self.order == "lowest" else -1

    @cached_property
    def breakers(self) -> tuple[Stat, ...]:
        """The tie-breakers that are stats, and so not a tournament's `@` rules."""
        return tuple(Stat.parse(rule) for rule in self.tie_breakers if not rule.startswith("@"))

    @cached_property
    def all_stats(self) -> tuple[Stat, ...]:
        """Every name that a result's `stats` takes: the tie-breakers, then `stats`, then those that earn points."""
        earning = [Stat.parse(name) for name, _ in self.points_table.by_stat] if self.points_table else []
        by_name: dict[str, Stat] = {}
        for stat in (*self.breakers, *map(Stat.parse, self.stats), *earning):
            by_name.setdefault(stat.name, stat)
        return tuple(by_name.values())

    @cached_property
    def other_stats(self) -> tuple[Stat, ...]:
        """Those that are shown and never ranked by."""
        return self.all_stats[len(self.breakers) :]

    @cached_property
    def shows_stats(self) -> bool:
        """Whether its rows have `stats`."""
        return bool(self.stats or self.points or self.is_tournament)

    @cached_property
    def points_table(self) -> PointsTable | None:
        return PointsTable.parse(self.points, self.decimals) if self.points else None

    @cached_property
    def is_tournament(self) -> bool:
        return self.scoring == "tournament"

    @cached_property
    def tournament_rules(self) -> TournamentRules:
        return TournamentRules(
            sign=self.sign,
            ties=self.ties,
            stats=self.all_stats,
            tie_breaks=tuple(map(TieBreak.parse, self.tie_breakers)),
            points=self.points_table or PointsTable(),
            count_best=self.count_best,
            discard=self.discard,
            missed_points=None if self.missed_points is None else to_units(self.missed_points, self.decimals),
            match_point=None if self.match_point is None else to_units(self.match_point, self.decimals),
            of_teams=self.teams_of is not None,
        )

    @cached_property
    def total_limit(self) -> int:
        """The largest score either side of 0, in the smallest unit."""
        return LARGEST if self.max_total is None else to_units(self.max_total, self.decimals)

    @cached_property
    def point_range(self) -> tuple[int, int]:
        """The least and the most that one result may be, in the smallest unit."""
        low, high = to_units(self.min_points, self.decimals), to_units(self.max_points, self.decimals)
        return max(low, -self.total_limit), min(high, self.total_limit)

    @cached_property
    def review_limit(self) -> int:
        return LARGEST if self.review_above is None else to_units(self.review_above, self.decimals)

    @cached_property
    def ranking_rules(self) -> dict[str, Any]:
        """All that its standings depend on, as plain JSON values."""
        rules = {name: getattr(self, name) for name in RANKING_RULES}
        rules["max_total"] = self.max_total and self.total_limit
        rules["approximate_beyond"] = self.approximate_beyond is not None
        # These are left out unless they are set, so that rules which were stored before them still compare equal.
        scoring = self.tournament_rules
        later_rules = {
            "stats": self.stats or None,
            "points": self.points_table,
            "count_best": scoring.count_best,
            "discard": scoring.discard,
            "missed_points": scoring.missed_points,
            "match_point": scoring.match_point,
            "schedule": self.schedule,
            "league": True if self.league else None,  # its keys may change freely
        }
        rules |= {name: value for name, value in later_rules.items() if value is not None}
        return msgspec.json.decode(msgspec.json.encode(rules), type=dict)

    @cached_property
    def derived(self) -> dict[type, Any]:
        """Holds what other modules work out once for a board, so that it lives exactly as long as the board does."""
        return {}


Boards = dict[str, Board]  # by name; the first is the default board
StoredBoards = dict[str, Board]  # by key, the hidden ones included


def name_of(key: str) -> str:
    """The name of the board with this key."""
    return key.partition(INCARNATION)[0]
