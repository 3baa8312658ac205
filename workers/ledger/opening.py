"""Making the stores ready: the ledger's schema and positions, the catalog, and the boards of `rankcast.toml`."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from boards.changes.redefining import BoardChange
from boards.definitions.parsing import Keys
from boards.definitions.periods import now_ms
from boards.errors import ConfigError, Refusal, Unavailable
from boards.events.webhooks import Webhook
from boards.records import Audit
from pubsub.log import reached
from storage.ledger.definitions import Definitions, NeedsConsent, Terms
from storage.ledger.events import Webhooks
from storage.ledger.names import index_earlier_players
from storage.ledger.outbox import Draft, Outbox, Request, submit
from storage.ledger.reading import Ledger
from storage.rankings.generations import LIVE, current_generation
from workers.events.signing import Signer
from workers.stores import Stores

DEFAULT_BOARDS = {"global": {"windows": ["monthly", "weekly", "daily", "all-time"], "split_by": ["country"]}}
FIXES = {
    "rebuild": "Put the rules back, or run `rankcast rebuild` to rank every result under the new ones.",
    "set_aside": "Put the rules back, or run `rankcast rebuild --set-aside` to go on without them.",
}

logger = logging.getLogger(__name__)


class BoardsFile(NamedTuple):
    """`rankcast.toml`, read and checked."""

    boards: Mapping[str, Keys]
    place: str  # its host and path
    written_at: int  # in microseconds, as revisions are
    webhooks: Sequence[Webhook] = ()


async def open_ledger(stores: Stores) -> None:
    """Migrates the ledger, and sees that it belongs to this log."""
    await stores.postgres.migrate()
    await index_earlier_players(stores.postgres)
    info = await stores.log.info()
    async with stores.postgres.connection() as connection:
        ledger = Ledger(connection)
        await ledger.open_positions(info.partitions, info.origin)
        known = len(await ledger.positions())
    if known != info.partitions:
        raise ConfigError(
            f"the ledger was kept from a log of {known} partitions, and this log has {info.partitions}. "
            f"Use the original log, or make a new one with RANKCAST_PARTITIONS={known}."
        )


async def share_catalog(stores: Stores) -> None:
    """Gives the log and the ledger what only the other has of the catalog, as after a loss or a restore."""
    async with stores.postgres.connection() as connection:
        outbox = Outbox(connection)
        in_ledger = set(await outbox.catalog())
        async with stores.log.catalog_reader() as reader:
            in_log = set(await reader.read())
        await outbox.keep_in_catalog(in_log - in_ledger)
    if in_ledger - in_log:
        await stores.log.publish(list(in_ledger - in_log))
    await stores.follower.catch_up()


async def open_stores_with(stores: Stores, file: BoardsFile | None) -> None:
    """What every start does. A changed ranking rule raises ConfigError."""
    if file and file.webhooks:
        Signer(stores.policy.webhook_secret)  # refuses a secret that is missing or malformed
    await open_ledger(stores)
    await share_catalog(stores)
    if file and await _is_outdated(stores, file):
        logger.warning("%s is left aside: a newer file has been applied since it was. Touch it to go back.", file.place)
    else:
        await apply_file(stores, file)
        if file:
            async with stores.postgres.transaction() as connection:
                await Webhooks(connection).replace(file.webhooks)


async def apply_file(
    stores: Stores, file: BoardsFile | None, rebuild: bool = False, set_aside: bool = False
) -> list[BoardChange]:
    """Stores what has changed in the file.

    Without one the stored boards stay, and only an empty store gets a default.
    """
    if file is None and stores.catalog.revision:
        return []
    file = file or await _default_file(stores)
    changes: list[BoardChange] = []

    async def make_draft(revision: int) -> Draft:
        await stores.follower.catch_up()
        audit, shards = Audit(revision, now_ms(), "", None, None, "rankcast.toml"), await _shards(stores)
        async with stores.postgres.connection() as connection:
            definitions = Definitions(connection)
            is_behind = not reached(await definitions.positions(), await stores.log.ends())
            terms = Terms(audit, stores.policy.max_boards, shards, rebuild, set_aside, is_behind)
            draft, changes[:] = await definitions.draft_file(stores.catalog, file.boards, file.place, terms)
        return draft

    try:
        await submit(stores.postgres, stores.follower.send, make_draft, Request())
    except NeedsConsent as refusal:
        raise ConfigError(f"{refusal.problem}. {FIXES[refusal.option]}") from None
    except Unavailable:
        raise
    except Refusal as refusal:
        raise ConfigError(refusal.message) from None
    return changes


async def _default_file(stores: Stores) -> BoardsFile:
    async with stores.postgres.connection() as connection:
        undefined = await Definitions(connection).undefined_boards()
    if undefined and undefined.keys().isdisjoint(DEFAULT_BOARDS):
        names = ", ".join(sorted(undefined)[:5])
        raise ConfigError(
            f"the ledger has results of boards that are not stored yet ({names}); give their --config once"
        )
    return BoardsFile(DEFAULT_BOARDS, "", 0)


async def _is_outdated(stores: Stores, file: BoardsFile) -> bool:
    """Whether this is another worker's old copy, which in a rolling restart must not undo the newer file."""
    async with stores.postgres.connection() as connection:
        definitions = Definitions(connection)
        last = await definitions.last_applied_file()
        if last is None or last.boards == file.boards or last.place == file.place or file.written_at > last.revision:
            return False
        return await definitions.was_applied(file.boards)


async def _shards(stores: Stores) -> int:
    if not stores.policy.shards:
        with suppress(Unavailable):
            return (await current_generation(stores.redis, LIVE)).layout.shards
    return stores.policy.shards or 1
