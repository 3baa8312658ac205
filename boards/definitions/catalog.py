"""The catalog: every board's definition, as far as this process has read them."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from boards.definitions.board import Board, Boards, StoredBoards
from boards.records import Definition

_decode_board = msgspec.json.Decoder(Board).decode


def definition_of(board: Board) -> Definition:
    return Definition(board.revision, msgspec.json.encode(board).decode())


def board_of(definition: Definition) -> Board:
    return _decode_board(definition.board)


class Catalog:
    """Of a board's definitions the highest revision stands, so they may come in any order and any number of times.

    `served` and `stored` are replaced, never changed, so whoever holds one has a steady picture for a whole batch.
    """

    def __init__(self) -> None:
        self.served: Boards = {}  # those that callers see: the default board, then the others by age
        self.stored: StoredBoards = {}  # those whose standings are kept
        self.revision = 0  # the highest
        self.delay_changes: dict[int, int] = {}  # by delay: when a board with results last changed to it
        self._latest: dict[str, Board] = {}  # by name, whatever its status
        self._rankings: dict[tuple[str, int], Board] = {}  # by key and ranking
        self._delays: Counter[int] = Counter()
        self._having: dict[str, list[Board]] = {}  # by rule

    @property
    def default(self) -> Board | None:
        return next(iter(self.served.values()), None)

    @property
    def delays(self) -> set[int]:
        """The delays that stored boards have, and 0."""
        return {0, *+self._delays}

    def having(self, rule: str) -> list[Board]:
        """The stored boards on which an optional rule is set."""
        if rule not in self._having:
            self._having[rule] = [board for board in self.stored.values() if getattr(board, rule)]
        return self._having[rule]

    def latest(self, name: str) -> Board | None:
        """The last board of this name, even if it is hidden or deleted."""
        return self._latest.get(name)

    def as_ranked(self, board: Board, ranking: int) -> Board | None:
        """A board as it was under one of its rankings, which is what it takes to read the tables of that time."""
        return board if ranking == board.ranking else self._rankings.get((board.key, ranking))

    def add(self, definitions: Iterable[Definition]) -> list[Board]:
        """Takes in definitions, and returns the boards that they changed."""
        changed = []
        for board in sorted(map(board_of, definitions), key=lambda board: (board.revision, board.made)):
            self._rankings[board.key, board.ranking] = board
            known = self._latest.get(board.name)
            if known is None or known.revision < board.revision:
                self._latest[board.name] = board
                self.revision = max(self.revision, board.revision)
                changed.append((known, board))
        if changed:
            self._update_stored(changed)
            self._update_served([board for _, board in changed])
        return [board for _, board in changed]

    def _update_stored(self, changed: list[tuple[Board | None, Board]]) -> None:
        stored = self.stored.copy()
        for known, board in changed:
            if known and stored.pop(known.key, None):
                self._delays[known.delay] -= 1
            if board.status != "deleted":
                stored[board.key] = board
                self._delays[board.delay] += 1
                self.delay_changes[board.delay] = max(self.delay_changes.get(board.delay, 0), board.delay_changed)
        self.stored = stored
        self._having = {}

    def _update_served(self, changed: list[Board]) -> None:
        """Sorts the boards again only if their order may have changed, which adding the youngest does not do."""
        served, in_order = self.served.copy(), True
        for board in changed:
            known = served.get(board.name)
            if board.status != "served":
                served.pop(board.name, None)
                in_order = in_order and known is not self.default
                continue
            if known:
                in_order = in_order and (known.made, known.made_default) == (board.made, board.made_default)
            elif served:
                in_order = in_order and not board.made_default and board.made > next(reversed(served.values())).made
            served[board.name] = board
        self.served = served if in_order else _in_order(served.values())


def _in_order(boards: Iterable[Board]) -> Boards:
    by_age = sorted(boards, key=lambda board: board.made)
    if not by_age:
        return {}
    default = max(by_age, key=lambda board: board.made_default)
    return {board.name: board for board in (default, *by_age)}
