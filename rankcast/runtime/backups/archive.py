"""The backup file: a zip of a manifest, the data folder's keys, and the ledger as `pg_dump` writes it."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO

import msgspec

from boards.errors import ConfigError
from pubsub.log import Positions
from rankcast.runtime.durable import private_file
from rankcast.runtime.local import KEY_FILES

FORMAT = 1
MANIFEST = "manifest.json"
LEDGER = "ledger.dump"


class Manifest(msgspec.Struct, frozen=True):
    """What a backup says about itself."""

    format: int
    made_at: datetime
    postgres_major: int
    positions: Positions  # where in the score log the ledger stood
    seals: dict[int, str]  # of the messages before those positions


class _Header(msgspec.Struct):
    format: int


@contextmanager
def new_backup(path: Path, manifest: Manifest, keys: Mapping[str, str]) -> Iterator[IO[bytes]]:
    """Give the stream to write the ledger's dump to. The file appears once that is whole. `keys` is by file name."""
    with private_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))
        for name, key in keys.items():
            archive.writestr(name, key)
        with archive.open(LEDGER, "w", force_zip64=True) as dump:
            yield dump


class Backup:
    """A backup file that has been checked from end to end."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with zipfile.ZipFile(path) as archive:
                self.manifest = self._decode(archive.read(MANIFEST))
                if archive.testzip() is not None or LEDGER not in archive.namelist():
                    raise zipfile.BadZipFile
                names = set(KEY_FILES.values()).intersection(archive.namelist())
                self.keys = {name: archive.read(name).decode() for name in sorted(names)}
        except (zipfile.BadZipFile, KeyError, msgspec.DecodeError):
            raise ConfigError(f"{path} is damaged, or was not made by `rankcast backup`. Use another backup.") from None

    @contextmanager
    def dump(self) -> Iterator[IO[bytes]]:
        with zipfile.ZipFile(self._path) as archive, archive.open(LEDGER) as dump:
            yield dump

    def _decode(self, manifest: bytes) -> Manifest:
        if msgspec.json.decode(manifest, type=_Header).format > FORMAT:
            raise ConfigError(f"{self._path} was made by a newer Rankcast. Restore it with that version.")
        return msgspec.json.decode(manifest, type=Manifest)
