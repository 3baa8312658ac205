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
    "name", "avatar", "country", "metadata", "group", "team_id", "team_name", "team_avatar", "placement", "details",
)  # fmt: skip
# What only JSON has: a result's stats as one value, and the board that a whole report names.
REPORT_BOARD = "report.board"
JSON_FIELDS = ("tie_breakers", "stats", REPORT_BOARD)
PER_MATCH_FIELDS = ("match_id", "points", "placement", "details", "tie_breakers", "stats")  # No wide sheet has these.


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
        """The columns that a row of totals would add up."""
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
        self.stats = {column_name(stat.name): stat.name for stat in board.all_stats}
        self.field_names = list(dict.fromkeys([*FIELDS, *self.stats]))
        self.is_wide = layout.matches is not None
        self._board = board
        self._table = board.points_table
        self.scores_places = self._table is not None and bool(self._table.by_placement)
        self.wide_field = "placement" if self.scores_places else "points"  # what a wide sheet's cells hold
        self.required = self._required()
        self.map = functools.lru_cache(maxsize=256)(self._map)
        self.found: ColumnMap | None = None  # of the file's header, or of the line that came nearest to being one
        for name in layout.columns:
            if name not in self.field_names:
                known = ", ".join(self.field_names)
                raise BadFile.at(None, f"--column names the field {quoted(name)}, and {board.name} takes {known}")
            if self.is_wide and name in (*PER_MATCH_FIELDS, *self.stats):
                raise BadFile.at(None, f"with --matches, no one column holds {name}; leave out --column {name}=")

    def _required(self) -> list[str]:
        """The fields that every row must fill."""
        if self.is_wide:
            return ["player_id"]
        required = ["match_id", "player_id"] if self.layout.match is None else ["player_id"]
        return [*required, "points"] if self._table is None else required

    def _missing_for_table(self, columns: ColumnMap) -> list[str]:
        """Without these columns, a points table would give everyone 0. JSON leaves out what is empty."""
        if self._table is None or self.is_wide or columns.is_export or columns.header.is_json:
            return []
        if self.scores_places:
            return [] if "placement" in columns.fields else ["placement"]
        scored = [name for name, _ in self._table.by_stat]
        return [] if any(name in columns.stats for name in scored) else scored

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
        columns.missing += self._missing_for_table(columns)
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
            settled.update(PER_MATCH_FIELDS)
        if not (self.scores_places or self._board.is_tournament or columns.header.is_json):
            settled.add("placement")  # Nothing here uses it, so a table may hold anything under that heading.
        if columns.is_export:
            settled.update(name for name in self.stats if name not in PROFILE_COLUMNS)
        if self._board.is_tournament and "provisional" in free and not columns.is_export:
            columns.fields["provisional"] = free["provisional"]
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
