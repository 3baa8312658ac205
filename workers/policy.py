"""The settings that workers go by."""

from typing import Annotated

import msgspec
from msgspec import Meta

from boards.records import FINGERPRINT_BITS

Seconds = Annotated[float, Meta(ge=0)]


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    shards: Annotated[int, Meta(ge=1, le=1024)] | None = None
    log_keep_seconds: Seconds | None = None
    fingerprint_keep_seconds: Seconds = 86_400
    fingerprint_budget: Annotated[int, Meta(ge=0)] = 20_000_000  # how many are kept on a shard however old they are
    fingerprint_bits: Annotated[int, Meta(ge=1, le=FINGERPRINT_BITS)] = FINGERPRINT_BITS
    provisional_keep_seconds: Seconds = 60  # beyond the longest delay, before a superseded one leaves the ledger
    max_boards: Annotated[int, Meta(ge=1)] = 25_000
    max_leaderboards: Annotated[int, Meta(ge=1)] = 250_000  # that are open, on one shard
    close_after_seconds: Seconds = 3 * 86_400
    webhook_secret: str = ""
