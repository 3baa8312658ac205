"""Reading the ledger for operators: the audit trail, reviews, and what was set aside."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from boards.changes.rulings import Rulings, match_subject
from boards.definitions.board import Board
from boards.records import Adjustment, Audit, Freeze, Marker, Rejected, Result, Void, decode_record
from boards.scoring.refold import History, Verdicts, latest_verdicts
from boards.tournaments.provisional import without_superseded
from storage.ledger.reading import Ledger

MAX_CHANGES = 1000  # listed for one match or player


class Paging(NamedTuple):
    limit: int
    offset: int

    @property
    def stretch(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


class MatchRevision(NamedTuple):
    """A match as it was reported, or as one change replaced it."""

    revision: int
    size: int
    received_at: int
    last_received_at: int
    sample: Result | None  # one of its results, unless all were erased


class ListedRejection(NamedTuple):
    at: int
    reason: str
    record: Result | Rejected


class AuditTrail(Ledger):
    """Rulings from here are those of one partition, so they say what is decided but not from which seq."""

    async def match_results(self, boards: Sequence[str], match_id: str) -> list[Result]:
        """Of every revision, oldest first, without the provisional results that later ones have superseded."""
        return without_superseded(await self._records("match_results", boards, match_id))

    async def player_results(self, board: str, player_id: str, paging: Paging) -> list[Result]:
        return await self._records("player_results", board, player_id, *paging)

    async def recent_matches(self, board: str, period: str | None, limit: int) -> list[str]:
        """The ids of the matches last reported or replaced, newest first. One may stand more than once."""
        return await self._column("recent_matches", board, period, limit)

    async def match_revisions(self, board: str, match_ids: Collection[str]) -> dict[str, list[MatchRevision]]:
        """Those that have results, oldest first."""
        revisions: dict[str, list[MatchRevision]] = {match_id: [] for match_id in match_ids}
        for match_id, revision, size, first_at, last_at, record in await self._rows(
            "match_revisions", board, list(revisions)
        ):
            revisions[match_id].append(
                MatchRevision(revision, size, first_at, last_at, record and decode_record(record))
            )
        return revisions

    async def voids(self, matches: Iterable[tuple[str, str]], before_revision: float = math.inf) -> Rulings:
        """What is decided about these matches, each given with the board that takes its reports."""
        markers = await self._markers("markers_about", [match_subject(*match) for match in set(matches)])
        voids = [void for _, void in markers if isinstance(void, Void) and not void.replaced]
        if voids:  # one of format 1 does not say whether a replacement came with it
            columns = zip(*[(void.boards[0], void.match_id, void.revision) for void in voids], strict=True)
            for index in await self._column("revisions_with_results", *columns):
                voids[index].replaced = True
        return Rulings((seq, marker) for seq, marker in markers if marker.revision < before_revision)

    async def show_of(self, board: Board) -> Rulings:
        """Whether a board is frozen, and whom its leaderboards have revealed."""
        return await self._rulings("markers_starting", [f"freeze {board.source}", f"reveal {board.key}:"])

    async def frozen_since(self, board: Board, seen_by: float) -> float:
        """When the freeze began that a board is under, to those who have seen what was sent by that time."""
        since = math.inf
        for _, freeze in await self._markers("markers_about", [f"freeze {board.source}"]):
            made_at = freeze.revision / 1000
            if isinstance(freeze, Freeze) and made_at <= seen_by:
                since = min(since, made_at) if freeze.frozen else math.inf
        return since

    async def banned(self) -> set[str]:
        return (await self._rulings("markers_starting", ["ban "])).banned

    async def is_banned(self, player_id: str) -> bool:
        return bool((await self._rulings("bans_of", player_id)).banned)

    async def adjustments(self, board: str, adjustment_id: str | None = None) -> list[Adjustment]:
        """The latest revision of each, newest first."""
        every: list[Adjustment] = await self._records("adjustments", board, adjustment_id)
        every.sort(key=lambda adjustment: adjustment.revision)
        latest = {(adjustment.adjustment_id, adjustment.player_id): adjustment for adjustment in every}
        return sorted(latest.values(), key=lambda adjustment: -adjustment.revision)

    async def reasons(self, revisions: list[int]) -> dict[int, str | None]:
        return dict(await self._rows("reasons", revisions))

    async def changes(self, paging: Paging, boards: Sequence[str] | None = None) -> list[Audit]:
        return [Audit(*row) for row in await self._rows("changes", *paging, boards)]

    async def changes_to(self, target: str, actions: Sequence[str], board: str | None) -> list[Audit]:
        """The latest changes of these kinds to a match or a player: on one board or on none, or with None on any."""
        return [Audit(*row) for row in await self._rows("changes_to", target, actions, board, MAX_CHANGES)]

    async def undecided_reviews(self, paging: Paging) -> list[Result]:
        """Including those that a void or a correction has overtaken."""
        return await self._records("undecided_reviews", *paging)

    async def reviewed(self, review_id: str) -> Result | None:
        return next(iter(await self._records("review", review_id)), None)

    async def verdicts(self, players: Collection[str]) -> dict[str, Verdicts]:
        histories: dict[str, History] = {player: [] for player in players}
        for entry in await self._records("entries", list(players)):
            histories[entry.player_id].append((0, entry))
        return {player: latest_verdicts(history) for player, history in histories.items()}

    async def rejected(self, paging: Paging, boards: Sequence[str] | None = None) -> list[ListedRejection]:
        return await self._rejections("rejected", *paging, boards)

    async def rejected_of(self, players: Collection[str]) -> list[ListedRejection]:
        return await self._rejections("rejected_of", list(players))

    async def _rejections(self, name: str, *arguments: object) -> list[ListedRejection]:
        rows = await self._rows(name, *arguments)
        return [ListedRejection(at, reason, decode_record(record)) for at, reason, record in rows]

    async def _rulings(self, name: str, subjects: Sequence[str]) -> Rulings:
        return Rulings(await self._markers(name, subjects))

    async def _markers(self, name: str, subjects: Sequence[str]) -> list[tuple[int, Marker]]:
        return [(seq, decode_record(record)) for seq, record in await self._rows(name, subjects)]
