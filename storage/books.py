"""Writing the ledger. All of it happens inside the caller's transaction."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from boards.errors import Unavailable
from boards.leaderboards import Leaderboard
from boards.marks import subject_of
from boards.order import byte_order, decode_notes
from boards.records import (
    Adjustment,
    Audit,
    Entry,
    Marker,
    Rejected,
    Result,
    Verdict,
    decode_profile,
    decode_record,
    digest,
    encode,
    fingerprint,
)
from boards.standings import NO_NOTES, Standing, is_ranked
from boards.tally import Tally, Wanted, changed_profiles, changed_standings
from storage.ledger import Ledger
from storage.postgres import queries

SQL = queries("books")
# A worker that is paused in a transaction must not hold its partitions' rows for long.
LIMIT_IDLING = "SET LOCAL idle_in_transaction_session_timeout = '15s'"

RESULT_COLUMNS = [
    "board",
    "match_id",
    "who",
    "revision",
    "part",
    "seq",
    "player_id",
    "received_at",
    "fingerprint",
    "record",
]
TOTAL_COLUMNS = ["leaderboard", "player_id", "key", "notes", "group_id", "team_id"]

Placed = tuple[int, int, Result]  # partition, seq, result


class Rejection(NamedTuple):
    at: int
    partition: int
    reason: str
    record: Result | Rejected
    closed: str | None = None


def review_id(result: Result | Verdict) -> str:
    return hashlib.blake2s(encode((result.board, result.match_id, result.player_id)), digest_size=12).hexdigest()


def stored_standing(leaderboard: Leaderboard, key: bytes | None, notes: bytes | None) -> Standing:
    if key is None:
        return Standing.unranked(leaderboard.board, decode_notes(notes or b""))
    standing = byte_order(leaderboard).standing(key)
    if notes:
        standing.notes = decode_notes(notes)
    return standing


class Books(Ledger):
    async def advance(self, old: Mapping[int, int], new: Mapping[int, int]) -> None:
        """Comes first: it locks these partitions, and refuses a worker that another has overtaken."""
        await self.connection.execute(LIMIT_IDLING)
        moves = [(partition, old[partition], new[partition]) for partition in sorted(new)]
        if await self._insert("advance", moves) != len(moves):
            raise Unavailable("another ledger worker has taken over a partition")

    async def add_results(self, placed: Sequence[Placed]) -> dict[int, Result | None]:
        """Returns the repeats, by index, each with the result that came first, or None if that was erased.

        Repeats are looked for first, and only in matches that are known, so that the rest can go in by COPY.
        """
        known = set(await self._column("known_matches", list({result.match_id for *_, result in placed})))
        suspects = [index for index, (*_, result) in enumerate(placed) if result.match_id in known]
        found = await self.first_results([placed[index][2] for index in suspects])
        repeats = {suspects[index]: first for index, first in found.items()}
        rows, firsts = [], dict[tuple[str, str, bytes, int], Result]()
        for index, (part, seq, result) in enumerate(placed):
            if index not in repeats:
                identity = result.board, result.match_id, _who(result), result.revision
                if (first := firsts.setdefault(identity, result)) is result:
                    rows.append(
                        (
                            *identity,
                            part,
                            seq,
                            result.player_id,
                            result.received_at,
                            fingerprint(result),
                            encode(result),
                        )
                    )
                else:
                    repeats[index] = first
        await self._copy("results", RESULT_COLUMNS, rows)
        return repeats

    async def first_results(self, results: Sequence[Result]) -> dict[int, Result | None]:
        """By index: what the ledger holds under each one's identity, if anything; None if that was erased."""
        identities = [(each.board, each.match_id, _who(each), each.revision) for each in results]
        rows = await self.connection.fetch(SQL["first_results"], *zip(*identities, strict=True)) if results else []
        return {index: record and decode_record(record) for index, record in rows}

    async def add_entries(self, placed: Iterable[tuple[int, int, Entry]]) -> None:
        rows = []
        for part, seq, entry in placed:
            adjustment_id = entry.adjustment_id if isinstance(entry, Adjustment) else None
            rows.append((part, seq, entry.player_id, getattr(entry, "board", None), adjustment_id, encode(entry)))
        await self._insert("add_entries", rows)

    async def add_marker(self, partition: int, seq: int, marker: Marker) -> None:
        await self._execute("add_marker", partition, seq, subject_of(marker), encode(marker))

    async def add_doubts(self, doubts: Sequence[tuple[int, int, str, bool]]) -> None:
        await self._insert("add_doubts", doubts)

    async def add_rejections(self, rejections: Iterable[Rejection]) -> None:
        """The same record for the same reason is listed once."""
        rows = []
        for at, part, reason, record, closed in rejections:
            player_id = record.player_id if isinstance(record, Result) else None
            name = (review_id(record), record.scorer) if isinstance(record, Result) else record.source
            id_ = hashlib.blake2s(encode((name, reason)), digest_size=16).digest()
            rows.append((id_, at, part, reason, player_id, closed, encode(record)))
        await self._insert("add_rejected", rows)

    async def add_reviews(self, held: Iterable[Placed]) -> None:
        await self._insert(
            "add_reviews", [(review_id(r), r.received_at, r.player_id, encode(r), seq) for _, seq, r in held]
        )

    async def decide_review(self, verdict: Verdict) -> None:
        await self._execute("decide_review", review_id(verdict))

    async def add_audit(self, line: Audit) -> None:
        await self._execute("add_audit", line.revision, line.at, line.action, line.board, line.target, line.reason)

    async def is_new_erasure(self, revision: int) -> bool:
        return bool(await self.connection.fetchval(SQL["add_erasure"], revision))

    async def erase(self, player_id: str, seq: int) -> None:
        await self._execute("erase", player_id, seq)

    async def players_of_match(self, partition: int, boards: Sequence[str], match_id: str) -> list[str]:
        return await self._column("players_of_match", partition, boards, match_id)

    async def withhold(self, partition: int, players: Collection[str]) -> None:
        await self._execute("withhold", partition, list(players))

    async def release_withheld(self, partition: int) -> list[str]:
        return await self._column("release_withheld", partition)

    async def readmit(self, partition: int, leaderboards: Sequence[str]) -> list[str]:
        """Takes what these closed leaderboards turned away off the rejected list, and returns its players."""
        return await self._column("readmit", partition, leaderboards)

    async def read_tally(self, wanted: Wanted, profiles: Collection[str]) -> Tally:
        tally = Tally()
        for leaderboard, players in wanted.items():
            rows = await self.connection.fetch(SQL["read_totals"], leaderboard.name, players)
            tally.standings[leaderboard] = {
                player: stored_standing(leaderboard, key, notes) for player, key, notes in rows
            }
        if profiles:
            rows = await self.connection.fetch(SQL["read_profiles"], list(profiles))
            tally.profiles = {player: decode_profile(profile) for player, profile in rows}
        return tally

    async def write_tally(self, before: Tally, after: Tally) -> set[str]:
        """Returns the names of the leaderboards that changed. Only a partition's worker writes its players' rows."""
        changed = set()
        for leaderboard, players in changed_standings(before, after):
            changed.add(leaderboard.name)
            name, old, new = leaderboard.name, before.standings[leaderboard], after.standings[leaderboard]
            key = byte_order(leaderboard).key
            rows = [
                (player, key(standing), None, None, None) if standing.notes is None else _noted(player, key, standing)
                for player in sorted(players)
                if (standing := new.get(player))
            ]
            await self._copy("totals", TOTAL_COLUMNS, [(name, *row) for row in rows if row[0] not in old])
            await self._insert("update_totals", [row for row in rows if row[0] in old], name)
            if gone := old.keys() - new.keys():
                await self.connection.executemany(SQL["delete_totals"], [(name, player) for player in gone])
        players, profiles = changed_profiles(before, after), after.profiles
        kept = [
            (player, profiles[player].country, encode(profiles[player])) for player in players if player in profiles
        ]
        await self._insert("write_profiles", kept)
        if len(kept) < len(players):
            await self._execute("delete_profiles", list(set(players) - profiles.keys()))
        return changed

    async def clear_totals(self, rules: Mapping[str, str]) -> None:
        """Makes way for these boards' totals, and all profiles, to be folded again under these rules."""
        await self._execute("clear_totals", list(rules))
        await self.connection.executemany(SQL["set_rules"], list(rules.items()))

    async def touch_periods(self, leaderboards: Collection[str], now_ms: int, reopened: Collection[str] = ()) -> None:
        if leaderboards:
            await self._execute("touch_periods", list(leaderboards), now_ms, list(reopened))

    async def touch_board(self, name: str, rules: str, latest_matches: list[str]) -> None:
        await self._execute("touch_board", name, rules, latest_matches)

    async def _execute(self, name: str, *arguments: object) -> None:
        await self.connection.execute(SQL[name], *arguments)

    async def _column(self, name: str, *arguments: object) -> list[Any]:
        return [row[0] for row in await self.connection.fetch(SQL[name], *arguments)]

    async def _copy(self, table: str, columns: list[str], rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            await self.connection.copy_records_to_table(table, columns=columns, records=rows)

    async def _insert(self, name: str, rows: Sequence[tuple[object, ...]], *first: object) -> int:
        """Sends rows as one array for each column, and returns how many were written."""
        if not rows:
            return 0
        status = await self.connection.execute(SQL[name], *first, *zip(*rows, strict=True))
        return int(status.rpartition(" ")[2])


def _who(result: Result) -> bytes:
    return digest(result.player_id) + (result.scorer or b"")


def _noted(player: str, key: Any, standing: Standing) -> tuple[object, ...]:
    notes = standing.notes or NO_NOTES
    place = key(standing) if is_ranked(standing) else None
    return player, place, encode(notes), notes.group and notes.group[1], notes.team and notes.team[1]
