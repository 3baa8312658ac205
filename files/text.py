"""The formats that are text: CSV and JSON Lines."""

import csv
import functools
import itertools
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

from files.problems import BadFile
from files.tables import HEADER_WITHIN_LINES, Header, Mark, Record, Source, column_name, find_header, records_under

# Each separator, with the decimal mark that usually goes with it.
SEPARATORS: dict[str, Mark] = {",": ".", ";": ",", "\t": "."}

ONE_OBJECT_A_LINE = "JSON Lines has one whole object on each line, and `jq -c '.[]'` makes that of an array"

decode_json = msgspec.json.Decoder(float_hook=Decimal).decode


def _lines(source: Source) -> Iterator[str]:
    count = 0
    try:
        with source.path.open(encoding=source.encoding, newline="") as file:
            for line in file:
                count += 1
                yield line
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            count += error.object.count(b"\n", 0, error.start)
        encoding = source.encoding.removesuffix("-sig").upper()
        fix = "save the file as UTF-8, or name its encoding, as in `rankcast import --encoding cp1252`"
        raise BadFile.at(count + 1, f"the text is not {encoding}; {fix}") from None


def read_csv(source: Source) -> Iterator[Record]:
    """The columns' names are known, so the separator need not be guessed: it is the one that reveals them."""
    lines = _lines(source)
    separator = ""

    def candidates() -> Iterator[Header]:
        nonlocal separator
        for number, line in enumerate(itertools.islice(lines, HEADER_WITHIN_LINES), 1):
            for separator, mark in SEPARATORS.items():
                cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
                yield Header(number, tuple(map(column_name, cells)), mark)

    header = find_header(candidates())
    return records_under(header, _rows(lines, separator, header))


def _rows(lines: Iterator[str], separator: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    width = len(header.names)
    line = header.line + 1
    first_width = 0
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if not first_width and any(cells):
                first_width = len(cells)
            if len(cells) != width:
                # Empty cells past the header are harmless if every row ends so. On one row, they mean a split value.
                if len(cells) > width and any(cells if len(cells) != first_width else cells[width:]):
                    fix = f"put quotes around a value that holds {separator!r}"
                    raise BadFile.at(line, f"the row has {len(cells)} cells and the header {width}; {fix}")
                cells = (cells + [""] * width)[:width]
            yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        fix = 'close each quoted value, and write a quote inside one as ""'
        raise BadFile.at(line, f"the row's quotes do not pair up ({error}); {fix}") from None


def read_json_lines(source: Source) -> Iterator[Record]:
    """Each line is a row, or a match with its results as a report has them."""

    @functools.lru_cache(maxsize=256)
    def header(keys: tuple[str, ...]) -> Header:
        return Header(number, tuple(map(column_name, keys)))

    for number, line in enumerate(_lines(source), 1):
        if line.strip():
            for row in _json_rows(number, line):
                cells = ["" if cell is None else cell.strip() if type(cell) is str else cell for cell in row.values()]
                yield number, header(tuple(row)), cells


def _json_rows(number: int, line: str) -> list[dict[str, Any]]:
    try:
        value = decode_json(line)
    except (msgspec.DecodeError, RecursionError, ArithmeticError) as error:
        raise BadFile.at(number, f"{error}; {ONE_OBJECT_A_LINE}") from None
    if not isinstance(value, dict):
        raise BadFile.at(number, f"this is not an object; {ONE_OBJECT_A_LINE}")
    if "results" not in value:
        return [value]
    results = value.pop("results")
    if not (isinstance(results, list) and results and all(isinstance(result, dict) for result in results)):
        raise BadFile.at(number, "results must be a list of one or more objects")
    if "board" in value:
        # In a table, "board" is just another column, as at a chess match. In a report, it says where results go.
        value["report.board"] = value.pop("board")
    return [value | result for result in results]
