"""Every call other than a view, described once for both clients."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, TypedDict, TypeVar, Unpack

import httpx
import msgspec

from . import models
from .calls import Call, body_as, given, next_path, path_of
from .models import ChangeReceipt, Match, Points, Receipt, Result

R = TypeVar("R", Receipt, ChangeReceipt)

# `Raw` is JSON that has been encoded already.
AnyMatch = Match | Mapping[str, Any] | msgspec.Raw
AnyResult = Result | Mapping[str, Any] | msgspec.Raw


class Profile(TypedDict, total=False):
    name: str | None
    avatar: str | None
    country: str | None
    metadata: dict[str, Any] | None


class Paging(TypedDict, total=False):
    limit: int
    offset: int


class ChangeOptions(TypedDict, total=False):
    reason: str
    wait: bool
    idempotency_key: str


def _as_list(matches: AnyMatch | Iterable[AnyMatch]) -> list[AnyMatch]:
    return [matches] if isinstance(matches, Match | Mapping | msgspec.Raw) else list(matches)


def _logged(method: str, path: str, body: object, headers: dict[str, str], shape: type[R], wait: bool) -> Call[R]:
    def read(response: httpx.Response) -> R:
        receipt = body_as(shape)(response)
        receipt.ranked = wait and response.status_code == httpx.codes.OK
        return receipt

    return Call(method, f"{path}?wait=true" if wait else path, read, body, headers)


def _change(method: str, path: str, options: ChangeOptions, **fields: object) -> Call[ChangeReceipt]:
    # Every attempt carries the same key, so a retry cannot undo what another operator did in between.
    headers = {"Idempotency-Key": options.get("idempotency_key") or uuid.uuid4().hex}
    body = given(**fields, reason=options.get("reason")) or None
    return _logged(method, path, body, headers, ChangeReceipt, options.get("wait", False))


def report(matches: AnyMatch | Iterable[AnyMatch], *, wait: bool = False, standings: bool = True) -> Call[Receipt]:
    """Reports one match or several, all or none. With `wait`, returns once they are ranked, or after five seconds."""
    headers = {} if standings else {"Prefer": "return=minimal"}
    return _logged("POST", "/v1/scores", _as_list(matches), headers, Receipt, wait)


def compare(matches: AnyMatch | Iterable[AnyMatch]) -> Call[models.Comparison]:
    """Which of these results are not what counts. Reports nothing."""
    return Call("POST", "/v1/scores/compare", body_as(models.Comparison), _as_list(matches))


def set_profile(player_id: str, *, wait: bool = False, **profile: Unpack[Profile]) -> Call[Receipt]:
    """Sets the given fields of a player's profile. None clears one."""
    return _logged("PUT", path_of("/v1/players/{}", player_id), profile, {}, Receipt, wait)


def boards() -> Call[list[models.Board]]:
    """The boards, their rules and their periods. The first is the default one."""
    return Call("GET", "/v1/boards", body_as(list[models.Board]))


def page(path: str) -> Call[models.Page]:
    """The rows at the path of a `top` view, with the path of those that follow."""

    def read(response: httpx.Response) -> models.Page:
        rows = body_as(list[models.Row])(response)
        return models.Page(rows, response.headers.get("Rankcast-Status", ""), next_path(path, response))

    return Call("GET", path, read)


def replace_match(
    board: str,
    match_id: str,
    results: Iterable[AnyResult],
    *,
    season: str | None = None,
    occurred_at: datetime | None = None,
    **options: Unpack[ChangeOptions],
) -> Call[ChangeReceipt]:
    """Makes these the match's only results. A season or time left out stays as it was."""
    path = path_of("/v1/boards/{}/matches/{}", board, match_id)
    return _change("PUT", path, options, results=list(results), season=season, occurred_at=occurred_at)


def void_match(board: str, match_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Stops a match from counting, even one not yet reported."""
    return _change("DELETE", path_of("/v1/boards/{}/matches/{}", board, match_id), options)


def restore_match(board: str, match_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Counts a voided match again."""
    return _change("PUT", path_of("/v1/boards/{}/matches/{}", board, match_id), options)


def adjust(
    board: str,
    adjustment_id: str,
    player_id: str,
    points: Points,
    *,
    season: str | None = None,
    **options: Unpack[ChangeOptions],
) -> Call[ChangeReceipt]:
    """Gives a player or a team a bonus, or with negative points a penalty."""
    fields = given(adjustment_id=adjustment_id, player_id=player_id, points=points, season=season)
    return _change("POST", path_of("/v1/boards/{}/adjustments", board), options, **fields)


def undo_adjustment(board: str, adjustment_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    return _change("DELETE", path_of("/v1/boards/{}/adjustments/{}", board, adjustment_id), options)


def ban(player_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Hides a player on every leaderboard."""
    return _change("PUT", path_of("/v1/players/{}/ban", player_id), options)


def unban(player_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    return _change("DELETE", path_of("/v1/players/{}/ban", player_id), options)


def erase(player_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Erases a player's profile and results for good."""
    return _change("DELETE", path_of("/v1/players/{}", player_id), options)


def approve(review_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Counts a result that was held for review."""
    return _change("POST", path_of("/v1/reviews/{}/approve", review_id), options)


def reject(review_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    return _change("POST", path_of("/v1/reviews/{}/reject", review_id), options)


def freeze(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Holds the audience's view of the whole board."""
    return _change("POST", path_of("/v1/leaderboards/{}/freeze", leaderboard), options)


def reveal(leaderboard: str, count: int, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Shows the live standings of the frozen table's bottom `count` rows, those shown so far included."""
    return _change("POST", path_of("/v1/leaderboards/{}/reveal", leaderboard), options, count=count)


def unfreeze(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    return _change("POST", path_of("/v1/leaderboards/{}/unfreeze", leaderboard), options)


def close_period(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Makes a leaderboard final."""
    return _change("POST", path_of("/v1/leaderboards/{}/close", leaderboard), options)


def reopen_period(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    return _change("POST", path_of("/v1/leaderboards/{}/reopen", leaderboard), options)


def match_history(board: str, match_id: str) -> Call[models.MatchHistory]:
    return Call("GET", path_of("/v1/boards/{}/matches/{}", board, match_id), body_as(models.MatchHistory))


def player_history(board: str, player_id: str, **paging: Unpack[Paging]) -> Call[models.PlayerHistory]:
    path = path_of("/v1/boards/{}/players/{}/results", board, player_id, **paging)
    return Call("GET", path, body_as(models.PlayerHistory))


def recent_matches(board: str, **paging: Unpack[Paging]) -> Call[list[models.MatchSummary]]:
    return Call("GET", path_of("/v1/boards/{}/matches", board, **paging), body_as(list[models.MatchSummary]))


def adjustments(board: str, **paging: Unpack[Paging]) -> Call[list[models.Adjustment]]:
    return Call("GET", path_of("/v1/boards/{}/adjustments", board, **paging), body_as(list[models.Adjustment]))


def bans(**paging: Unpack[Paging]) -> Call[list[models.Ban]]:
    return Call("GET", path_of("/v1/bans", **paging), body_as(list[models.Ban]))


def reviews(**paging: Unpack[Paging]) -> Call[list[models.Review]]:
    """The results that wait for an operator."""
    return Call("GET", path_of("/v1/reviews", **paging), body_as(list[models.Review]))


def rejected(**paging: Unpack[Paging]) -> Call[list[models.Rejection]]:
    """Records set aside and conflicting repeats, newest first."""
    return Call("GET", path_of("/v1/rejected", **paging), body_as(list[models.Rejection]))


def changes(**paging: Unpack[Paging]) -> Call[list[models.Change]]:
    return Call("GET", path_of("/v1/changes", **paging), body_as(list[models.Change]))


def status() -> Call[models.Status]:
    """Connections, subscriptions, and each worker's lag in seconds."""
    return Call("GET", "/v1/status", body_as(models.Status))
