"""What the user says about where a file keeps its matches and their fields."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from boards.text import quoted
from files.problems import BadFile
from files.tables import column_name


@dataclass(frozen=True)
class Layout:
    """The options that `import`, `replay` and the console's upload share."""

    columns: Mapping[str, str] = field(default_factory=dict)  # a field's heading, or "" to leave the field unread
    match: str | None = None  # the id of the one match that the file holds
    matches: str | None = None  # the columns of a wide sheet, such as "R1:R7" or "Heat,Final"
    match_prefix: str = ""
    season: str | None = None
    at: str | None = None  # the time of rows that give none

    def __post_init__(self) -> None:
        if self.match is not None and self.matches is not None:
            raise BadFile.at(None, "--match is for one match and --matches for a column to each; use only one")


def parse_columns(pairs: Iterable[str]) -> dict[str, str]:
    """Read pairs such as `player_id=Team` into each field's heading."""
    columns: dict[str, str] = {}
    for pair in pairs:
        name, equals, heading = pair.partition("=")
        name = column_name(name)
        if not name or not equals:
            raise BadFile.at(None, f"write --column {quoted(pair)} as a field and a heading, like player_id=Team")
        if name in columns:
            raise BadFile.at(None, f"--column names {quoted(name)} twice; remove one")
        columns[name] = heading.strip()
    return columns
