"""A file's contents as reports, for a caller that has no files of its own."""

import tempfile
from contextlib import closing
from pathlib import Path, PurePath
from typing import Annotated

import msgspec
from msgspec import Meta

from boards.definitions.board import Board
from boards.reports.bodies import MAX_REQUEST_BYTES, MAX_RESULTS, to_json
from files.check import Check
from files.formats import READERS
from files.problems import BadFile, Problem
from files.spool import Spool, whole_match
from files.tables import Source


class ReadMatch(msgspec.Struct):
    match_id: str
    results: int
    # As text, so that no digit is lost in a caller whose JSON numbers are doubles.
    reports: Annotated[list[str], Meta(description="Bodies for POST /v1/scores: one, if the match can be sent whole.")]


class ReadFile(msgspec.Struct):
    matches: list[ReadMatch]
    notes: list[str]


def read_file(board: Board, season: str | None, name: str, content: bytes) -> bytes | list[Problem]:
    """A ReadFile as JSON, or what is wrong. Of the name only the extension counts."""
    suffix = PurePath(name).suffix.lower()
    with tempfile.NamedTemporaryFile(suffix=suffix if suffix in READERS else "") as file, closing(Spool()) as spool:
        file.write(content)
        file.flush()
        try:
            notes = Check(Source(Path(file.name)), board, season).run(spool, lambda rows: None)
        except BadFile as error:
            return error.problems
        return to_json(ReadFile([_read_match(spool, match_id) for match_id in spool.match_ids()], notes))


def _read_match(spool: Spool, match_id: str) -> ReadMatch:
    parts = spool.parts_of(match_id)
    reports, size = [part.report for part in parts], sum(part.size for part in parts)
    fits = size <= MAX_RESULTS and sum(map(len, reports)) <= MAX_REQUEST_BYTES
    if len(parts) > 1 and fits and (whole := whole_match(parts)):
        reports = [to_json(whole)]
    return ReadMatch(match_id, size, list(map(bytes.decode, reports)))
