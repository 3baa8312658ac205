"""The index of players by name, from which a search takes its candidates.

It knows nothing of boards, bans, delays or freezes. A search reads each candidate as its caller sees them, and keeps
those who are shown under that name. So a name too many here shows nobody anything.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from boards.definitions.board import MAX_DELAY_S
from boards.definitions.leaderboards import Leaderboard
from boards.names import search_form
from boards.scoring.profiles import NO_PROFILE, PlayerProfile, decode_profile
from boards.scoring.tally import Tally
from boards.text import TEAM
from storage.ledger.postgres import Postgres
from storage.ledger.queries import PAGE, Queries

LAG_S = 10  # by which a lane may be behind the ledger, beyond its delay
LAST_CHARACTER = "\U0010ffff"


class IndexedName(NamedTuple):
    name: str  # in its search form
    player_id: str


class NameIndex(Queries):
    async def starting(self, prefix: str, after: IndexedName | None, delay_s: int, limit: int) -> list[IndexedName]:
        """The next names that start with a prefix, in order, of those that a board with this delay may show."""
        start = after or IndexedName(prefix, "")
        rows = await self._rows("names_starting", *start, prefix + LAST_CHARACTER, delay_s + LAG_S, limit)
        return [IndexedName(*row) for row in rows]

    async def add_newcomers(self, before: Tally, after: Tally, changed: Mapping[Leaderboard, list[str]]) -> None:
        """Indexes the ids of the nameless players who may have got their first standing. Their profiles are written."""
        newcomers: set[str] = set()
        for leaderboard, players in changed.items():
            newcomers.update(set(players).difference(before.standings[leaderboard]))
        if not newcomers:
            return
        for standings in before.standings.values():
            newcomers.difference_update(standings)
        profiles = await self._profiles(newcomers.difference(after.profiles))
        rows = []
        for player in sorted(newcomers):
            profile = after.profiles.get(player) or profiles.get(player, NO_PROFILE)
            if not profile.name:
                rows.append((_id_as_name(player), player))
        await self._insert("add_names", rows)

    async def rename(self, before: Tally, after: Tally, players: Collection[str]) -> None:
        """Follows the changes to these players' profiles."""
        added: list[tuple[str, str]] = []
        retired: list[tuple[str, str]] = []
        for player in players:
            old = _names_of(player, before.profiles.get(player, NO_PROFILE))
            new = _names_of(player, after.profiles.get(player, NO_PROFILE))
            added += [(name, player) for name in new - old]
            retired += [(name, player) for name in old - new]
        await self._insert("restore_names", added)
        retired_count = await self._insert("retire_names", retired)
        if retired_count:
            await self._execute("drop_retired_names", MAX_DELAY_S + LAG_S, 2 * retired_count + PAGE)

    async def erase(self, player_id: str) -> None:
        """Removes what is left of a player whose profile and results have been erased."""
        await self._execute("erase_retired_names", player_id)
        await self._execute("erase_id_from_names", _id_as_name(player_id), player_id)

    async def index_backlog(self) -> bool:
        """Indexes some of the players who were stored before there was an index. False once none is left."""
        after = await self._value("names_backlog")
        if after is None:
            return False
        players = await self._column("players_after", after, PAGE)
        if not players:
            await self._execute("finish_names_backlog")
            return False
        profiles = await self._profiles(players)
        rows = []
        for player in players:
            rows += [(name, player) for name in _names_of(player, profiles.get(player, NO_PROFILE))]
        await self._insert("add_names", rows)
        await self._execute("advance_names_backlog", players[-1])
        return True

    async def _profiles(self, players: Collection[str]) -> dict[str, PlayerProfile]:
        rows = await self._rows("read_profiles", list(players)) if players else []
        return {player: decode_profile(profile) for player, profile in rows}


async def index_earlier_players(postgres: Postgres) -> None:
    """Completes the index after an upgrade. Every ledger worker waits for this, so no profile changes meanwhile."""
    has_more = True
    while has_more:
        async with postgres.transaction() as connection:
            has_more = await NameIndex(connection).index_backlog()


def _names_of(player_id: str, profile: PlayerProfile) -> set[str]:
    """Every name that some board shows for a player."""
    names = {search_form(profile.name) if profile.name else _id_as_name(player_id)}
    for scoped in profile.scoped:
        name = scoped.change.name
        if name is not None:
            names.add(search_form(name) if name else _id_as_name(player_id))
    return names


def _id_as_name(player_id: str) -> str:
    return search_form(player_id.removeprefix(TEAM))
