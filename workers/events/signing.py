"""Signing webhooks as the Standard Webhooks specification says."""

import base64
import binascii
from datetime import UTC, datetime

import standardwebhooks

from boards.errors import ConfigError

PREFIX = "whsec_"
MIN_SECRET_BYTES = 24  # the specification's least


class Signer:
    """Takes several secrets, comma-separated, and signs with all, so that one can be rotated without a gap."""

    def __init__(self, secrets: str) -> None:
        self._keys = [standardwebhooks.Webhook(_key_of(secret.strip())) for secret in secrets.split(",")]

    def headers(self, event_id: str, body: bytes) -> dict[str, str]:
        now = datetime.now(UTC)
        return {
            "webhook-id": event_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(key.sign(event_id, now, body) for key in self._keys),
        }


def _key_of(secret: str) -> bytes:
    """The library would skip what is not base64, and so sign with another key than a receiver checks with."""
    encoded = secret.removeprefix(PREFIX).rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    if not secret.startswith(PREFIX) or len(key) < MIN_SECRET_BYTES:
        raise ConfigError(
            f"webhooks need RANKCAST_WEBHOOK_SECRET: {PREFIX} and at least {MIN_SECRET_BYTES} random bytes in base64. "
            f"Make one with: echo {PREFIX}$(openssl rand -base64 32)"
        )
    return key
