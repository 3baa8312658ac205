"""Writing the ledger. All of it happens inside the caller's transaction."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from boards.changes.rulings import subject_of
from boards.errors import Unavailable
from boards.records import (
    Adjustment,
    Audit,
    Entry,
    Marker,
    Rejected,
    Result,
    Verdict,
    encode,
    fingerprint,
)
from storage.ledger.reading import Identity, Ledger, identity_of

# A worker that is paused in a transaction must not hold its partitions' rows for long.
LIMIT_IDLING = "SET LOCAL idle_in_transaction_session_timeout = '15s'"

RESULT_COLUMNS = "board match_id who revision part seq player_id received_at fingerprint record"

Placed = tuple[int, int, Result]  # partition, seq, result


class Rejection(NamedTuple):
    at: int
    partition: int
    reason: str
    record: Result | Rejected
    closed: str | None = None


def review_id(result: Result | Verdict) -> str:
    return hashlib.blake2s(encode((result.board, result.match_id, result.player_id)), digest_size=12).hexdigest()


class LedgerWriter(Ledger):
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
        rows, firsts = [], dict[Identity, Result]()
        for index, (part, seq, result) in enumerate(placed):
            if index not in repeats:
                identity = identity_of(result)
                if (first := firsts.setdefault(identity, result)) is result:
                    row = part, seq, result.player_id, result.received_at, fingerprint(result), encode(result)
                    rows.append(identity + row)
                else:
                    repeats[index] = first
        await self._copy("results", RESULT_COLUMNS, rows)
        return repeats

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
        return bool(await self._value("add_erasure", revision))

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

    async def touch_periods(self, leaderboards: Collection[str], now_ms: int, reopened: Collection[str] = ()) -> None:
        if leaderboards:
            await self._execute("touch_periods", list(leaderboards), now_ms, list(reopened))

    async def touch_board(self, name: str, rules: str, latest_matches: list[str]) -> None:
        await self._execute("touch_board", name, rules, latest_matches)
