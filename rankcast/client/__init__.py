"""The Python client. It also installs alone, as `rankcast_client`, so every import in this folder is relative."""

from . import views
from .asynchronous import AsyncClient
from .blocking import Client
from .errors import RankcastError, Refused, Unreachable
from .models import (
    Board,
    Event,
    Leaderboard,
    Match,
    MatchScore,
    NotCounted,
    Page,
    Period,
    PeriodStanding,
    PlayerStandings,
    PlayerView,
    Receipt,
    Result,
    Row,
    Update,
    Zone,
)

__all__ = [
    "AsyncClient",
    "Board",
    "Client",
    "Event",
    "Leaderboard",
    "Match",
    "MatchScore",
    "NotCounted",
    "Page",
    "Period",
    "PeriodStanding",
    "PlayerStandings",
    "PlayerView",
    "RankcastError",
    "Receipt",
    "Refused",
    "Result",
    "Row",
    "Unreachable",
    "Update",
    "Zone",
    "views",
]
