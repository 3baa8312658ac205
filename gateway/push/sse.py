"""One view as server-sent events."""

import asyncio
from contextlib import suppress

from starlette.types import Receive, Scope, Send

from boards.errors import Unavailable
from gateway.access import Caller
from gateway.core import Gateway
from gateway.http.responses import ANY_ORIGIN
from gateway.push.messages import Outgoing
from gateway.push.subscriber import Subscriber
from gateway.push.subscriptions import has_guess

HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-store"),
    (b"x-accel-buffering", b"no"),  # tells nginx to pass each event on at once
    ANY_ORIGIN,
]


class EventStream(Subscriber):
    """An ASGI response. Making it subscribes, so a refusal comes before anything is sent."""

    __slots__ = ("_next",)

    def __init__(self, gateway: Gateway, caller: Caller, target: str) -> None:
        super().__init__(gateway, caller)
        self._next: asyncio.Queue[Outgoing | None] = asyncio.Queue()
        self.subscribe(target)
        self.hub.members.add(self)

    def write(self, message: Outgoing) -> None:
        self._next.put_nowait(message)
        self.hold()  # until that one has been sent

    def leave(self) -> None:
        self._next.put_nowait(None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def notice_the_end() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            self.leave()

        listening = asyncio.create_task(notice_the_end())
        try:
            await send({"type": "http.response.start", "status": 200, "headers": HEADERS})
            while True:
                message = await self._next.get()
                if message is None:
                    break
                await send({"type": "http.response.body", "body": b"data: %b\n\n" % message.text, "more_body": True})
                self.release()
                if not self._subscriptions and self._next.empty():  # that was the error that ended it
                    break
            await send({"type": "http.response.body", "body": b""})
        finally:
            listening.cancel()
            self.end()


async def event_stream(gateway: Gateway, caller: Caller, target: str) -> EventStream:
    """Subscribes, once the gateway knows of any new board that a bare name in the URL may mean."""
    if has_guess(gateway.paths, target):
        with suppress(Unavailable):
            await gateway.catch_up()
    return EventStream(gateway, caller, target)
