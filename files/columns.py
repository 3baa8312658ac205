"""Working out which of a header's columns holds which field of a result."""

import functools
from dataclasses import dataclass, field

from boards.definitions.board import Board
from boards.text import quoted
from files.layout import Layout
from files.problems import BadFile
from files.spreadsheet import LEADING_COLUMNS, PROFILE_COLUMNS
from files.tables import Header, column_name

# The fields that a user may name a column for, other than the board's stats.
FIELDS = (
    "match_id", "player_id", "points", "occurred_at", "season",
    "name", "avatar", "country", "metadata", "group", "team_id", "team_name",
)  # fmt: skip
# What only JSON has: a result's stats as one value, and the board that a whole report names.
REPORT_BOARD = "report.board"
JSON_FIELDS = ("tie_breakers", REPORT_BOARD)


@dataclass
class ColumnMap:
    """What the columns of one header mean. A column is given by its position."""

    header: Header
    is_export: bool = False  # whether `rankcast export` wrote it
    fields: dict[str, int] = field(default_factory=dict)
    stats: dict[str, int] = field(default_factory=dict)  # by the board's name for each; tie-breakers are stats
    matches: list[int] = field(default_factory=list)  # in a wide sheet
    missing: list[str] = field(default_factory=list)  # the required fields that have no column
    not_found: list[str] = field(default_factory=list)  # headings that the user named and the header lacks

    @property
    def is_complete(self) -> bool:
        return not self.missing and not self.not_found

    @property
    def points_columns(self) -> list[int]:
        return [self.fields["points"]] if "points" in self.fields else self.matches

    @property
    def used(self) -> dict[str, str]:
        """The heading of each field and stat."""
        return {name: self.header.headings[position] for name, position in (self.stats | self.fields).items()}

    @property
    def ignored(self) -> list[str]:
        """The headings of the columns that are not read."""
        read = {*self.fields.values(), *self.stats.values(), *self.matches}
        return [heading for position, heading in enumerate(self.header.headings) if heading and position not in read]


class Columns:
    """Maps headers to the fields that one board takes, as the user's layout says."""

    def __init__(self, board: Board, layout: Layout) -> None:
        self.layout = layout
        self.stats = {column_name(name): name for name in stat_names(board)}
        self.field_names = list(dict.fromkeys([*FIELDS, *self.stats]))
        self.is_wide = layout.matches is not None
        # Where a match's points are. In a wide sheet, this is the field that each match's cell fills.
        self.outcome = "points"
        self.required = self._required()
        self.map = functools.lru_cache(maxsize=256)(self._map)
        self.found: ColumnMap | None = None  # of the file's header, or of the line that came nearest to being one
        for name in layout.columns:
            if name not in self.field_names:
                known = ", ".join(self.field_names)
                raise BadFile.at(None, f"--column names the field {quoted(name)}, and {board.name} takes {known}")
            if self.is_wide and name in ("match_id", self.outcome, *self.stats):
                raise BadFile.at(None, f"with --matches, no one column holds {name}; leave out --column {name}=")

    def _required(self) -> list[str]:
        if self.is_wide:
            return ["player_id"]
        if self.layout.match is not None:
            return ["player_id", self.outcome]
        return ["match_id", "player_id", self.outcome]

    def _map(self, header: Header) -> ColumnMap:
        columns = ColumnMap(header, is_export=self._is_export(header))
        if self.layout.matches is not None:
            self._map_matches(columns, self.layout.matches)
        free = self._map_named(columns)
        if columns.is_export:
            self._map_export(columns)
        self._map_fields(columns, free)
        self._map_stats(columns)
        columns.missing = [name for name in self.required if name not in columns.fields]
        return columns

    def _is_export(self, header: Header) -> bool:
        if self.layout.match is None or "match_id" in header.names:
            return False
        return header.names[: len(LEADING_COLUMNS)] == LEADING_COLUMNS

    def _map_matches(self, columns: ColumnMap, wanted: str) -> None:
        """Find the columns of a wide sheet: headings and ranges of them, with commas between."""
        names = columns.header.names
        for span in wanted.split(","):
            ends = [span] if column_name(span) in names else span.split(":", 1)
            absent = [end.strip() for end in ends if not end.strip() or column_name(end) not in names]
            if absent:
                columns.not_found += absent
                continue
            first, last = names.index(column_name(ends[0])), names.index(column_name(ends[-1]))
            step = 1 if first <= last else -1
            for position in range(first, last + step, step):
                if position not in columns.matches:
                    columns.matches.append(position)

    def _map_named(self, columns: ColumnMap) -> dict[str, int]:
        """Follow --column. Return the positions of the remaining columns, which mean what their names say."""
        names = columns.header.names
        taken = set(columns.matches)
        for name, heading in self.layout.columns.items():
            if not heading:
                continue
            if column_name(heading) not in names:
                columns.not_found.append(heading)
                continue
            position = names.index(column_name(heading))
            taken.add(position)
            if name in FIELDS:
                columns.fields[name] = position
            else:
                columns.stats[self.stats[name]] = position
        return {name: position for position, name in enumerate(names) if position not in taken}

    def _map_export(self, columns: ColumnMap) -> None:
        """An export is read by position, since a tie-breaker may share its name with one of the fixed columns."""
        names = columns.header.names
        for name, heading in (("player_id", "player_id"), ("name", "name"), ("points", "score")):
            if name not in self.layout.columns:
                columns.fields[name] = LEADING_COLUMNS.index(heading)
        for name, stat in self.stats.items():
            if name not in self.layout.columns and name in names[len(LEADING_COLUMNS) :]:
                columns.stats[stat] = names.index(name, len(LEADING_COLUMNS))

    def _map_fields(self, columns: ColumnMap, free: dict[str, int]) -> None:
        """Give each field the column of its own name, unless it has one already or must not have that one."""
        settled = {*columns.fields, *self.layout.columns}
        if self.is_wide:
            settled.update(("match_id", "points", "tie_breakers"))
        if columns.is_export:
            settled.update(name for name in self.stats if name not in PROFILE_COLUMNS)
        for name in (*FIELDS, *JSON_FIELDS):
            if name in free and name not in settled:
                columns.fields[name] = free[name]

    def _map_stats(self, columns: ColumnMap) -> None:
        """A stat that is named after a field, such as `points:max`, reads that field's column."""
        if self.is_wide or columns.is_export:
            return
        names = columns.header.names
        for name, stat in self.stats.items():
            if name in columns.fields:
                columns.stats[stat] = columns.fields[name]
            elif name in names and name not in self.layout.columns:
                columns.stats[stat] = names.index(name)


def stat_names(board: Board) -> list[str]:
    """The whole numbers that a result on this board may carry besides its points."""
    return [breaker.name for breaker in board.breakers]


def require_distinct(columns: ColumnMap) -> None:
    """Refuse a header in which it is unclear which of two columns is meant."""
    header = columns.header
    for position in columns.matches:
        if not header.headings[position]:
            raise BadFile.at(header.line, f"column {position + 1} is among --matches and has no heading; give it one")
    if columns.is_export:
        return
    for position in (*columns.fields.values(), *columns.stats.values(), *columns.matches):
        name = header.names[position]
        if header.names.count(name) > 1:
            raise BadFile.at(header.line, f"two columns are named {name}; rename or remove one")
