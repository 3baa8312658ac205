"""Spreadsheets: xlsx, xls and ods."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from files.columns import Columns
from files.formulas import UncalculatedFormula, find_uncalculated
from files.headers import find_header, records_under
from files.problems import BadFile
from files.tables import HEADER_WITHIN_LINES, Header, Record, Source, heading_of

Rows = Iterator[tuple[int, list[Any]]]  # each row's number, from 1, and its cells


def read_sheet(source: Source, columns: Columns) -> Iterator[Record]:
    """Read the sheet that was named, or else the only visible one that holds results."""
    sheets = _open_sheets(source)
    tables = [sheet for sheet in sheets if _has_header(sheet, columns)]
    if len(tables) > 1:
        fix = "hide all but one, or use `rankcast import --sheet`"
        raise BadFile.at(None, f"the sheets {[sheet.name for sheet in tables]} all hold results; {fix}")
    candidates = itertools.chain.from_iterable(map(_candidates, tables or sheets))
    header = find_header(candidates, columns)
    (table,) = tables
    rows = _rows(table, find_uncalculated(source.path, table.name))
    return records_under(header, columns, itertools.islice(rows, header.line, None))


def _open_sheets(source: Source) -> list[CalamineSheet]:
    try:
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            if source.sheet is not None:
                if source.sheet not in book.sheet_names:
                    raise BadFile.at(None, f"no sheet is named {source.sheet!r}; there are {book.sheet_names}")
                names = [source.sheet]
            has_merges = source.path.suffix.lower() != ".ods"  # The library reads none from that format.
            return [book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names]
    except CalamineError as error:
        raise BadFile.at(None, f"the spreadsheet cannot be opened: {error}") from None


def _candidates(sheet: CalamineSheet) -> Iterator[Header]:
    for line, cells in itertools.islice(_rows(sheet, {}), HEADER_WITHIN_LINES):
        yield Header(line, tuple(map(heading_of, cells)))


def _has_header(sheet: CalamineSheet, columns: Columns) -> bool:
    return any(columns.map(header).is_complete for header in _candidates(sheet))


def _rows(sheet: CalamineSheet, uncalculated: dict[int, list[int]]) -> Rows:
    """Give a sheet's rows as it shows them. `uncalculated` has each row's columns whose formulas have no value."""
    if sheet.start is None:
        return
    left = sheet.start[1]
    merges = _merges(sheet, left)
    # A cell merged downwards, such as one match id beside all of its players, stands on each row that it covers.
    carried: dict[int, tuple[int, object]] = {}
    for index, row in enumerate(_stored_rows(sheet, max(uncalculated, default=0) + 1)):
        cells: list[Any] = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        for column in uncalculated.get(index, ()):
            if 0 <= column - left < len(cells):
                cells[column - left] = UncalculatedFormula()
        for position, (bottom, value) in carried.items():
            if index <= bottom:
                cells[position] = value
        for position, bottom in merges.get(index, {}).items():
            if 0 <= position < len(cells):
                carried[position] = bottom, cells[position]
        yield index + 1, cells


def _stored_rows(sheet: CalamineSheet, at_least: int) -> Iterator[Sequence[object]]:
    """The library stops at the last stored value, and formulas without one may go on below it."""
    count = 0
    for row in sheet.iter_rows(preserve_errors=True):
        count += 1
        yield row
    for _ in range(count, at_least):
        yield [""] * sheet.width


def _merges(sheet: CalamineSheet, left: int) -> dict[int, dict[int, int]]:
    """The last row of each merged cell, by its first row and its position there."""
    try:
        ranges = sheet.merged_cell_ranges
    except (MergedCellsNotLoaded, MergedCellsNotSupported):
        return {}
    merges: dict[int, dict[int, int]] = {}
    for (top, column), (bottom, _) in ranges:
        merges.setdefault(top, {})[column - left] = bottom
    return merges
