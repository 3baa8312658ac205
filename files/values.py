"""Choosing the reader for each field, under one board's rules and one file's way of writing numbers and dates."""

import functools
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec

from boards.definitions.board import Board
from boards.text import quoted
from files import cells
from files.columns import REPORT_BOARD, Columns
from files.formats import read_records
from files.numbers import Numbers
from files.problems import BadCell
from files.tables import Mark, Source
from files.times import Times

Reader = Callable[[Any], Any]

REMEMBERED_CELLS = 4096  # Points and times repeat down a column, and looking one up is far quicker than reading it.


class Values:
    """Reads the cells of one file. Where one has two readings, the rest of the file is searched for proof."""

    def __init__(self, source: Source, board: Board, columns: Columns) -> None:
        self._source = source
        self._board = board
        self._columns = columns
        self._layout = columns.layout
        self._scores_are_times = board.order == "lowest" or board.format == "time"
        self._has_race_marks = columns.is_wide and (board.discard is not None or board.count_best is not None)
        self.has_text_details = False
        self.times = Times(board.zone, source.date_order, self._all_times)
        self._numbers = functools.cache(self._make_numbers)
        self.field_reader = functools.cache(self._make_field_reader)
        self.stat_reader = functools.cache(self._make_stat_reader)

    def _make_numbers(self, usual_mark: Mark) -> Numbers:
        return Numbers(self._source.decimal_mark, usual_mark, self._all_numbers)

    def _make_field_reader(self, field: str, usual_mark: Mark) -> Reader:
        readers: dict[str, Reader] = {
            "points": _remembering(functools.partial(self._read_points, self._numbers(usual_mark))),
            "match_id": self._read_match_id,
            "season": self._read_season,
            "occurred_at": _remembering(self.times.read),
            "name": cells.name,
            "team_name": cells.name,
            "metadata": cells.raw_object,
            "details": self._read_details,
            "placement": self._read_placement,
            "provisional": _refuse_provisional,
            "tie_breakers": self._read_tie_breakers,
            "stats": _read_stats,
            REPORT_BOARD: self._check_board,
        }
        return readers.get(field, cells.text)

    def _make_stat_reader(self, stat: str, usual_mark: Mark) -> Reader:
        if stat == "placement" and self._columns.scores_places:
            return self._read_placement
        return _remembering(functools.partial(self._read_stat, self._numbers(usual_mark)))

    def _read_points(self, numbers: Numbers, cell: object) -> int | Decimal:
        return cells.simplest(self._read_number(numbers, cell, self._board.decimals))

    def _read_stat(self, numbers: Numbers, cell: object) -> int:
        return cells.whole(self._read_number(numbers, cell, 0))

    def _read_number(self, numbers: Numbers, cell: object, decimals: int) -> Decimal:
        seconds = cells.seconds(cell, self._scores_are_times)
        return numbers.read(self._unmarked(cell), decimals) if seconds is None else seconds

    def _unmarked(self, cell: object) -> object:
        return cells.without_race_marks(cell) if self._has_race_marks else cell

    def _read_tie_breakers(self, cell: object) -> dict[str, int]:
        """Read them by name as a report has them, or in the board's order as a row has them."""
        if isinstance(cell, list):
            names = [breaker.name for breaker in self._board.breakers]
            if len(cell) != len(names):
                raise BadCell(f"must have a value for each of the board's: {', '.join(names) or 'none'}")
            cell = dict(zip(names, cell, strict=True))
        return _read_stats(cell)

    def _read_placement(self, cell: object) -> int | None:
        return cells.placement(self._unmarked(cell))

    def _read_details(self, cell: object) -> msgspec.Raw | None:
        """Many tables have remarks under this heading, which are no fault."""
        if isinstance(cell, dict) or str(cell).startswith("{"):
            return cells.raw_object(cell)
        self.has_text_details = True
        return None

    def _read_match_id(self, cell: object) -> str:
        match_id = cells.label(cell)
        if self._layout.match not in (None, match_id):
            raise BadCell(f"is not the one chosen for the whole file, {quoted(self._layout.match)}; leave out --match")
        return match_id

    def _read_season(self, cell: object) -> str:
        season = cells.label(cell)
        if isinstance(cell, date) and cell.day == 1 and self._board.windows[0] == "monthly":
            season = season[: len("2026-10")]  # A spreadsheet turns a typed month into its first day.
        if self._layout.season not in (None, season):
            raise BadCell(f"is not the one chosen for the whole file, {quoted(self._layout.season)}")
        return season

    def _check_board(self, cell: object) -> None:
        if cell != self._board.name:
            raise BadCell(f"is not {self._board.name}; import one board at a time")

    def _all_numbers(self) -> Iterator[tuple[object, int]]:
        """Every cell that holds a number, with the decimals that it may have."""
        for record in read_records(self._source, self._columns):
            mapped = self._columns.map(record.header)
            for position in mapped.points_columns:
                if record.cells[position] != "":
                    yield self._unmarked(record.cells[position]), self._board.decimals
            for position in mapped.stats.values():
                yield record.cells[position], 0

    def _all_times(self) -> Iterator[object]:
        for record in read_records(self._source, self._columns):
            position = self._columns.map(record.header).fields.get("occurred_at")
            if position is not None:
                yield record.cells[position]


def _read_stats(cell: object) -> dict[str, int]:
    return {name: cells.whole(value) for name, value in cells.json_object(cell).items() if value is not None}


def _refuse_provisional(cell: object) -> None:
    raise BadCell("marks a result that is not final, and a file's results are; remove the row")


def _remembering(read: Reader) -> Reader:
    remembered = functools.lru_cache(maxsize=REMEMBERED_CELLS)(read)

    def read_or_recall(cell: object) -> Any:
        return remembered(cell) if type(cell) is str else read(cell)

    return read_or_recall
