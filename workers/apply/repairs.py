"""Settling doubts: refolding from the ledger the players whose standing in Redis may be wrong.

The ledger lists a doubt for every operator's change and every repeat. Redis lists every fingerprint hit. A repeat
that both saw needs nothing; one that only the ledger saw was counted twice; a hit that it did not see was a collision.
"""

from typing import NamedTuple

from boards.records import INDEX_BITS, Entry, decode_message
from boards.scoring.refold import History, refold_as_shown
from boards.scoring.tally import Tally
from pubsub.log import Positions
from storage.ledger.postgres import Postgres
from storage.ledger.reading import Ledger
from storage.rankings import state as fields
from storage.rankings.shard import READ, Batch
from workers.apply.applier import Applier
from workers.apply.partition import hit

PAGE = 500  # doubts at a time, so that a large correction leaves room for live results


class Doubts(NamedTuple):
    """One partition's next doubts."""

    players: set[str]
    horizon: int  # the offset up to which both stores have come
    last: bytes  # the last of them, if more lie before the horizon


async def find_doubts(applier: Applier, postgres: Postgres) -> tuple[dict[int, Doubts], dict[str, History]]:
    """Changes nothing, and holds nothing up while it waits for PostgreSQL."""
    async with applier.lock:
        state = dict(applier.state)
        tails = {partition: held.tail_start for partition, held in applier.partitions.items()}
    positions, settled = fields.by_partition([state], fields.POSITION), fields.by_partition([state], fields.SETTLED)
    unsettled = [partition for partition in tails if settled[partition] < positions[partition]]
    if not unsettled:
        return {}, {}
    async with postgres.connection() as connection:
        ledger = Ledger(connection)
        recorded = await ledger.positions()  # read first: what lies before these positions is then complete
        horizons = {each: min(position, positions.get(each, 0)) for each, position in recorded.items()}
        cursors = {
            each: bytes.fromhex(state.get(f"{fields.CURSOR}{each}", "")) or hit(settled[each] << INDEX_BITS, "")
            for each in unsettled
            if horizons.get(each, 0) > settled[each]
        }
        found = await _next_doubts(applier, ledger, cursors, horizons) if cursors else {}
        found = {each: doubts for each, doubts in found.items() if not doubts.players or doubts.horizon >= tails[each]}
        players = {player for doubts in found.values() for player in doubts.players}
        return found, await ledger.histories(players, horizons) if players else {}


async def settle(applier: Applier, found: dict[int, Doubts], histories: dict[str, History]) -> None:
    async with applier.lock:
        after, writes, changed = Tally(), Batch(), {}
        partitions, players = [], list[str]()
        for partition, doubts in found.items():
            held = applier.partitions[partition]
            if doubts.players:
                if held.tail_start > doubts.horizon:  # too much has been applied meanwhile: ask the ledger again
                    continue
                _add_tail(applier, partition, doubts, histories)
            for player in doubts.players:
                refold_as_shown(applier.lane.boards, held.rulings, player, histories[player], after)
            stop = b"[" + doubts.last if doubts.last else b"(" + hit(doubts.horizon << INDEX_BITS, "")
            writes.add("ZREMRANGEBYLEX", applier.shard.hits_key(partition), "-", stop)
            changed[f"{fields.CURSOR}{partition}"] = doubts.last.hex()
            if not doubts.last:
                changed[f"{fields.SETTLED}{partition}"] = str(doubts.horizon)
            held.drop_tail(doubts.horizon)
            partitions.append(partition)
            players += doubts.players
        after.drop(applier.finals)
        if partitions:
            wanted = dict.fromkeys(applier.open_leaderboards(), players)
            before = await applier.read_tally(partitions, wanted, players) if players else Tally()
            await applier.commit(partitions, before, after, writes, changed)


async def _next_doubts(
    applier: Applier, ledger: Ledger, cursors: dict[int, bytes], horizons: Positions
) -> dict[int, Doubts]:
    """One query and one script for all partitions, since nearly always there is nothing."""
    ranges = [
        (each, int.from_bytes(at[:8]), at[8:].decode(), horizons[each] << INDEX_BITS) for each, at in cursors.items()
    ]
    listed: dict[int, dict[bytes, bool]] = {partition: {} for partition in cursors}
    for partition, seq, player_id, repeat in await ledger.doubts(ranges, PAGE):
        listed[partition][hit(seq, player_id)] = repeat
    reads, found = Batch(), {}
    for partition, *_, stop in ranges:
        reads.add("ZRANGE", applier.shard.hits_key(partition), "-", b"(" + hit(stop, ""), "BYLEX", "LIMIT", 0, PAGE)
    for (partition, doubts), hits in zip(listed.items(), await applier.shard.run(READ, reads, {}), strict=True):
        last = min((max(page) for page in (doubts, hits) if len(page) == PAGE), default=b"")
        agreed = {each for each in hits if doubts.get(each)}
        players = {each[8:].decode() for each in {*doubts, *hits} - agreed if not last or each <= last}
        found[partition] = Doubts(players, horizons[partition], last)
    return found


def _add_tail(applier: Applier, partition: int, doubts: Doubts, histories: dict[str, History]) -> None:
    """What the ledger has yet to see is taken as the applier took it. If that was wrong, a later doubt will say so."""
    for delivery, skipped in applier.partitions[partition].tail:
        if delivery.offset >= doubts.horizon:
            for seq, record in enumerate(decode_message(delivery.data).records, delivery.offset << INDEX_BITS):
                if isinstance(record, Entry) and record.player_id in doubts.players and seq not in skipped:
                    histories[record.player_id].append((seq, record))
