"""Removing superseded provisional results from the ledger.

A match that is reported every second leaves thousands for each player, and every correction would fold them all again.
One is removed only if no standing or profile can depend on it, so removing it changes no table.
"""

from bisect import bisect_left

from boards.records import INDEX_BITS
from boards.scoring.refold import Verdicts, is_allowed
from boards.tournaments.provisional import makes_redundant
from storage.ledger.provisional import Arrival, ProvisionalResults, ProvisionalRow
from storage.ledger.queries import Connection
from workers.stores import Stores

ROWS_AT_A_TIME = 20_000
REMEMBER_MS = 600_000  # for which a player's last result waits for one that supersedes it

Series = tuple[str, str, str, bytes | None]  # one player's results in one match: board, match, player and scorer


class Pruner:
    """Goes through the provisional results once, in order of arrival, behind what any lane has yet to apply."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._passed = Arrival(0, 0, 0)
        self._last: dict[Series, ProvisionalRow] = {}

    async def prune(self, connection: Connection, now_ms: int) -> None:
        ledger, catalog = ProvisionalResults(connection), self._stores.catalog
        keep_s = max(catalog.delays) + self._stores.policy.provisional_keep_seconds
        rows = await ledger.between(self._passed, now_ms - int(keep_s * 1000), ROWS_AT_A_TIME)
        if not rows:
            return
        markers = await self._marker_seqs(ledger, [*self._last.values(), *rows])
        verdicts = await ledger.verdicts({row.result.player_id for row in rows})
        redundant = []
        for row in rows:
            result = row.result
            series = result.board, result.match_id, result.player_id, result.scorer
            earlier = self._last.get(series)
            if earlier and self._is_redundant(earlier, row, markers, verdicts[result.player_id]):
                redundant.append(earlier.result)
            self._last[series] = row
        await ledger.delete(redundant)
        self._passed = rows[-1].arrival
        since = self._passed.received_at - REMEMBER_MS
        self._last = {series: row for series, row in self._last.items() if row.arrival.received_at > since}

    def _is_redundant(
        self, earlier: ProvisionalRow, later: ProvisionalRow, markers: dict[int, list[int]], verdicts: Verdicts
    ) -> bool:
        """A marker between the two, such as a freeze or a closing, may let only the earlier count."""
        board, seqs = self._stores.catalog.stored.get(later.result.board), markers[later.arrival.partition]
        if board is None or earlier.lists_match or earlier.arrival.seq > later.arrival.seq:
            return False
        if bisect_left(seqs, earlier.arrival.seq) != bisect_left(seqs, later.arrival.seq):
            return False
        return is_allowed(later.result, verdicts) and makes_redundant(board, later.result, earlier.result)

    async def _marker_seqs(self, ledger: ProvisionalResults, rows: list[ProvisionalRow]) -> dict[int, list[int]]:
        """By partition, the seqs of the markers among these rows."""
        starts: dict[int, int] = {}
        stops: dict[int, int] = {}
        for row in rows:
            partition, position = row.arrival.partition, row.arrival.seq >> INDEX_BITS
            starts[partition] = min(position, starts.get(partition, position))
            stops[partition] = max(position + 1, stops.get(partition, 0))
        markers = await ledger.markers(starts, stops)
        return {partition: [seq for seq, _ in found] for partition, found in markers.items()}
