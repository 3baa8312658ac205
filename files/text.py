"""Text files, and CSV among them."""

import codecs
import csv
import io
import itertools
from collections.abc import Iterator

from boards.text import quoted
from files.columns import Columns
from files.headers import find_header, records_under
from files.problems import BadFile
from files.tables import HEADER_WITHIN_LINES, Header, Mark, Record, Source, heading_of

# Each separator, with the decimal mark that usually goes with it.
SEPARATORS: dict[str, Mark] = {",": ".", ";": ",", "\t": "."}


def checked_encoding(name: str) -> str:
    """Return the codec for an encoding that a user named. UTF-8 may start with a byte-order mark."""
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise BadFile.at(None, f"the encoding {quoted(name)} is unknown; try cp1252, utf-16 or shift_jis") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def read_lines(source: Source) -> Iterator[str]:
    """Give a text file's lines, each with its ending."""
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


def read_csv(source: Source, columns: Columns) -> Iterator[Record]:
    """Read CSV. The columns' names are known, so the separator need not be guessed: it is the one that reveals them."""
    lines = read_lines(source)
    separators: dict[Header, str] = {}

    def candidates() -> Iterator[Header]:
        for number, line in enumerate(itertools.islice(lines, HEADER_WITHIN_LINES), 1):
            for separator, mark in SEPARATORS.items():
                cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
                candidate = Header(number, tuple(map(heading_of, cells)), mark)
                separators[candidate] = separator
                yield candidate

    header = find_header(candidates(), columns)
    return records_under(header, columns, _rows(lines, separators[header], header))


def _rows(lines: Iterator[str], separator: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Give each row below the header with the line on which it starts, and as many cells as the header has."""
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
