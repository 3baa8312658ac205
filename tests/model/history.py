"""Everything that has been reported or changed, in lists. Matches are the dicts that the API takes."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field, replace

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


@dataclass
class Book:
    """One board's history, with its team board's."""

    entries: list = field(default_factory=list)
    editions: dict = field(default_factory=dict)  # match id: the edition that counts, once an operator has changed it
    adjustments: dict = field(default_factory=dict)  # (board, adjustment id): (player id, points, season)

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
        self.profile_changes = []  # (is a team's, id, fields, the board whose freeze hides it)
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
                book.entries.append(Entry(match["match_id"], result, 0, status, set(self.closed[board])))

    def set_profile(self, player_id, fields):
        self.profile_changes.append((False, player_id, fields, None))

    def void(self, board, match_id):
        self.books[board].next_edition(match_id)

    def replace(self, match):
        book, match_id = self.books[match["board"]], match["match_id"]
        if earlier := book.last_edition(match_id):
            match = {"occurred_at": earlier[0].result.occurred_at, "season": earlier[0].result.season} | match
        edition = book.next_edition(match_id)
        book.entries += [Entry(match_id, self._take(match, given), edition) for given in match["results"]]

    def restore(self, board, match_id):
        book = self.books[board]
        earlier, edition = book.last_edition(match_id), book.next_edition(match_id)
        book.entries += [replace(each, edition=edition, missed=set()) for each in earlier if each.status == "counted"]

    def held(self, board):
        return [entry for entry in self.books[board].entries if entry.status == "held" and not entry.erased]

    def adjust(self, board, adjustment_id, player_id, points, season):
        self.books[self.rules[board].name].adjustments[board, adjustment_id] = player_id, points, season

    def undo_adjustment(self, board, adjustment_id):
        del self.books[self.rules[board].name].adjustments[board, adjustment_id]

    def erase(self, player_id):
        self.profile_changes = [change for change in self.profile_changes if change[:2] != (False, player_id)]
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
        for row in reversed(self.leaderboard(board, period).table()):
            if len(revealed) < count:
                revealed.add(row["player_id"])

    def unfreeze(self, board):
        self.frozen.pop(board, None)
        self.profile_changes = [(*change, None if hider == board else hider) for *change, hider in self.profile_changes]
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
        for is_team, player_id, fields, hidden_by in self.profile_changes:
            if is_team == of_teams and (admin or not hidden_by):
                profiles[player_id] |= fields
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
        for (name, _), (player_id, points, season) in book.adjustments.items():
            if name == board and period in (season, "all-time"):
                adjustments[player_id].append(points)
        players = {*results, *adjustments} - (set() if of_teams else self.banned)
        standings = [standing_of(rules, period, each, results[each], adjustments[each]) for each in players]
        return [standing for standing in standings if standing]

    def _take(self, match, given):
        """Notes the profiles that come with a result, and returns the rest."""
        hidden_by = match["board"] if match["board"] in self.frozen else None
        if fields := {name: given[name] for name in PROFILE_FIELDS if name in given}:
            self.profile_changes.append((False, given["player_id"], fields, hidden_by))
        if "team_name" in given and self.rules[match["board"]].teams:
            self.profile_changes.append((True, given["team_id"], {"name": given["team_name"]}, hidden_by))
        return Result(
            given["player_id"],
            given["points"],
            match["occurred_at"],
            match.get("season"),
            given.get("tie_breakers", {}),
            given.get("group"),
            given.get("team_id"),
        )
