"""A file's checked results, kept on disk until they are sent, so that memory does not grow with the file."""

import itertools
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import msgspec

from boards.reports.bodies import MAX_REQUEST_BYTES, Match, to_json
from boards.text import quoted
from files.problems import Problem

# A gateway admits a request in one go. At this size, live reports and pushes wait for it only a few milliseconds.
CHUNK_RESULTS = 2500

SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE parts (match_id TEXT, size INT, report BLOB, lines TEXT, line INT, has_season INT, has_time INT);
CREATE TABLE matches (
    match_id TEXT PRIMARY KEY, size INT, line INT, parts INT, no_season INT, no_time INT,
    unseen INT DEFAULT 0, wrong INT DEFAULT 0
) WITHOUT ROWID;
"""
# `no_season` and `no_time` are the first line that lacks what another row of the match has.
SUMMARISE = """
CREATE INDEX by_match ON parts (match_id, line, size, has_season, has_time);
INSERT INTO matches (match_id, size, line, parts, no_season, no_time)
SELECT match_id, sum(size), min(line), count(*),
    CASE WHEN max(has_season) THEN min(CASE WHEN NOT has_season THEN line END) END,
    CASE WHEN max(has_time) THEN min(CASE WHEN NOT has_time THEN line END) END
FROM parts GROUP BY match_id;
"""
PARTS = "SELECT match_id, parts.size, report, lines FROM parts"
REPEATED_PLAYERS = """
SELECT max(value), min(value), key, match_id FROM matches CROSS JOIN parts USING (match_id), json_each(lines)
WHERE matches.parts > 1 GROUP BY match_id, key HAVING count(*) > 1 ORDER BY 1 LIMIT ?
"""

# Which matches: all, those with a result that the server has not seen, or those that it counts otherwise.
Mark = Literal["true", "unseen", "wrong"]


class Count(NamedTuple):
    results: int
    matches: int


class Part(NamedTuple):
    """Neighbouring rows of one match, as the JSON of a report."""

    match_id: str
    size: int
    report: bytes
    lines: str

    def lines_by_player(self) -> dict[str, int]:
        return msgspec.json.decode(self.lines, type=dict[str, int])


class Summary(NamedTuple):
    size: int
    line: int


class Spool:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A private temporary file, which the system removes however the process ends.
        self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    def fill(self, parts: Iterable[tuple[Match, list[int]]]) -> None:
        """Takes each part with the lines of its results."""
        self._db.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?)", itertools.starmap(self._row, parts))
        self._db.executescript(SUMMARISE)

    def _row(self, match: Match, lines: list[int]) -> tuple[object, ...]:
        by_player = to_json({result.player_id: line for result, line in zip(match.results, lines, strict=True)})
        filled = (match.season is not None, match.occurred_at is not None)
        return match.match_id, len(lines), to_json(match), by_player.decode(), lines[0], *filled

    def problems(self, limit: int) -> Iterator[Problem]:
        """What is wrong between parts of one match, however far apart they are in the file."""
        for line, first, player_id, match_id in self._db.execute(REPEATED_PLAYERS, [limit]).fetchall():
            yield repeated_player(line, first, player_id, match_id)
        for column, lack in (("season", "no_season"), ("occurred_at", "no_time")):
            query = f"SELECT {lack}, match_id FROM matches WHERE {lack} ORDER BY 1 LIMIT ?"
            for line, match_id in self._db.execute(query, [limit]).fetchall():
                yield Problem(line, f"{column} is empty here but not on other rows of {quoted(match_id)}; fill it in")

    def mark(self, mark: Mark, match_ids: Iterable[str], value: bool = True) -> None:
        self._db.executemany(f"UPDATE matches SET {mark} = ? WHERE match_id = ?", ((value, each) for each in match_ids))

    def parts(self, mark: Mark = "true") -> Iterator[Part]:
        """In the order of the file."""
        query = f"{PARTS} CROSS JOIN matches USING (match_id) WHERE {mark} ORDER BY parts.rowid"
        return map(Part._make, self._db.execute(query))

    def parts_of(self, match_id: str) -> list[Part]:
        return list(map(Part._make, self._db.execute(f"{PARTS} WHERE match_id = ? ORDER BY rowid", [match_id])))

    def match_ids(self, mark: Mark = "true") -> Iterator[str]:
        """In the order of their first rows."""
        return (row[0] for row in self._db.execute(f"SELECT match_id FROM matches WHERE {mark} ORDER BY line"))

    def summary(self, match_id: str) -> Summary:
        """How many rows a match has, and the line of the first."""
        return Summary._make(
            self._db.execute("SELECT size, line FROM matches WHERE match_id = ?", [match_id]).fetchone()
        )

    def line_of(self, mark: Mark, match_id: str | None, player_id: str | None) -> int | None:
        rows = "matches JOIN parts USING (match_id), json_each(lines)"
        query = f"SELECT max(value) FROM {rows} WHERE {mark} AND match_id = ? AND key = ?"
        line: int | None = self._db.execute(query, [match_id, player_id]).fetchone()[0]
        return line

    def count(self, mark: Mark = "true") -> Count:
        query = f"SELECT coalesce(sum(size), 0), count(*) FROM matches WHERE {mark}"
        return Count._make(self._db.execute(query).fetchone())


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


def whole_match(parts: Iterable[Part]) -> Match | None:
    """The parts of one match as one report, unless they differ in season or time."""
    first, *others = (msgspec.json.decode(part.report, type=Match) for part in parts)
    if any((other.season, other.occurred_at) != (first.season, first.occurred_at) for other in others):
        return None
    first.results += [result for other in others for result in other.results]
    return first
