"""Operators' changes as log records. Each takes the revision that orders it among changes to the same subject."""

from collections.abc import Container

from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard, calendar_of, is_between_periods
from boards.errors import Refusal
from boards.records import Adjustment, Closing, Record, Result, Verdict
from boards.reports.admit import checked_points, checked_seasons, checked_time, for_teams
from boards.reports.bodies import NewAdjustment
from boards.text import TEAM, checked_text


def adjustment(board: Board, body: NewAdjustment, now_ms: int, closed: Container[str], revision: int) -> Adjustment:
    points = checked_points(board, body.points)
    if abs(points) > board.total_limit:
        raise Refusal("invalid_field", "points is past the board's max_total")
    occurred_at, seasons = checked_time(body.occurred_at, now_ms), checked_seasons(board, body.season, closed)
    if board.windows[0] == "scheduled" and is_between_periods(board, calendar_of(board).at(occurred_at, seasons)):
        raise Refusal("invalid_field", 'its time is in no period of the schedule; give a season, such as "s1"')
    return Adjustment(
        revision,
        board.key,
        checked_text(body.adjustment_id, "adjustment_id"),
        ranked_id(board, checked_text(body.player_id, "player_id")),
        points,
        board.decimals,
        occurred_at,
        seasons,
    )


def review(board: Board, held: Result, counts: bool, revision: int) -> list[Record]:
    """The verdict on a held result, for its team as well."""
    return [_verdict(result, counts, revision) for result in (held, *for_teams(board, held))]


def strike(team_results: list[Result], revision: int) -> list[Record]:
    """The verdicts against what a repeat gave to another team."""
    return [_verdict(result, False, revision, strikes_repeat=True) for result in team_results]


def closing(leaderboard: Leaderboard, closed: bool, revision: int) -> Closing:
    return Closing(revision, (leaderboard.family,), closed)


def ranked_id(board: Board, player_id: str) -> str:
    """The id under which a board ranks a player or a team."""
    return TEAM + player_id if board.teams_of else player_id


def _verdict(result: Result, counts: bool, revision: int, strikes_repeat: bool = False) -> Verdict:
    return Verdict(
        revision,
        result.board,
        result.match_id,
        result.player_id,
        result.scorer,
        counts,
        strikes_repeat,
        result.provisional,
    )
