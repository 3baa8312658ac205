"""Checking boards' definitions, as `rankcast.toml` gives them."""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any, get_args, get_type_hints
from zoneinfo import available_timezones

import msgspec

from boards.amounts import to_units
from boards.definitions.board import Board, Boards
from boards.definitions.leaderboards import leaderboard_of
from boards.definitions.periods import WINDOWS
from boards.errors import ConfigError, Refusal

KEYS = tuple(key for key in Board.__struct_fields__ if key not in ("name", "team_boards"))
TEAM_BOARD_KEYS = ("teams_of", "title", "ties", "max_total", "approximate_beyond")  # it inherits the rest
UNKNOWN_RULES = "{}"  # kept for a board whose results were met by a worker that did not know it


def parse_boards(tables: object) -> Boards:
    if not isinstance(tables, dict) or not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise ConfigError("boards: give each board a table of its own, such as [boards.global]")
    return {name: _parse_board(name, tables) for name in tables}


def describe(board: Board) -> dict[str, Any]:
    return {"board": board.name} | {key: getattr(board, key) for key in KEYS}


def boards_from_descriptions(descriptions: Iterable[Mapping[str, Any]]) -> Boards:
    """The boards that `GET /v1/boards` describes, without their links to team boards."""
    return {
        item["board"]: msgspec.convert({key: item[key] for key in KEYS} | {"name": item["board"]}, Board)
        for item in descriptions
    }


def changed_boards(boards: Boards, stored: Mapping[str, str]) -> list[str]:
    """The boards whose standings were folded under other ranking rules."""
    return [name for name, rules in stored.items() if name in boards and rules != boards[name].ranking_rules]


def require_same_rules(boards: Boards, stored: Mapping[str, str]) -> None:
    for name in changed_boards(boards, stored):
        old, new = msgspec.json.decode(stored[name]), msgspec.json.decode(boards[name].ranking_rules)
        keys = ", ".join(key for key in old if old[key] != new.get(key)) or "the board was unknown"
        raise ConfigError(
            f"boards.{name}: its results were ranked under other rules ({keys}). "
            "Put the rules back, or run `rankcast rebuild` to rank every result under the new ones."
        )


def _parse_board(name: str, tables: dict[str, dict[str, Any]]) -> Board:
    where, table = f"boards.{name}", tables[name]
    if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) or name in WINDOWS:
        raise ConfigError(f"{where}: name a board with 1 to 64 letters, digits, - and _, and not after a window")
    refuse_unknown(f"{where}.", table, KEYS)
    if "teams_of" in table:
        source = table["teams_of"]
        if not isinstance(source, str) or source not in tables or "teams_of" in tables[source]:
            raise ConfigError(f"{where}.teams_of: name another board of this file, one that takes reports")
        for key in table.keys() - TEAM_BOARD_KEYS:
            raise ConfigError(f"{where}.{key}: a team board follows boards.{source}; remove this key")
        _parse_board(source, tables)  # so that a fault in the inherited rules is named where it is
        table = {key: value for key, value in tables[source].items() if key not in ("title", "split_by")} | table
    team_boards = [other for other, rules in tables.items() if rules.get("teams_of") == name]
    try:
        board = msgspec.convert({"name": name, "title": name, "team_boards": team_boards} | table, Board)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        key = re.split(r"\W", path)[0]
        hint = f"; choose from {_choices(get_type_hints(Board)[key])}" if "enum" in problem else ""
        raise ConfigError(f"{where}.{key}: {problem}{hint}") from None
    for key, problem in _faults(board):
        raise ConfigError(f"{where}.{key}: {problem}")
    return board


def _choices(annotation: object) -> str:
    options = get_args(annotation)
    return ", ".join(options) if isinstance(options[0], str) else _choices(options[0])


def refuse_unknown(where: str, table: Iterable[str], known: Iterable[str]) -> None:
    for key in table:
        if key not in known:
            close = difflib.get_close_matches(key, known, 1)
            fix = f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(known)}"
            raise ConfigError(f"{where}{key}: unknown key; {fix}")


def _faults(board: Board) -> Iterable[tuple[str, str]]:
    if board.timezone != "UTC" and board.timezone not in available_timezones() - {"localtime"}:
        yield "timezone", f'"{board.timezone}" is not a time zone; use an IANA name such as "Europe/Paris"'
    for key, values in (
        ("windows", board.windows),
        ("split_by", board.split_by),
        ("tie_breakers", [breaker.name for breaker in board.breakers]),
    ):
        if len(set(values)) < len(values):
            yield key, "an entry stands twice; remove one"
    for rule in board.tie_breakers:
        if not re.fullmatch(r"-?\w{1,64}(:(max|min|latest))?", rule):
            yield (
                "tie_breakers",
                f'write "{rule}" as a name of letters, digits and _, like "kills", "-deaths", "kills:max"',
            )
    for key in ("min_points", "max_points", "max_total", "review_above"):
        try:
            to_units(getattr(board, key) or 0, board.decimals)
        except ValueError as error:
            yield key, f"the value {error}"
    if board.max_total is not None and board.max_total <= 0:
        yield "max_total", "must be above 0"
    if board.point_range[0] > board.point_range[1]:
        yield "min_points", "must not be above max_points or max_total"
    if board.approximate_beyond and board.ties == "dense":
        yield "approximate_beyond", 'dense ranks cannot be estimated; remove this key, or use ties = "shared"'
    if "named" in board.windows:
        try:
            leaderboard_of(board, board.season, "named")
        except Refusal as error:
            yield "season", error.message
