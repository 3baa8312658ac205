"""Checking boards' definitions, as `rankcast.toml` or the API gives them."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Any, get_args, get_type_hints
from zoneinfo import available_timezones

import msgspec

from boards.amounts import to_units
from boards.definitions.board import Board, Boards, Rules
from boards.definitions.leaderboards import leaderboard_of
from boards.definitions.periods import WINDOWS
from boards.definitions.schedule import Duration, schedule_faults
from boards.definitions.scoring_faults import scoring_faults
from boards.errors import ConfigError, Refusal
from boards.leagues.rules import league_faults
from boards.text import is_text

Keys = dict[str, Any]  # one board's definition, as it was written

KEYS = Rules.__struct_fields__
# A team board inherits the rest.
TEAM_BOARD_KEYS = ("teams_of", "title", "ties", "max_total", "approximate_beyond", "zones", "announce_top")
NOT_INHERITED = ("title", "split_by", "announce_top", "league")
NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
MAX_TITLE_BYTES = 1024

encode_keys = msgspec.json.Encoder(decimal_format="number").encode
decode_keys = msgspec.json.Decoder(Keys, float_hook=Decimal).decode


def parse_boards(tables: object) -> Boards:
    """Checks the `boards` table of a file. Raises ConfigError with the key and the fix."""
    if not isinstance(tables, dict) or not tables or not all(isinstance(keys, dict) for keys in tables.values()):
        raise ConfigError("boards: give each board a table of its own, such as [boards.global]")
    # Boards that take reports come first, so that a fault in inherited rules is named where it was written.
    boards = {name: parse_board(name, keys) for name, keys in tables.items() if "teams_of" not in keys}
    for name, keys in tables.items():
        if "teams_of" in keys:
            board = boards[name] = parse_board(name, keys, boards.get(str(keys["teams_of"])))
            source = boards[board.source]
            boards[board.source] = msgspec.structs.replace(source, team_boards=(*source.team_boards, name))
    return {name: boards[name] for name in tables}


def parse_board(name: str, keys: Keys, source: Board | None = None) -> Board:
    """Checks one definition. `source` is the board that its `teams_of` names, if there is such a board."""
    where = f"boards.{name[:80]}"
    if not NAME.fullmatch(name) or name in WINDOWS:
        raise ConfigError(f"{where}: name a board with 1 to 64 letters, digits, - and _, and not after a window")
    refuse_unknown(f"{where}.", keys, KEYS)
    keys = _with_start_as_text(keys)
    rules = _with_inherited(where, keys, source) if "teams_of" in keys else keys
    identity = {"name": name, "title": name, "key": name, "source": source.key if source else name}
    try:
        board = msgspec.convert(identity | rules, Board)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{where}.{_explained(error)}") from None
    for key, problem in _faults(board):
        raise ConfigError(f"{where}.{key}: {problem}")
    return msgspec.structs.replace(board, given=encode_keys(keys).decode())


def describe(board: Board) -> dict[str, Any]:
    """A board's name and all its rules, as the API lists them."""
    return {"board": board.name} | {key: getattr(board, key) for key in KEYS}


def boards_from_descriptions(descriptions: Iterable[Mapping[str, Any]]) -> Boards:
    """The boards that `GET /v1/boards` describes, without their links to team boards."""
    boards = {}
    for description in descriptions:
        name = description["board"]
        rules = {key: description[key] for key in KEYS}
        boards[name] = msgspec.convert(rules | {"name": name, "key": name, "source": name}, Board)
    return boards


def refuse_unknown(where: str, keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(key[:80], known, 1)
            fix = f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(known)}"
            raise ConfigError(f"{where}{key[:80]}: unknown key; {fix}")


def _with_inherited(where: str, keys: Keys, source: Board | None) -> Keys:
    if source is None or source.teams_of:
        raise ConfigError(f"{where}.teams_of: name another board, one that takes reports")
    for key in keys:
        if key not in TEAM_BOARD_KEYS:
            raise ConfigError(f"{where}.{key}: a team board follows boards.{source.name}; remove this key")
    inherited = {key: value for key, value in decode_keys(source.given).items() if key not in NOT_INHERITED}
    return inherited | keys


def _with_start_as_text(keys: Keys) -> Keys:
    """TOML has dates of its own, and JSON has none."""
    schedule = keys.get("schedule")
    if isinstance(schedule, dict) and isinstance(schedule.get("start"), date):
        return keys | {"schedule": schedule | {"start": schedule["start"].isoformat()}}
    return keys


def _explained(error: msgspec.ValidationError) -> str:
    """The key that msgspec complains of and its complaint, with the choices where there are some."""
    problem, _, path = str(error).partition(" - at `$.")
    key = re.split(r"\W", path)[0]
    hint = f"; choose from {_choices(get_type_hints(Rules)[key])}" if "enum" in problem else ""
    return f"{key}: {problem[:200]}{hint}"


def _choices(annotation: object) -> str:
    options = get_args(annotation)
    return ", ".join(options) if isinstance(options[0], str) else _choices(options[0])


@cache
def _time_zones() -> set[str]:
    return available_timezones() - {"localtime"}


def _faults(board: Board) -> Iterator[tuple[str, str]]:
    """Each key that is wrong in a way that its type does not show, with the fix. Later checks rely on earlier ones."""
    if board.title and not is_text(board.title, MAX_TITLE_BYTES):
        yield "title", f"must be up to {MAX_TITLE_BYTES:,} bytes without control characters"
    if board.timezone != "UTC" and board.timezone not in _time_zones():
        yield "timezone", f'"{board.timezone[:80]}" is not a time zone; use an IANA name such as "Europe/Paris"'
    breaker_names = [breaker.name for breaker in board.breakers]
    for key, values in (("windows", board.windows), ("split_by", board.split_by), ("tie_breakers", breaker_names)):
        if len(set(values)) < len(values):
            yield key, "an entry stands twice; remove one"
    yield from _amount_faults(board)
    yield from scoring_faults(board)
    if board.approximate_beyond and board.ties == "dense":
        yield "approximate_beyond", 'dense ranks cannot be estimated; remove this key, or use ties = "shared"'
    yield from _period_faults(board)
    if board.league:
        yield from league_faults(board.league)
        if board.is_tournament:
            yield "league", 'a tournament ranks its whole table together; use scoring = "sum", or remove this key'
        if board.windows[0] in ("all-time", "named"):
            yield "league", 'its first window must end; put "scheduled", "daily", "weekly" or "monthly" first'
    if "named" in board.windows:
        try:
            leaderboard_of(board, board.season, "named")
        except Refusal as error:
            yield "season", error.message


def _period_faults(board: Board) -> Iterator[tuple[str, str]]:
    if board.schedule:
        yield from schedule_faults(board.schedule)
        if "scheduled" not in board.windows:
            yield "schedule", 'add "scheduled" to `windows`, or remove this key'
        if "named" in board.windows:
            yield "windows", 'a board cannot have both "scheduled" and "named"; remove one'
    elif "scheduled" in board.windows:
        yield "schedule", 'a scheduled window needs one, such as { start = "2027-01-05T10:00:00", every = "6w" }'
    if board.close_after is not None:
        try:
            Duration.parse(board.close_after)
        except ValueError as error:
            yield "close_after", str(error)
        if set(board.windows) <= {"all-time", "named"}:
            yield "close_after", "no window of this board ends; remove this key, and close its seasons by a call"


def _amount_faults(board: Board) -> Iterator[tuple[str, str]]:
    for key in ("min_points", "max_points", "max_total", "review_above", "missed_points", "match_point"):
        try:
            to_units(getattr(board, key) or 0, board.decimals)
        except ValueError as error:
            yield key, f"the value {error}"
    if board.max_total is not None and board.max_total <= 0:
        yield "max_total", "must be above 0"
    if board.point_range[0] > board.point_range[1]:
        yield "min_points", "must not be above max_points or max_total"
