"""Putting a backup's ledger in the place of one that is lost or damaged."""

import asyncio
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import click

from boards.errors import ConfigError
from rankcast.runtime.backups.archive import Backup, Manifest
from rankcast.runtime.backups.postgres_tools import load_ledger
from rankcast.runtime.connections import open_stores
from rankcast.runtime.durable import rename, write_private
from rankcast.runtime.embedded import (
    LEDGER_FOLDER,
    POSTGRES,
    STREAM,
    STREAM_FOLDER,
    claim,
    embedded_servers,
    missing_stores,
)
from rankcast.runtime.settings import Settings, read_settings

STAGING_FOLDER = "restored"  # an embedded ledger is loaded here, and takes the old one's place when it is whole
COUNT_TABLES = "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()"


class Restored(NamedTuple):
    """What a restore did."""

    log_continues: bool  # whether the score log holds everything since the backup
    old_ledger: Path | None  # where the embedded ledger that was there has gone
    other_keys: list[str]  # the folder's key files that differ from the backup's, and were left alone


def restore_backup(backup: Backup, folder: Path, accept_loss: bool) -> Restored:
    """Load the ledger. If that fails or is refused, the one that was there stays."""
    missing = missing_stores()
    if not missing:
        return Restored(_load(backup, dict(os.environ), accept_loss), None, [])
    with claim(folder) as supervisor:
        never_had_log = STREAM in missing and not (folder / STREAM_FOLDER).exists()
        staging = folder / STAGING_FOLDER
        shutil.rmtree(staging, ignore_errors=True)  # what an interrupted restore left
        try:
            with embedded_servers(folder, supervisor, STAGING_FOLDER, backup.manifest.postgres_major) as urls:
                log_continues = _load(backup, dict(os.environ) | urls, accept_loss or never_had_log)
            old_ledger = _swap_ledgers(folder) if POSTGRES in missing else None
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            staging.with_suffix(".log").unlink(missing_ok=True)
        return Restored(log_continues, old_ledger, _restore_keys(backup, folder))


def _load(backup: Backup, environment: dict[str, str], accept_loss: bool) -> bool:
    """Return whether the score log goes on from where the backup ends."""
    partitions = str(len(backup.manifest.positions))  # for a log that has to be made again
    settings = read_settings(environment | {"RANKCAST_PARTITIONS": partitions})
    major = asyncio.run(_check_database(settings, backup.manifest))
    log_continues = asyncio.run(_log_continues(settings, backup.manifest))
    if not log_continues and not accept_loss:
        raise click.ClickException(
            "The score log does not reach back to this backup, so results since then would be missing. "
            "Nothing was restored. Use a later backup, or go on without them with --accept-loss."
        )
    with backup.dump() as dump:
        load_ledger(settings.postgres_url, major, dump)
    return log_continues


async def _check_database(settings: Settings, manifest: Manifest) -> int:
    """See that it can take the dump, and return its server's major version."""
    async with open_stores(settings) as stores, stores.postgres.connection() as connection:
        tables, major = await connection.fetchval(COUNT_TABLES), connection.get_server_version().major
    if tables:
        raise ConfigError(f"The database at {POSTGRES} has tables. Stop the ledger workers, and give an empty one.")
    if major < manifest.postgres_major:
        raise ConfigError(f"The backup needs PostgreSQL {manifest.postgres_major} or newer, and {POSTGRES} is {major}.")
    return major


async def _log_continues(settings: Settings, manifest: Manifest) -> bool:
    async with open_stores(settings) as stores:
        partitions = (await stores.log.info()).partitions
        if partitions != len(manifest.positions):
            raise ConfigError(
                f"The backup's score log had {len(manifest.positions)} partitions, and this one has {partitions}. "
                "Restore into a new --data-dir, or with a new RANKCAST_KAFKA_PREFIX."
            )
        return not await stores.log.gaps(manifest.positions, manifest.seals)


def _swap_ledgers(folder: Path) -> Path | None:
    """Put the staged ledger in place, and return where the old one was moved to."""
    ledger, old_ledger = folder / LEDGER_FOLDER, None
    if ledger.exists():
        old_ledger = folder / f"{LEDGER_FOLDER}-until-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
        rename(ledger, old_ledger)
    rename(folder / STAGING_FOLDER, ledger)
    return old_ledger


def _restore_keys(backup: Backup, folder: Path) -> list[str]:
    """Write the keys that the folder lacks. One that differs may have been changed on purpose, so it is only named."""
    others = []
    for name, key in backup.keys.items():
        if not (folder / name).exists():
            write_private(folder / name, key)
        elif (folder / name).read_text() != key:
            others.append(name)
    return others
