"""Reading `rankcast.toml`."""

import socket
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from boards.definitions.board import Boards
from boards.definitions.parsing import parse_boards, refuse_unknown
from boards.errors import ConfigError
from boards.events.webhooks import parse_webhooks
from workers.ledger.opening import DEFAULT_BOARDS, BoardsFile


def read_config(path: Path | None) -> BoardsFile | None:
    """The file's boards, checked. A fault raises ConfigError with the path, the key and the fix."""
    if path is None:
        return None
    try:
        document: dict[str, Any] = tomllib.loads(path.read_text("utf-8-sig"), parse_float=Decimal)
        refuse_unknown("", document, ["boards", "webhooks"])
        parse_boards(document.get("boards"))
        webhooks = parse_webhooks(document.get("webhooks", {}))
        place = f"{socket.gethostname()}:{path.absolute()}"
        return BoardsFile(document["boards"], place, path.stat().st_mtime_ns // 1000, webhooks)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not UTF-8; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, ConfigError) as error:
        raise ConfigError(f"{path}: {error}") from None


def load_boards(path: Path | None) -> Boards:
    """The boards that a new installation would have with this file, or with none."""
    file = read_config(path)
    return parse_boards(file.boards if file else DEFAULT_BOARDS)
