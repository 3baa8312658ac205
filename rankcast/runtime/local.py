"""The data folder: its keys, and the addresses that the last `serve` left there for other commands."""

import json
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from boards.errors import ConfigError

FORMAT = "1"
FORMAT_FILE = "format"
ADDRESSES_FILE = "addresses.json"
KEY_FILES = {
    "RANKCAST_REPORT_KEY": "report.key",
    "RANKCAST_ADMIN_KEY": "admin.key",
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
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_private(folder / ".gitignore", "*\n")
        if not marker.exists():
            write_private(marker, FORMAT + "\n")
        found = marker.read_text().strip()
    except OSError as error:
        raise ConfigError(f"Cannot keep data in {folder}: {error.strerror}. Choose another --data-dir.") from None
    if found != FORMAT:
        raise ConfigError(
            f"{folder} holds data in format {found}, and this version of Rankcast reads format {FORMAT}. "
            "Run the version that wrote it, or choose another --data-dir."
        )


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
    try:
        return dict(json.loads((folder / ADDRESSES_FILE).read_text()))
    except OSError:
        return {}


def write_addresses(folder: Path, addresses: Mapping[str, str]) -> None:
    write_private(folder / ADDRESSES_FILE, json.dumps(addresses, indent=2) + "\n")


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, whole or not at all."""
    draft = path.with_name(path.name + ".new")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
