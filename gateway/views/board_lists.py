"""Keeping pages of the list of boards, which every spectator's page asks for, for as long as they are true."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from boards.definitions.board import Boards
from boards.definitions.periods import now_ms
from gateway.views.changes import PERIOD_LISTS
from gateway.views.tracker import Tracker

MAX_PAGES = 64


class ListPage(NamedTuple):
    body: bytes
    has_more: bool


class BoardLists:
    def __init__(self) -> None:
        self._boards: Boards = {}
        self._stamp: object = None
        self._pages: dict[Hashable, ListPage] = {}

    def current(self, boards: Boards, trackers: Iterable[Tracker]) -> dict[Hashable, ListPage]:
        """The pages that still hold, for the caller to look in and add to.

        Any change starts a new dict, so a page that was being read across the change lands in one that is no longer
        used.
        """
        second = now_ms() // 1000  # a period can begin with any
        stamp = second, [_stamp_of(tracker) for tracker in trackers]
        if boards is not self._boards or stamp != self._stamp or len(self._pages) >= MAX_PAGES:
            self._boards, self._stamp, self._pages = boards, stamp, {}
        return self._pages


def _stamp_of(tracker: Tracker) -> tuple[int, list[int]]:
    """A switch removes a period from its list without a notice."""
    states = tracker.mirror.rankings.states if tracker.mirror.rankings else []
    return tracker.changes.last_change([PERIOD_LISTS]), [state.switched for state in states]
