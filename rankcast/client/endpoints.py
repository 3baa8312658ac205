"""Every call other than a view, described once for both clients."""

import dataclasses
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, TypedDict, TypeVar, Unpack

import httpx
import msgspec

from . import models
from .calls import Call, body_as, given, next_path, path_of
from .models import ChangeReceipt, Match, Points, Receipt, Result
from .views import Split

T = TypeVar("T")
R = TypeVar("R", Receipt, ChangeReceipt)

# `Raw` is JSON that has been encoded already.
AnyMatch = Match | Mapping[str, Any] | msgspec.Raw
AnyResult = Result | Mapping[str, Any] | msgspec.Raw


class Profile(TypedDict, total=False):
    """What belongs to a player on every board."""

    name: str | None
    avatar: str | None
    country: str | None
    metadata: dict[str, Any] | None


class Paging(TypedDict, total=False):
    """One stretch of a list."""

    limit: int
    offset: int


class ChangeOptions(TypedDict, total=False):
    """What every change by an operator takes."""

    reason: str
    wait: bool
    idempotency_key: str


class DefinitionOptions(ChangeOptions, total=False):
    """Consent to what a change of ranking rules takes: ranking the board again, and setting results aside."""

    rebuild: bool
    set_aside: bool


def _as_list(matches: AnyMatch | Iterable[AnyMatch]) -> list[AnyMatch]:
    return [matches] if isinstance(matches, Match | Mapping | msgspec.Raw) else list(matches)


def _logged(method: str, path: str, body: object, headers: dict[str, str], shape: type[R], wait: bool) -> Call[R]:
    """A call that writes to the score log, and may wait for that to be ranked."""

    def read(response: httpx.Response) -> R:
        receipt = body_as(shape)(response)
        receipt.ranked = wait and response.status_code != httpx.codes.ACCEPTED
        return receipt

    return Call(method, _with_query(path, wait=wait or None), read, body, headers)


def _with_query(path: str, **query: object) -> str:
    """Add the parameters that are not None to a path, which may have some already."""
    more = path_of("", **query)
    return path + (more.replace("?", "&") if "?" in path else more)


def _change_headers(options: ChangeOptions) -> dict[str, str]:
    # Every attempt carries the same key, so a retry cannot undo what another operator did in between.
    return {"Idempotency-Key": options.get("idempotency_key") or uuid.uuid4().hex}


def _change(method: str, path: str, options: ChangeOptions, **fields: object) -> Call[ChangeReceipt]:
    """An operator's change, whose body has these fields and the reason."""
    body = given(**fields, reason=options.get("reason")) or None
    return _logged(method, path, body, _change_headers(options), ChangeReceipt, options.get("wait", False))


def _if_match(call: Call[T], etag: str | None) -> Call[T]:
    """Make a change apply only while its match is as it was when it had this ETag."""
    return call if etag is None else dataclasses.replace(call, headers={**call.headers, "If-Match": etag})


def _definition_change(
    method: str, board: str, keys: Mapping[str, Any], options: DefinitionOptions
) -> Call[ChangeReceipt]:
    path = _with_query(path_of("/v1/boards/{}", board), **_definition_query(options))
    return _logged(method, path, dict(keys), _change_headers(options), ChangeReceipt, options.get("wait", False))


def _definition_query(options: DefinitionOptions) -> dict[str, object]:
    """The body is the definition alone, so the rest goes in the query."""
    return {
        "rebuild": options.get("rebuild") or None,
        "set_aside": options.get("set_aside") or None,
        "reason": options.get("reason"),
    }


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
    """Every board, with its rules and its latest periods. The first is the default one."""
    return Call("GET", "/v1/boards", body_as(list[models.Board]), is_paged=True)


def board(board: str) -> Call[models.Board]:
    """One board, with its rules and its latest periods."""
    return Call("GET", path_of("/v1/boards/{}", board), body_as(models.Board))


def periods(board: str) -> Call[list[models.Period]]:
    """Every period of a board, the latest first."""
    return Call("GET", path_of("/v1/boards/{}/periods", board), body_as(list[models.Period]), is_paged=True)


def put_board(board: str, definition: Mapping[str, Any], **options: Unpack[DefinitionOptions]) -> Call[ChangeReceipt]:
    """Makes a board, or gives it this whole definition, which has the keys of `rankcast.toml`."""
    return _definition_change("PUT", board, definition, options)


def patch_board(board: str, keys: Mapping[str, Any], **options: Unpack[DefinitionOptions]) -> Call[ChangeReceipt]:
    """Changes some keys of a board's definition. `{"season": "summer"}` starts the next season."""
    return _definition_change("PATCH", board, keys, options)


def apply_boards(
    definitions: Mapping[str, Mapping[str, Any]], **options: Unpack[DefinitionOptions]
) -> Call[models.Applied]:
    """Applies the `boards` table of a `rankcast.toml`, as a restart with that file would."""
    path = path_of("/v1/boards/apply", **_definition_query(options), wait=options.get("wait") or None)
    return Call("POST", path, body_as(models.Applied), dict(definitions), _change_headers(options))


def delete_board(board: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Removes a board and its results for good."""
    return _change("DELETE", path_of("/v1/boards/{}", board), options)


def delete_leaderboard(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Removes one leaderboard, named in full as `BOARD:PERIOD`."""
    return _change("DELETE", path_of("/v1/leaderboards/{}", leaderboard), options)


def page(path: str) -> Call[models.Page]:
    """The rows at the path of a `top` view, with the path of those that follow."""

    def read(response: httpx.Response) -> models.Page:
        rows = body_as(list[models.Row])(response)
        return models.Page(rows, response.headers.get("Rankcast-Status", ""), next_path(path, response))

    return Call("GET", path, read)


def search(leaderboard: str, name: str, **split: Unpack[Split]) -> Call[list[models.Row]]:
    """Up to 20 rows whose names start so, whatever the case and the accents."""
    return Call(
        "GET", path_of("/v1/leaderboards/{}/search", leaderboard, name=name, **split), body_as(list[models.Row])
    )


def history(
    board: str, player_id: str, *, window: str | None = None, **paging: Unpack[Paging]
) -> Call[list[models.PeriodStanding]]:
    """A player's standing in each period of a board, or of one of its windows, newest first."""
    path = path_of("/v1/boards/{}/players/{}/history", board, player_id, window=window, **paging)
    return Call("GET", path, body_as(list[models.PeriodStanding]))


def replace_match(
    board: str,
    match_id: str,
    results: Iterable[AnyResult],
    *,
    season: str | None = None,
    occurred_at: datetime | None = None,
    if_match: str | None = None,
    **options: Unpack[ChangeOptions],
) -> Call[ChangeReceipt]:
    """Makes these the match's only results. Without a season or a time, each result keeps its own.

    With `if_match`, the `etag` of the match's history, it is refused if the match has changed since.
    """
    path = path_of("/v1/boards/{}/matches/{}", board, match_id)
    call = _change("PUT", path, options, results=list(results), season=season, occurred_at=occurred_at)
    return _if_match(call, if_match)


def void_match(board: str, match_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Stops a match from counting, even one not yet reported."""
    return _change("DELETE", path_of("/v1/boards/{}/matches/{}", board, match_id), options)


def restore_match(
    board: str, match_id: str, *, if_match: str | None = None, **options: Unpack[ChangeOptions]
) -> Call[ChangeReceipt]:
    """Counts a voided match again."""
    return _if_match(_change("PUT", path_of("/v1/boards/{}/matches/{}", board, match_id), options), if_match)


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
    """Takes a bonus or a penalty back."""
    return _change("DELETE", path_of("/v1/boards/{}/adjustments/{}", board, adjustment_id), options)


def ban(player_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Hides a player on every leaderboard."""
    return _change("PUT", path_of("/v1/players/{}/ban", player_id), options)


def unban(player_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Shows a banned player again, with all of their results."""
    return _change("DELETE", path_of("/v1/players/{}/ban", player_id), options)


def erase(player_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Erases a player's profile and results for good."""
    return _change("DELETE", path_of("/v1/players/{}", player_id), options)


def approve(review_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Counts a result that was held for review."""
    return _change("POST", path_of("/v1/reviews/{}/approve", review_id), options)


def reject(review_id: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Turns down a result that was held for review."""
    return _change("POST", path_of("/v1/reviews/{}/reject", review_id), options)


def freeze(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Holds the audience's view of the whole board."""
    return _change("POST", path_of("/v1/leaderboards/{}/freeze", leaderboard), options)


def reveal(
    leaderboard: str, count: int | None = None, *, step: int | None = None, **options: Unpack[ChangeOptions]
) -> Call[ChangeReceipt]:
    """Shows live standings from the bottom of a frozen table: `count` rows in all, or `step` more than so far."""
    return _change("POST", path_of("/v1/leaderboards/{}/reveal", leaderboard), options, count=count, step=step)


def unfreeze(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Lets the audience see the live standings again."""
    return _change("POST", path_of("/v1/leaderboards/{}/unfreeze", leaderboard), options)


def close_period(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Makes a leaderboard final."""
    return _change("POST", path_of("/v1/leaderboards/{}/close", leaderboard), options)


def reopen_period(leaderboard: str, **options: Unpack[ChangeOptions]) -> Call[ChangeReceipt]:
    """Lets a final leaderboard take results again."""
    return _change("POST", path_of("/v1/leaderboards/{}/reopen", leaderboard), options)


def match_history(board: str, match_id: str) -> Call[models.MatchHistory]:
    """Every result that a match has had, and the changes to it."""

    def read(response: httpx.Response) -> models.MatchHistory:
        history = body_as(models.MatchHistory)(response)
        history.etag = response.headers.get("ETag")
        return history

    return Call("GET", path_of("/v1/boards/{}/matches/{}", board, match_id), read)


def export_player(player_id: str) -> Call[dict[str, Any]]:
    """Everything that is stored about a player."""
    return Call("GET", path_of("/v1/players/{}/export", player_id), body_as(dict[str, Any]))


def player_history(board: str, player_id: str, **paging: Unpack[Paging]) -> Call[models.PlayerHistory]:
    """A player's results on a board, and the changes to them."""
    path = path_of("/v1/boards/{}/players/{}/results", board, player_id, **paging)
    return Call("GET", path, body_as(models.PlayerHistory))


def recent_matches(
    board: str, *, period: str | None = None, **paging: Unpack[Paging]
) -> Call[list[models.MatchSummary]]:
    """A board's matches, or those of one period, the latest first."""
    path = path_of("/v1/boards/{}/matches", board, period=period, **paging)
    return Call("GET", path, body_as(list[models.MatchSummary]))


def adjustments(board: str, **paging: Unpack[Paging]) -> Call[list[models.Adjustment]]:
    """A board's bonuses and penalties."""
    return Call("GET", path_of("/v1/boards/{}/adjustments", board, **paging), body_as(list[models.Adjustment]))


def bans(**paging: Unpack[Paging]) -> Call[list[models.Ban]]:
    """The players who are banned."""
    return Call("GET", path_of("/v1/bans", **paging), body_as(list[models.Ban]))


def reviews(**paging: Unpack[Paging]) -> Call[list[models.Review]]:
    """The results that wait for an operator."""
    return Call("GET", path_of("/v1/reviews", **paging), body_as(list[models.Review]))


def rejected(**paging: Unpack[Paging]) -> Call[list[models.Rejection]]:
    """Records set aside and conflicting repeats, newest first."""
    return Call("GET", path_of("/v1/rejected", **paging), body_as(list[models.Rejection]))


def changes(**paging: Unpack[Paging]) -> Call[list[models.Change]]:
    """Operators' changes, newest first."""
    return Call("GET", path_of("/v1/changes", **paging), body_as(list[models.Change]))


def status() -> Call[models.Status]:
    """Connections, subscriptions, and each worker's lag in seconds."""
    return Call("GET", "/v1/status", body_as(models.Status))


def events(*, after: str | None = None, limit: int | None = None) -> Call[list[models.Event]]:
    """The events that follow the one with this id, or the oldest that are kept, in order."""
    return Call("GET", path_of("/v1/events", after=after, limit=limit), body_as(list[models.Event]))


def webhooks() -> Call[list[models.WebhookState]]:
    """Each webhook's backlog and latest failure."""
    return Call("GET", "/v1/webhooks", body_as(list[models.WebhookState]))
