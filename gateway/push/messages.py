"""The messages of the push protocol. The same types parse them and describe them in the AsyncAPI document."""

from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Raw, UnsetType
from websockets.frames import Frame, Opcode

from boards.errors import Refusal
from boards.reports.bodies import Id, to_json
from gateway.views.bodies import Problem, Status
from gateway.views.reader import Reading

MAX_MESSAGE_BYTES = 64 * 1024


class Subscribe(msgspec.Struct, tag="subscribe"):
    """Starts pushing a view. Subscribing to a path again replaces its subscription."""

    path: str
    players: Annotated[list[Id], Meta(description="For `friends`.")] | None = None


class Unsubscribe(msgspec.Struct, tag="unsubscribe"):
    path: str


class Auth(msgspec.Struct, tag="auth"):
    """A viewer token or a key, for present and later subscriptions."""

    token: str


class Update(msgspec.Struct, tag="update", gc=False):
    """A whole snapshot of a view. `data` is the body of its GET, or null for a player without a standing."""

    path: str
    leaderboard: str
    status: Status
    data: Any


class Error(msgspec.Struct, tag="error"):
    error: Problem
    path: str | UnsetType = UNSET


class Heartbeat(msgspec.Struct, tag="heartbeat"):
    """Follows 15 seconds of silence."""


ClientMessage = Subscribe | Unsubscribe | Auth
ServerMessage = Update | Error | Heartbeat


class Outgoing:
    """A message that is framed once, however many connections it goes to."""

    __slots__ = ("_frame", "text")

    def __init__(self, message: ServerMessage) -> None:
        self.text = to_json(message)
        self._frame = b""

    def frame(self) -> bytes:
        """For a WebSocket."""
        self._frame = self._frame or Frame(Opcode.TEXT, self.text).serialize(mask=False)
        return self._frame


def update(path: str, reading: Reading) -> Outgoing:
    return Outgoing(Update(path, reading.leaderboard, reading.status, Raw(reading.body or b"null")))


def error(refusal: Refusal, path: str | None = None) -> Outgoing:
    return Outgoing(Error(Problem(refusal.code, refusal.message), UNSET if path is None else path))


HEARTBEAT = Outgoing(Heartbeat())
