"""What a connection subscribes to: a path, and the feeds that supply it."""

from collections.abc import Sequence
from typing import Protocol

from boards.errors import Refusal
from boards.reports.bodies import Id
from gateway.access import Caller
from gateway.push.fanout import Watcher
from gateway.push.hub import Hub
from gateway.push.watch import Watch
from gateway.views import paths, players


class Subscription(Protocol):
    token: str | None  # the path's own, which counts in place of the connection's

    @property
    def rows(self) -> int:
        """How many rows its updates may hold."""

    def parse(self) -> None:
        """Reads the path again, by the boards as they are now."""

    def authorise(self, caller: Caller) -> None:
        """Starts or goes on with what this caller may see, or raises their Refusal."""

    def cancel(self) -> None: ...


class ViewSubscription(Watch):
    """A subscription to a view of one leaderboard."""

    __slots__ = ("_friends", "_view", "token")

    def __init__(self, hub: Hub, watcher: Watcher, path: str, friends: Sequence[Id] | None) -> None:
        super().__init__(hub, watcher, path)
        self._friends = friends
        self.parse()

    @property
    def rows(self) -> int:
        return self._view.rows

    def parse(self) -> None:
        self._view, self.token = self._hub.paths.parse(self.path, self._friends)

    def authorise(self, caller: Caller) -> None:
        self.follow(self._view, self._view.visibility_for(caller))
        if self.feed:
            self._view = self.feed.view  # an equal one, which all its watchers share


def has_guess(parser: paths.Paths, path: str) -> bool:
    """Whether a path has a bare name that is taken for a season, and may be that of a board made a moment ago."""
    try:
        if path.startswith(players.PREFIX):
            return any(view.selector.guessed for view in players.parse_player_path(parser, path).views.values())
        leaderboard = path.partition("?")[0].removeprefix(paths.PREFIX).partition("/")[0]
        return path.startswith(paths.PREFIX) and parser.selector(leaderboard).guessed
    except Refusal:
        return False
