"""JSON: one array, or one object on each line. An object is a row, or a match with its results as a report has them."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

from files.columns import REPORT_BOARD, Columns
from files.headers import header_problems
from files.problems import BadFile
from files.tables import Header, Record, Source, heading_of
from files.text import read_lines

ONE_OBJECT_A_LINE = "JSON Lines has one whole object on each line, and a file that is one array ends in .json"
JSON_ERRORS = (msgspec.DecodeError, RecursionError)

Items = Iterable[tuple[int, object]]  # each value, with the line on which it starts


def _exact_number(text: str) -> Decimal | msgspec.Raw:
    """Read a number digit for digit. One whose exponent is beyond a Decimal can still pass through as metadata."""
    try:
        return Decimal(text)
    except InvalidOperation:
        return msgspec.Raw(text)


decode_json = msgspec.json.Decoder(float_hook=_exact_number).decode


def read_json_lines(source: Source, columns: Columns) -> Iterator[Record]:
    """Read a file that has one object on each line."""
    return _records(_line_items(read_lines(source)), columns)


def read_json(source: Source, columns: Columns) -> Iterator[Record]:
    """Read a file that is one array, one object over several lines, or JSON Lines."""
    lines = read_lines(source)
    start = []
    for line in lines:
        start.append(line)
        if line.strip():
            break
    first = "".join(start).strip()
    whole = itertools.chain(start, lines)
    if first.startswith("[") or (first.startswith("{") and not first.endswith("}")):
        return _records(_document_items("".join(whole).encode()), columns)
    return _records(_line_items(whole), columns)


def _line_items(lines: Iterable[str]) -> Items:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            value = decode_json(line)
        except JSON_ERRORS as error:
            raise BadFile.at(number, f"{error}; {ONE_OBJECT_A_LINE}") from None
        if not isinstance(value, dict):
            raise BadFile.at(number, f"this is not an object; {ONE_OBJECT_A_LINE}")
        yield number, value


def _document_items(document: bytes) -> Items:
    try:
        if not document.lstrip().startswith(b"["):
            yield 1, decode_json(document)
            return
        line, offset = 1, 0
        for item in msgspec.json.decode(document, type=list[msgspec.Raw]):
            text = bytes(item)
            start = document.index(text, offset)
            line += document.count(b"\n", offset, start)
            yield line, decode_json(text)
            line += text.count(b"\n")
            offset = start + len(text)
    except JSON_ERRORS as error:
        raise BadFile.at(None, f"the file is not one JSON value: {error}") from None


def _records(items: Items, columns: Columns) -> Iterator[Record]:
    @functools.lru_cache(maxsize=256)
    def header_of(keys: tuple[str, ...]) -> Header:
        return Header(line, tuple(map(heading_of, keys)), is_json=True)

    is_first = True
    for line, item in items:
        for row in _rows(line, item):
            header = header_of(tuple(row))
            if is_first:
                _check_first(header, row, columns)
                is_first = False
            yield Record(line, header, list(map(_cell, row.values())))


def _check_first(header: Header, row: dict[str, Any], columns: Columns) -> None:
    """Judge the file's layout by its first row. One key that is left out may be only that row's fault."""
    mapped = columns.found = columns.map(header)
    if len(mapped.missing) < 2 and not (mapped.missing and mapped.ignored):
        return
    for key, value in row.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            fix = "save that array as a file of its own"
            raise BadFile.at(header.line, f"the rows are nested under {key!r}, a layout that cannot be read; {fix}")
    if mapped.ignored:
        raise BadFile(header_problems(mapped))


def _rows(line: int, item: object) -> list[dict[str, Any]]:
    if not isinstance(item, dict):
        raise BadFile.at(line, 'an item of the array is not an object such as {"player_id": "ada", "points": 3}')
    if "results" not in item:
        return [item]
    results = item.pop("results")
    if not (isinstance(results, list) and results and all(isinstance(result, dict) for result in results)):
        raise BadFile.at(line, "results must be a list of one or more objects")
    if "board" in item:
        # In a table, "board" is just another column, as at a chess match. In a report, it says where results go.
        item[REPORT_BOARD] = item.pop("board")
    return [item | result for result in results]


def _cell(value: object) -> object:
    if value is None:
        return ""
    return value.strip() if type(value) is str else value
