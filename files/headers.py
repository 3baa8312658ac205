"""Finding a table's header below any titles, or saying why no line will do."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from boards.text import quoted
from files.columns import ColumnMap, Columns
from files.problems import BadFile, Problem
from files.tables import Header, Record, column_name, heading_of

MAX_HEADINGS_SHOWN = 40
# The headings of the two sides of a game, without spaces or underscores. The first word may be followed by any other.
SIDES = (
    (r"home\w*", r"(away|visitor|guest)\w*"),
    (r"(team|player|side)(1|a)(name|id)?", r"(team|player|side)(2|b)(name|id)?"),
    (r"white\w*", r"black\w*"),
    (r"winner\w*", r"loser\w*"),
)
NUMBERED = re.compile(r"(\D*?)\d{1,3}")


def find_header(candidates: Iterable[Header], columns: Columns) -> Header:
    """Return the first candidate that has the required columns. Failing that, the error describes the nearest."""
    nearest: ColumnMap | None = None
    for header in candidates:
        mapped = columns.map(header)
        if mapped.is_complete:
            columns.found = mapped
            return header
        if any(header.headings) and (nearest is None or _likeness(mapped) > _likeness(nearest)):
            nearest = mapped
    if nearest is None or _likeness(nearest) <= (0, 1):
        raise BadFile.at(None, f"no header row names the columns {', '.join(columns.required)}")
    columns.found = nearest
    raise BadFile(header_problems(nearest))


def _likeness(columns: ColumnMap) -> tuple[int, int]:
    """How much a line looks like the header: by the columns recognised, and then by its words."""
    recognised = len(columns.fields) + len(columns.stats) + len(columns.matches)
    words = sum(heading[:1].isalpha() for heading in columns.header.headings)
    return recognised, words


def header_problems(columns: ColumnMap) -> Iterator[Problem]:
    """Say what a header lacks, and which option would read a file of its kind."""
    header = columns.header
    names = [name for name in header.names if name]
    has = ", ".join(names[:MAX_HEADINGS_SHOWN]) + (", …" if len(names) > MAX_HEADINGS_SHOWN else "")
    if columns.not_found:
        wanted = " or ".join(map(quoted, columns.not_found))
        yield Problem(header.line, f"no column is headed {wanted}; the header has {has}")
        return
    sides = two_sides(header)
    if sides:
        fix = "give each side a row of its own, with match_id, player_id and points"
        yield Problem(header.line, f"a row holds both sides of a game ({sides}), a layout that cannot be read; {fix}")
        return
    *others, last = columns.missing
    lacks = f"{', '.join(others)} and {last}" if others else last
    yield Problem(header.line, f"the header lacks {lacks}; it has {has}")
    example = "player_id" if "player_id" in columns.missing else last
    yield Problem(None, f"say which column holds a field, as in --column {example}=HEADING")
    if "match_id" in columns.missing:
        span = _numbered_span(header) or "FIRST:LAST"
        yield Problem(None, f"if each match has a column of its own, use --matches {span}")
        yield Problem(None, "if the file is one match, or a table of totals, use --match ID")


def two_sides(header: Header) -> str | None:
    """The headings that show a row to hold both sides of a game, if it does."""
    for patterns in SIDES:
        first, second = (_heading_like(header, pattern) for pattern in patterns)
        if first and second:
            return f"{first} and {second}"
    return None


def _heading_like(header: Header, pattern: str) -> str | None:
    for heading, name in zip(header.headings, header.names, strict=True):
        if re.fullmatch(pattern, name.replace("_", "")):
            return heading
    return None


def _numbered_span(header: Header) -> str | None:
    """The range of headings such as R1, R2 and R3, as --matches takes it."""
    by_stem: dict[str, list[str]] = {}
    for heading in header.headings:
        numbered = NUMBERED.fullmatch(heading)
        if numbered:
            by_stem.setdefault(numbered[1], []).append(heading)
    longest = max(by_stem.values(), key=len, default=[])
    if len(longest) < 2:
        return None
    span = f"{longest[0]}:{longest[-1]}"
    return f'"{span}"' if " " in span else span


def records_under(header: Header, columns: Columns, rows: Iterable[tuple[int, list[Any]]]) -> Iterator[Record]:
    """Give the rows that hold something, other than the header again, as in files that were joined."""
    mapped = columns.map(header)
    player = mapped.fields["player_id"]
    key_names = {header.names[mapped.fields[name]] for name in columns.required}
    key_names.update(header.names[position] for position in mapped.matches[:1])
    # Whatever the order of a second header's columns, the player's column is likely to hold one of these.
    headings = {*header.headings, *header.names, *map(str.upper, header.names)}
    for line, cells in rows:
        if cells[player] == "" and all(cell == "" for cell in cells):
            continue
        if type(cells[player]) is str and cells[player].lstrip("\ufeff") in headings:
            names = tuple(column_name(heading_of(cell)) for cell in cells)
            if names == header.names:
                continue
            if key_names <= set(names):
                raise BadFile.at(line, "a second header has other columns than the first; import each table alone")
        yield Record(line, header, cells)
