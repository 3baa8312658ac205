"""Bringing a server in line with a checked file."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from boards.reports.bodies import Match, to_json
from boards.text import quoted
from files.problems import Problem
from files.spool import Part, Spool, chunks, reports, whole_match
from rankcast.client import Client, RankcastError, Refused

Progress = Callable[[int], None]

STATUS_POLL_S = 0.25


class Upload:
    def __init__(self, client: Client, spool: Spool, board: str) -> None:
        self._client = client
        self._spool = spool
        self._board = board

    def compare(self, progress: Progress) -> Iterator[Problem]:
        """Gives the rows that differ from what counts. Marks the matches to report, and those to correct."""
        for chunk in chunks(self._spool.parts()):
            comparison = self._client.compare(reports(chunk))
            unseen = set(comparison.unseen)
            # A match that counts already and now has other players is to be corrected too, though no row differs.
            wrong = {
                match_id
                for match_id, counted in comparison.counted.items()
                if counted and (match_id in unseen or counted > self._spool.summary(match_id).size)
            }
            self._spool.mark("unseen", unseen)
            self._spool.mark("wrong", wrong | {difference.match_id for difference in comparison.differences})
            if comparison.differences:
                lines = {
                    (part.match_id, player): line for part in chunk for player, line in part.lines_by_player().items()
                }
                for each in comparison.differences:
                    row = f"{quoted(each.player_id)} in match {quoted(each.match_id)}"
                    was = f" (points counted: {each.counted['points']})" if each.counted else ""
                    yield Problem(lines[each.match_id, each.player_id], f"{row}: {each.message}{was}")
            progress(_size(chunk))

    def surplus(self) -> Iterator[Problem]:
        """The matches in which results count that the file does not have."""
        firsts = (self._spool.parts_of(match_id)[0] for match_id in self._spool.match_ids("wrong"))
        for chunk in chunks(firsts):
            for match_id, counted in self._client.compare(reports(chunk)).counted.items():
                size, line = self._spool.summary(match_id)
                if counted > size:
                    yield Problem(line, f"{counted} results count in match {quoted(match_id)}, and the file has {size}")

    def report(self, progress: Progress) -> None:
        """Sends a chunk only when the one before is ranked, so live reports never queue behind more than one."""
        for chunk in chunks(self._spool.parts("unseen")):
            self.send(chunk)
            progress(_size(chunk))

    def send(self, chunk: list[Part]) -> None:
        self._until(lambda: self._client.report(reports(chunk), wait=True, standings=False).ranked)

    def replace(self, progress: Progress, reason: str) -> Iterator[Problem]:
        """Corrects each wrong match with all of the file's rows for it. Gives those that could not be corrected."""
        for match_id in self._spool.match_ids("wrong"):
            parts = self._spool.parts_of(match_id)
            self._spool.mark("unseen", [match_id], False)
            if cause := self._replace(whole_match(parts), reason):
                line = self._spool.summary(match_id).line
                yield Problem(line, f"match {quoted(match_id)} cannot be replaced: {cause}")
            progress(_size(parts))

    def _replace(self, match: Match | None, reason: str) -> str | None:
        if match is None:
            return "its rows must all have one season and one occurred_at"
        try:
            receipt = self._client.replace_match(
                self._board,
                str(match.match_id),
                [msgspec.Raw(to_json(result)) for result in match.results],
                season=None if match.season is None else str(match.season),
                occurred_at=match.occurred_at,
                reason=reason,
                wait=True,
            )
        except Refused as error:
            if error.code in ("too_large", "period_closed", "conflict"):
                return error.message
            raise
        if not receipt.ranked:
            self.settle()
        return None

    def set_aside(self) -> Iterator[Problem]:
        """The results just reported that a rule of the standings, such as max_total, has left out. Up to 1,000."""
        if any_part := next(self._spool.parts("unseen"), None):
            self._client.compare(reports([any_part]))  # This returns once the ledger has caught up.
            with _if_allowed():
                for each in reversed(self._client.rejected(limit=1000)):
                    if each.board == self._board and (
                        line := self._spool.line_of("unseen", each.match_id, each.player_id)
                    ):
                        yield Problem(line, f"{quoted(each.player_id)} in match {quoted(each.match_id)}: {each.reason}")

    def settle(self) -> None:
        """Waits for results that were logged earlier, as by an import that was cut short, to be ranked."""
        with _if_allowed():
            self._until(lambda: self._client.leaderboard(self._board).status != "updating")

    def _until(self, ranked: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self._client.retry_for
        while not ranked():
            if time.monotonic() > deadline:
                raise RankcastError(
                    "Results are stored but not being ranked. Check the apply worker, then run this again."
                )
            time.sleep(STATUS_POLL_S)


@contextmanager
def _if_allowed() -> Iterator[None]:
    """A report key is enough to import, though it sees neither a private board nor what was set aside."""
    try:
        yield
    except Refused as error:
        if error.code != "forbidden":
            raise


def _size(parts: list[Part]) -> int:
    return sum(part.size for part in parts)
