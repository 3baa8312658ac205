"""Some players' standings and profiles in memory: read from a store, counted on, and written back as a difference."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from boards.definitions.board import Division
from boards.definitions.leaderboards import Leaderboard
from boards.records import Adjustment, Placement, ProfileChange, Result, Scope
from boards.scoring.profiles import NO_PROFILE, PlayerProfile, with_public_change, with_published, with_scoped_change
from boards.scoring.standings import CannotCount, Standing, fold, place, seat_of

Wanted = dict[Leaderboard, list[str]]  # the players whose standings are to be read


class SetAside(NamedTuple):
    """A record that does not fit one of its leaderboards."""

    record: Result | Adjustment
    leaderboard: Leaderboard
    reason: str


class Tally:
    """Standings by leaderboard and player, and profiles by player."""

    def __init__(self) -> None:
        self.standings: defaultdict[Leaderboard, dict[str, Standing]] = defaultdict(dict)
        self.profiles: dict[str, PlayerProfile] = {}
        self.set_aside: list[SetAside] = []

    def copy(self) -> "Tally":
        copy = Tally()
        copy.include(self)
        return copy

    def include(self, other: "Tally") -> None:
        for leaderboard, standings in other.standings.items():
            self.standings[leaderboard].update(standings)
        self.profiles.update(other.profiles)

    def keep(self, is_kept: Callable[[Leaderboard], bool]) -> None:
        """Forgets the standings of every other leaderboard."""
        for leaderboard in list(self.standings):
            if not is_kept(leaderboard):
                del self.standings[leaderboard]

    def count(self, result: Result, leaderboards: Iterable[Leaderboard]) -> None:
        player_id = result.player_id
        if result.provisional is not None:  # its board may have stopped being a tournament since
            leaderboards = [leaderboard for leaderboard in leaderboards if leaderboard.board.is_tournament]
        for leaderboard in leaderboards:
            standings = self.standings[leaderboard]
            try:
                standings[player_id] = fold(leaderboard, standings.get(player_id), result)
            except CannotCount as reason:
                self.set_aside.append(SetAside(result, leaderboard, str(reason)))

    def place(self, placement: Placement, leaderboards: Iterable[Leaderboard], is_frozen: bool = False) -> None:
        """Behind a freeze only a player who is shown takes a seat, so that the others leave no trace."""
        player_id = placement.player_id
        for leaderboard in leaderboards:
            standings = self.standings[leaderboard]
            if player_id in standings or not is_frozen:
                standings[player_id] = place(leaderboard, standings.get(player_id), placement)

    def update_profile(self, entry: Result | ProfileChange, scope: Scope | None) -> None:
        """Applies the profile that an entry carries: for everyone, or within a scope."""
        profile = self.profiles.get(entry.player_id, NO_PROFILE)
        if type(entry) is ProfileChange and entry.publishes:
            profile = with_published(profile, entry.publishes)
        elif entry.profile and scope:
            profile = with_scoped_change(profile, entry.profile, scope)
        elif entry.profile:
            profile = with_public_change(profile, entry.profile)
        if profile == NO_PROFILE:
            self.profiles.pop(entry.player_id, None)
        else:
            self.profiles[entry.player_id] = profile

    def labels(self, leaderboard: Leaderboard, split: Division, players: Iterable[str]) -> dict[str, str]:
        """The country, group, team or cohort of those of these players who have one. Each must have a standing."""
        labels = {}
        if split == "country":
            profiles, board = self.profiles, leaderboard.board.source
            for player in players:
                profile = profiles.get(player, NO_PROFILE)
                country = profile.seen_on(board).country if profile.scoped else profile.country
                if country:
                    labels[player] = country
        else:
            standings = self.standings[leaderboard]
            for player in players:
                label = label_of(standings[player], split)
                if label:
                    labels[player] = label
        return labels


def label_of(standing: Standing, split: Division) -> str | None:
    """A standing's group, team or cohort."""
    if split == "cohort":
        seat = seat_of(standing)
        return str(seat.cohort) if seat else None
    label = standing.extras and (standing.extras.group if split == "group" else standing.extras.team)
    return label[1] if label else None


def changed_standings(before: Tally, after: Tally) -> Iterator[tuple[Leaderboard, list[str]]]:
    """Each leaderboard on which two tallies differ, with the players who do."""
    for leaderboard in before.standings.keys() | after.standings.keys():
        players = _differing(before.standings[leaderboard], after.standings[leaderboard])
        if players:
            yield leaderboard, players


def changed_profiles(before: Tally, after: Tally) -> list[str]:
    return _differing(before.profiles, after.profiles)


def changed_countries(before: Tally, after: Tally, players: Iterable[str]) -> set[str]:
    """Those of these players whose country differs, on any board."""
    moved = set()
    for player in players:
        old, new = before.profiles.get(player, NO_PROFILE), after.profiles.get(player, NO_PROFILE)
        if old.country != new.country or (
            old.scoped != new.scoped and old.scoped_countries() != new.scoped_countries()
        ):
            moved.add(player)
    return moved


def _differing(
    old: dict[str, Standing] | dict[str, PlayerProfile], new: dict[str, Standing] | dict[str, PlayerProfile]
) -> list[str]:
    return [player for player, value in new.items() if value != old.get(player)] + list(old.keys() - new.keys())
