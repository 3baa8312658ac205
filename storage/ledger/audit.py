"""Reading the ledger for operators: the audit trail, reviews, and what was set aside."""

from collections.abc import Collection, Iterable, Sequence

from boards.changes.rulings import Rulings, match_subject
from boards.records import Adjustment, Audit, Rejected, Result, decode_record
from boards.scoring.refold import History, Verdicts, latest_changes
from storage.ledger.reading import Ledger

Paging = tuple[int, int]  # limit, offset


class AuditTrail(Ledger):
    async def match_results(self, boards: Sequence[str], match_id: str) -> list[Result]:
        """Of every revision, oldest first."""
        return await self._records("match_results", boards, match_id)

    async def player_results(self, board: str, player_id: str, paging: Paging) -> list[Result]:
        return await self._records("player_results", board, player_id, *paging)

    async def recent_matches(self, board: str) -> list[str]:
        return list(dict.fromkeys(await self._value("recent_matches", board) or ()))

    async def match_sizes(self, board: str, match_ids: Collection[str]) -> dict[tuple[str, int], tuple[int, int]]:
        """By match and revision: how many results, and when the first was received."""
        rows = await self._rows("match_sizes", board, list(match_ids))
        return {(match_id, revision): (size, at) for match_id, revision, size, at in rows}

    async def voids(self, matches: Iterable[tuple[str, str]]) -> Rulings:
        """What is decided about these matches, each given with the board that takes its reports."""
        return await self._rulings("markers_about", [match_subject(*match) for match in set(matches)])

    async def rulings(self, *kinds: str) -> Rulings:
        return await self._rulings("markers_of_kinds", kinds)

    async def adjustments(self, board: str, adjustment_id: str | None = None) -> list[Adjustment]:
        """The latest revision of each, newest first."""
        every = sorted(await self._records("adjustments", board, adjustment_id), key=lambda each: each.revision)
        latest = {(each.adjustment_id, each.player_id): each for each in every}
        return sorted(latest.values(), key=lambda each: -each.revision)

    async def reasons(self, revisions: list[int]) -> dict[int, str | None]:
        return dict(await self._rows("reasons", revisions))

    async def changes(
        self, paging: Paging, target: str | None = None, actions: Sequence[str] = (), board: str = ""
    ) -> list[Audit]:
        return [Audit(*row) for row in await self._rows("changes", target, actions, board, *paging)]

    async def pending_reviews(self, paging: Paging) -> list[Result]:
        return await self._records("pending_reviews", *paging)

    async def reviewed(self, review_id: str) -> Result | None:
        return next(iter(await self._records("review", review_id)), None)

    async def verdicts(self, players: Collection[str]) -> dict[str, Verdicts]:
        histories: dict[str, History] = {player: [] for player in players}
        for entry in await self._records("entries", list(players)):
            histories[entry.player_id].append((0, entry))
        return {player: latest_changes(history)[0] for player, history in histories.items()}

    async def rejected(self, paging: Paging) -> list[tuple[int, str, Result | Rejected]]:
        return [(at, reason, decode_record(record)) for at, reason, record in await self._rows("rejected", *paging)]

    async def _rulings(self, name: str, subjects: Sequence[str]) -> Rulings:
        return Rulings((seq, decode_record(record)) for seq, record in await self._rows(name, subjects))
