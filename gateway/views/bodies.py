"""What views look like: the same bytes answer a GET and go into an update."""

from itertools import compress
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Raw, UnsetType

from boards.amounts import to_text
from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import to_rfc3339
from boards.records import decode_profile
from boards.scoring.order import decode_extras
from storage.pages import Page

Status = Literal["live", "updating", "frozen", "final"]
Number = Annotated[Any, Meta(extra_json_schema={"type": "number"}, description="Exact, digit for digit.")]
JsonObject = Annotated[Any, Meta(extra_json_schema={"type": "object"})]


class Row(msgspec.Struct, gc=False):
    rank: int
    player_id: str
    name: str
    score: Number
    tie_breakers: tuple[int, ...] | UnsetType = UNSET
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


class Problem(msgspec.Struct):
    code: str
    message: str


def number(units: int, decimals: int) -> int | Raw:
    return Raw(to_text(units, decimals)) if decimals else units


def rows_of(board: Board, page: Page) -> list[Row]:
    """Works by column, since most of the cost of a view is here and most columns are empty."""
    keys, players, profiles, notes = msgspec.structs.astuple(page.columns)
    ids = [player[1:].decode() for player in players] if board.teams_of else list(map(bytes.decode, players))
    scores: list[Any] = page.order.scores(keys)
    if board.decimals:
        scores = [number(score, board.decimals) for score in scores]
    rows = list(map(Row, page.ranks, ids, ids, scores))
    if board.breakers:
        for row, key in zip(rows, keys, strict=True):
            row.tie_breakers = page.order.standing(key).breakers
    for row, known in zip(compress(rows, profiles), map(decode_profile, filter(None, profiles)), strict=True):
        if known.name:
            row.name = known.name
        if known.country:
            row.country = known.country
        if known.avatar:
            row.avatar = known.avatar
        if known.metadata:
            row.metadata = Raw(known.metadata)
    if any(notes):
        for row, noted in zip(compress(rows, notes), map(decode_extras, filter(None, notes)), strict=True):
            row.group, row.team_id = noted.group[1] if noted.group else UNSET, noted.team[1] if noted.team else UNSET
    return rows


def player_view(board: Board, page: Page) -> PlayerView:
    rows, own = rows_of(board, page), page.place - page.start
    return PlayerView(
        *msgspec.structs.astuple(rows[own]),
        players=page.players,
        top_percent=min(-(-rows[own].rank * 10_000 // page.players) / 100, 100),  # rounded up, so never 0
        exact=page.rank_error is None,
        rank_error=UNSET if page.rank_error is None else page.rank_error,
        above=rows[:own],
        below=rows[own + 1 :],
    )


def summary(leaderboard: Leaderboard, players: int, status: Status, revealed: int | None) -> Summary:
    starts_at, ends_at = map(to_rfc3339, leaderboard.bounds) if leaderboard.bounds else (None, None)
    title = leaderboard.board.title
    return Summary(
        leaderboard.name, title, players, status, starts_at, ends_at, UNSET if revealed is None else revealed
    )


def split_values(board: Board, splits: set[str]) -> dict[str, list[str]]:
    named = [split.partition("=") for split in sorted(splits)]
    return {kind: [value for name, _, value in named if name == kind] for kind in board.split_by}
