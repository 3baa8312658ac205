"""A file's checked results, kept on disk until they are sent, so that memory does not grow with the file."""

import itertools
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import msgspec

from boards.reports import MAX_REQUEST_BYTES, Match
from boards.text import quoted
from rankcast.client.calls import encode

from .problems import Problem

# A gateway admits a request in one go. At this size, live reports and pushes wait for it only a few milliseconds.
CHUNK_RESULTS = 2500

SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE parts (match_id TEXT, size INT, report BLOB, lines TEXT, line INT, has_season INT, has_time INT);
CREATE TEMP VIEW scattered AS SELECT match_id FROM parts GROUP BY match_id HAVING count(*) > 1;
CREATE TABLE marks (mark TEXT, match_id TEXT, PRIMARY KEY (mark, match_id)) WITHOUT ROWID;
"""
REPEATED_PLAYERS = """
SELECT max(value), min(value), key, match_id FROM scattered JOIN parts USING (match_id), json_each(lines)
GROUP BY match_id, key HAVING count(*) > 1 ORDER BY 1 LIMIT ?
"""
PARTLY_FILLED = """
SELECT min(line) FILTER (WHERE NOT {0}), match_id FROM parts
GROUP BY match_id HAVING min({0}) < max({0}) ORDER BY 1 LIMIT ?
"""
MARKED = ":mark IS NULL OR EXISTS (SELECT 1 FROM marks WHERE mark = :mark AND marks.match_id = parts.match_id)"

Mark = Literal["unseen", "wrong"]


class Count(NamedTuple):
    results: int
    matches: int


class Part(NamedTuple):
    """Neighbouring rows of one match, as the JSON of a report."""

    match_id: str
    size: int
    report: bytes


class Spool:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A private temporary file, which the system removes however the process ends.
        self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    def fill(self, parts: Iterable[tuple[Match, list[int]]]) -> None:
        """Takes each part with the lines of its results."""
        self._db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?)", itertools.starmap(self._row, parts))
        self._db.execute("CREATE INDEX by_match ON parts (match_id, has_season, has_time, line)")

    def _row(self, match: Match, lines: list[int]) -> tuple[object, ...]:
        by_player = encode({result.player_id: line for result, line in zip(match.results, lines, strict=True)})
        filled = (match.season is not None, match.occurred_at is not None)
        return match.match_id, len(lines), encode(match), by_player.decode(), lines[0], *filled

    def problems(self, limit: int) -> Iterator[Problem]:
        """What is wrong between parts of one match, however far apart they are in the file."""
        for line, first, player_id, match_id in self._db.execute(REPEATED_PLAYERS, [limit]).fetchall():
            yield repeated_player(line, first, player_id, match_id)
        for column, flag in (("season", "has_season"), ("occurred_at", "has_time")):
            for line, match_id in self._db.execute(PARTLY_FILLED.format(flag), [limit]).fetchall():
                yield Problem(line, f"{column} is empty here but not on other rows of {quoted(match_id)}; fill it in")

    def mark(self, mark: Mark, match_ids: Iterable[str]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?)", ((mark, each) for each in match_ids))

    def unmark(self, mark: Mark, match_id: str) -> None:
        self._db.execute("DELETE FROM marks WHERE mark = ? AND match_id = ?", [mark, match_id])

    def parts(self, mark: Mark | None = None) -> Iterator[Part]:
        """All parts, or those of the matches with a mark, in the order of the file."""
        query = f"SELECT match_id, size, report FROM parts WHERE {MARKED} ORDER BY rowid"
        return map(Part._make, self._db.execute(query, {"mark": mark}))

    def match_ids(self, mark: Mark | None = None) -> Iterator[str]:
        """In the order of their first rows."""
        query = f"SELECT match_id FROM parts WHERE {MARKED} GROUP BY match_id ORDER BY min(rowid)"
        return (match_id for (match_id,) in self._db.execute(query, {"mark": mark}))

    def count(self, mark: Mark | None = None) -> Count:
        query = f"SELECT coalesce(sum(size), 0), count(DISTINCT match_id) FROM parts WHERE {MARKED}"
        return Count._make(self._db.execute(query, {"mark": mark}).fetchone())

    def parts_of(self, match_id: str) -> list[Part]:
        query = "SELECT match_id, size, report FROM parts WHERE match_id = ? ORDER BY rowid"
        return list(map(Part._make, self._db.execute(query, [match_id])))

    def size_of(self, match_id: str) -> int:
        return int(self._db.execute("SELECT sum(size) FROM parts WHERE match_id = ?", [match_id]).fetchone()[0])

    def lines_of(self, match_id: str) -> dict[str, int]:
        """The line of each player in a match."""
        query = "SELECT key, value FROM parts, json_each(lines) WHERE match_id = ?"
        return dict(self._db.execute(query, [match_id]))


def repeated_player(line: int, first: int, player_id: str, match_id: str) -> Problem:
    return Problem(line, f"player_id {quoted(player_id)} is already in match {quoted(match_id)}, on line {first}")


def chunks(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """As many parts at a time as one request should carry."""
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
    return [msgspec.Raw(part.report) for part in parts]
