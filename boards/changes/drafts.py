"""Operators' changes as log records. Each takes the revision that orders it among changes to the same subject."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from boards.amounts import rescale, to_text
from boards.definitions.board import Board, Boards, family
from boards.definitions.leaderboards import Leaderboard
from boards.definitions.periods import to_rfc3339
from boards.errors import Refusal
from boards.records import Adjustment, Closing, Record, Result, Verdict, Void, digest
from boards.reports.admit import admit_match, checked_points, checked_seasons, checked_time, for_teams
from boards.reports.bodies import Match, NewAdjustment, Replacement
from boards.scoring.refold import Verdicts, is_allowed
from boards.text import TEAM, checked_text


def void(boards: Boards, board: Board, match_id: str, revision: int) -> list[Record]:
    return [Void(revision, family(boards, board), checked_text(match_id, "match_id"))]


def replacement(
    boards: Boards,
    board: Board,
    match_id: str,
    body: Replacement,
    earlier: list[Result],
    decided: Mapping[str, Verdicts],
    now_ms: int,
    revision: int,
) -> list[Record]:
    """`earlier` is the match as it last stood, the teams' results included, and `decided` its players' verdicts."""
    if body.board not in (None, board.name) or (body.match_id is not None and str(body.match_id) != match_id):
        raise Refusal("invalid_field", "board and match_id must be those of the path, or be left out")
    if body.results:
        match = Match(
            match_id=match_id, results=body.results, board=board.name, season=body.season, occurred_at=body.occurred_at
        )
        results = admit_match(boards, match, now_ms)
    elif not (results := _restorable(earlier, decided)):
        raise Refusal("not_found", "results: this match has none to restore; give them in the body")
    occurred_at, seasons = checked_time(body.occurred_at, now_ms), checked_seasons(board, body.season, ())
    if earlier:
        occurred_at = earlier[0].occurred_at if body.occurred_at is None else occurred_at
        seasons = earlier[0].seasons if body.season is None else seasons
    stamps = {"occurred_at": occurred_at, "seasons": seasons, "received_at": now_ms, "revision": revision}
    # A restored result must not bring back the profile of its day.
    return void(boards, board, match_id, revision) + [
        replace(each, **stamps, held=False, profile=each.profile if body.results else None) for each in results
    ]


def _restorable(results: list[Result], decided: Mapping[str, Verdicts]) -> list[Result]:
    """Leaves out what a repeat gave to another team, whether or not the verdict against that has arrived."""
    teams = {digest(each.player_id): each.team_id and TEAM + each.team_id for each in results if not each.scorer}
    return [
        each
        for each in results
        if is_allowed(each, decided[each.player_id]) and teams.get(each.scorer or b"", each.player_id) == each.player_id
    ]


def adjustment(board: Board, body: NewAdjustment, now_ms: int, closed: Collection[str]) -> Adjustment:
    """Without its revision yet."""
    points = checked_points(board, body.points)
    if abs(points) > board.total_limit:
        raise Refusal("invalid_field", "points is past the board's max_total")
    return Adjustment(
        0,
        board.name,
        checked_text(body.adjustment_id, "adjustment_id"),
        ranked_id(board, checked_text(body.player_id, "player_id")),
        points,
        board.decimals,
        checked_time(body.occurred_at, now_ms),
        checked_seasons(board, body.season, closed),
    )


def verdicts(results: list[Result], counts: bool, revision: int) -> list[Record]:
    return [Verdict(revision, each.board, each.match_id, each.player_id, each.scorer, counts) for each in results]


def review(board: Board, held: Result, counts: bool, revision: int) -> list[Record]:
    return verdicts([held, *for_teams(board, held)], counts, revision)


def closing(boards: Boards, leaderboard: Leaderboard, closed: bool, revision: int) -> list[Record]:
    names = tuple(f"{board}:{leaderboard.period}" for board in family(boards, leaderboard.board))
    return [Closing(revision, names, closed)]


def ranked_id(board: Board, player_id: str) -> str:
    """The id under which a board ranks a player or a team."""
    return TEAM + player_id if board.teams_of else player_id


def difference(counted: Result, repeat: Result) -> str | None:
    """How a repeat differs from the result that counts. What the repeat leaves to a default is not a difference."""
    if rescale(repeat.points, repeat.decimals, 6) != rescale(counted.points, counted.decimals, 6):
        return f"points is {to_text(repeat.points, repeat.decimals)}, not what was counted"
    if repeat.occurred_at not in (repeat.received_at, counted.occurred_at):
        return f"occurred_at is {to_rfc3339(repeat.occurred_at)}, not what was counted"
    for name, differs in (
        ("season", repeat.seasons and repeat.seasons != counted.seasons),
        ("tie_breakers", repeat.breakers != counted.breakers),
        ("group", repeat.group != counted.group),
        ("team_id", repeat.team_id != counted.team_id),
        ("the profile", repeat.profile and counted.profile and repeat.profile != counted.profile),
    ):
        if differs:
            return f"{name} is not what was counted"
    return None
