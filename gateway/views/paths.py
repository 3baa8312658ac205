"""From a URL to the view that it names."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, get_args
from urllib.parse import parse_qsl, unquote

import msgspec

from boards.changes.drafts import ranked_id
from boards.definitions.board import Board, Split
from boards.definitions.catalog import Catalog
from boards.definitions.leaderboards import Leaderboard, calendar_of, earlier, find_board, leaderboard_of
from boards.definitions.periods import WINDOWS, Window
from boards.errors import Refusal
from boards.reports.bodies import Id
from boards.text import is_text, quoted
from gateway.access import Caller, Visibility
from gateway.views.cursors import Cursor, parse_cursor

PREFIX = "/v1/leaderboards/"
MAX_LIMIT = 1000
MAX_OFFSET = 10**10
MAX_AROUND = 50
MAX_FRIENDS = 500
MAX_MATCHES = 100
MAX_AGO = 1000
MAX_CACHED_CHARACTERS = 256  # a caller chooses these keys, so both their number and their size are bounded

# "row" has no URL: it answers `wait=true`.
Kind = Literal["top", "player", "friends", "summary", "splits", "cohort", "row"]
KINDS: dict[str, Kind] = {"": "summary", "top": "top", "top.csv": "top", "friends": "friends", "splits": "splits"}
PLAYER_KINDS: dict[str, Kind] = {"": "player", "/cohort": "cohort"}  # by what follows a player's id


class Selector(msgspec.Struct, frozen=True, cache_hash=True):
    """One leaderboard, or whichever is the current one of a window."""

    board: Board
    window: int = 0  # an index into the board's windows
    fixed: Leaderboard | None = None
    guessed: bool = False  # a bare name, taken for a season of the default board: unknown until it has results
    revision: int = 0  # of a final table, if not the last
    ago: int = 0  # periods before the one that the fields above name

    @property
    def window_name(self) -> Window:
        return self.fixed.window if self.fixed else self.board.windows[self.window]

    def at(self, ms: int) -> Leaderboard:
        """Where `ago` goes back too far, this is the period that it starts from."""
        named = self._named_at(ms)
        return (earlier(named, self.ago) or named) if self.ago else named

    def goes_too_far_back(self, ms: int) -> bool:
        return self.ago > 0 and earlier(self._named_at(ms), self.ago) is None

    def _named_at(self, ms: int) -> Leaderboard:
        return self.fixed or calendar_of(self.board).current(ms)[self.window]


class View(msgspec.Struct, frozen=True, cache_hash=True, gc=False):
    kind: Kind
    selector: Selector
    split: str = ""
    size: int = 0  # `limit`, `around`, or a league's `size`
    players: tuple[str, ...] = ()
    offset: int = 0
    after: Cursor | None = None
    matches: int = 0  # in a tournament: how many of the last ones each row has
    ranks: bool = False  # and whether with the rank after each

    @property
    def rows(self) -> int:
        return (
            {"top": self.size, "cohort": self.size, "player": 2 * self.size + 1}.get(self.kind)
            or len(self.players)
            or 1
        )

    def visibility_for(self, caller: Caller) -> Visibility:
        """How much of this view a caller sees. An earlier revision may hold players who were banned since."""
        if self.selector.revision:
            caller.require("report")
            caller.require_board(self.selector.board.teams_of or self.selector.board.name)
        visibility = caller.visibility(self.selector.board)
        if self.kind == "cohort":
            self._require_league()  # only now, since it tells of a private board's rules
        return visibility

    def _require_league(self) -> None:
        board = self.selector.board
        if board.league is None:
            raise _invalid(f"board {board.name} has no cohorts; give it a `league`")
        if self.selector.window_name != board.windows[0]:
            raise _invalid(f"a league is played in its board's first window; use {board.name}:{board.windows[0]}")
        if self.split:
            raise _invalid("a cohort is not split; leave out country, group and team_id")


class _Query(msgspec.Struct, frozen=True):
    split: tuple[str, str] | None
    limit: int
    offset: int
    around: int
    after: str
    players: tuple[str, ...]
    token: str | None
    revision: int
    matches: str
    ranks: str
    ago: int


class Paths:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.selector = lru_cache(maxsize=1024)(self._selector)
        self._cached_query = lru_cache(maxsize=1024)(_query)
        self._shared_view = lru_cache(maxsize=1024)(self._parse)

    def forget(self) -> None:
        """Called when boards have changed."""
        self.selector.cache_clear()
        self._shared_view.cache_clear()

    def parse(self, target: str, friends: Sequence[Id] | None = None) -> tuple[View, str | None]:
        """Takes a path with its query, still percent-encoded. Returns the view, and the token that came with it."""
        is_shared = friends is None and "/players/" not in target and len(target) <= MAX_CACHED_CHARACTERS
        return self._shared_view(target) if is_shared else self._parse(target, friends)

    def _parse(self, target: str, friends: Sequence[Id] | None = None) -> tuple[View, str | None]:
        path, _, text = target.partition("?")
        name, _, rest = path[len(PREFIX) :].partition("/")
        kind = KINDS.get(rest)
        if rest.startswith("players/"):
            player, slash, below = rest.removeprefix("players/").partition("/")
            kind = PLAYER_KINDS.get(slash + below)
        if not kind or not path.startswith(PREFIX):
            raise Refusal("not_found", f"{quoted(path)} is not a view, such as {PREFIX}global/top")
        selector = self.selector(name)
        query = self._cached_query(text) if len(text) <= MAX_CACHED_CHARACTERS else _query(text)
        board, split = selector.board, ""
        if query.revision:
            selector = msgspec.structs.replace(selector, revision=query.revision)
        if query.ago:
            selector = going_back(selector, query.ago)
        if query.split and kind != "splits":
            if query.split[0] not in board.split_by:
                raise _invalid(f"{query.split[0]}: board {board.name} does not have it in split_by")
            split = "=".join(query.split)
        matches, ranks = _match_columns(query) if board.is_tournament else (0, False)
        if kind == "top":
            after = parse_cursor(query.after) if query.after else None
            return View(kind, selector, split, query.limit, (), query.offset, after, matches, ranks), query.token
        if kind == "player":
            player_id = ranked_id(board, _player_id(decoded(player)))
            return View(kind, selector, split, query.around, (player_id,), 0, None, matches, ranks), query.token
        if kind == "cohort":
            size = board.league.size if board.league else 0
            return View(kind, selector, split, size, (_player_id(decoded(player)),)), query.token
        if kind != "friends":
            return View(kind, selector, split), query.token
        players = {*query.players, *map(str, friends or ())}
        if len(players) > MAX_FRIENDS:
            raise _invalid(f"players: up to {MAX_FRIENDS}")
        ids = sorted(ranked_id(board, _player_id(player)) for player in players)
        return View(kind, selector, split, 0, tuple(ids), 0, None, matches, ranks), query.token

    def token(self, target: str) -> str | None:
        return _query(target.partition("?")[2]).token

    def _selector(self, encoded: str) -> Selector:
        name = decoded(encoded)
        board_name, colon, period = name.partition(":")
        if not colon and name in self._catalog.served:
            return Selector(self._catalog.served[name])
        board = find_board(self._catalog.served, board_name if colon else None)
        period = period if colon else name
        if period in board.windows:
            return Selector(board, board.windows.index(period))
        try:
            leaderboard = leaderboard_of(board, period)
        except Refusal:
            if not colon and name not in WINDOWS and not name[:4].isdigit():
                find_board(self._catalog.served, name)  # raises: it looks more like a board than a period
            raise
        guessed = not colon and leaderboard.window == "named" and period != board.season
        return Selector(board, 0, leaderboard, guessed)


def going_back(selector: Selector, ago: int) -> Selector:
    """The same selector, so many periods earlier."""
    if selector.window_name in ("all-time", "named"):
        raise _invalid(f"ago: the periods of the {selector.window_name} window have no order; name the period instead")
    return msgspec.structs.replace(selector, ago=ago)


def decoded(part: str) -> str:
    try:
        return unquote(part, errors="strict")
    except UnicodeDecodeError:
        raise _invalid("the path is not percent-encoded UTF-8") from None


def whole_number(name: str, text: str, low: int, high: int) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20 and low <= int(text) <= high):
        raise _invalid(f"{name} must be a whole number from {low} to {high:,}")
    return int(text)


def _query(text: str) -> _Query:
    """Unknown parameters are ignored: mixers and browsers add their own to defeat caches."""
    try:
        fields = parse_qsl(text, errors="strict", max_num_fields=2 * MAX_FRIENDS)
    except ValueError:
        raise _invalid(f"the query must be percent-encoded UTF-8, with up to {MAX_FRIENDS} players") from None
    values = dict(fields)
    splits = [
        (name, value.upper() if name == "country" else value) for name, value in fields if name in get_args(Split)
    ]
    if len(splits) > 1 or (splits and not is_text(splits[0][1])):
        raise _invalid("give one of country, group and team_id, of up to 128 bytes")
    return _Query(
        splits[0] if splits else None,
        whole_number("limit", values.get("limit", "10"), 1, MAX_LIMIT),
        whole_number("offset", values.get("offset", "0"), 0, MAX_OFFSET),
        whole_number("around", values.get("around", "5"), 0, MAX_AROUND),
        values.get("after", ""),
        tuple(value for name, value in fields if name == "player"),
        values.get("token"),
        whole_number("revision", values["revision"], 1, MAX_OFFSET) if "revision" in values else 0,
        values.get("matches", "0"),
        values.get("ranks", "false"),
        whole_number("ago", values.get("ago", "0"), 0, MAX_AGO),
    )


def _match_columns(query: _Query) -> tuple[int, bool]:
    if query.ranks not in ("true", "false"):
        raise _invalid("ranks must be true or false")
    return whole_number("matches", query.matches, 0, MAX_MATCHES), query.ranks == "true"


def _player_id(text: str) -> str:
    if not is_text(text):
        raise _invalid("a player's id is 1 to 128 bytes of UTF-8 without control characters")
    return text


def _invalid(message: str) -> Refusal:
    return Refusal("invalid_request", message)
