"""Choosing a file's reader by its extension."""

from collections.abc import Callable, Iterator

from files.columns import Columns
from files.json_rows import read_json, read_json_lines
from files.sheets import read_sheet
from files.tables import Record, Source
from files.text import read_csv

READERS: dict[str, Callable[[Source, Columns], Iterator[Record]]] = {
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".xlsx": read_sheet,
    ".xlsm": read_sheet,
    ".xlsb": read_sheet,
    ".xls": read_sheet,
    ".ods": read_sheet,
}


def read_records(source: Source, columns: Columns) -> Iterator[Record]:
    """Read a file from its start. Any extension that has no reader of its own is taken for CSV."""
    reader = READERS.get(source.path.suffix.lower(), read_csv)
    return reader(source, columns)
