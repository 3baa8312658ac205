"""The views. Each can be read once, by the client's method of the same name, or given to `subscribe`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar, Unpack

import httpx

from .calls import Call, T_co, body_as, path_of, refusal
from .models import Leaderboard, PlayerStandings, PlayerView, Row

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class View(Call[T_co]):
    """A call that can also be subscribed to. `shape` is the type of an update's data."""

    shape: Any


class Split(TypedDict, total=False):
    """Ranks within one country, group or team."""

    country: str | None
    group: str | None
    team_id: str | None


class Table(Split, total=False):
    """Which table of a leaderboard to read, and how much of each row."""

    ago: int | None  # so many periods before the one that is named
    revision: int | None  # an earlier table of a closed period
    matches: int | None  # adds so many of a tournament's last matches to each row
    ranks: bool | None  # adds the player's rank after each of those matches


def _view(path: str, shape: type[T]) -> View[T]:
    return View("GET", path, body_as(shape), shape=shape)


def _unless_no_standing(shape: type[T]) -> Callable[[httpx.Response], T | None]:
    """Make a reader for a view of one player, who may not be on the leaderboard."""

    def read(response: httpx.Response) -> T | None:
        if response.status_code == httpx.codes.NOT_FOUND and refusal(response).code == "no_standing":
            return None
        return body_as(shape)(response)

    return read


def at(path: str) -> View[Any]:
    """Whatever a GET of this path gives, as plain lists and dicts."""
    return _view(path, object)


def top(leaderboard: str, limit: int = 10, offset: int = 0, **table: Unpack[Table]) -> View[list[Row]]:
    """Up to 1,000 rows, in rank order."""
    path = path_of("/v1/leaderboards/{}/top", leaderboard, limit=limit, offset=offset or None, **table)
    return _view(path, list[Row])


def player(leaderboard: str, player_id: str, around: int = 5, **table: Unpack[Table]) -> View[PlayerView | None]:
    """A player's rank and neighbours, or None if they have no standing."""

    path = path_of("/v1/leaderboards/{}/players/{}", leaderboard, player_id, around=around, **table)
    return View("GET", path, _unless_no_standing(PlayerView), shape=PlayerView | None)


def cohort(leaderboard: str, player_id: str, **table: Unpack[Table]) -> View[list[Row] | None]:
    """The rows of a player's own cohort in a league, or None until they are placed."""
    path = path_of("/v1/leaderboards/{}/players/{}/cohort", leaderboard, player_id, **table)
    return View("GET", path, _unless_no_standing(list[Row]), shape=list[Row] | None)


def friends(leaderboard: str, players: Iterable[str], **table: Unpack[Table]) -> View[list[Row]]:
    """Up to 500 players, ranked among themselves."""
    path = path_of("/v1/leaderboards/{}/friends", leaderboard, **table)
    return View("POST", path, body_as(list[Row]), {"players": list(players)}, shape=list[Row])


def standings(player_id: str, leaderboards: Iterable[str], *, ago: int | None = None) -> View[PlayerStandings]:
    """A player's profile, and their row on each of up to 20 leaderboards."""
    return _view(path_of("/v1/players/{}", player_id, leaderboard=list(leaderboards), ago=ago), PlayerStandings)


def leaderboard(leaderboard: str, **table: Unpack[Table]) -> View[Leaderboard]:
    """A leaderboard's full name, title, status and number of players."""
    return _view(path_of("/v1/leaderboards/{}", leaderboard, **table), Leaderboard)


def splits(leaderboard: str, **table: Unpack[Table]) -> View[dict[str, list[str]]]:
    """The countries, groups and teams that have players."""
    return _view(path_of("/v1/leaderboards/{}/splits", leaderboard, **table), dict[str, list[str]])
