"""Sending a checked file's results and corrections to a server."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

import msgspec

from boards.definitions.leaderboards import calendar_of
from boards.definitions.periods import now_ms, to_ms
from boards.reports.bodies import Match, to_json
from boards.text import quoted
from files.order import MAX_LEAD_MS, first_stamp
from files.problems import Problem
from files.spool import Part, Spool, chunks, lines_of, reports, size_of
from rankcast.cli.server_clock import ServerClock
from rankcast.cli.target import Target
from rankcast.cli.uncounted import Uncounted
from rankcast.client import Client, RankcastError, Refused

Progress = Callable[[int], None]

STATUS_POLL_S = 0.25
REFUSALS_OF_ONE_MATCH = ("too_large", "period_closed", "conflict")


class CannotReplace(Exception):
    """One match cannot be corrected, for the reason given. The others still can."""


class Upload:
    """Sends the matches that a comparison has flagged in the spool, and waits until they are ranked."""

    def __init__(self, client: Client, spool: Spool, target: Target, uncounted: Uncounted) -> None:
        self._client = client
        self._spool = spool
        self._board = target.board
        self._is_frozen = target.is_frozen
        self._uncounted = uncounted
        self._began = time.monotonic()

    def report(self, progress: Progress) -> None:
        """Send a chunk only when the one before is ranked, so live reports never queue behind more than one."""
        for chunk in itertools.chain(chunks(self._spool.parts("dated")), self._undated_chunks()):
            self.send(chunk)
            progress(size_of(chunk))

    def send(self, chunk: list[Part]) -> None:
        """Report a chunk, wait until it is ranked, and pass on what the server says does not count."""
        receipt = self._client.report(reports(chunk), wait=True, standings=False)
        not_counted = {(result.match_id, result.player_id): result for result in receipt.not_counted}
        deadline = time.monotonic() + self._client.retry_for
        while not receipt.ranked:
            _pause_until(deadline)
            receipt = self._client.report(reports(chunk), wait=True, standings=False)
            for result in receipt.not_counted:
                if result.reason != "repeat":  # By now, every result repeats the first attempt.
                    not_counted.setdefault((result.match_id, result.player_id), result)
        lines = lines_of(chunk) if not_counted else {}
        for identity, result in not_counted.items():
            self._uncounted.add(result, lines.get(identity))

    def replace(self, progress: Progress, reason: str, may_move: bool) -> Iterator[Problem]:
        """Correct each wrong match with all of the file's rows for it. Gives those that could not be corrected."""
        for match_id in self._spool.match_ids("wrong"):
            parts = self._spool.parts_of(match_id)
            self._spool.flag("unseen", [match_id], False)
            try:
                self._replace(match_id, [part.match() for part in parts], reason, may_move)
            except CannotReplace as cause:
                line = self._spool.summary(match_id).line
                yield Problem(line, f"match {quoted(match_id)} cannot be replaced: {cause}")
            progress(size_of(parts))

    def settle(self) -> None:
        """Wait for results that were logged earlier, as by an import that was cut short, to be ranked."""
        deadline = time.monotonic() + self._client.retry_for
        with _if_allowed():
            while self._client.leaderboard(self._board.name).status == "updating":
                _pause_until(deadline)

    def _undated_chunks(self) -> Iterator[list[Part]]:
        """Give the new matches that have no time, with times that keep the file's order.

        These times are no part of what is compared, so importing again finds no difference.
        """
        count = self._spool.count("undated").matches
        if count < 2:
            yield from chunks(self._spool.parts("undated"))
            return
        if not self._sees_every_result():
            # These may be repeats, which must not claim another time. One request follows another in time anyway.
            for match_id in self._spool.match_ids("undated"):
                yield from chunks(self._spool.parts_of(match_id))
            return
        clock = ServerClock(self._client)
        spent_ms = int((time.monotonic() - self._began) * 1000)
        first_ms = first_stamp(self._board, clock.now_ms(), count, spent_ms)
        for chunk in chunks(self._stamped_parts(first_ms)):
            last_time = chunk[-1].match().occurred_at
            assert last_time is not None
            clock.wait_until(to_ms(last_time) - MAX_LEAD_MS)
            yield chunk
        clock.wait_until(first_ms + count)  # so that whatever is reported next comes later

    def _sees_every_result(self) -> bool:
        """Whether a match that the comparison did not see is new. A delay or a freeze hides some from reporters."""
        if not self._board.delay and not self._is_frozen:
            return True
        with _if_allowed():
            self._client.adjustments(self._board.name, limit=1)  # Only an operator may read these.
            return True
        return False

    def _stamped_parts(self, first_ms: int) -> Iterator[Part]:
        for stamp, match_id in enumerate(self._spool.match_ids("undated"), first_ms):
            for part in self._spool.parts_of(match_id):
                yield part.at(stamp)

    def _replace(self, match_id: str, parts: list[Match], reason: str, may_move: bool) -> None:
        season = self._season_to_give(match_id, parts) if may_move else None
        occurred_at = self._time_to_give(match_id, parts)
        results = [msgspec.Raw(to_json(result)) for part in parts for result in part.results]
        try:
            receipt = self._client.replace_match(
                self._board.name, match_id, results, season=season, occurred_at=occurred_at, reason=reason, wait=True
            )
        except Refused as error:
            if error.code in REFUSALS_OF_ONE_MATCH:
                raise CannotReplace(error.message) from None
            raise
        if not receipt.ranked:
            self.settle()

    def _season_to_give(self, match_id: str, parts: list[Match]) -> str | None:
        """The season to which the file moves a match, unless its time says that."""
        board, season = self._board, parts[0].season
        if any(part.season != season for part in parts):
            raise CannotReplace("to be moved, its rows must all have one season")
        if season is not None:
            return str(season)
        if board.windows[0] == "named" or (board.windows[0] == "scheduled" and parts[0].occurred_at is None):
            return calendar_of(board).current(now_ms())[0].period
        # A replacement can name a period only of the first window, and the named one then follows it.
        if "named" in board.windows and board.season not in self._client.match_history(board.name, match_id).periods:
            raise CannotReplace(f"to move it to {board.season}, name its {board.windows[0]} period with --season")
        return None

    def _time_to_give(self, match_id: str, parts: list[Match]) -> datetime | None:
        """A replacement gives all results one time, or leaves each its own, which must then be the file's."""
        if all(part.occurred_at == parts[0].occurred_at for part in parts):
            return parts[0].occurred_at
        history = self._client.match_history(self._board.name, match_id)
        known_times = {entry.player_id: to_ms(entry.occurred_at) for entry in history.results}
        for part in parts:
            for result in part.results:
                if part.occurred_at and to_ms(part.occurred_at) != known_times.get(str(result.player_id)):
                    raise CannotReplace("its rows must all have one occurred_at, or each the one that was counted")
        return None


def _pause_until(deadline: float) -> None:
    """Pause before asking again whether results are ranked, unless the time for that is up."""
    if time.monotonic() > deadline:
        raise RankcastError("Results are stored but not being ranked. Check the apply worker, then run this again.")
    time.sleep(STATUS_POLL_S)


@contextmanager
def _if_allowed() -> Iterator[None]:
    """A report key is enough to import, though it reads neither a private board nor an operator's lists."""
    try:
        yield
    except Refused as error:
        if error.code != "forbidden":
            raise
