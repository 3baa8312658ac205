from contextlib import closing
from decimal import Decimal

import msgspec
import pytest

from boards.definitions.parsing import parse_boards
from files.check import Check
from files.layout import Layout
from files.spool import Spool
from files.tables import Source


class Rows(list):
    notes = ()

    def column(self, name):
        return [row.get(name) for row in self]


@pytest.fixture
def read(tmp_path):
    """Checks a file, given as its text, bytes or path, and gives the results that would be reported."""

    def read(content, name="results.csv", rules=None, layout=None, **hints):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        board = parse_boards({"cup": {"windows": ["named"], "min_points": -(10**9)} | (rules or {})})["cup"]
        rows = Rows()
        with closing(Spool()) as spool:
            rows.notes = Check(Source(path, **hints), board, Layout(**layout or {})).run(spool, lambda rows: None)
            rows.match_ids = list(spool.match_ids())
            for part in spool.parts():
                match = msgspec.json.Decoder(float_hook=Decimal).decode(part.report)
                assert match.pop("board") == "cup"
                results = match.pop("results")
                rows += [match | result for result in results]
        return rows

    return read
