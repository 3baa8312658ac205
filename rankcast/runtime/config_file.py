"""Reading `rankcast.toml`."""

import tomllib
from decimal import Decimal
from pathlib import Path

from boards.definitions.board import Boards
from boards.definitions.parsing import parse_boards, refuse_unknown
from boards.errors import ConfigError

DEFAULT = {"global": {"windows": ["monthly", "weekly", "daily", "all-time"], "split_by": ["country"]}}


def load_boards(path: Path | None) -> Boards:
    if path is None:
        return parse_boards(DEFAULT)
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"), parse_float=Decimal)
        refuse_unknown("", document, ["boards"])
        return parse_boards(document.get("boards"))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not UTF-8; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, ConfigError) as error:
        raise ConfigError(f"{path}: {error}") from None
