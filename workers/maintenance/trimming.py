"""Trimming the score log behind everything that still needs it."""

from storage.ledger.reading import Ledger
from storage.rankings.generations import current_generation
from storage.rankings.state import settled_of
from workers.stores import Stores


async def trim_log(stores: Stores, ledger: Ledger, now_ms: int) -> None:
    """Drops what the ledger and every lane have passed, once it is old enough or the log is crowded."""
    log, keep_s = stores.log, stores.policy.log_keep_seconds
    keep_s = log.keep_s if keep_s is None else keep_s
    old_by = now_ms - int(keep_s * 1000)
    recorded, starts = await ledger.bookmarks(), await log.starts()
    limits = [recorded.positions]
    if keep_s and not await log.is_crowded():
        limits.append(await ledger.checkpoint(old_by))
    for lane in stores.lanes:
        limits.append(settled_of(await (await current_generation(stores.redis, lane)).states()))
    safe = {partition: min(limit.get(partition, 0) for limit in limits) for partition in starts}
    safe = {partition: position for partition, position in safe.items() if position > starts[partition]}
    # In a log that has gone back, the ledger's position lies past reports that it has never had.
    if safe and not await log.gaps(*recorded):
        await log.trim(safe)
        starts |= safe
        await ledger.forget_trimmed(safe, old_by - max(stores.catalog.delays) * 1000)
    erasures = await ledger.trimmed_erasures(starts)
    if erasures:
        await log.compact()
        await ledger.forget_erasure_places(erasures)
