"""What views look like: the same bytes answer a GET and go into an update."""

from itertools import compress, zip_longest
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Raw, UnsetType

from boards.amounts import to_text
from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard, next_start
from boards.definitions.periods import to_rfc3339
from boards.scoring.profiles import decode_profile
from boards.scoring.standings import NO_EXTRAS, Extras, decode_extras
from boards.scoring.zones import zone_of
from storage.pages import Page

Status = Literal["live", "updating", "frozen", "final"]
Number = Annotated[Any, Meta(extra_json_schema={"type": "number"}, description="Exact, digit for digit.")]
OptionalNumber = Annotated[Any, Meta(extra_json_schema={"type": ["number", "null"]})]
JsonObject = Annotated[Any, Meta(extra_json_schema={"type": "object"})]


class MatchCell(msgspec.Struct, gc=False):
    """An entrant's part in one of a tournament's matches."""

    match_id: str
    points: OptionalNumber
    placement: int | None
    counted: bool
    provisional: bool | UnsetType = UNSET
    rank: int | UnsetType | None = UNSET  # after this match


class Row(msgspec.Struct, gc=False):
    rank: int
    player_id: str
    name: str
    score: Number
    tie_breakers: tuple[int | None, ...] | UnsetType = UNSET
    country: str | UnsetType = UNSET
    avatar: str | UnsetType = UNSET
    metadata: JsonObject = UNSET
    group: str | UnsetType = UNSET
    team_id: str | UnsetType = UNSET
    stats: dict[str, int | None] | UnsetType = UNSET
    details: JsonObject = UNSET
    zone: str | UnsetType = UNSET
    tier: str | UnsetType = UNSET  # this and the next are a league's
    cohort: int | UnsetType = UNSET
    played: int | UnsetType = UNSET  # this and the rest are a tournament's
    previous_rank: int | UnsetType | None = UNSET
    match_point: bool | UnsetType = UNSET
    champion: bool | UnsetType = UNSET
    matches: list[MatchCell] | UnsetType = UNSET

    def show_extras(self, extras: Extras) -> None:
        self.group = extras.group[1] if extras.group else UNSET
        self.team_id = extras.team[1] if extras.team else UNSET
        if extras.shown and extras.shown.details:
            self.details = Raw(extras.shown.details)
        if extras.seat:
            self.tier, self.cohort = extras.seat


class PlayerView(Row, kw_only=True):
    players: int
    top_percent: float
    exact: bool
    rank_error: int | UnsetType = UNSET
    above: list[Row]
    below: list[Row]


class Summary(msgspec.Struct):
    leaderboard: str
    title: str
    players: int
    status: Status
    starts_at: str | None
    ends_at: str | None
    revealed: int | UnsetType = UNSET
    revision: int | UnsetType = UNSET  # of a final table
    board_revision: int | UnsetType = UNSET  # once the board has been changed: a page then reads it again
    next_starts_at: str | UnsetType = UNSET  # in a scheduled window


class Problem(msgspec.Struct):
    code: str
    message: str


def number(units: int, decimals: int) -> int | Raw:
    return Raw(to_text(units, decimals)) if decimals else units


def rows_of(board: Board, page: Page) -> list[Row]:
    """The rows of any board but a tournament."""
    rows, extras = profiled_rows(board, page), page.columns.extras
    if board.shows_stats:
        for row, stored in zip_longest(rows, extras):
            found = decode_extras(stored) if stored else NO_EXTRAS
            row.show_extras(found)
            row.stats = _stats_of(board, row, found)
    elif any(extras):
        for row, found in zip(compress(rows, extras), map(decode_extras, filter(None, extras)), strict=True):
            row.show_extras(found)
    if board.zones:
        set_zones(board, page, rows)
    return rows


def set_zones(board: Board, page: Page, rows: list[Row]) -> None:
    for row, score in zip(rows, page.order.scores(page.columns.keys), strict=True):
        row.zone = zone_of(board.zones, row.rank, page.players, score, board.decimals) or UNSET


def _stats_of(board: Board, row: Row, extras: Extras) -> dict[str, int | None]:
    """A player who has only an adjustment has no value for any."""
    others = extras.shown.stats if extras.shown else [stat.merged((), ()) for stat in board.other_stats]
    values = (*(row.tie_breakers or ()), *others)
    return {stat.name: value for stat, value in zip(board.all_stats, values, strict=True)}


def profiled_rows(board: Board, page: Page) -> list[Row]:
    """Rows without their extras. It works by column, since most of a view's cost is here and most columns are empty."""
    keys, players, profiles = page.columns.keys, page.columns.ids, page.columns.profiles
    ids = [player[1:].decode() for player in players] if board.teams_of else list(map(bytes.decode, players))
    scores: list[Any] = page.order.scores(keys)
    if board.decimals:
        scores = [number(score, board.decimals) for score in scores]
    rows = list(map(Row, page.ranks, ids, ids, scores))
    if board.breakers:
        for row, key in zip(rows, keys, strict=True):
            row.tie_breakers = page.order.standing(key).breakers
    for row, known in zip(compress(rows, profiles), map(decode_profile, filter(None, profiles)), strict=True):
        if known.scoped:
            known = known.seen_on(board.source)
        if known.name:
            row.name = known.name
        if known.country:
            row.country = known.country
        if known.avatar:
            row.avatar = known.avatar
        if known.metadata:
            row.metadata = Raw(known.metadata)
    return rows


def with_moves(board: Board, cohort: list[Row]) -> list[Row]:
    """A whole cohort's rows, each with the move that its place earns as its zone."""
    for place, row in enumerate(cohort, 1):
        if board.league and row.tier:
            row.zone = board.league.move(row.tier, place, len(cohort)) or row.zone
    return cohort


def player_view(page: Page, rows: list[Row]) -> PlayerView:
    own = page.place - page.start
    place = rows[own].rank if page.ahead is None else page.ahead + 1  # a dense rank counts scores, not players
    return PlayerView(
        *msgspec.structs.astuple(rows[own]),
        players=page.players,
        top_percent=min(-(-place * 10_000 // page.players) / 100, 100),  # rounded up, so never 0
        exact=page.rank_error is None,
        rank_error=UNSET if page.rank_error is None else page.rank_error,
        above=rows[:own],
        below=rows[own + 1 :],
    )


def summary(
    leaderboard: Leaderboard, players: int, status: Status, revealed: int | None, revision: int | None
) -> Summary:
    board = leaderboard.board
    starts_at, ends_at = map(to_rfc3339, leaderboard.bounds) if leaderboard.bounds else (None, None)
    next_starts_at = next_start(leaderboard)
    return Summary(
        leaderboard=leaderboard.name,
        title=board.title,
        players=players,
        status=status,
        starts_at=starts_at,
        ends_at=ends_at,
        revealed=UNSET if revealed is None else revealed,
        revision=revision or UNSET,
        board_revision=board.revision if board.was_changed else UNSET,
        next_starts_at=UNSET if next_starts_at is None else to_rfc3339(next_starts_at),
    )


def split_values(board: Board, splits: set[str]) -> dict[str, list[str]]:
    named = [split.partition("=") for split in sorted(splits)]
    return {kind: [value for name, _, value in named if name == kind] for kind in board.split_by}
