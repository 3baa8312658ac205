"""Some players' standings and profiles in memory: read from a store, counted on, and written back as a difference."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from boards.definitions.board import Split
from boards.definitions.leaderboards import Leaderboard
from boards.records import Profile, Result
from boards.scoring.standings import SetAside, Standing, fold

NO_PROFILE = Profile()
Wanted = dict[Leaderboard, list[str]]


class Tally:
    def __init__(self) -> None:
        self.standings: defaultdict[Leaderboard, dict[str, Standing]] = defaultdict(dict)
        self.profiles: dict[str, Profile] = {}
        self.set_aside: list[tuple[Result, Leaderboard, str]] = []

    def copy(self) -> "Tally":
        copy = Tally()
        copy.include(self)
        return copy

    def include(self, other: "Tally") -> None:
        for leaderboard, standings in other.standings.items():
            self.standings[leaderboard].update(standings)
        self.profiles.update(other.profiles)

    def drop(self, leaderboards: Container[str]) -> None:
        for leaderboard in [each for each in self.standings if each.name in leaderboards]:
            del self.standings[leaderboard]

    def count(self, result: Result, leaderboards: Iterable[Leaderboard]) -> None:
        player_id = result.player_id
        for leaderboard in leaderboards:
            standings = self.standings[leaderboard]
            try:
                standings[player_id] = fold(leaderboard, standings.get(player_id), result)
            except SetAside as reason:
                self.set_aside.append((result, leaderboard, str(reason)))

    def update_profile(self, player_id: str, change: Profile) -> None:
        old = self.profiles.get(player_id, NO_PROFILE)
        new = Profile(
            old.name if change.name is None else change.name or None,
            old.country if change.country is None else change.country or None,
            old.avatar if change.avatar is None else change.avatar or None,
            old.metadata if change.metadata is None else change.metadata or None,
        )
        if new == NO_PROFILE:
            self.profiles.pop(player_id, None)
        else:
            self.profiles[player_id] = new

    def country(self, player_id: str) -> str | None:
        return self.profiles.get(player_id, NO_PROFILE).country

    def labels(self, leaderboard: Leaderboard, split: Split, players: Iterable[str]) -> dict[str, str]:
        """The country, group or team of those of these players who have one. Each must have a standing."""
        if split == "country":
            profiles = self.profiles
            return {player: label for player in players if (label := profiles.get(player, NO_PROFILE).country)}
        standings = self.standings[leaderboard]
        noted = [(player, notes) for player in players if (notes := standings[player].notes)]
        return {
            player: dated[1] for player, notes in noted if (dated := notes.group if split == "group" else notes.team)
        }


def wanted_by(counted: Iterable[tuple[str, tuple[Leaderboard, ...]]]) -> Wanted:
    """The standings to read, given each result's player and leaderboards."""
    wanted: defaultdict[Leaderboard, list[str]] = defaultdict(list)
    for player_id, leaderboards in counted:
        for leaderboard in leaderboards:
            wanted[leaderboard].append(player_id)
    return wanted


def changed_standings(before: Tally, after: Tally) -> Iterator[tuple[Leaderboard, list[str]]]:
    for leaderboard in before.standings.keys() | after.standings.keys():
        if players := _differing(before.standings[leaderboard], after.standings[leaderboard]):
            yield leaderboard, players


def changed_profiles(before: Tally, after: Tally) -> list[str]:
    return _differing(before.profiles, after.profiles)


def changed_countries(before: Tally, after: Tally, players: Iterable[str]) -> set[str]:
    return {player for player in players if before.country(player) != after.country(player)}


def _differing(
    old: dict[str, Standing] | dict[str, Profile], new: dict[str, Standing] | dict[str, Profile]
) -> list[str]:
    return [player for player, value in new.items() if value != old.get(player)] + list(old.keys() - new.keys())
