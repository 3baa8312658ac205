"""Making a backup."""

import asyncio
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import click

from rankcast.runtime.backups.archive import FORMAT, Manifest, new_backup
from rankcast.runtime.backups.postgres_tools import dump_ledger
from rankcast.runtime.connections import open_stores
from rankcast.runtime.local import KEY_FILES
from rankcast.runtime.settings import Settings, read_settings
from storage.ledger.postgres import SNAPSHOT, transaction
from storage.ledger.reading import Ledger
from workers.verify.positions import until


def save_backup(path: Path, folder: Path, environment: Mapping[str, str]) -> Manifest:
    """Write every result and change that was acknowledged before this call, and the folder's keys."""
    keys = {name: (folder / name).read_text() for name in KEY_FILES.values() if (folder / name).exists()}
    return asyncio.run(_save(path, keys, read_settings(environment)))


async def _save(path: Path, keys: Mapping[str, str], settings: Settings) -> Manifest:
    async with open_stores(settings) as stores, stores.postgres.connection() as connection:
        ledger, made_at = Ledger(connection), datetime.now(UTC)
        await until("ledger", ledger.positions, await stores.log.ends())
        async with transaction(connection, SNAPSHOT):
            snapshot = await connection.fetchval("SELECT pg_export_snapshot()")
            positions, seals = await ledger.bookmarks()
            manifest = Manifest(FORMAT, made_at, connection.get_server_version().major, positions, seals)
            await asyncio.to_thread(_write, path, manifest, keys, settings.postgres_url, snapshot)
    return manifest


def _write(path: Path, manifest: Manifest, keys: Mapping[str, str], url: str, snapshot: str) -> None:
    try:
        with new_backup(path, manifest, keys) as dump:
            dump_ledger(url, manifest.postgres_major, snapshot, dump)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}.") from None
