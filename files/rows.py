"""From a file's records to results, as a report would have them."""

import functools
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from boards.definitions.board import Board
from boards.reports.bodies import MatchResult
from boards.text import quoted
from files.columns import REPORT_BOARD, ColumnMap, Columns, require_distinct
from files.formats import read_records
from files.formulas import UncalculatedFormula
from files.headers import two_sides
from files.problems import BadCell, BadFile
from files.spreadsheet import original_text
from files.tables import Header, Record, Source, column_name
from files.totals import is_totals
from files.values import Reader, Values

UNCALCULATED = "is a formula with no stored value; open the file in a spreadsheet program, recalculate it and save it"
# What an export says about a row's place in its table, and not about the player.
TABLE_COLUMNS = ("rank", "zone", "played", "previous_rank", "match_point", "champion", "tier", "cohort")


class MatchFields(NamedTuple):
    """What the results of one report have in common."""

    match_id: str
    season: str | None
    occurred_at: datetime | None


class FileResult(NamedTuple):
    """One result of a file. In a wide sheet, `column` is its match's place among the matches."""

    match: MatchFields
    result: MatchResult
    column: int | None = None


class _Column(NamedTuple):
    """A column that is read: where it is, what it fills, and how."""

    position: int
    name: str
    read: Reader


class _Readers(NamedTuple):
    """The columns that are read under one header."""

    fields: list[_Column]
    stats: list[_Column]
    matches: list[_Column]  # each is named after its match
    is_disarmed: bool  # whether `export` put an apostrophe before text like a formula


class Rows:
    """Reads one file's records as results for one board."""

    def __init__(self, source: Source, board: Board, columns: Columns) -> None:
        self._source = source
        self._board = board
        self._columns = columns
        self._layout = columns.layout
        self._values = Values(source, board, columns)
        self._readers = functools.lru_cache(maxsize=256)(self._make_readers)
        self._breakers = [breaker.name for breaker in board.breakers]
        self._has_placements = columns.is_wide
        self._ignored: dict[str, None] = {}
        self._stats_found: set[str] = set()
        self._notes: dict[str, None] = {}
        self.default_time = self._read_default_time()

    def records(self) -> Iterator[Record]:
        """Give the file's records, without a last row of totals."""
        last = None
        count = 0
        try:
            for record in read_records(self._source, self._columns):
                if last:
                    yield last
                last = record
                count += 1
        except BadFile:
            if last:
                yield last
            raise
        if last is None:
            return
        if count > 1 and is_totals(last, self._columns.map(last.header), functools.partial(self._sums_the_rest, last)):
            self._notes[f"skipping line {last.line}, a row of totals"] = None
        else:
            yield last

    def read(self, record: Record) -> list[FileResult]:
        """Return a record's result, or in a wide sheet its result in each match. Raises BadFile."""
        line, header, cells = record
        readers = self._readers(header)
        if readers.is_disarmed:
            cells = [original_text(cell) if isinstance(cell, str) else cell for cell in cells]
        values = _read_cells(line, cells, readers.fields)
        for name in self._columns.required:
            if name not in values:
                raise BadFile.at(line, f"{name} is missing; fill it in, or remove the row if it is not a result")
        values.pop(REPORT_BOARD, None)
        season = values.pop("season", self._layout.season)
        occurred_at = values.pop("occurred_at", self.default_time)
        if self._columns.is_wide:
            return self._read_wide(record, readers, values, season, occurred_at)
        match_id = self._layout.match_prefix + values.pop("match_id", self._layout.match)
        stats = _read_cells(line, cells, readers.stats) if readers.stats else None
        return [FileResult(MatchFields(match_id, season, occurred_at), self._result(values, stats))]

    def notes(self) -> list[str]:
        """What the user should know about the way the file was read."""
        notes = []
        if self._ignored:
            notes.append(f"ignoring the columns {', '.join(self._ignored)}")
        if self._values.has_text_details:
            notes.append("ignoring the details that are not JSON objects")
        absent = [name for name in self._columns.stats.values() if name not in self._stats_found]
        if absent:
            kind = "tie-breakers" if set(absent) <= set(self._breakers) else "stats"
            notes.append(f"no column for the {kind} {', '.join(absent)}, which are left out")
        if self._columns.scores_places and self._columns.is_wide:
            notes.append("reading each match's cells as finishing places, which the board's points table scores")
        if self._columns.scores_places and not self._has_placements:
            notes.append("no row has a placement, so none earns points for a place")
        if self._values.times.used_zone:
            notes.append(f"reading times without a zone in the board's, {self._board.timezone}")
        return [*notes, *self._notes]

    def _read_default_time(self) -> datetime | None:
        if self._layout.at is None:
            return None
        try:
            return self._values.times.read(self._layout.at)
        except BadCell as error:
            raise BadFile.at(None, f"--at {quoted(self._layout.at)} {error}") from None

    def _read_wide(
        self, record: Record, readers: _Readers, values: dict[str, Any], season: str | None, time: datetime | None
    ) -> list[FileResult]:
        outcome = self._columns.wide_field
        outcomes = _read_cells(record.line, record.cells, readers.matches)
        same_stat = self._columns.stats.get(outcome)
        results = []
        for column, match in enumerate(readers.matches):
            if match.name not in outcomes:
                continue
            stats = None
            if same_stat:
                reader = self._values.stat_reader(same_stat, record.header.usual_mark)
                stats = _read_cells(record.line, record.cells, [_Column(match.position, same_stat, reader)])
            result = self._result(values | {outcome: outcomes[match.name]}, stats)
            results.append(
                FileResult(MatchFields(self._layout.match_prefix + match.name, season, time), result, column)
            )
        return results

    def _result(self, values: dict[str, Any], stats: dict[str, int | None] | None) -> MatchResult:
        """Make a result of a row's fields and of the values of its stats' columns."""
        if "details" in values and values["details"] is None:
            del values["details"]
        if stats or "stats" in values:
            given = values.pop("stats", {}) | (stats or {})
            for name, value in given.items():
                if value is not None:
                    values.setdefault("tie_breakers" if name in self._breakers else "stats", {})[name] = value
        return MatchResult(**values)

    def _make_readers(self, header: Header) -> _Readers:
        mapped = self._columns.map(header)
        require_distinct(mapped)
        self._take_notes(mapped)
        values, mark = self._values, header.usual_mark
        readers = _Readers([], [], [], mapped.is_export and not header.is_json)
        for name, position in mapped.fields.items():
            readers.fields.append(_Column(position, name, values.field_reader(name, mark)))
        for name, position in mapped.stats.items():
            readers.stats.append(_Column(position, name, values.stat_reader(name, mark)))
        for position in mapped.matches:
            read = values.field_reader(self._columns.wide_field, mark)
            readers.matches.append(_Column(position, header.headings[position], read))
        return readers

    def _take_notes(self, mapped: ColumnMap) -> None:
        for heading in mapped.ignored:
            if not (mapped.is_export and heading in TABLE_COLUMNS):
                self._ignored[column_name(heading)] = None
        self._has_placements = self._has_placements or "placement" in mapped.fields
        self._stats_found.update(mapped.stats)
        if "tie_breakers" in mapped.fields or "stats" in mapped.fields:
            self._stats_found.update(self._columns.stats.values())
        if self._columns.is_wide and self._columns.wide_field in self._columns.stats:
            self._stats_found.add(self._columns.stats[self._columns.wide_field])
        sides = two_sides(mapped.header)
        if sides and mapped.used.get("player_id", "player_id") != "player_id":
            self._notes[f"a row holds both sides of a game ({sides}), and only one of them is read"] = None

    def _sums_the_rest(self, last: Record) -> bool:
        """Whether each of the last row's points is the sum of those above. This reads the file again."""
        sums: dict[str, Decimal] = {}
        above: dict[str, int | Decimal] = {}
        try:
            for record in read_records(self._source, self._columns):
                for name, points in above.items():
                    sums[name] = sums.get(name, Decimal(0)) + points
                above = self._points_of(record)
        except (BadFile, ArithmeticError):
            return False
        stated = self._points_of(last)
        return bool(stated) and all(points == sums.get(name, 0) for name, points in stated.items())

    def _points_of(self, record: Record) -> dict[str, int | Decimal]:
        """A record's points, by the name of their column."""
        read = self._values.field_reader("points", record.header.usual_mark)
        positions = self._columns.map(record.header).points_columns
        wanted = [_Column(position, record.header.names[position], read) for position in positions]
        return _read_cells(record.line, record.cells, wanted)


def _read_cells(line: int, cells: Sequence[Any], columns: list[_Column]) -> dict[str, Any]:
    """Read those of the columns' cells that are not empty."""
    values = {}
    for position, name, read in columns:
        cell = cells[position]
        if cell == "":
            continue
        try:
            values[name] = read(cell)
        except BadCell as error:
            if isinstance(cell, UncalculatedFormula):
                raise BadFile.at(line, f"{name} {UNCALCULATED}") from None
            shown = getattr(cell, "value", cell)  # A sheet's error cell has its text there.
            raise BadFile.at(line, f"{name} {quoted(shown)} {error}") from None
    return values
