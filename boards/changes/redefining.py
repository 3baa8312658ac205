"""Making, changing and removing boards: from what an operator wants to the boards' next revisions."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec.structs import replace

from boards.definitions.board import INCARNATION, Board, Boards, name_of
from boards.definitions.catalog import Catalog
from boards.definitions.parsing import Keys, decode_keys, parse_board
from boards.errors import ConfigError, Refusal

MAX_DELAYS = 32  # each is a lane, with a reader of the log and a copy of every profile
MAX_TEAM_BOARDS = 16  # of one board; each adds a record to every result


class BoardChange(NamedTuple):
    """A board before and after. `old` is None for one that is made."""

    old: Board | None
    new: Board

    @property
    def action(self) -> Literal["made", "changed", "hidden", "shown", "deleted"]:
        if self.old is None:
            return "made"
        if self.old.status == self.new.status:
            return "changed"
        return "shown" if self.new.status == "served" else self.new.status

    @property
    def changed_keys(self) -> list[str]:
        """The keys of its own definition that differ."""
        return differing_keys(decode_keys(self.old.given) if self.old else {}, decode_keys(self.new.given))

    @property
    def is_news(self) -> bool:
        """False for a board that only follows a change to its source, or gains a team board."""
        return self.action != "changed" or bool(self.changed_keys)

    @property
    def changed_rules(self) -> list[str]:
        """The ranking rules that differ, its own or inherited."""
        return differing_keys(self.old.ranking_rules, self.new.ranking_rules) if self.old else []

    @property
    def depends_on_results(self) -> bool:
        """Whether it is another change for a board that has results."""
        return self.old is not None and (self.old.ranking != self.new.ranking or self.old.delay != self.new.delay)


def differing_keys(old: Keys, new: Keys) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


class Redefining:
    """Gathers changes to boards under one revision. A wrong one raises ConfigError with the key and the fix."""

    def __init__(self, catalog: Catalog, revision: int) -> None:
        self._catalog = catalog
        self._revision = revision
        self._boards: Boards = {}  # those that were touched

    def current(self, name: str) -> Board | None:
        """The board of this name, served or hidden, with the changes so far."""
        board = self._boards.get(name) or self._catalog.latest(name)
        return board if board and board.status != "deleted" else None

    def define(self, name: str, keys: Keys) -> None:
        """Makes a board, or gives one a whole new definition. Its team boards follow."""
        board = self._redefine(name, keys)
        self._boards[name] = replace(board, status="served")
        for key in board.team_boards:
            team_board = self.current(name_of(key))
            if team_board:
                self._redefine(team_board.name, decode_keys(team_board.given))

    def delete(self, board: Board) -> None:
        if board is self._catalog.default:
            raise Refusal("conflict", f"{board.name} is the default board, which cannot be deleted")
        team_boards = [self._catalog.stored[key] for key in board.team_boards]
        for team_board in team_boards:
            if team_board.status == "served":
                raise Refusal("conflict", f"board {team_board.name} ranks the teams of {board.name}; delete it first")
        self._leave_source(board)
        for deleted in (board, *team_boards):
            self._boards[deleted.name] = replace(deleted, status="deleted")

    def apply_file(self, file: Mapping[str, Keys], last_applied: Mapping[str, Keys]) -> None:
        """Does only what has changed in the file since it was last applied, so that operators' changes stay."""
        for name in sorted(file, key=lambda name: "teams_of" in file[name]):
            board = self.current(name)
            if name not in last_applied:
                self.define(name, file[name])
            elif file[name] != last_applied[name]:
                self.define(name, _edited(board, file[name], last_applied[name]))
        for name in last_applied.keys() - file.keys():
            board = self.current(name)
            if board:
                self._boards[name] = replace(board, status="hidden")
        for age, name in enumerate(file):
            board = self._boards.get(name)
            if board and board.made == self._revision:
                self._boards[name] = replace(board, made=self._revision + age - len(file))
        first = self.current(next(iter(file)))
        if first and first.name != next(iter(last_applied), None):
            self._boards[first.name] = replace(first, made_default=self._revision)

    def changes(self, max_boards: int) -> list[BoardChange]:
        """The boards that end up different, at the new revision."""
        changes = []
        for name, board in self._boards.items():
            old = self._catalog.latest(name)
            if board != old:
                known = old if old and old.status != "deleted" else None
                changes.append(
                    BoardChange(known, replace(board, revision=self._revision, was_changed=known is not None))
                )
        made = sum(change.old is None for change in changes)
        if made and len(self._catalog.stored) + made > max_boards:
            raise Refusal("conflict", f"there may be {max_boards:,} boards; delete some, or raise RANKCAST_MAX_BOARDS")
        new_delays = {change.new.delay for change in changes} - self._catalog.delays
        if new_delays and len(self._catalog.delays | new_delays) > MAX_DELAYS + 1:
            name = next(change.new.name for change in changes if change.new.delay in new_delays)
            raise ConfigError(f"boards.{name}.delay: there may be {MAX_DELAYS} delays; use one that another board has")
        return changes

    def _redefine(self, name: str, keys: Keys) -> Board:
        old = self.current(name)
        source = self.current(str(keys["teams_of"])) if keys.get("teams_of", name) != name else None
        parsed = parse_board(name, keys, source)
        if old and old.team_boards and source:
            raise ConfigError(f"boards.{name}.teams_of: it has team boards of its own; delete those first")
        board = self._successor(old, parsed) if old else self._newcomer(parsed)
        board = replace(board, source=source.key if source else board.key)
        if "named" in board.windows:
            first_season = source.first_season if source else board.first_season or board.season
            board = replace(board, first_season=first_season)
        if old and old.source != board.source:
            self._leave_source(old)
        if source and board.key not in source.team_boards:
            if len(source.team_boards) >= MAX_TEAM_BOARDS:
                raise ConfigError(f"boards.{name}.teams_of: a board may have {MAX_TEAM_BOARDS} team boards")
            self._boards[source.name] = replace(source, team_boards=(*source.team_boards, board.key))
        self._boards[name] = board
        return board

    def _newcomer(self, parsed: Board) -> Board:
        """A board that takes a deleted one's name gets a key of its own, and so starts empty."""
        key = f"{parsed.name}{INCARNATION}{self._revision:x}" if self._catalog.latest(parsed.name) else parsed.name
        return replace(parsed, key=key, made=self._revision)

    def _successor(self, old: Board, parsed: Board) -> Board:
        return replace(
            parsed,
            key=old.key,
            team_boards=old.team_boards,
            status=old.status,
            revision=old.revision,
            was_changed=old.was_changed,
            made=old.made,
            made_default=old.made_default,
            ranking=old.ranking if old.ranking_rules == parsed.ranking_rules else self._revision,
            first_ranking=old.first_ranking,
            first_season=old.first_season,
            delay_changed=old.delay_changed if old.delay == parsed.delay else self._revision,
        )

    def _leave_source(self, board: Board) -> None:
        source = self.current(board.teams_of) if board.teams_of else None
        if source:
            others = tuple(key for key in source.team_boards if key != board.key)
            self._boards[source.name] = replace(source, team_boards=others)


def _edited(board: Board | None, now: Keys, before: Keys) -> Keys:
    """A board's stored keys, with the edits that turned `before` into `now`."""
    if board is None:
        return now
    keys = decode_keys(board.given)
    for key in differing_keys(before, now):
        if key in now:
            keys[key] = now[key]
        else:
            keys.pop(key, None)
    return keys
