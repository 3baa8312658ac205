"""What has changed in a lane and when, so that a view is read again only if it may differ."""

import itertools
from collections.abc import Collection, Iterable

MAX_REMEMBERED = 200_000  # subjects, and players; past that they are forgotten, and everything counts as changed once

PERIOD_LISTS = "lists of periods"  # the subject of any change to which periods there are, or to their statuses
RECEIPTS = "answered receipts"  # the subject of each commit that says why a result did not count

next_tick = itertools.count(1).__next__  # orders changes and reads within this process


def behind_freeze(board: str) -> str:
    """The subject of the changes that a board's freeze hides."""
    return f"behind {board}"


class Changes:
    """A subject is the key of a leaderboard or of a board, or what lies behind a freeze."""

    def __init__(self) -> None:
        self._everything = 0
        self._subjects: dict[str, int] = {}
        self._profiles: dict[bytes, int] = {}  # by player
        self._last_profile = 0

    def note_everything(self) -> None:
        self._everything = next_tick()
        self._subjects.clear()
        self._profiles.clear()

    def note(self, subjects: Collection[str], players: Collection[str] = ()) -> None:
        """These subjects have changed, and the profiles of these players."""
        tick = next_tick()
        self._subjects.update(dict.fromkeys(subjects, tick))
        if players:
            self._profiles.update(dict.fromkeys(map(str.encode, players), tick))
            self._last_profile = tick
        if len(self._subjects) > MAX_REMEMBERED or len(self._profiles) > MAX_REMEMBERED:
            self.note_everything()

    def last_change(self, subjects: Iterable[str]) -> int:
        last = self._everything
        for subject in subjects:
            last = max(last, self._subjects.get(subject, 0))
        return last

    def has_new_profile(self, players: Collection[bytes], since: int) -> bool:
        """Whether any of these players' profiles has changed after that tick."""
        if self._last_profile < since:
            return False
        return max(map(self._profiles.get, players, itertools.repeat(0)), default=0) > since
