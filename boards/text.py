"""The rules for ids and other text that callers send."""

import re

from boards.errors import Refusal

MAX_ID_BYTES = 128
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

# Teams and players are ranked by the same code. No player's id has a control character, so this keeps them apart.
TEAM = "\x01"


def is_text(value: str, max_bytes: int = MAX_ID_BYTES) -> bool:
    return (value.isprintable() or not CONTROL.search(value)) and 0 < len(value.encode()) <= max_bytes


def checked_text(value: str | int, field: str, max_bytes: int = MAX_ID_BYTES) -> str:
    text = str(value)
    if not is_text(text, max_bytes):
        raise Refusal("invalid_field", f"{field} must be 1 to {max_bytes} bytes of UTF-8 without control characters")
    return text


def quoted(value: object) -> str:
    """A caller's value as a message may show it: short, and without control characters."""
    text = CONTROL.sub("?", str(value)[:80])
    return f'"{text}…"' if len(text) == 80 else f'"{text}"'
