"""The board that a file is for, as the server describes it."""

from dataclasses import dataclass
from typing import Any

import msgspec

from boards.definitions.board import Board
from boards.definitions.parsing import boards_from_descriptions
from boards.errors import Refusal
from boards.reports.admit import checked_seasons, reporting_board
from rankcast.cli.remote import WrongInput, printable
from rankcast.client import Client, Refused
from rankcast.client.calls import path_of

MAX_BOARDS_NAMED = 20


@dataclass(frozen=True)
class Target:
    """A board that takes reports, and its state."""

    board: Board
    closed: set[str]  # the names of its closed leaderboards
    is_frozen: bool


def find_target(client: Client, name: str | None, season: str | None) -> Target:
    """Fetch the named board, or else the default one, and check that it takes reports for this season."""
    description = _describe(client, name)
    try:
        board = reporting_board(boards_from_descriptions([description]), None)
        checked_seasons(board, season, closed=())
    except Refusal as error:
        raise WrongInput(printable(error.message)) from None
    board = msgspec.structs.replace(board, team_boards=tuple(description["team_boards"]))
    closed = {f"{board.name}:{period['period']}" for period in description["periods"] if period["status"] == "final"}
    return Target(board, closed, description["frozen"])


def _describe(client: Client, name: str | None) -> dict[str, Any]:
    """A board's entry in the server's list. If the key is shown no such board, the error names those that it is."""
    if name:
        try:
            description: dict[str, Any] = client.get(path_of("/v1/boards/{}", name))
            return description
        except Refused as error:
            if error.code != "unknown_board":
                raise
    listed: list[dict[str, Any]] = client.get(path_of("/v1/boards", limit=MAX_BOARDS_NAMED + 1))
    if listed and name is None:
        return listed[0]
    known = ", ".join(entry["board"] for entry in listed[:MAX_BOARDS_NAMED]) or "none"
    if len(listed) > MAX_BOARDS_NAMED:
        known += " and more"
    raise WrongInput(printable(f"No board {name or 'at all'} is open to this key. The server lists: {known}."))
