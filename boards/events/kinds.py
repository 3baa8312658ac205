"""The kinds of event, and what each says."""

from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec
from msgspec import Meta

from boards.amounts import to_text
from boards.changes.drafts import ranked_id
from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard, calendar_of
from boards.definitions.periods import to_rfc3339
from boards.events.overtakes import Overtake
from boards.records import Result
from boards.reports.bodies import to_json

EventType = Literal["period.closed", "period.revised", "player.overtaken", "result.held"]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)


class Event(msgspec.Struct):
    """An event as it is listed, and as a webhook's body. Later events have greater ids."""

    id: str
    type: EventType
    at: str
    leaderboard: str
    data: Annotated[Any, Meta(extra_json_schema={"type": "object"})]


class NewEvent(NamedTuple):
    """An event that has no id yet. It gets one when the audience may know of it."""

    type: EventType
    at: int
    board: str  # the key of the board that takes the reports
    leaderboard: str
    data: str  # JSON
    shows_at: int | None = None  # None until any freeze has ended, or its switch is made
    switch: int | None = None  # that makes its final table public
    player_id: str | None = None  # erasing this player, or the other, removes the event
    other_id: str | None = None


def period_event(leaderboard: Leaderboard, revision: int, players: int, at: int) -> NewEvent:
    """A period's final table has been written: its first, or one that differs from the last."""
    kind: EventType = "period.closed" if revision == 1 else "period.revised"
    data = to_json({"revision": revision, "players": players}).decode()
    return NewEvent(kind, at, leaderboard.board.source, leaderboard.name, data)


def overtake_event(leaderboard: Leaderboard, overtake: Overtake, at: int) -> NewEvent:
    """It was seen as the audience sees it, so it shows at once."""
    board, data = leaderboard.board, to_json(overtake._asdict()).decode()
    players = ranked_id(board, overtake.player_id), ranked_id(board, overtake.by)
    return NewEvent("player.overtaken", at, board.source, leaderboard.name, data, at, None, *players)


def held_event(board: Board, result: Result, review_id: str) -> NewEvent:
    """Its leaderboard is the first that the result is meant for, or else the one that the board shows."""
    calendar = calendar_of(board)
    leaderboard = (calendar.at(result.occurred_at, result.seasons) or calendar.current(result.received_at))[0]
    review = {
        "id": review_id,
        "board": board.name,
        "match_id": result.match_id,
        "player_id": result.player_id,
        "points": msgspec.Raw(to_text(result.points, result.decimals)),
        "occurred_at": to_rfc3339(result.occurred_at),
        "received_at": to_rfc3339(result.received_at),
        "status": "held",
    }
    data = to_json(review).decode()
    return NewEvent("result.held", result.received_at, board.key, leaderboard.name, data, player_id=result.player_id)
