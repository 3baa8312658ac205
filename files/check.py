"""Checking a whole file by the server's own rules, before any of it is reported."""

import re
from collections.abc import Callable, Iterator

import msgspec

from boards.definitions.board import Board
from boards.definitions.periods import now_ms, to_ms
from boards.errors import Refusal
from boards.records import Result
from boards.reports.admit import admit_match
from boards.reports.bodies import Match
from files.columns import Columns
from files.layout import Layout
from files.order import separate_equal_times
from files.problems import BadFile, Problem
from files.reach import Reach
from files.rows import FileResult, MatchFields, Rows
from files.spool import Draft, Spool, repeated_player
from files.tables import Source

MAX_PROBLEMS = 20  # A screenful. Past that, the cause is usually one and the same.
PART_RESULTS = 50  # This many fit in a request even with every field at its longest.
PROGRESS_EVERY = 10_000


class Check:
    """One reading of a file. Afterwards, `columns` and `reach` say what was found."""

    def __init__(self, source: Source, board: Board, layout: Layout) -> None:
        """Raises BadFile if the layout does not suit the board."""
        self._board = board
        self.columns = Columns(board, layout)
        self.reach = Reach(board)
        self._rows = Rows(source, board, self.columns)
        self._problems: dict[Problem, None] = {}
        self._held = 0

    def run(self, spool: Spool, progress: Callable[[int], None]) -> list[str]:
        """Fill the spool and return notes on how the file was read, or raise BadFile."""
        spool.fill(filter(self._admit, self._drafts(progress)))
        problems = sorted([*self._problems, *spool.problems(MAX_PROBLEMS)], key=_line)
        if len(problems) >= MAX_PROBLEMS:
            raise BadFile([*problems[:MAX_PROBLEMS], Problem(None, "there may be more")])
        if problems:
            raise BadFile(problems)
        if not spool.count().results:
            raise BadFile.at(None, "the file holds no results")
        default_time = self._rows.default_time
        separate_equal_times(spool, self._board, None if default_time is None else to_ms(default_time))
        notes = self._rows.notes()
        if self._held:
            notes.append(f"results above review_above wait for an operator; the file has {self._held:,}")
        return notes

    def _results(self, progress: Callable[[int], None]) -> Iterator[tuple[int, FileResult]]:
        """Give each result with its line, and keep the problems of the rows that cannot be read."""
        try:
            for count, record in enumerate(self._rows.records(), 1):
                if len(self._problems) >= MAX_PROBLEMS:
                    break
                if not count % PROGRESS_EVERY:
                    progress(PROGRESS_EVERY)
                try:
                    results = self._rows.read(record)
                except BadFile as error:
                    self._problems |= dict.fromkeys(error.problems)
                    continue
                for result in results:
                    yield record.line, result
        except BadFile as error:
            self._problems |= dict.fromkeys(error.problems)

    def _drafts(self, progress: Callable[[int], None]) -> Iterator[Draft]:
        """Gather neighbouring rows of one match. A wide sheet has a draft under way for each of its columns."""
        under_way: dict[int | None, tuple[MatchFields, Draft]] = {}
        for count, (line, (fields, result, column)) in enumerate(self._results(progress)):
            draft_fields, draft = under_way.get(column, (None, None))
            if draft is None or draft_fields != fields or len(draft.lines) == PART_RESULTS:
                if draft is not None:
                    yield draft
                draft = Draft(self._empty_match(fields), count if column is None else column)
                under_way[column] = fields, draft
            draft.match.results.append(result)
            draft.lines.append(line)
        for _, draft in under_way.values():
            yield draft

    def _empty_match(self, fields: MatchFields) -> Match:
        match_id, season, occurred_at = fields
        return Match(match_id=match_id, results=[], board=self._board.name, season=season, occurred_at=occurred_at)

    def _admit(self, draft: Draft) -> bool:
        try:
            records = self._records_of(draft.match)
        except Refusal:
            self._problems |= dict.fromkeys(self._find_faults(draft))
            return False
        self.reach.add(records)
        if self._board.review_above is not None:
            self._held += sum(record.held for record in records if not record.scorer)
        return True

    def _records_of(self, match: Match) -> list[Result]:
        return admit_match({self._board.name: self._board}, match, now_ms())

    def _find_faults(self, draft: Draft) -> Iterator[Problem]:
        """A refusal names only the first fault, so each row of a refused draft is judged alone."""
        match = draft.match
        where = f"{match.match_id}: " if self.columns.is_wide else ""
        first_lines: dict[str | int, int] = {}
        for result, line in zip(match.results, draft.lines, strict=True):
            try:
                self._records_of(msgspec.structs.replace(match, results=[result]))
            except Refusal as error:
                yield Problem(line, where + re.sub(r"^results\[0\]\.", "", error.message))
            if result.player_id in first_lines:
                yield repeated_player(line, first_lines[result.player_id], str(result.player_id), str(match.match_id))
            first_lines.setdefault(result.player_id, line)


def _line(problem: Problem) -> float:
    """Sort by line, with what concerns the whole file last."""
    return problem.line or float("inf")
