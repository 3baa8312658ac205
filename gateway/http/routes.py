"""The route table. Routing, the check of keys and the OpenAPI document all come from it."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from starlette.types import ASGIApp

from boards.reports.bodies import (
    MAX_REQUEST_BYTES,
    NewAdjustment,
    ProfileUpdate,
    Reasoned,
    Replacement,
    Report,
    RevealCount,
)
from files.reports import ReadFile
from gateway.access import Role
from gateway.http import catalogue, comparing, health, operating, reading, reporting, trail, uploads
from gateway.http.call import Call
from gateway.http.operating import Changed, Draft
from gateway.http.trail_bodies import (
    Banned,
    Change,
    Entry,
    ListedAdjustment,
    MatchTrail,
    PlayerTrail,
    RecentMatch,
    SetAside,
)
from gateway.views.bodies import PlayerView, Row, Summary

SPLITS = ("country", "group", "team_id", "token")
PAGING = ("limit", "offset")
LEADERBOARD = "/v1/leaderboards/{leaderboard}"
BOARD = "/v1/boards/{board}"
MATCH = BOARD + "/matches/{match_id}"
PLAYER = "/v1/players/{player_id}"


class Endpoint(NamedTuple):
    method: str
    path: str
    role: Role
    summary: str
    handler: Callable[[Call], Awaitable[ASGIApp]]
    answer: Any  # the type of its JSON, or a media type
    query: tuple[str, ...] = ()
    body: Any = None
    max_body_bytes: int = MAX_REQUEST_BYTES


def _view(path: str, summary: str, answer: Any, *query: str) -> Endpoint:
    return Endpoint("GET", LEADERBOARD + path, "public", summary, reading.get_view, answer, (*query, *SPLITS))


def _change(
    method: str, path: str, summary: str, draft: Callable[[Call], Awaitable[Draft]], body: type[Reasoned] = Reasoned
) -> Endpoint:
    return Endpoint(method, path, "admin", summary, operating.operation(draft, body), Changed, ("wait", "reason"), body)


def _listing(path: str, summary: str, handler: Callable[[Call], Awaitable[ASGIApp]], answer: Any) -> Endpoint:
    return Endpoint("GET", path, "admin", summary, handler, answer, PAGING)


# fmt: off
ROUTES = [
    Endpoint("POST", "/v1/scores", "report", "Report a match, or a list of them", reporting.report,
             reporting.Accepted, ("wait",), Report),
    Endpoint("POST", "/v1/scores/compare", "report", "Compare a report with what was counted", comparing.compare,
             comparing.Comparison, (), Report),
    Endpoint("PUT", PLAYER, "report", "Set a player's profile", reporting.put_profile,
             reporting.Accepted, ("wait",), ProfileUpdate),
    Endpoint("POST", BOARD + "/files", "admin", "Read a file of results into reports", uploads.read_upload,
             ReadFile, ("name", "season"), "application/octet-stream", uploads.MAX_FILE_BYTES),

    _view("/top", "The top, or a later page", list[Row], *PAGING, "after"),
    _view("/top.csv", "The top as CSV", "text/csv", *PAGING),
    _view("/players/{player_id}", "A player's rank and neighbours", PlayerView, "around"),
    _view("/friends", "Some players, ranked among themselves", list[Row], "player"),
    Endpoint("POST", LEADERBOARD + "/friends", "public", "Some players, listed in the body", reading.get_view,
             list[Row], SPLITS, reading.Friends),
    _view("/splits", "The countries, groups and teams that have players", dict[str, list[str]]),
    _view("", "A leaderboard's size, status and dates", Summary),
    Endpoint("GET", "/v1/boards", "public", "The boards, their rules and their periods", catalogue.list_boards,
             list[catalogue.BoardDescription], ("token",)),

    _change("PUT", MATCH, "Replace a match's results, or restore it", operating.replace_match, Replacement),
    _change("DELETE", MATCH, "Void a match", operating.void_match),
    _change("POST", BOARD + "/adjustments", "Give a penalty or a bonus", operating.adjust, NewAdjustment),
    _change("DELETE", BOARD + "/adjustments/{adjustment_id}", "Undo an adjustment", operating.undo_adjustment),
    _change("PUT", PLAYER + "/ban", "Hide a player everywhere", operating.set_ban),
    _change("DELETE", PLAYER + "/ban", "Bring a banned player back", operating.set_ban),
    _change("DELETE", PLAYER, "Erase a player's profile and results", operating.erase),
    _change("POST", "/v1/reviews/{review_id}/approve", "Count a held result", operating.decide_review),
    _change("POST", "/v1/reviews/{review_id}/reject", "Leave a held result out", operating.decide_review),
    _change("POST", LEADERBOARD + "/freeze", "Hold the audience's view of the board", operating.set_freeze),
    _change("POST", LEADERBOARD + "/reveal", "Show the bottom of a frozen table live", operating.reveal, RevealCount),
    _change("POST", LEADERBOARD + "/unfreeze", "Show everything", operating.set_freeze),
    _change("POST", LEADERBOARD + "/close", "Make a period final", operating.set_closed),
    _change("POST", LEADERBOARD + "/reopen", "Open a closed period again", operating.set_closed),

    Endpoint("GET", MATCH, "admin", "A match's results and changes", trail.get_match, MatchTrail),
    _listing(BOARD + "/players/{player_id}/results", "A player's results and changes", trail.get_player_results,
             PlayerTrail),
    _listing(BOARD + "/matches", "The latest matches", trail.list_matches, list[RecentMatch]),
    _listing(BOARD + "/adjustments", "The adjustments", trail.list_adjustments, list[ListedAdjustment]),
    _listing("/v1/bans", "The banned players", trail.list_bans, list[Banned]),
    _listing("/v1/changes", "Operators' changes, newest first", trail.list_changes, list[Change]),
    _listing("/v1/reviews", "Results that wait for a verdict", trail.list_reviews, list[Entry]),
    _listing("/v1/rejected", "What was set aside, and why", trail.list_rejected, list[SetAside]),
    Endpoint("GET", "/v1/status", "admin", "Viewers and lag", health.status, health.Overview),

    Endpoint("GET", "/healthz", "public", "Alive", health.healthz, health.Health),
    Endpoint("GET", "/readyz", "public", "Able to take reports and serve reads", health.readyz, health.Health),
    Endpoint("GET", "/metrics", "public", "Prometheus metrics", health.metrics, "text/plain"),
]
# fmt: on
