"""Whether some players are banned."""

from collections.abc import Collection

from boards.changes.rulings import Rulings
from boards.records import decode_record
from storage.ledger.queries import Queries


class Bans(Queries):
    async def among(self, players: Collection[str]) -> set[str]:
        rows = await self._rows("markers_of_bans", list(players))
        return Rulings((seq, decode_record(record)) for seq, record in rows).banned
