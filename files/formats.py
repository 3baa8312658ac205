"""Choosing a file's reader by its extension."""

from collections.abc import Container, Iterator

from files.sheets import read_sheet
from files.tables import Record, Source
from files.text import read_csv, read_json_lines

READERS = dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_lines) | dict.fromkeys(
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_sheet
)


def read_records(source: Source) -> Iterator[Record]:
    return READERS.get(source.path.suffix.lower(), read_csv)(source)


def read_columns(source: Source, names: Container[str]) -> Iterator[tuple[str, object]]:
    for _, header, cells in read_records(source):
        yield from ((name, cell) for name, cell in zip(header.names, cells, strict=True) if name in names)
