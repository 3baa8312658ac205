"""The data folder: its format, its keys, and the addresses that the last `serve` left there for other commands."""

import json
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from boards.errors import ConfigError
from rankcast.runtime.durable import make_folder, write_private

FORMAT = "2"
READABLE_FORMATS = ("1", FORMAT)  # format 1 has no identity file; `adopt_folder` migrates it
FORMAT_FILE = "format"
IDENTITY_FILE = "identity"  # the folder that the next two files were written in, which tells a copy from its original
ADDRESSES_FILE = "addresses.json"
PROCESSES_FILE = "processes.json"
KEY_FILES = {
    "RANKCAST_REPORT_KEY": "report.key",
    "RANKCAST_ADMIN_KEY": "admin.key",
    "RANKCAST_METRICS_KEY": "metrics.key",
    "RANKCAST_TOKEN_SECRET": "token.secret",
}


def data_folder(config: Path | None, data_dir: Path | None) -> Path:
    """The folder that was asked for, or else `.rankcast` beside the configuration."""
    chosen = data_dir or os.environ.get("RANKCAST_DATA_DIR")
    beside = Path(config or os.environ.get("RANKCAST_CONFIG") or "rankcast.toml")
    return Path(chosen or beside.parent / ".rankcast").absolute()


def local_environment(folder: Path) -> dict[str, str]:
    """The environment, with whatever it leaves unset taken from the folder. Creates nothing."""
    stored = read_addresses(folder)
    for variable, name in KEY_FILES.items():
        with suppress(OSError):
            stored[variable] = (folder / name).read_text().strip()
    return dict(os.environ) | {variable: value for variable, value in stored.items() if not os.environ.get(variable)}


def prepare_folder(folder: Path) -> None:
    """Make the folder, or check that this version of Rankcast can read the one that is there."""
    marker = folder / FORMAT_FILE
    try:
        if not folder.exists():
            make_folder(folder)
            write_private(folder / ".gitignore", "*\n")
        if not marker.exists():
            write_private(marker, FORMAT + "\n")
        found = marker.read_text().strip()
    except OSError as error:
        raise ConfigError(f"Cannot keep data in {folder}: {error.strerror}. Choose another --data-dir.") from None
    if found not in READABLE_FORMATS:
        raise ConfigError(
            f"{folder} holds data in format {found}, and this version of Rankcast reads up to format {FORMAT}. "
            "Run the version that wrote it, or choose another --data-dir."
        )


def adopt_folder(folder: Path) -> None:
    """Forget processes and addresses that may be another folder's, and bring the format up to date. Needs the lock."""
    if _recorded_identity(folder) != _identity(folder):
        (folder / PROCESSES_FILE).unlink(missing_ok=True)
        (folder / ADDRESSES_FILE).unlink(missing_ok=True)
        write_private(folder / FORMAT_FILE, FORMAT + "\n")
        write_private(folder / IDENTITY_FILE, _identity(folder) + "\n")


def is_copy(folder: Path) -> bool:
    """Whether the folder's processes and addresses are those of another, from which it was copied."""
    recorded = _recorded_identity(folder)
    return recorded is not None and recorded != _identity(folder)


def _identity(folder: Path) -> str:
    """Unlike its path, this is the same through any link, and after a rename."""
    status = folder.stat()
    return f"{status.st_dev}:{status.st_ino}"


def _recorded_identity(folder: Path) -> str | None:
    try:
        return (folder / IDENTITY_FILE).read_text().strip()
    except OSError:
        return None


def make_keys(folder: Path) -> dict[str, str]:
    """The stored keys for the variables that are unset, made on first use."""
    keys = {}
    for variable, name in KEY_FILES.items():
        if not os.environ.get(variable):
            if not (folder / name).exists():
                write_private(folder / name, secrets.token_hex(32) + "\n")
            keys[variable] = (folder / name).read_text().strip()
    return keys


def read_addresses(folder: Path) -> dict[str, str]:
    """URLs by variable. A copy has none until its own servers have run."""
    if is_copy(folder):
        return {}
    try:
        return dict(json.loads((folder / ADDRESSES_FILE).read_text()))
    except OSError:
        return {}


def write_addresses(folder: Path, addresses: Mapping[str, str]) -> None:
    write_private(folder / ADDRESSES_FILE, json.dumps(addresses, indent=2) + "\n")
