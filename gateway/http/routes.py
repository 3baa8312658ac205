"""The route table. Routing, the check of keys and the OpenAPI document all come from it."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from starlette.types import ASGIApp

from boards.events.kinds import Event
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
from gateway.http import (
    boards,
    comparing,
    correcting,
    events,
    exporting,
    health,
    keys,
    players,
    reading,
    redefining,
    reporting,
    shows,
    trail,
    uploads,
)
from gateway.http.call import Call
from gateway.http.operations import Changed, Drafter, operation
from gateway.http.trail_bodies import (
    Banned,
    Change,
    ListedAdjustment,
    ListedResult,
    MatchTrail,
    PlayerTrail,
    RecentMatch,
    Rejection,
)
from gateway.views.bodies import PlayerView, Row, Summary
from gateway.views.history import PeriodStanding
from gateway.views.players import PlayerStandings
from storage.ledger.events import WebhookState

SPLITS = ("country", "group", "team_id", "token", "revision", "ago")
MATCHES = ("matches", "ranks")
PAGING = ("limit", "offset")
CHANGING = ("wait", "reason")
REDEFINING = (*CHANGING, "rebuild", "set_aside")
MAX_FILE_BYTES = 8 << 20  # of boards
APPLY = "/v1/boards/apply"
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
    method: str, path: str, summary: str, drafter: Drafter, body: type[Reasoned] = Reasoned, role: Role = "operator"
) -> Endpoint:
    return Endpoint(method, path, role, summary, operation(drafter, body), Changed, CHANGING, body)


def _listing(
    path: str, summary: str, handler: Callable[[Call], Awaitable[ASGIApp]], answer: Any, *query: str
) -> Endpoint:
    return Endpoint("GET", path, "operator", summary, handler, answer, (*PAGING, *query))


# fmt: off
ROUTES = [
    Endpoint("POST", "/v1/scores", "report", "Report a match, or a list of them", reporting.report,
             reporting.Accepted, ("wait",), Report),
    Endpoint("POST", "/v1/scores/compare", "report", "Compare a report with what was counted", comparing.compare,
             comparing.Comparison, (), Report),
    Endpoint("PUT", PLAYER, "report", "Set a player's profile", reporting.put_profile,
             reporting.Accepted, ("wait",), ProfileUpdate),
    Endpoint("POST", BOARD + "/files", "operator", "Read a file of results into reports", uploads.read_upload,
             ReadFile, uploads.PARAMETERS, "application/octet-stream", uploads.MAX_FILE_BYTES),

    _view("/top", "The top, or a later page", list[Row], *PAGING, "after", *MATCHES),
    _view("/top.csv", "The top as CSV", "text/csv", *PAGING, "matches"),
    _view("/players/{player_id}", "A player's rank and neighbours", PlayerView, "around", *MATCHES),
    _view("/players/{player_id}/cohort", "A player's own cohort in a league", list[Row]),
    _view("/friends", "Some players, ranked among themselves", list[Row], "player", *MATCHES),
    Endpoint("POST", LEADERBOARD + "/friends", "public", "Some players, listed in the body", reading.get_view,
             list[Row], (*SPLITS, *MATCHES), reading.Friends),
    _view("/splits", "The countries, groups and teams that have players", dict[str, list[str]]),
    _view("", "A leaderboard's size, status and dates", Summary),
    Endpoint("GET", PLAYER, "public", "A player's profile, and their rows on several leaderboards",
             players.get_standings, PlayerStandings, ("leaderboard", "token", "ago")),
    Endpoint("GET", LEADERBOARD + "/search", "public", "The players whose names start so", players.search,
             list[Row], ("name", *SPLITS)),
    Endpoint("GET", BOARD + "/players/{player_id}/history", "public", "A player's rank in each period",
             players.get_history, list[PeriodStanding], ("window", *PAGING, "token")),
    Endpoint("GET", "/v1/boards", "public", "The boards, their rules and their periods", boards.list_boards,
             list[boards.BoardDescription], (*PAGING, "token")),
    Endpoint("GET", BOARD, "public", "One board", boards.get_board, boards.BoardDescription, ("token",)),
    Endpoint("GET", BOARD + "/periods", "public", "A board's periods, those that began last first", boards.list_periods,
             list[boards.PeriodDescription], (*PAGING, "token")),

    Endpoint("PUT", BOARD, "admin", "Make a board, or give it a new definition", redefining.put_board,
             Changed, REDEFINING, redefining.BoardKeys),
    Endpoint("PATCH", BOARD, "operator", "Change some keys of a board", redefining.patch_board,
             Changed, REDEFINING, redefining.BoardKeys),
    Endpoint("DELETE", BOARD, "admin", "Delete a board and its results", redefining.delete_board,
             Changed, CHANGING, Reasoned),
    Endpoint("POST", APPLY, "admin", "Apply the boards of a configuration file", redefining.apply_file,
             redefining.Applied, REDEFINING, dict[str, redefining.BoardKeys], MAX_FILE_BYTES),
    _change("DELETE", LEADERBOARD, "Remove one leaderboard", shows.delete_leaderboard, role="admin"),

    _change("PUT", MATCH, "Replace a match's results, or restore it", correcting.replace_match, Replacement),
    _change("DELETE", MATCH, "Void a match", correcting.void_match),
    _change("POST", BOARD + "/adjustments", "Give a penalty or a bonus", correcting.adjust, NewAdjustment),
    _change("DELETE", BOARD + "/adjustments/{adjustment_id}", "Undo an adjustment", correcting.undo_adjustment),
    _change("PUT", PLAYER + "/ban", "Hide a player everywhere", correcting.ban),
    _change("DELETE", PLAYER + "/ban", "Bring a banned player back", correcting.unban),
    _change("DELETE", PLAYER, "Erase a player's profile and results", correcting.erase, role="admin"),
    _change("POST", "/v1/reviews/{review_id}/approve", "Count a held result", correcting.approve),
    _change("POST", "/v1/reviews/{review_id}/reject", "Leave a held result out", correcting.reject),
    _change("POST", LEADERBOARD + "/freeze", "Hold the audience's view of the board", shows.freeze),
    _change("POST", LEADERBOARD + "/reveal", "Show the bottom of a frozen table live", shows.reveal, RevealCount),
    _change("POST", LEADERBOARD + "/unfreeze", "Show everything", shows.unfreeze),
    _change("POST", LEADERBOARD + "/close", "Make a period final", shows.close),
    _change("POST", LEADERBOARD + "/reopen", "Open a closed period again", shows.reopen),

    Endpoint("GET", MATCH, "operator", "A match's results and changes", trail.get_match, MatchTrail),
    _listing(BOARD + "/players/{player_id}/results", "A player's results and changes", trail.get_player_results,
             PlayerTrail),
    _listing(BOARD + "/matches", "The latest matches", trail.list_matches, list[RecentMatch], "period"),
    _listing(BOARD + "/adjustments", "The adjustments", trail.list_adjustments, list[ListedAdjustment]),
    Endpoint("GET", PLAYER + "/export", "admin", "Everything that is stored about a player", exporting.export_player,
             exporting.PlayerExport),
    _listing("/v1/bans", "The banned players", trail.list_bans, list[Banned]),
    _listing("/v1/changes", "Operators' changes, newest first", trail.list_changes, list[Change]),
    _listing("/v1/reviews", "Results that wait for a verdict", trail.list_reviews, list[ListedResult]),
    _listing("/v1/rejected", "What was set aside, and why", trail.list_rejected, list[Rejection]),
    Endpoint("GET", "/v1/events", "report", "Events, oldest first", events.list_events, list[Event],
             ("after", "limit")),
    Endpoint("GET", "/v1/webhooks", "operator", "Each webhook's backlog and last error", events.list_webhooks,
             list[WebhookState]),
    Endpoint("GET", "/v1/status", "operator", "Viewers and lag", health.status, health.Overview),

    Endpoint("GET", "/v1/key", "report", "The caller's own key", keys.describe_own, keys.KeyDescription),
    Endpoint("GET", "/v1/keys", "admin", "The named keys", keys.list_keys, list[keys.ListedKey]),
    _change("PUT", "/v1/keys/{name}", "Add a named key, by its hash", keys.add, keys.NewKey, role="admin"),
    _change("DELETE", "/v1/keys/{name}", "Revoke a named key", keys.revoke, role="admin"),

    Endpoint("GET", "/healthz", "public", "Alive", health.healthz, health.Health),
    Endpoint("GET", "/readyz", "public", "Able to take reports and serve reads", health.readyz, health.Health),
    Endpoint("GET", "/metrics", "metrics", "Prometheus metrics", health.metrics, "text/plain"),
]
# fmt: on
