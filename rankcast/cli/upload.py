"""Bringing a server in line with a checked file."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from boards.reports.bodies import Match, to_json
from boards.text import quoted
from files.order import first_stamp
from files.problems import Problem
from files.spool import Part, Spool, chunks, reports, whole_match
from rankcast.cli.server_clock import ServerClock
from rankcast.cli.target import Target
from rankcast.client import Client, RankcastError, Refused

Progress = Callable[[int], None]

STATUS_POLL_S = 0.25


class Upload:
    def __init__(self, client: Client, spool: Spool, target: Target) -> None:
        self._client = client
        self._spool = spool
        self._target = target
        self._board = target.board.name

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
            self._spool.flag("unseen", unseen)
            self._spool.flag("begun", (match_id for match_id, counted in comparison.counted.items() if counted))
            self._spool.flag("wrong", wrong | {difference.match_id for difference in comparison.differences})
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
                size, line, _ = self._spool.summary(match_id)
                if counted > size:
                    yield Problem(line, f"{counted} results count in match {quoted(match_id)}, and the file has {size}")

    def report(self, progress: Progress) -> None:
        """Sends a chunk only when the one before is ranked, so live reports never queue behind more than one."""
        for chunk in itertools.chain(chunks(self._spool.parts("dated")), self._undated_chunks()):
            self.send(chunk)
            progress(_size(chunk))

    def _undated_chunks(self) -> Iterator[list[Part]]:
        """Give the new matches that have no time, with times that keep the file's order.

        These times are no part of what is compared, so importing again finds no difference.
        """
        count = self._spool.count("undated").matches
        if count < 2:
            yield from chunks(self._spool.parts("undated"))
            return
        clock = ServerClock(self._client)
        for chunk in chunks(self._stamped_parts(first_stamp(self._target.board, clock.now_ms(), count))):
            last_time = chunk[-1].match().occurred_at
            assert last_time is not None
            clock.wait_until(last_time)  # so that whatever is reported next comes later
            yield chunk

    def _stamped_parts(self, first_ms: int) -> Iterator[Part]:
        for stamp, match_id in enumerate(self._spool.match_ids("undated"), first_ms):
            for part in self._spool.parts_of(match_id):
                yield part.at(stamp)

    def send(self, chunk: list[Part]) -> None:
        self._until(lambda: self._client.report(reports(chunk), wait=True, standings=False).ranked)

    def replace(self, progress: Progress, reason: str) -> Iterator[Problem]:
        """Corrects each wrong match with all of the file's rows for it. Gives those that could not be corrected."""
        for match_id in self._spool.match_ids("wrong"):
            parts = self._spool.parts_of(match_id)
            self._spool.flag("unseen", [match_id], False)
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
