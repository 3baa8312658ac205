"""One message to many connections: the gateway's innermost loop."""

import asyncio
import os
from collections.abc import Iterable
from typing import Protocol

from gateway.push.messages import Outgoing


class Watcher(Protocol):
    sent_at: float
    descriptor: int
    idle: asyncio.WriteTransport | None  # of a WebSocket without TLS, while it has nothing waiting to be sent

    def push(self, path: str, message: Outgoing) -> None: ...

    def renew(self, path: str) -> None:
        """The definition of this path's board has changed."""


def fan_out(watchers: Iterable[Watcher], path: str, message: Outgoing, now: float) -> None:
    """Writes straight to each idle socket. Whatever is unusual is left to the connection and its transport."""
    frame, write = message.frame(), os.write
    size = len(frame)
    for watcher in watchers:
        transport = watcher.idle
        # A transport closes its descriptor before it tells anyone, and by then the number may be another client's.
        if transport is None or transport.is_closing():
            watcher.push(path, message)
            continue
        watcher.sent_at = now
        try:
            sent = write(watcher.descriptor, frame)
        except OSError:  # it is full, or broken
            sent = 0
        if sent < size:
            transport.write(frame[sent:])
