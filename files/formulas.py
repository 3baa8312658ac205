"""Finding a sheet's formulas that were never calculated.

A workbook stores each formula with its last value. A program that writes one without calculating it stores no value,
or a 0 together with a request to calculate everything on opening. The library that reads our cells shows neither.
"""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

from files.problems import BadFile

Position = tuple[int, int]  # row and column, from 0

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14  # of any spreadsheet
FORMULA_MARKUP = re.compile(
    rb"[<:]f[ />]|:formula="
)  # Searching is far quicker than parsing, and most sheets have none.
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


class UncalculatedFormula:
    """Stands in a row for such a cell, so that only a column that is read refuses it."""

    def __str__(self) -> str:
        return "=…"


def find_uncalculated(path: Path, sheet: str) -> dict[int, list[int]]:
    """Return the columns of those formulas in each row. The binary formats always store a value."""
    columns: defaultdict[int, list[int]] = defaultdict(list)
    if is_zipfile(path):
        try:
            with ZipFile(path) as archive:
                for row, column in _in_archive(archive, sheet):
                    columns[min(row, MAX_ROWS)].append(column)
        except (BadZipFile, ElementTree.ParseError, KeyError, ValueError) as error:
            raise BadFile.at(None, f"the spreadsheet cannot be opened: {error}") from None
    return dict(columns)


def _in_archive(archive: ZipFile, sheet: str) -> Iterator[Position]:
    if "xl/workbook.xml" in archive.namelist():
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        settings = workbook.find("{*}calcPr")
        zero_is_placeholder = settings is not None and settings.get("fullCalcOnLoad") in ("1", "true")
        content = archive.read(_sheet_part(archive, workbook, sheet))
        if FORMULA_MARKUP.search(content):
            yield from _in_xlsx(io.BytesIO(content), zero_is_placeholder)
    elif "content.xml" in archive.namelist():
        content = archive.read("content.xml")
        if FORMULA_MARKUP.search(content):
            yield from _in_ods(io.BytesIO(content), sheet)


def _sheet_part(archive: ZipFile, workbook: ElementTree.Element, name: str) -> str:
    """The path of a sheet within an xlsx archive."""
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in relationships}
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        for attribute, value in sheet.items():
            if sheet.get("name") == name and attribute.endswith("}id"):
                return posixpath.normpath(posixpath.join("/xl", targets[value])).lstrip("/")
    raise KeyError(name)


def _in_xlsx(part: IO[bytes], zero_is_placeholder: bool) -> Iterator[Position]:
    row = -1
    for _, element in ElementTree.iterparse(part):
        if not element.tag.endswith("}row"):
            continue
        namespace = element.tag.removesuffix("row")
        row = int(element.get("r", row + 2)) - 1
        if element.find(f"*/{namespace}f") is not None:
            column = -1
            for cell in element:
                reference = cell.get("r")
                column = _column_of(reference) if reference else column + 1
                if _lacks_value(cell, namespace, zero_is_placeholder):
                    yield row, column
        element.clear()


def _lacks_value(cell: ElementTree.Element, namespace: str, zero_is_placeholder: bool) -> bool:
    if cell.find(f"{namespace}f") is None or cell.get("t") == "inlineStr":
        return False
    value = cell.findtext(f"{namespace}v")
    if value == "" and cell.get("t") == "str":
        return False  # The formula gave empty text.
    return not value or (value == "0" and zero_is_placeholder)


def _column_of(reference: str) -> int:
    """The column of a reference such as AB12."""
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _in_ods(part: IO[bytes], sheet: str) -> Iterator[Position]:
    table, row = None, 0
    for event, element in ElementTree.iterparse(part, events=("start", "end")):
        if event == "start" and element.tag == f"{ODS_TABLE}table":
            table, row = element.get(f"{ODS_TABLE}name"), 0
        elif event == "end" and element.tag == f"{ODS_TABLE}table-row":
            if table == sheet:
                for column in _ods_columns(element):
                    yield row, column
            row += int(element.get(f"{ODS_TABLE}number-rows-repeated", 1))
            element.clear()


def _ods_columns(row: ElementTree.Element) -> Iterator[int]:
    column = 0
    for cell in row:
        repeats = int(cell.get(f"{ODS_TABLE}number-columns-repeated", 1))
        # A formula that gave empty text has no type either, but it has an empty paragraph.
        has_value = cell.get(f"{ODS_OFFICE}value-type") or len(cell)
        if cell.get(f"{ODS_TABLE}formula") and not has_value:
            yield from range(column, min(column + repeats, MAX_COLUMNS))
        column += repeats
