"""What views look like: the same bytes answer a GET and go into an update."""

from itertools import compress
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Raw, UnsetType

from boards.amounts import to_text
from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import to_rfc3339
from boards.scoring.profiles import decode_profile
from boards.scoring.standings import decode_extras
from storage.pages import Page

Status = Literal["live", "updating", "frozen", "final"]
Number = Annotated[Any, Meta(extra_json_schema={"type": "number"}, description="Exact, digit for digit.")]
JsonObject = Annotated[Any, Meta(extra_json_schema={"type": "object"})]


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


class Problem(msgspec.Struct):
    code: str
    message: str


def number(units: int, decimals: int) -> int | Raw:
    return Raw(to_text(units, decimals)) if decimals else units


def rows_of(board: Board, page: Page) -> list[Row]:
    """Works by column, since most of the cost of a view is here and most columns are empty."""
    keys, players, profiles, extras = msgspec.structs.astuple(page.columns)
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
    if any(extras):
        for row, found in zip(compress(rows, extras), map(decode_extras, filter(None, extras)), strict=True):
            row.group, row.team_id = found.group[1] if found.group else UNSET, found.team[1] if found.team else UNSET
    return rows


def player_view(board: Board, page: Page) -> PlayerView:
    rows, own = rows_of(board, page), page.place - page.start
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
    )


def split_values(board: Board, splits: set[str]) -> dict[str, list[str]]:
    named = [split.partition("=") for split in sorted(splits)]
    return {kind: [value for name, _, value in named if name == kind] for kind in board.split_by}
