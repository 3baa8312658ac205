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

from files.problems import BadFile
from files.tables import HEADER_WITHIN_LINES, Header, Record, Source, column_name, find_header, records_under


def read_sheet(source: Source) -> Iterator[Record]:
    """The sheet that was named, or else the only visible one that holds results."""
    try:
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            if source.sheet is not None:
                if source.sheet not in book.sheet_names:
                    raise BadFile.at(None, f"no sheet is named {source.sheet!r}; there are {book.sheet_names}")
                names = [source.sheet]
            has_merges = source.path.suffix.lower() != ".ods"  # The library reads none from that format.
            sheets = [book.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names]
    except CalamineError as error:
        raise BadFile.at(None, f"the spreadsheet cannot be opened: {error}") from None
    tables = [sheet for sheet in sheets if _has_header(sheet)]
    if len(tables) > 1:
        fix = "hide all but one, or use `rankcast import --sheet`"
        raise BadFile.at(None, f"the sheets {[sheet.name for sheet in tables]} all hold results; {fix}")
    header = find_header(itertools.chain.from_iterable(map(_candidates, tables or sheets)))
    return records_under(header, itertools.islice(_rows(tables[0]), header.line, None))


def _candidates(sheet: CalamineSheet) -> Iterator[Header]:
    for line, cells in itertools.islice(_rows(sheet), HEADER_WITHIN_LINES):
        yield Header(line, tuple(map(column_name, cells)))


def _has_header(sheet: CalamineSheet) -> bool:
    try:
        find_header(_candidates(sheet))
    except BadFile:
        return False
    return True


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    if sheet.start is None:
        return
    try:
        merged = {(top, left - sheet.start[1]): bottom for (top, left), (bottom, _) in sheet.merged_cell_ranges}
    except (MergedCellsNotLoaded, MergedCellsNotSupported):
        merged = {}
    tops = {top for top, _ in merged}
    # A cell merged downwards, such as one match id beside all of its players, stands on each row that it covers.
    carried: dict[int, tuple[int, object]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, row in enumerate(rows):
        cells: list[Any] = [cell.strip() if isinstance(cell, str) else cell for cell in row]
        for column, (bottom, value) in carried.items():
            if index <= bottom:
                cells[column] = value
        if index in tops:
            carried |= {at: (merged[index, at], cell) for at, cell in enumerate(cells) if (index, at) in merged}
        yield index + 1, cells
