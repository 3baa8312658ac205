"""Turning a report into log records: every check, and the stamps that must not be judged twice."""

import re
from collections.abc import Container
from datetime import UTC, datetime
from decimal import Decimal

import msgspec
from msgspec import UNSET, Raw, UnsetType

from boards.amounts import LARGEST, to_text, to_units
from boards.definitions.board import Board, Boards
from boards.definitions.leaderboards import find_board, leaderboard_of
from boards.definitions.periods import Window, to_ms
from boards.errors import Refusal
from boards.records import Profile, ProfileChange, Result, Scope, digest
from boards.reports.bodies import Id, Match, MatchResult, ProfileUpdate
from boards.text import TEAM, checked_text, quoted

MAX_AHEAD_MS = 5 * 60_000
EARLIEST_MS = to_ms(datetime(2, 1, 1, tzinfo=UTC))  # the year 1 is what an unset clock says in Go and .NET
MAX_NAME_BYTES = 256
MAX_AVATAR_BYTES = 1024
MAX_METADATA_BYTES = 1024
MAX_METADATA_DEPTH = 16
NULL = Raw(b"null")
COUNTRY = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,3})?")


def admit(boards: Boards, matches: list[Match], now_ms: int, closed: Container[str] = ()) -> list[Result]:
    """All of a request, or a Refusal. `closed` holds the `family` names of closed periods."""
    records: list[Result] = []
    for index, match in enumerate(matches):
        try:
            records += admit_match(boards, match, now_ms, closed)
        except Refusal as error:
            raise Refusal(error.code, f"[{index}].{error.message}" if len(matches) > 1 else error.message) from None
    return records


def admit_match(boards: Boards, match: Match, now_ms: int, closed: Container[str] = ()) -> list[Result]:
    """One match's records, the teams' included. The loop runs for every result, so the usual case is kept in it."""
    board = reporting_board(boards, match.board)
    key, decimals, review_limit, (low, high) = board.key, board.decimals, board.review_limit, board.point_range
    scope = profile_scope(board, now_ms)
    match_id = checked_text(match.match_id, "match_id")
    occurred_at = checked_time(match.occurred_at, now_ms)
    seasons = checked_seasons(board, match.season, closed)
    provisional, takes_integers = match.provisional, not decimals and not board.points
    if provisional is not None and not board.is_tournament:
        raise _invalid('provisional takes a board with scoring = "tournament"; report the match once it is over')
    records: list[Result] = []
    seen: set[str] = set()
    for given in match.results:
        try:
            player_id = checked_text(given.player_id, "player_id")
            if player_id in seen:
                raise _invalid(f"player_id {quoted(player_id)} stands twice in match {quoted(match_id)}")
            stats = _stats(board, given) if given.stats or given.tie_breakers else None
            points = given.points if takes_integers and type(given.points) is int else _points(board, given, stats)
            if not low <= points <= high:
                limits = f"from {to_text(low, decimals)} to {to_text(high, decimals)}"
                raise _invalid(f"points must be {limits}: the board's min_points, max_points and max_total")
            result = Result(key, match_id, player_id, points, decimals, occurred_at, now_ms, seasons, None, stats)
            if given.placement or provisional is not None:
                result.placement, result.provisional = given.placement, provisional
            result.held = points > review_limit
            records.append(result)
            if given.name or given.country or given.avatar or given.metadata is not UNSET:
                result.profile = _profile(
                    given.name or None, given.country or None, given.avatar or None, given.metadata
                )
                result.scope = scope
            if given.details is not UNSET and given.details != NULL:
                result.details = _json_object(given.details, "details")
            if given.group is not None and given.group != "":
                result.group = checked_text(given.group, "group")
            if given.team_id is not None or given.team_name or given.team_avatar:
                records += _team_results(board, given, result)
        except Refusal as error:
            raise Refusal(error.code, f"results[{len(seen)}].{error.message}") from None
        seen.add(player_id)
    return records


def admit_profile(player_id: str, update: ProfileUpdate) -> ProfileChange:
    given = [None if value is UNSET else value or "" for value in (update.name, update.country, update.avatar)]
    profile = _profile(given[0], given[1], given[2], update.metadata)
    if update.metadata == NULL:
        profile.metadata = ""
    return ProfileChange(checked_text(player_id, "player_id"), profile)


def reporting_board(boards: Boards, name: str | None) -> Board:
    """The board that a caller names, which must be one that takes reports."""
    board = find_board(boards, name)
    if board.teams_of:
        raise _invalid(f"board {board.name} ranks the teams of {board.teams_of}; use that board, with team_id")
    return board


def profile_scope(board: Board, now_ms: int) -> Scope | None:
    """Keeps the profiles that a board's results carry as hidden as the results are."""
    if board.private:
        return Scope(board.source, None)
    return Scope(board.source, now_ms + board.delay * 1000) if board.delay else None


def checked_points(board: Board, points: int | Decimal) -> int:
    try:
        return to_units(points, board.decimals)
    except ValueError as error:
        raise _invalid(f"points {error}") from None


def checked_time(occurred_at: datetime | None, now_ms: int) -> int:
    if occurred_at is None:
        return now_ms
    ms = to_ms(occurred_at)
    if ms > now_ms + MAX_AHEAD_MS:
        raise _invalid("occurred_at is more than five minutes ahead; check the clock and the time zone")
    if ms < EARLIEST_MS:
        raise _invalid("occurred_at is in the year 1, like a time that was never set; leave it out")
    return ms


def checked_seasons(board: Board, season: Id | None, closed: Container[str]) -> dict[Window, str] | None:
    """The periods that the time alone does not decide."""
    seasons: dict[Window, str] = {"named": board.season} if "named" in board.windows else {}
    if season is not None:
        try:
            leaderboard = leaderboard_of(board, str(season), board.windows[0])
        except Refusal as error:
            raise _invalid(f"season {error.message}") from None
        if leaderboard.family in closed:
            raise Refusal("period_closed", f"season {quoted(season)} is closed; an operator can reopen it")
        seasons[leaderboard.window] = leaderboard.period
    return seasons or None


def _invalid(message: str) -> Refusal:
    return Refusal("invalid_field", message)


def _points(board: Board, given: MatchResult, stats: dict[str, int] | None) -> int:
    """A result's points in the smallest unit: those that it gives, which must agree with the points table if any."""
    reported = None if given.points is None else checked_points(board, given.points)
    if board.points_table is None:
        if reported is None:
            raise _invalid(f"points is required, since {board.name} has no points table")
        return reported
    earned = board.points_table.for_result(given.placement, stats or {})
    if reported is not None and reported != earned:
        said, due = to_text(reported, board.decimals), to_text(earned, board.decimals)
        raise _invalid(f"points is {said}, but the board's points table gives {due}; correct it, or leave it out")
    return earned


def _stats(board: Board, given: MatchResult) -> dict[str, int]:
    """A result's `tie_breakers` and `stats` as one. Either takes any of the board's names."""
    names = [stat.name for stat in board.all_stats]
    stats: dict[str, int] = {}
    for field, values in (("tie_breakers", given.tie_breakers), ("stats", given.stats)):
        for name, value in values.items() if values else ():
            if name not in names:
                raise _invalid(f"{field}: {quoted(name)} is unknown; {board.name} has {', '.join(names) or 'none'}")
            if abs(value) > LARGEST:
                raise _invalid(f"{field}.{name} is too large")
            if stats.setdefault(name, value) != value:
                raise _invalid(f"stats.{name} stands in both stats and tie_breakers, with two values; give it once")
    return stats


def _team_results(board: Board, given: MatchResult, result: Result) -> list[Result]:
    """Puts the team on a result, and returns what the team gains by it."""
    if given.team_id is None or given.team_id == "":
        if given.team_name or given.team_avatar:
            raise _invalid(f"{'team_name' if given.team_name else 'team_avatar'} needs a team_id")
        return []
    result.team_id = checked_text(given.team_id, "team_id")
    name = checked_text(given.team_name, "team_name", MAX_NAME_BYTES) if given.team_name else None
    avatar = checked_text(given.team_avatar, "team_avatar", MAX_AVATAR_BYTES) if given.team_avatar else None
    return for_teams(board, result, Profile(name, avatar=avatar) if name or avatar else None)


def for_teams(board: Board, result: Result, team_profile: Profile | None = None) -> list[Result]:
    """A result again, as its team's, for each team board."""
    if result.team_id is None:
        return []
    return [
        msgspec.structs.replace(
            result,
            board=team_board,
            player_id=TEAM + result.team_id,
            scorer=digest(result.player_id),
            profile=team_profile,
            scope=profile_scope(board, result.received_at) if team_profile else None,
            group=None,
            team_id=None,
        )
        for team_board in board.team_boards
    ]


def _profile(name: str | None, country: str | None, avatar: str | None, metadata: Raw | UnsetType) -> Profile:
    if country and not COUNTRY.fullmatch(country):
        raise _invalid(f'country {quoted(country)} is not a country code such as "FR"')
    return Profile(
        name and checked_text(name, "name", MAX_NAME_BYTES),
        country and country.upper(),
        avatar and checked_text(avatar, "avatar", MAX_AVATAR_BYTES),
        None if metadata is UNSET or metadata == NULL else _json_object(metadata, "metadata"),
    )


def _json_object(given: Raw, field: str) -> str:
    """Kept as the text that was sent, less its spaces, so that its numbers are never rounded."""
    text = msgspec.json.format(given, indent=-1)
    if len(text) > MAX_METADATA_BYTES:
        raise _invalid(f"{field} takes up to {MAX_METADATA_BYTES} bytes")
    try:
        level: list[object] = [msgspec.json.decode(text, type=dict)]
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _invalid(f"{field} must be a JSON object: {error}") from None
    for _ in range(MAX_METADATA_DEPTH):
        nested = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        level = [value for values in nested for value in values if isinstance(value, dict | list)]
        if not level:
            return text.decode()
    raise _invalid(f"{field} is nested more than {MAX_METADATA_DEPTH} deep")
