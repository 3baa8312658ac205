"""Everything that has been reported or changed, in lists. Matches are the dicts that the API takes."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count

from tests.model.standings import Result, standing_of
from tests.model.views import Leaderboard

PROFILE_FIELDS = ("name", "country", "avatar", "metadata")


@dataclass
class Entry:
    match_id: str
    result: Result
    edition: int = 0
    """0 as reported, or the number of the correction that put it there."""
    status: str = "counted"  # or "held", "rejected"
    missed: set = field(default_factory=set)
    """The periods that were closed when it arrived."""
    erased: bool = False
    was_held: bool = False
    at: int = 0
    """Orders it among the changes to profiles."""


@dataclass
class ProfileChange:
    is_team: bool
    player_id: str
    fields: dict
    at: int
    match_id: str | None = None
    hidden_by: str | None = None
    """The board whose freeze hides it."""


@dataclass
class Book:
    """One board's history, with its team board's."""

    entries: list = field(default_factory=list)
    editions: dict = field(default_factory=dict)  # match id: the edition that counts, once an operator has changed it
    adjustments: dict = field(default_factory=dict)  # (board, adjustment id): (player id, points, season, time)

    def last_edition(self, match_id):
        entries = [entry for entry in self.entries if entry.match_id == match_id]
        return [entry for entry in entries if entry.edition == max(other.edition for other in entries)]

    def next_edition(self, match_id):
        self.editions[match_id] = self.editions.get(match_id, 0) + 1
        return self.editions[match_id]


class Model:
    def __init__(self, boards):
        self.rules = {name: rules for rules in boards for name in rules.boards}
        self.books = defaultdict(Book)
        self.profile_changes = []
        self._clock = count()
        self.banned = set()
        self.closed = defaultdict(set)  # board: periods
        self.frozen = {}  # board: its book as it was
        self.revealed = defaultdict(set)  # (board, period): players

    def report(self, match):
        board = match["board"]
        book, limit = self.books[board], self.rules[board].review_above
        seen = {
            entry.result.player_id
            for entry in book.entries
            if (entry.match_id, entry.edition) == (match["match_id"], 0)
        }
        for given in match["results"]:
            if given["player_id"] not in seen:
                status = "held" if limit is not None and given["points"] > limit else "counted"
                result = self._take(match, given)
                missed, at = set(self.closed[board]), next(self._clock)
                book.entries.append(Entry(match["match_id"], result, 0, status, missed, False, status == "held", at))

    def set_profile(self, player_id, fields):
        self.profile_changes.append(ProfileChange(False, player_id, fields, next(self._clock)))

    def void(self, board, match_id):
        self.books[board].next_edition(match_id)

    def replace(self, match):
        book, match_id = self.books[match["board"]], match["match_id"]
        earlier = [entry for entry in book.last_edition(match_id) if not entry.erased] or book.last_edition(match_id)
        edition = book.next_edition(match_id)
        for given in match["results"]:
            own = next(
                (each for each in earlier if each.result.player_id == given["player_id"] and not each.erased), None
            )
            model = own or next(iter(earlier), None)
            times = {"occurred_at": model.result.occurred_at, "season": model.result.season} if model else {}
            keeps_review = own and own.was_held and own.result.points == given["points"]
            result = self._take(times | match, self._without_outdated(book, match_id, given))
            status = own.status if keeps_review else "counted"
            book.entries.append(
                Entry(match_id, result, edition, status, was_held=bool(keeps_review), at=next(self._clock))
            )

    def _without_outdated(self, book, match_id, given):
        """A correction leaves alone the fields that something else has changed since the match was reported."""
        entries = [entry for entry in book.entries if entry.match_id == match_id and not entry.erased]
        entries = [entry for entry in entries if entry.result.player_id == given["player_id"]] or entries
        profile, given = {}, dict(given)
        for change in self.profile_changes:
            if entries and (change.is_team, change.player_id) == (False, given["player_id"]):
                for name, value in change.fields.items():
                    if change.at > entries[0].at and change.match_id != match_id and profile.get(name) != value:
                        given.pop(name, None)
                profile |= change.fields
        return given

    def restore(self, board, match_id):
        book = self.books[board]
        earlier, edition = book.last_edition(match_id), book.next_edition(match_id)
        book.entries += [replace(each, edition=edition, missed=set()) for each in earlier]

    def held(self, board):
        book = self.books[board]
        current = [entry for entry in book.entries if entry.edition == book.editions.get(entry.match_id, 0)]
        return [entry for entry in current if entry.status == "held" and not entry.erased]

    def adjust(self, board, adjustment_id, player_id, points, season, occurred_at=None):
        adjustment = player_id, points, season, occurred_at or datetime.now(UTC)
        self.books[self.rules[board].name].adjustments[board, adjustment_id] = adjustment

    def undo_adjustment(self, board, adjustment_id):
        del self.books[self.rules[board].name].adjustments[board, adjustment_id]

    def erase(self, player_id):
        self.profile_changes = [each for each in self.profile_changes if each.is_team or each.player_id != player_id]
        for board, book in [*self.books.items(), *self.frozen.items()]:
            for entry in book.entries:
                entry.erased |= entry.result.player_id == player_id
            book.adjustments = {
                key: value for key, value in book.adjustments.items() if (key[0], value[0]) != (board, player_id)
            }

    def reopen(self, board, period):
        self.closed[board].discard(period)
        for entry in self.books[board].entries:
            entry.missed.discard(period)

    def freeze(self, board):
        self.frozen.setdefault(board, deepcopy(self.books[board]))

    def reveal(self, board, period, count):
        revealed = self.revealed[board, period]
        live = self.leaderboard(board, period, admin=True).table()  # for those who first appeared behind the freeze
        for row in [*reversed(self.leaderboard(board, period).table()), *reversed(live)]:
            if len(revealed) < count:
                revealed.add(row["player_id"])

    def unfreeze(self, board):
        self.frozen.pop(board, None)
        for change in self.profile_changes:
            if change.hidden_by == board:
                change.hidden_by = None
        for (name, _), players in self.revealed.items():
            if self.rules[name].name == board:
                players.clear()

    def periods(self, board):
        """Every period that a result has named, whether or not it still counts."""
        rules = self.rules[board]
        results = [entry.result for entry in self.books[rules.name].entries]
        return sorted({period for result in results for period in rules.periods(result.occurred_at, result.season)})

    def status(self, board, period):
        source = self.rules[board].name
        return "final" if period in self.closed[source] else "frozen" if source in self.frozen else "live"

    def leaderboard(self, board, period, admin=False):
        rules = self.rules[board]
        of_teams = board != rules.name
        standings = self._standings(self.books[rules.name], board, period)
        if rules.name in self.frozen and not admin:
            revealed, held = self.revealed[board, period], self._standings(self.frozen[rules.name], board, period)
            standings = [each for each in standings if each.player_id in revealed]
            standings += [each for each in held if each.player_id not in revealed]
        profiles = defaultdict(dict)
        for change in self.profile_changes:
            if change.is_team == of_teams and (not change.hidden_by or (admin and change.hidden_by == rules.name)):
                profiles[change.player_id] |= change.fields
        return Leaderboard(replace(rules, split_by=()) if of_teams else rules, standings, profiles)

    def _standings(self, book, board, period):
        rules = self.rules[board]
        of_teams = board != rules.name
        results, adjustments = defaultdict(list), defaultdict(list)
        for entry in book.entries:
            result = entry.result
            counts = entry.status == "counted" and entry.edition == book.editions.get(entry.match_id, 0)
            if counts and period in set(rules.periods(result.occurred_at, result.season)) - entry.missed:
                if of_teams and result.team_id:
                    results[result.team_id].append(replace(result, group=None, team_id=None))
                elif not of_teams and not entry.erased:
                    results[result.player_id].append(result)
        for (name, _), (player_id, points, season, at) in book.adjustments.items():
            if name == board and period in (season, "all-time"):
                adjustments[player_id].append((points, at))
        players = {*results, *adjustments} - (set() if of_teams else self.banned)
        standings = [standing_of(rules, period, each, results[each], adjustments[each]) for each in players]
        return [standing for standing in standings if standing]

    def _take(self, match, given):
        """Notes the profiles that come with a result, and returns the rest."""
        origin = next(self._clock), match["match_id"], match["board"] if match["board"] in self.frozen else None
        if fields := {name: given[name] for name in PROFILE_FIELDS if name in given}:
            self.profile_changes.append(ProfileChange(False, given["player_id"], fields, *origin))
        if "team_name" in given and self.rules[match["board"]].teams:
            self.profile_changes.append(ProfileChange(True, given["team_id"], {"name": given["team_name"]}, *origin))
        return Result(
            given["player_id"],
            given["points"],
            match["occurred_at"],
            match.get("season"),
            given.get("tie_breakers", {}),
            given.get("group"),
            given.get("team_id"),
        )
