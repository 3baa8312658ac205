"""Standings and profiles in the ledger: reading them into a tally, and writing what a tally changed."""

from collections.abc import Collection, Mapping

from boards.definitions.leaderboards import Leaderboard, board_of
from boards.records import decode_profile, encode
from boards.scoring.order import Order, byte_order, decode_extras
from boards.scoring.standings import Extras, Standing, is_ranked
from boards.scoring.tally import Tally, Wanted, changed_profiles, changed_standings
from storage.ledger.queries import SQL, Queries

COLUMNS = "leaderboard player_id key notes group_id team_id"


def stored_standing(leaderboard: Leaderboard, key: bytes | None, notes: bytes | None) -> Standing:
    if key is None:
        return Standing.unranked(leaderboard.board, decode_extras(notes or b""))
    standing = byte_order(leaderboard).standing(key)
    if notes:
        standing.notes = decode_extras(notes)
    return standing


class Totals(Queries):
    async def read(self, wanted: Wanted, profiles: Collection[str]) -> Tally:
        tally = Tally()
        for leaderboard, players in wanted.items():
            rows = await self._rows("read_totals", leaderboard.name, players)
            tally.standings[leaderboard] = {
                player: stored_standing(leaderboard, key, notes) for player, key, notes in rows
            }
        if profiles:
            rows = await self._rows("read_profiles", list(profiles))
            tally.profiles = {player: decode_profile(profile) for player, profile in rows}
        return tally

    async def write(self, before: Tally, after: Tally) -> set[str]:
        """Returns the names of the leaderboards that changed. Only a partition's worker writes its players' rows."""
        changed = set()
        for leaderboard, players in changed_standings(before, after):
            changed.add(leaderboard.name)
            name, old, new = leaderboard.name, before.standings[leaderboard], after.standings[leaderboard]
            order = byte_order(leaderboard)
            rows = [
                _noted(player, order, each, each.notes) if each.notes else (player, order.key(each), None, None, None)
                for player in sorted(players)
                if (each := new.get(player))
            ]
            await self._copy("totals", COLUMNS, [(name, *row) for row in rows if row[0] not in old])
            await self._insert("update_totals", [row for row in rows if row[0] in old], name)
            if gone := old.keys() - new.keys():
                await self.connection.executemany(SQL["delete_totals"], [(name, player) for player in gone])
        players, profiles = changed_profiles(before, after), after.profiles
        kept = [(each, profiles[each].country, encode(profiles[each])) for each in players if each in profiles]
        await self._insert("write_profiles", kept)
        if len(kept) < len(players):
            await self._execute("delete_profiles", list(set(players) - profiles.keys()))
        return changed

    async def count(self, boards: Collection[str]) -> int:
        """The totals of these boards, and the profiles."""
        names = [name for name in await self._column("named_in_totals") if board_of(name) in boards]
        return int(await self._value("count_standings", names))

    async def clear(self, rules: Mapping[str, str]) -> None:
        """Makes way for these boards' totals, and all profiles, to be folded again under these rules."""
        await self._execute("clear_totals", list(rules))
        await self.connection.executemany(SQL["set_rules"], list(rules.items()))


def _noted(player: str, order: Order, standing: Standing, notes: Extras) -> tuple[object, ...]:
    key = order.key(standing) if is_ranked(standing) else None
    return player, key, encode(notes), notes.group and notes.group[1], notes.team and notes.team[1]
