"""Checking a whole file by the server's own rules, before any of it is reported."""

import re
from collections.abc import Callable, Iterator

import msgspec

from boards.definitions.board import Board
from boards.definitions.leaderboards import calendar_of
from boards.definitions.periods import now_ms
from boards.errors import Refusal
from boards.reports.admit import admit_match
from boards.reports.bodies import Match
from files.formats import read_records
from files.problems import BadFile, Problem
from files.rows import Rows
from files.spool import Spool, repeated_player
from files.tables import Source

MAX_PROBLEMS = 20  # A screenful. Past that, the cause is usually one and the same.
PART_RESULTS = 100  # This many fit in a request even with every field at its longest.
PROGRESS_EVERY = 10_000


class Check:
    def __init__(self, source: Source, board: Board, season: str | None) -> None:
        self._source = source
        self._board = board
        self._rows = Rows(source, board, season)
        self._problems: dict[Problem, None] = {}
        self.leaderboards: set[str] = set()  # of the board's first window, that the results are for
        self._held = 0

    def run(self, spool: Spool, progress: Callable[[int], None]) -> list[str]:
        """Fills the spool and returns notes on how the file was read, or raises BadFile."""
        spool.fill(part for part in self._parts(progress) if self._admit(*part))
        problems = [*self._problems, *spool.problems(MAX_PROBLEMS)]
        if len(problems) >= MAX_PROBLEMS:
            raise BadFile([*sorted(problems, key=_line)[:MAX_PROBLEMS], Problem(None, "there may be more")])
        if problems:
            raise BadFile(sorted(problems, key=_line))
        if not self.leaderboards:
            raise BadFile.at(None, "the file holds no results")
        held = [f"results above review_above wait for an operator; the file has {self._held:,}"] if self._held else []
        return self._rows.notes() + held

    def _parts(self, progress: Callable[[int], None]) -> Iterator[tuple[Match, list[int]]]:
        """Gathers neighbouring rows of one match."""
        fields, match = None, Match(match_id="", results=[])
        lines: list[int] = []
        try:
            for count, (line, header, cells) in enumerate(read_records(self._source), 1):
                if len(self._problems) >= MAX_PROBLEMS:
                    break
                if not count % PROGRESS_EVERY:
                    progress(PROGRESS_EVERY)
                try:
                    its_fields, result = self._rows.read(line, header, cells)
                except BadFile as error:
                    self._problems |= dict.fromkeys(error.problems)
                    continue
                if its_fields != fields or len(lines) == PART_RESULTS:
                    if lines:
                        yield match, lines
                    fields, lines = its_fields, []
                    match_id, season, time = fields
                    match = Match(
                        match_id=match_id, results=[], board=self._board.name, season=season, occurred_at=time
                    )
                match.results.append(result)
                lines.append(line)
        except BadFile as error:
            self._problems |= dict.fromkeys(error.problems)
        if lines:
            yield match, lines

    def _admit(self, match: Match, lines: list[int]) -> bool:
        try:
            records = admit_match({self._board.name: self._board}, match, now_ms())
        except Refusal:
            self._problems |= dict.fromkeys(self._find_faults(match, lines))
            return False
        self.leaderboards.add(calendar_of(self._board).at(records[0].occurred_at, records[0].seasons)[0].name)
        if self._board.review_above is not None:
            self._held += sum(record.held for record in records)
        return True

    def _find_faults(self, match: Match, lines: list[int]) -> Iterator[Problem]:
        """A refusal names only the first fault, so each row of a refused part is judged alone."""
        seen: dict[str | int, int] = {}
        for result, line in zip(match.results, lines, strict=True):
            try:
                admit_match({self._board.name: self._board}, msgspec.structs.replace(match, results=[result]), now_ms())
            except Refusal as error:
                yield Problem(line, re.sub(r"^results\[0\]\.", "", error.message))
            if result.player_id in seen:
                yield repeated_player(line, seen[result.player_id], str(result.player_id), str(match.match_id))
            seen.setdefault(result.player_id, line)


def _line(problem: Problem) -> int:
    return problem.line or 0
