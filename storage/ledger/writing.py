"""Writing the ledger. All of it happens inside the caller's transaction."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import msgspec

from boards.changes.rulings import subject_of
from boards.errors import Unavailable
from boards.records import Adjustment, Audit, Entry, Marker, Placement, Rejected, Result, Verdict, encode, fingerprint
from storage.ledger.reading import Bookmarks, Identity, Ledger, ListedRepair

R = TypeVar("R", covariant=True)

RESULT_COLUMNS = "board match_id who revision part seq player_id received_at fingerprint record periods"
NOT_COUNTED = "not counted on "  # starts the reason for which a record does not count on one leaderboard
PLAYER_ACTIONS = ("adjust", "undo adjustment", "ban", "unban", "approve", "reject")  # those whose target is a player


class Placed(msgspec.Struct, Generic[R], frozen=True, gc=False):
    """A record with its place in the log."""

    partition: int
    seq: int
    record: R


class NewResult(NamedTuple):
    """A result that the ledger does not have yet."""

    placed: Placed[Result]
    identity: Identity
    periods: list[str] | None  # on the first of its match


class Rejection(NamedTuple):
    """A record to list as set aside."""

    partition: int
    reason: str
    record: Result | Rejected
    closed: str | None = None  # the closed leaderboard that it did not reach, if that is the reason


def review_id(result: Result | Verdict) -> str:
    name = result.board, result.match_id, result.player_id
    numbered = name if result.provisional is None else (*name, result.provisional)
    return hashlib.blake2s(encode(numbered), digest_size=12).hexdigest()


class LedgerWriter(Ledger):
    """What a batch of the log adds to the ledger."""

    async def advance(self, old: Mapping[int, int], new: Bookmarks) -> None:
        """Comes first: it locks these partitions, and refuses a worker that another has overtaken."""
        await self._execute("limit_idling")
        moves = [(part, old[part], new.positions[part], new.seals.get(part, "")) for part in sorted(new.positions)]
        if await self._insert("advance", moves) != len(moves):
            raise Unavailable("another ledger worker has taken over a partition")

    async def known_matches(self, matches: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
        """Those of these boards and match ids that the ledger has results of."""
        rows = await self._rows("known_matches", *zip(*matches, strict=True)) if matches else []
        return set(map(tuple, rows))

    async def add_results(self, results: Iterable[NewResult]) -> None:
        rows = []
        for placed, identity, periods in results:
            result = placed.record
            result.receipt = 0  # it meant something for seconds only
            mark = fingerprint(result.board, result.match_id, result.player_id, result.scorer, result.provisional)
            row = placed.partition, placed.seq, result.player_id, result.received_at, mark, encode(result), periods
            rows.append(identity + row)
        await self._copy("results", RESULT_COLUMNS, rows)

    async def add_entries(self, entries: Iterable[Placed[Entry]]) -> None:
        rows = []
        for placed in entries:
            entry = placed.record
            board = entry.board if isinstance(entry, Adjustment | Verdict | Placement) else None
            adjustment_id = entry.adjustment_id if isinstance(entry, Adjustment) else None
            rows.append((placed.partition, placed.seq, entry.player_id, board, adjustment_id, encode(entry)))
        await self._insert("add_entries", rows)

    async def add_markers(self, markers: Iterable[Placed[Marker]]) -> None:
        rows = [(placed.partition, placed.seq, subject_of(placed.record), encode(placed.record)) for placed in markers]
        await self._insert("add_markers", rows)

    async def add_repairs(self, repairs: Sequence[ListedRepair]) -> None:
        await self._copy("repairs", "part seq player_id repeat elsewhere", repairs)

    async def add_rejections(self, rejections: Iterable[Rejection], now_ms: int) -> None:
        """The same record for the same reason is listed once."""
        rows = []
        for partition, reason, record, closed in rejections:
            player_id, board = (record.player_id, record.board) if isinstance(record, Result) else (None, None)
            name = (review_id(record), record.scorer) if isinstance(record, Result) else record.source
            row_id = hashlib.blake2s(encode((name, reason)), digest_size=16).digest()
            rows.append((row_id, now_ms, partition, reason, player_id, board, closed, encode(record)))
        await self._insert("add_rejected", rows)

    async def forget_misfits(self, players: Collection[str]) -> None:
        """Takes off the rejected list what did not fit a leaderboard's rules, which a refold will judge anew."""
        await self._execute("forget_misfits", list(players), NOT_COUNTED)

    async def add_reviews(self, held: Iterable[Placed[Result]]) -> None:
        rows = {}
        for placed in held:
            result, name = placed.record, review_id(placed.record)
            rows[name] = name, result.received_at, result.player_id, result.board, encode(result), placed.seq
        await self._insert("add_reviews", list(rows.values()))

    async def decide_reviews(self, verdicts: Collection[Verdict]) -> None:
        if verdicts:
            await self._execute("decide_reviews", list(map(review_id, verdicts)))

    async def add_audit(self, lines: Iterable[Audit]) -> None:
        await self._insert("add_audit", list(map(msgspec.structs.astuple, lines)))

    async def is_new_erasure(self, revision: int, partition: int, seq: int) -> bool:
        return bool(await self._value("add_erasure", revision, partition, seq))

    async def erase(self, player_id: str, seq: int) -> None:
        """Removes what a player's history held before this seq."""
        await self._execute("erase", player_id, seq, PLAYER_ACTIONS)

    async def players_of_match(self, partition: int, boards: Sequence[str], match_id: str) -> list[str]:
        return await self._column("players_of_match", partition, boards, match_id)

    async def withhold(self, partition: int, players: Collection[str]) -> None:
        await self._execute("withhold", partition, list(players))

    async def release_withheld(self, partition: int) -> list[str]:
        return await self._column("release_withheld", partition)

    async def readmit(self, partition: int, leaderboards: Sequence[str]) -> list[str]:
        """Takes what these closed leaderboards turned away off the rejected list, and returns its players."""
        return await self._column("readmit", partition, leaderboards)
