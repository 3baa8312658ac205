"""A file's contents as reports, for a caller that has no files of its own."""

import dataclasses
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from boards.definitions.board import Board
from boards.definitions.leaderboards import calendar_of
from boards.definitions.periods import now_ms, to_ms, to_rfc3339
from boards.reports.admit import checked_seasons
from boards.reports.bodies import MAX_REQUEST_BYTES, MAX_RESULTS, to_json
from files.check import Check
from files.columns import Columns
from files.formats import READERS
from files.layout import Layout
from files.order import first_stamp
from files.problems import BadFile, Problem
from files.spool import Spool, size_of, whole_match
from files.tables import Source


class ReadMatch(msgspec.Struct):
    """One match of a file."""

    match_id: str
    results: int
    # As text, so that no digit is lost in a caller whose JSON numbers are doubles.
    reports: Annotated[list[str], Meta(description="Bodies for POST /v1/scores: one, if the match can be sent whole.")]
    periods: Annotated[list[str], Meta(description="Where its first row would count, the first window first.")]
    stamp: Annotated[
        str | None,
        Meta(description="For a match without a time: an occurred_at that keeps the file's order, if it is all new."),
    ] = None


class ReadColumns(msgspec.Struct):
    """What was made of a file's columns, so that an operator can name those that were not recognised."""

    headings: list[str]
    fields: Annotated[list[str], Meta(description="Every field that the board takes.")]
    used: Annotated[dict[str, str], Meta(description="The heading of each field that has a column.")]
    ignored: list[str]
    missing: Annotated[list[str], Meta(description="The required fields that have no column.")]


class ReadFile(msgspec.Struct):
    """A good file. Nothing of it has been reported."""

    matches: list[ReadMatch]
    notes: list[str]
    leaderboards: list[str]
    columns: ReadColumns | None


class RefusedFile(msgspec.Struct):
    """What is wrong with a file, and its columns if a header was found."""

    problems: list[Problem]
    columns: ReadColumns | None


def read_file(board: Board, source: Source, layout: Layout, content: bytes) -> bytes | RefusedFile:
    """Check a file's content, and return a ReadFile as JSON. Of the source's path only the extension counts."""
    suffix = source.path.suffix.lower()
    with tempfile.NamedTemporaryFile(suffix=suffix if suffix in READERS else "") as file, closing(Spool()) as spool:
        file.write(content)
        file.flush()
        check = None
        try:
            check = Check(dataclasses.replace(source, path=Path(file.name)), board, layout)
            notes = check.run(spool, lambda rows: None)
        except BadFile as error:
            return RefusedFile(error.problems, _describe(check.columns) if check else None)
        matches = _read_matches(spool, board)
        return to_json(ReadFile(matches, notes, check.reach.leaderboards(), _describe(check.columns)))


def _describe(columns: Columns) -> ReadColumns | None:
    found = columns.found
    if found is None:
        return None
    headings = [heading for heading in found.header.headings if heading]
    return ReadColumns(headings, columns.field_names, found.used, found.ignored, found.missing)


def _read_matches(spool: Spool, board: Board) -> list[ReadMatch]:
    now = now_ms()
    matches, undated = [], []
    for match_id in spool.match_ids():
        matches.append(_read_match(spool, board, match_id, now))
        if spool.summary(match_id).time_ms is None:
            undated.append(matches[-1])
    if len(undated) > 1:
        for stamp, match in enumerate(undated, first_stamp(board, now, len(undated))):
            match.stamp = to_rfc3339(stamp)
    return matches


def _read_match(spool: Spool, board: Board, match_id: str, now: int) -> ReadMatch:
    parts = spool.parts_of(match_id)
    reports = [part.report for part in parts]
    size = size_of(parts)
    if len(parts) > 1 and size <= MAX_RESULTS and sum(map(len, reports)) <= MAX_REQUEST_BYTES:
        whole = whole_match(parts)
        if whole:
            reports = [to_json(whole)]
    first = parts[0].match()
    time = now if first.occurred_at is None else to_ms(first.occurred_at)
    leaderboards = calendar_of(board).at(time, checked_seasons(board, first.season, ()))
    periods = [leaderboard.period for leaderboard in leaderboards]
    return ReadMatch(match_id, size, list(map(bytes.decode, reports)), periods)
