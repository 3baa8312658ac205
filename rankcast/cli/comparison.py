"""Finding out how a checked file differs from what a server counts."""

from collections.abc import Callable, Iterator

from boards.definitions.board import Board
from boards.text import quoted
from files.owners import other_owner
from files.problems import Problem
from files.spool import Part, Spool, chunks, lines_of, reports, size_of
from rankcast.client import Client, models


class Comparison:
    """Flags the spool's matches as new, wrong, or under an id that another period has."""

    def __init__(self, client: Client, spool: Spool, board: Board, may_move: bool) -> None:
        """With `may_move`, a match that counts in another period is simply wrong."""
        self._client = client
        self._spool = spool
        self._board = board
        self._may_move = may_move

    def run(self, progress: Callable[[int], None]) -> Iterator[Problem]:
        """Compare the whole file, and give the rows that a replacement would correct."""
        for chunk in chunks(self._spool.parts()):
            found = self._client.compare(reports(chunk))
            self._flag(found)
            yield from self._differing_rows(chunk, found)
            progress(size_of(chunk))

    def blocked(self) -> Iterator[Problem]:
        """Give the matches that cannot be reported, because their ids belong to another period."""
        for match_id in self._spool.match_ids("blocked"):
            summary = self._spool.summary(match_id)
            owner = f"{self._board.name}:{summary.owner}"
            yield Problem(summary.line, f"the match id {quoted(match_id)} already belongs to {owner}")

    def surplus(self) -> Iterator[Problem]:
        """Give the matches in which results count that the file does not have."""
        firsts = (self._spool.parts_of(match_id)[0] for match_id in self._spool.match_ids("wrong"))
        for chunk in chunks(firsts):
            for match_id, counted in self._client.compare(reports(chunk)).counted.items():
                summary = self._spool.summary(match_id)
                if counted > summary.size:
                    message = f"{counted} results count in match {quoted(match_id)}, and the file has {summary.size}"
                    yield Problem(summary.line, message)

    def _flag(self, found: models.Comparison) -> None:
        unseen = set(found.unseen)
        differing = {difference.match_id for difference in found.differences}
        begun = {match_id for match_id, counted in found.counted.items() if counted}
        recast = set()
        for match_id in begun:
            if match_id in unseen or found.counted[match_id] > self._spool.summary(match_id).size:
                recast.add(match_id)
        self._spool.flag("unseen", unseen)
        self._spool.flag("begun", begun | found.periods.keys())
        self._spool.flag("differs", differing)
        self._spool.flag("recast", recast)
        if not self._may_move:
            for match_id in differing | recast:
                self._find_owner(match_id, found.periods.get(match_id))

    def _find_owner(self, match_id: str, periods: list[str] | None) -> None:
        owner = periods and other_owner(self._board, self._spool.datings(match_id), periods)
        if owner:
            self._spool.set_owner(match_id, owner)

    def _differing_rows(self, chunk: list[Part], found: models.Comparison) -> Iterator[Problem]:
        lines = lines_of(chunk) if found.differences else {}
        for difference in found.differences:
            match_id, player_id = difference.match_id, difference.player_id
            if self._spool.summary(match_id).owner:
                continue
            row = f"{quoted(player_id)} in match {quoted(match_id)}"
            if found.periods.get(match_id):
                row += f" of {self._board.name}:{found.periods[match_id][0]}"
            was = f" (points counted: {difference.counted['points']})" if difference.counted else ""
            yield Problem(lines[match_id, player_id], f"{row}: {difference.message}{was}")
