"""Seals, which tell a message from any other that had its offset: when it was appended, and a checksum of it."""

import zlib


def make_seal(appended_ms: int, data: bytes) -> str:
    return f"{appended_ms:x}.{zlib.crc32(data):08x}"


def sealed_at(seal: str) -> int:
    """When the message was appended, in milliseconds by the clock of the log's server."""
    return int(seal.partition(".")[0], 16)
