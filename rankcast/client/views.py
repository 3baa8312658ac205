"""The views. Each can be read once, by the client's method of the same name, or given to `subscribe`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar, Unpack

import httpx

from .calls import Call, T_co, body_as, path_of, refusal
from .models import Leaderboard, PlayerView, Row

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class View(Call[T_co]):
    shape: Any


class Split(TypedDict, total=False):
    """Ranks within one country, group or team."""

    country: str | None
    group: str | None
    team_id: str | None


def _view(path: str, shape: type[T]) -> View[T]:
    return View("GET", path, body_as(shape), shape=shape)


def at(path: str) -> View[Any]:
    """Whatever a GET of this path gives, as plain lists and dicts."""
    return _view(path, object)


def top(leaderboard: str, limit: int = 10, offset: int = 0, **split: Unpack[Split]) -> View[list[Row]]:
    """Up to 1,000 rows, in rank order."""
    path = path_of("/v1/leaderboards/{}/top", leaderboard, limit=limit, offset=offset or None, **split)
    return _view(path, list[Row])


def player(leaderboard: str, player_id: str, around: int = 5, **split: Unpack[Split]) -> View[PlayerView | None]:
    """A player's rank and neighbours, or None if they have no standing."""

    def read(response: httpx.Response) -> PlayerView | None:
        if response.status_code == httpx.codes.NOT_FOUND and refusal(response).code == "no_standing":
            return None
        return body_as(PlayerView)(response)

    path = path_of("/v1/leaderboards/{}/players/{}", leaderboard, player_id, around=around, **split)
    return View("GET", path, read, shape=PlayerView | None)


def friends(leaderboard: str, players: Iterable[str]) -> View[list[Row]]:
    """Up to 500 players, ranked among themselves."""
    path = path_of("/v1/leaderboards/{}/friends", leaderboard)
    return View("POST", path, body_as(list[Row]), {"players": list(players)}, shape=list[Row])


def leaderboard(leaderboard: str) -> View[Leaderboard]:
    """A leaderboard's full name, title, status and number of players."""
    return _view(path_of("/v1/leaderboards/{}", leaderboard), Leaderboard)


def splits(leaderboard: str) -> View[dict[str, list[str]]]:
    """The countries, groups and teams that have players."""
    return _view(path_of("/v1/leaderboards/{}/splits", leaderboard), dict[str, list[str]])
