"""Checking the `webhooks` table of `rankcast.toml`."""

import re
from typing import Any, NamedTuple

from boards.definitions.parsing import NAME, refuse_unknown
from boards.errors import ConfigError
from boards.events.kinds import EVENT_TYPES, EventType

WEB_ADDRESS = re.compile(r"https?://([^\s/?#@]+@)?([\w.-]+|\[[\da-fA-F:.]+\])(:(?P<port>[0-9]{1,5}))?([/?]\S*)?")


class Webhook(NamedTuple):
    """An address that is sent events of some types."""

    name: str
    url: str
    events: tuple[EventType, ...]


def parse_webhooks(tables: object) -> list[Webhook]:
    """Raises ConfigError with the key and the fix."""
    if not isinstance(tables, dict) or not all(isinstance(keys, dict) for keys in tables.values()):
        raise ConfigError("webhooks: give each webhook a table of its own, such as [webhooks.rewards]")
    return [_parse_webhook(name, keys) for name, keys in tables.items()]


def _parse_webhook(name: str, keys: dict[str, Any]) -> Webhook:
    where = f"webhooks.{name[:80]}"
    if not NAME.fullmatch(name):
        raise ConfigError(f"{where}: name a webhook with 1 to 64 letters, digits, - and _")
    refuse_unknown(f"{where}.", keys, ("url", "events"))
    if not _is_web_address(keys.get("url")):
        raise ConfigError(f'{where}.url: give an address such as "https://game.example.com/hooks/rankcast"')
    events = keys.get("events", list(EVENT_TYPES))
    if not isinstance(events, list) or not events or not all(event in EVENT_TYPES for event in events):
        raise ConfigError(f"{where}.events: list one or more of {', '.join(EVENT_TYPES)}, or leave it out for all")
    return Webhook(name, keys["url"], tuple(dict.fromkeys(events)))


def _is_web_address(url: object) -> bool:
    parts = WEB_ADDRESS.fullmatch(url) if isinstance(url, str) and url.isprintable() else None
    return parts is not None and 0 < int(parts["port"] or 80) < 65536
