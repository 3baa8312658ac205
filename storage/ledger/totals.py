"""Standings and profiles in the ledger: reading them into a tally, and writing what a tally changed."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec

from boards.definitions.leaderboards import Leaderboard
from boards.records import encode
from boards.scoring.order import byte_order
from boards.scoring.profiles import NO_PROFILE, decode_profile
from boards.scoring.standings import Standing, decode_extras, is_ranked
from boards.scoring.tally import Tally, Wanted, changed_profiles, changed_standings, label_of
from storage.ledger.names import NameIndex
from storage.ledger.queries import SQL, Queries

COLUMNS = "table_name player_id key extras group_id team_id cohort"
NO_EXTRAS = None, None, None, None  # the columns after the key


class Publication(NamedTuple):
    """When fields that a delayed result brought to a player's profile become public."""

    due_at: int
    player_id: str


def stored_standing(leaderboard: Leaderboard, key: bytes | None, extras: bytes | None) -> Standing:
    if key is None:
        return Standing.unranked(leaderboard.board, decode_extras(extras or b""))
    standing = byte_order(leaderboard).standing(key)
    if extras:
        standing.extras = decode_extras(extras)
    return standing


class Totals(Queries):
    """Each call is one query for any number of leaderboards. Only a partition's worker writes its players' rows."""

    async def read(self, wanted: Wanted, profiles: Collection[str]) -> Tally:
        tally = Tally()
        leaderboards: list[Leaderboard] = []
        tables: list[str] = []
        players: list[str] = []
        for leaderboard, some in wanted.items():
            leaderboards += [leaderboard] * len(some)
            tables += [leaderboard.table] * len(some)
            players += some
        for index, key, extras in await self._rows("read_totals", tables, players) if players else ():
            leaderboard = leaderboards[index]
            tally.standings[leaderboard][players[index]] = stored_standing(leaderboard, key, extras)
        if profiles:
            rows = await self._rows("read_profiles", list(profiles))
            tally.profiles = {player: decode_profile(profile) for player, profile in rows}
        return tally

    async def write(self, before: Tally, after: Tally) -> list[Leaderboard]:
        """Returns the leaderboards that changed."""
        changed = dict(changed_standings(before, after))
        added: list[tuple[object, ...]] = []
        updated: list[tuple[object, ...]] = []
        gone = []
        for leaderboard, players in changed.items():
            old, new = before.standings[leaderboard], after.standings[leaderboard]
            table, key_of = leaderboard.table, byte_order(leaderboard).key
            for player in sorted(players):
                standing = new.get(player)
                if standing is None:
                    gone.append((table, player))
                elif standing.extras is None:
                    (updated if player in old else added).append((table, player, key_of(standing), *NO_EXTRAS))
                else:
                    key = key_of(standing) if is_ranked(standing) else None
                    labels = label_of(standing, "group"), label_of(standing, "team_id"), label_of(standing, "cohort")
                    (updated if player in old else added).append((table, player, key, encode(standing.extras), *labels))
        await self._copy("totals", COLUMNS, added)
        await self._insert("update_totals", updated)
        if gone:
            await self.connection.executemany(SQL["delete_totals"], gone)
        await self._write_profiles(before, after)
        await NameIndex(self.connection).add_newcomers(before, after, changed)
        return list(changed)

    async def stream(self, leaderboards: Sequence[Leaderboard], with_profiles: bool) -> AsyncIterator[Tally]:
        """Every standing of these leaderboards, some at a time. It needs a transaction."""
        by_table = {leaderboard.table: leaderboard for leaderboard in leaderboards}
        async for rows in self._stream("totals_of", list(by_table), with_profiles):
            tally = Tally()
            for table, player, key, extras, profile in rows:
                leaderboard = by_table[table]
                tally.standings[leaderboard][player] = stored_standing(leaderboard, key, extras)
                if profile:
                    tally.profiles[player] = decode_profile(profile)
            yield tally

    async def tables(self) -> list[str]:
        return await self._column("tables_in_totals")

    async def count(self, tables: list[str]) -> int:
        """The standings of these tables, and the profiles."""
        return int(await self._value("count_standings", tables))

    async def clear(self) -> None:
        """Makes way for all totals and profiles to be folded again."""
        await self._execute("clear_totals")

    async def due_publications(self, now_ms: int, limit: int) -> list[Publication]:
        return [Publication(*row) for row in await self._rows("due_publications", now_ms, limit)]

    async def forget_publications(self, publications: Iterable[Publication]) -> None:
        await self.connection.executemany(SQL["forget_publication"], publications)

    async def _write_profiles(self, before: Tally, after: Tally) -> None:
        rows, gone, publications = [], [], []
        players = changed_profiles(before, after)
        await NameIndex(self.connection).rename(before, after, players)
        for player in players:
            profile = after.profiles.get(player)
            if profile is None:
                gone.append(player)
                continue
            countries = None
            if profile.scoped:
                countries = msgspec.json.encode(profile.scoped_countries()).decode()
                times = profile.publication_times() - before.profiles.get(player, NO_PROFILE).publication_times()
                publications += [Publication(due_at, player) for due_at in times]
            rows.append((player, profile.country, countries, encode(profile)))
        await self._insert("write_profiles", rows)
        await self._insert("add_publications", publications)
        if gone:
            await self._execute("delete_profiles", gone)
