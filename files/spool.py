"""A file's checked results, kept on disk until they are sent, so that memory does not grow with the file."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from boards.definitions.periods import EPOCH, MILLISECOND, to_ms
from boards.reports.bodies import MAX_REQUEST_BYTES, Match, to_json
from boards.text import quoted
from files.problems import Problem

# A gateway admits a request in one go. At this size, live reports and pushes wait for it only a few milliseconds.
CHUNK_RESULTS = 2500

SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE parts (
    match_id TEXT, size INT, report BLOB, lines TEXT, line INT, position INT, season TEXT, time INT
);
CREATE TABLE matches (
    match_id TEXT PRIMARY KEY, size INT, line INT, position INT, parts INT, time INT, no_season INT, no_time INT,
    unseen INT DEFAULT 0, begun INT DEFAULT 0, differs INT DEFAULT 0, recast INT DEFAULT 0, owner TEXT
) WITHOUT ROWID;
CREATE TABLE moves (match_id TEXT, old INT, new INT);
"""
# `no_season` and `no_time` are the first line that lacks what another row of the match has.
SUMMARISE = """
CREATE INDEX by_match ON parts (match_id, line, position, size, season, time);
INSERT INTO matches (match_id, size, line, position, parts, time, no_season, no_time)
SELECT match_id, sum(size), min(line), min(position), count(*), min(time),
    CASE WHEN count(season) THEN min(CASE WHEN season IS NULL THEN line END) END,
    CASE WHEN count(time) THEN min(CASE WHEN time IS NULL THEN line END) END
FROM parts GROUP BY match_id;
CREATE INDEX in_order ON matches (position);
"""
PART_COLUMNS = "match_id, parts.size, report, lines"
REPEATED_PLAYERS = """
SELECT max(value), min(value), key, match_id FROM matches CROSS JOIN parts USING (match_id), json_each(lines)
WHERE matches.parts > 1 GROUP BY match_id, key HAVING count(*) > 1 ORDER BY 1 LIMIT ?
"""
MOVE_TIMES = """
UPDATE parts SET (time, report) = (SELECT new, dated(report, new) FROM moves WHERE match_id = parts.match_id)
WHERE (match_id, time) IN (SELECT match_id, old FROM moves)
"""

# What a comparison with the server finds about a match:
#   unseen: the server lacks one of its results;
#   begun: the server has one of them already;
#   differs: one of its rows is not what counts;
#   recast: the server counts other players in it than the file has.
Flag = Literal["unseen", "begun", "differs", "recast"]

# Which matches to read. A match has an `owner` if the server has its id in another period than the file means.
#   new: to be reported; `undated` if it is wholly new and has no time, and otherwise `dated`;
#   wrong: to be corrected;
#   blocked: neither, because the owner has results for its players.
Selection = Literal["all", "new", "undated", "dated", "wrong", "blocked"]
BLOCKED = "owner IS NOT NULL AND differs"
NEW = f"unseen AND NOT ({BLOCKED})"
UNDATED = "NOT begun AND matches.time IS NULL"
CONDITIONS: dict[Selection, str] = {
    "all": "true",
    "new": NEW,
    "undated": f"{NEW} AND {UNDATED}",
    "dated": f"{NEW} AND NOT ({UNDATED})",
    "wrong": "(differs OR recast) AND owner IS NULL",
    "blocked": BLOCKED,
}


class Dating(NamedTuple):
    """What a file says about when some rows of a match were played."""

    season: str | None
    time_ms: int | None


class Count(NamedTuple):
    """The size of a selection of matches."""

    results: int
    matches: int


@dataclass(slots=True)
class Draft:
    """Rows of one match that are being gathered into a report."""

    match: Match
    position: int  # Matches are in the order of their drafts' lowest positions.
    lines: list[int] = field(default_factory=list)  # of each result


class Part(NamedTuple):
    """Some rows of one match, as the JSON of a report."""

    match_id: str
    size: int
    report: bytes
    lines: str

    def match(self) -> Match:
        return msgspec.json.decode(self.report, type=Match)

    def at(self, ms: int | None) -> "Part":
        """The same rows with another time, or with none."""
        return self._replace(report=_dated(self.report, ms))


class Summary(NamedTuple):
    """How many rows a match has, the line of the first, its earliest time, and another period that has its id."""

    size: int
    line: int
    time_ms: int | None
    owner: str | None


class Spool:
    """Holds the parts of a file's matches, and what has been found out about each match."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A private temporary file, which the system removes however the process ends.
        self._db.executescript(SCHEMA)
        self._db.create_function("dated", 2, _dated)

    def close(self) -> None:
        self._db.close()

    def fill(self, drafts: Iterable[Draft]) -> None:
        """Store all of a file's rows."""
        self._db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", map(_row, drafts))
        self._db.executescript(SUMMARISE)

    def problems(self, limit: int) -> Iterator[Problem]:
        """What is wrong between parts of one match, however far apart they are in the file."""
        for line, first, player_id, match_id in self._db.execute(REPEATED_PLAYERS, [limit]).fetchall():
            yield repeated_player(line, first, player_id, match_id)
        for column, lack in (("season", "no_season"), ("occurred_at", "no_time")):
            query = f"SELECT {lack}, match_id FROM matches WHERE {lack} ORDER BY 1 LIMIT ?"
            for line, match_id in self._db.execute(query, [limit]).fetchall():
                yield Problem(line, f"{column} is empty here but not on other rows of {quoted(match_id)}; fill it in")

    def match_times(self) -> Iterator[tuple[str, int]]:
        """Each match that has a time, with its earliest: in order of time, and then of the file."""
        return self._db.execute("SELECT match_id, time FROM matches WHERE time IS NOT NULL ORDER BY time, position")

    def move_times(self, moves: Iterable[tuple[str, int, int]]) -> None:
        """For each match id, old time and new time, move that match's rows of the old time."""
        self._db.executemany("INSERT INTO moves VALUES (?, ?, ?)", moves)
        self._db.execute("CREATE INDEX moves_by_match ON moves (match_id)")
        self._db.execute(MOVE_TIMES)

    def flag(self, flag: Flag, match_ids: Iterable[str], value: bool = True) -> None:
        rows = ((value, match_id) for match_id in match_ids)
        self._db.executemany(f"UPDATE matches SET {flag} = ? WHERE match_id = ?", rows)

    def set_owner(self, match_id: str, period: str) -> None:
        self._db.execute("UPDATE matches SET owner = ? WHERE match_id = ?", [period, match_id])

    def datings(self, match_id: str) -> list[Dating]:
        rows = self._db.execute("SELECT DISTINCT season, time FROM parts WHERE match_id = ?", [match_id])
        return list(map(Dating._make, rows))

    def parts(self, which: Selection = "all") -> Iterator[Part]:
        """In the order of the file."""
        tables = "parts CROSS JOIN matches USING (match_id)"
        query = f"SELECT {PART_COLUMNS} FROM {tables} WHERE {CONDITIONS[which]} ORDER BY parts.rowid"
        return map(Part._make, self._db.execute(query))

    def parts_of(self, match_id: str) -> list[Part]:
        query = f"SELECT {PART_COLUMNS} FROM parts WHERE match_id = ? ORDER BY rowid"
        return list(map(Part._make, self._db.execute(query, [match_id])))

    def match_ids(self, which: Selection = "all") -> Iterator[str]:
        """In the order of their first rows, or in a wide sheet of their columns."""
        rows = self._db.execute(f"SELECT match_id FROM matches WHERE {CONDITIONS[which]} ORDER BY position")
        return (match_id for (match_id,) in rows)

    def summary(self, match_id: str) -> Summary:
        row = self._db.execute("SELECT size, line, time, owner FROM matches WHERE match_id = ?", [match_id]).fetchone()
        return Summary._make(row)

    def count(self, which: Selection = "all") -> Count:
        query = f"SELECT coalesce(sum(size), 0), count(*) FROM matches WHERE {CONDITIONS[which]}"
        return Count._make(self._db.execute(query).fetchone())


def _row(draft: Draft) -> tuple[object, ...]:
    match, lines = draft.match, draft.lines
    by_player = to_json({result.player_id: line for result, line in zip(match.results, lines, strict=True)}).decode()
    time = None if match.occurred_at is None else to_ms(match.occurred_at)
    return match.match_id, len(lines), to_json(match), by_player, lines[0], draft.position, match.season, time


def _dated(report: bytes, ms: int | None) -> bytes:
    match = msgspec.json.decode(report, type=Match)
    match.occurred_at = None if ms is None else EPOCH + ms * MILLISECOND
    return to_json(match)


def repeated_player(line: int, first: int, player_id: str, match_id: str) -> Problem:
    return Problem(line, f"player_id {quoted(player_id)} is already in match {quoted(match_id)}, on line {first}")


def chunks(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """Give as many parts at a time as one request should carry."""
    chunk: list[Part] = []
    results = size = 0
    for part in parts:
        if chunk and (results + part.size > CHUNK_RESULTS or size + len(part.report) + 2 > MAX_REQUEST_BYTES):
            yield chunk
            chunk, results, size = [], 0, 0
        chunk.append(part)
        results += part.size
        size += len(part.report) + 1
    if chunk:
        yield chunk


def reports(parts: Iterable[Part]) -> list[msgspec.Raw]:
    """The parts as the items of a request's body."""
    return [msgspec.Raw(part.report) for part in parts]


def size_of(parts: Iterable[Part]) -> int:
    return sum(part.size for part in parts)


def lines_of(parts: Iterable[Part]) -> dict[tuple[str, str], int]:
    """The line of each result, by its match id and its player id."""
    lines = {}
    for part in parts:
        for player_id, line in msgspec.json.decode(part.lines, type=dict[str, int]).items():
            lines[part.match_id, player_id] = line
    return lines


def whole_match(parts: Iterable[Part]) -> Match | None:
    """Join the parts of one match into one report, unless they differ in season or time."""
    first, *others = (part.match() for part in parts)
    for other in others:
        if (other.season, other.occurred_at) != (first.season, first.occurred_at):
            return None
        first.results += other.results
    return first
