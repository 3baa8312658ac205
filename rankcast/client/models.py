"""The API's bodies as types. Points and scores are `Decimal`, digit for digit."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Generic, TypeVar

from msgspec import Struct

T_co = TypeVar("T_co", covariant=True)

Points = Decimal | int | str


class Result(Struct, omit_defaults=True):
    """One player's points in one match. The profile fields update the player's profile."""

    player_id: str
    points: Points | None = None  # A board with a points table works them out.
    tie_breakers: dict[str, int] | None = None
    name: str | None = None
    avatar: str | None = None
    country: str | None = None
    metadata: dict[str, Any] | None = None
    group: str | None = None
    team_id: str | None = None
    team_name: str | None = None
    team_avatar: str | None = None
    placement: int | None = None
    stats: dict[str, int] | None = None
    details: dict[str, Any] | None = None


class Match(Struct, omit_defaults=True):
    """A match's results, as they are reported."""

    match_id: str
    results: list[Result]
    board: str | None = None
    season: str | None = None
    occurred_at: datetime | None = None
    provisional: int | None = None  # a number that grows, while a tournament's match is on


class MatchScore(Struct, omit_defaults=True):
    """What a player has from one match of a tournament. `points` is None if they have nothing."""

    match_id: str
    points: Decimal | None
    placement: int | None
    counted: bool
    provisional: bool = False
    rank: int | None = None  # after that match, if `ranks` was asked for


class Row(Struct, omit_defaults=True):
    """One player's standing on a leaderboard."""

    rank: int
    player_id: str
    name: str
    score: Decimal
    tie_breakers: list[int | None] = []
    avatar: str | None = None
    country: str | None = None
    metadata: dict[str, Any] | None = None
    group: str | None = None
    team_id: str | None = None
    stats: dict[str, int | None] = {}
    details: dict[str, Any] | None = None
    zone: str | None = None
    played: int | None = None
    previous_rank: int | None = None
    match_point: bool = False
    champion: bool = False
    matches: list[MatchScore] = []
    tier: str | None = None
    cohort: int | None = None


class PlayerView(Row, kw_only=True):
    """A player's row, with their neighbours in rank order."""

    players: int
    top_percent: Decimal
    exact: bool
    above: list[Row]
    below: list[Row]
    rank_error: int = 0


class PlayerStandings(Struct, omit_defaults=True):
    """A player's profile, and their row or None on each leaderboard, keyed as it was asked for."""

    player_id: str
    name: str
    standings: dict[str, Row | None]
    avatar: str | None = None
    country: str | None = None
    metadata: dict[str, Any] | None = None


class PeriodStanding(Struct):
    """Where a player stands, or finished, in one period."""

    period: str
    window: str
    rank: int
    score: Decimal
    players: int
    status: str


class Page(Struct):
    """A stretch of a leaderboard. `next` is the path of the following one."""

    rows: list[Row]
    status: str
    next: str | None


class NotCounted(Struct):
    """A result that adds nothing. The reason is repeat, held, voided, replaced, closed or overflow."""

    match_id: str
    player_id: str
    reason: str


class Receipt(Struct):
    """The results are durable. `ranked` is true if they were waited for, and ranked in time."""

    accepted: int
    standings: list[Row] = []
    ranked: bool = False
    not_counted: list[NotCounted] = []


class Leaderboard(Struct):
    """The summary of one board in one period."""

    leaderboard: str
    title: str
    players: int
    status: str
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    revealed: int | None = None
    next_starts_at: datetime | None = None  # of a scheduled period
    revision: int | None = None  # of a closed period's table
    board_revision: int | None = None  # once the board has been changed


class Period(Struct):
    """One stretch of a board's window."""

    period: str
    window: str
    status: str


class Zone(Struct, omit_defaults=True):
    """A named part of a table, with the one condition that puts a row in it."""

    name: str
    top: int | None = None
    top_percent: Decimal | None = None
    bottom: int | None = None
    min_score: Decimal | None = None
    max_score: Decimal | None = None


class Schedule(Struct, omit_defaults=True):
    """When a board's scheduled periods begin, in its time zone, and how long each lasts."""

    start: str
    every: str
    lasts: str | None = None


class League(Struct):
    """The size of a league's cohorts, its tiers from the lowest, and how many players move up and down."""

    size: int
    tiers: list[str]
    promote: int = 0
    relegate: int = 0


class Board(Struct):
    """A board's rules, and its periods."""

    board: str
    title: str
    windows: list[str]
    season: str | None
    timezone: str
    scoring: str
    order: str
    decimals: int
    tie_breakers: list[str]
    ties: str
    split_by: list[str]
    min_points: Decimal
    max_points: Decimal
    delay: float
    private: bool
    frozen: bool
    current: dict[str, str]
    periods: list[Period]
    max_total: Decimal | None = None
    review_above: Decimal | None = None
    approximate_beyond: int | None = None
    teams_of: str | None = None
    format: str = "number"
    stats: list[str] = []
    points: dict[str, Any] | None = None
    zones: list[Zone] = []
    count_best: int | None = None
    discard: int | None = None
    missed_points: Decimal | None = None
    match_point: Decimal | None = None
    schedule: Schedule | None = None
    close_after: str | None = None
    league: League | None = None
    announce_top: int | None = None
    revision: int = 0
    definition: dict[str, Any] = {}  # only the keys that were given, as `put_board` takes them
    team_boards: list[str] = []


class BoardChange(Struct):
    """What applying a file did to one board. The action is made, changed, hidden or shown."""

    board: str
    action: str
    keys: list[str] = []


class Applied(Struct):
    """What applying a file changed."""

    changes: list[BoardChange]


class Update(Struct, Generic[T_co], frozen=True):
    """A whole snapshot of a view. `status` is live, updating, frozen or final; or reconnecting, with the last data."""

    path: str
    leaderboard: str
    status: str
    data: T_co


class Difference(Struct):
    """A given result that is not what counts."""

    match_id: str
    player_id: str
    message: str
    counted: dict[str, Any] | None = None


class Comparison(Struct):
    """How some reports differ from what counts."""

    differences: list[Difference]  # the given results that are not what counts
    counted: dict[str, int]  # how many results count in each match
    unseen: list[str]  # the matches with a given result that was never reported
    periods: dict[str, list[str]] = {}  # where each known match counts, its board's first window first


class Entry(Struct):
    """A result as the ledger has it."""

    board: str
    match_id: str
    player_id: str
    points: Decimal
    occurred_at: datetime
    received_at: datetime
    status: str
    season: str | None = None
    tie_breakers: dict[str, int] = {}
    name: str | None = None
    avatar: str | None = None
    country: str | None = None
    metadata: dict[str, Any] | None = None
    group: str | None = None
    team_id: str | None = None
    placement: int | None = None
    stats: dict[str, int] = {}
    details: dict[str, Any] | None = None
    provisional: int | None = None
    change: int | None = None  # the correction that put it there


class Review(Entry, kw_only=True):
    """A result that waits for an operator."""

    id: str


class Correction(Struct):
    """A player's points before and after a replacement. None is no result."""

    player_id: str
    was: Decimal | None = None
    now: Decimal | None = None


class Change(Struct):
    """An operator's change, from the audit trail."""

    change: int
    at: datetime
    action: str
    board: str | None = None
    target: str | None = None
    reason: str | None = None
    by: str | None = None
    match_id: str | None = None
    adjustment_id: str | None = None
    points: Decimal | None = None
    corrections: list[Correction] = []


class ChangeReceipt(Struct):
    """The change is durable. `ranked` is true if it was waited for, and ranked in time."""

    change: int
    ranked: bool = False


class MatchHistory(Struct):
    """Every result that a match has had, and the changes to it."""

    match_id: str
    status: str
    results: list[Entry]
    changes: list[Change]
    periods: list[str] = []
    etag: str | None = None  # for the `if_match` of a replacement


class PlayerHistory(Struct):
    """A player's results on a board, and the changes to them."""

    player_id: str
    results: list[Entry]
    changes: list[Change]


class MatchSummary(Struct):
    """One entry of a board's list of matches."""

    match_id: str
    received_at: datetime
    results: int
    status: str
    periods: list[str] = []


class Adjustment(Struct):
    """A bonus or a penalty."""

    adjustment_id: str
    player_id: str
    points: Decimal
    undone: bool
    season: str | None = None
    reason: str | None = None


class Ban(Struct):
    """A player who is hidden on every leaderboard."""

    player_id: str


class Rejection(Struct):
    """A record that was set aside, or a repeat that conflicts with what counts."""

    at: datetime
    reason: str
    board: str | None = None
    match_id: str | None = None
    player_id: str | None = None
    record: Any = None


class Status(Struct):
    """The load on the gateways, and each worker's lag in seconds."""

    connections: int
    subscriptions: int
    gateways: int
    lag: dict[str, float | None]


class Event(Struct):
    """Something that happened on a leaderboard. It has one id, however often it is sent."""

    id: str
    type: str
    at: datetime
    leaderboard: str
    data: dict[str, Any]


class WebhookState(Struct):
    """How far a webhook is behind. `failures` counts the latest attempts that failed in a row."""

    name: str
    events: list[str]
    backlog: int
    failures: int
    last_error: str | None = None
    last_error_at: datetime | None = None
