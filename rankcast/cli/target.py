"""The board that a file is for, as the server describes it."""

from dataclasses import dataclass
from typing import Any

import msgspec

from boards.definitions.board import Board
from boards.definitions.parsing import boards_from_descriptions
from boards.errors import Refusal
from boards.reports.admit import checked_seasons, reporting_board
from rankcast.cli.remote import WrongInput, printable
from rankcast.client import Client
from rankcast.client.calls import Call, body_as

MAX_BOARDS_NAMED = 20


@dataclass(frozen=True)
class Target:
    """A board that takes reports, and its state."""

    board: Board
    closed: set[str]  # the names of its closed leaderboards
    is_frozen: bool


def board_descriptions(client: Client) -> list[dict[str, Any]]:
    """Every board that the key may see, as the server describes it."""
    return client.send(Call("GET", "/v1/boards?limit=1000", body_as(list[dict[str, Any]]), is_paged=True))


def find_target(client: Client, name: str | None, season: str | None) -> Target:
    """Fetch the named board, or else the default one, and check that it can have this season."""
    descriptions = {description["board"]: description for description in board_descriptions(client)}
    if not descriptions or (name is not None and name not in descriptions):
        known = ", ".join(list(descriptions)[:MAX_BOARDS_NAMED]) or "none"
        if len(descriptions) > MAX_BOARDS_NAMED:
            known += f" and {len(descriptions) - MAX_BOARDS_NAMED:,} more"
        raise WrongInput(printable(f"No board {name or 'at all'} is open to this key. The server lists: {known}."))
    boards = boards_from_descriptions(descriptions.values())
    try:
        board = reporting_board(boards, name)
        checked_seasons(board, season, closed=())
    except Refusal as error:
        raise WrongInput(printable(error.message)) from None
    team_boards = tuple(other.name for other in boards.values() if other.teams_of == board.name)
    periods = descriptions[board.name]["periods"]
    closed = {f"{board.name}:{period['period']}" for period in periods if period["status"] == "final"}
    return Target(msgspec.structs.replace(board, team_boards=team_boards), closed, descriptions[board.name]["frozen"])
