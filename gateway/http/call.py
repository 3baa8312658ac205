"""One authorised request, as a handler sees it."""

from dataclasses import dataclass
from typing import TypeVar

from starlette.requests import Request

from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard, find_board
from boards.definitions.periods import now_ms
from boards.errors import Refusal
from boards.reports.bodies import parse
from boards.text import checked_text
from gateway.access import Caller
from gateway.core import Gateway
from gateway.views.paths import MAX_LIMIT, MAX_OFFSET, decoded, whole_number

T = TypeVar("T")


@dataclass
class Call:
    gateway: Gateway
    request: Request
    caller: Caller
    body: bytes

    @property
    def target(self) -> str:
        """The path and query as they were sent."""
        path, query = self.request.scope["path"], self.request.scope["query_string"].decode("latin-1")
        return f"{path}?{query}" if query else str(path)

    @property
    def board(self) -> Board:
        return find_board(self.gateway.boards, decoded(self.request.path_params["board"]))

    @property
    def leaderboard(self) -> Leaderboard:
        selector = self.gateway.paths.selector(self.request.path_params["leaderboard"])
        leaderboard = selector.at(now_ms())
        if selector.guessed and leaderboard.name not in self.gateway.live.mirror.leaderboards():
            find_board(self.gateway.boards, leaderboard.period)  # raises: a mistyped board is no season
        return leaderboard

    @property
    def waits(self) -> bool:
        wait = self.request.query_params.get("wait", "false").lower()
        if wait not in ("true", "false", "1", "0"):
            raise Refusal("invalid_request", "wait must be true or false")
        return wait in ("true", "1")

    def id(self, name: str) -> str:
        return checked_text(decoded(self.request.path_params[name]), name)

    def paging(self, limit: int = 100) -> tuple[int, int]:
        query = self.request.query_params
        return (
            whole_number("limit", query.get("limit", str(limit)), 1, MAX_LIMIT),
            whole_number("offset", query.get("offset", "0"), 0, MAX_OFFSET),
        )

    def json(self, shape: type[T]) -> T:
        """Whatever the content type says, since `curl -d` calls JSON a form. No body is an empty object."""
        return parse(self.body or b"{}", shape)


async def read_body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    too_large = int(request.headers.get("content-length", 0)) > max_bytes
    if not too_large:
        async for chunk in request.stream():
            body += chunk
            if too_large := len(body) > max_bytes:
                break
    if too_large:
        raise Refusal("too_large", f"the body takes up to {max_bytes >> 20} MiB; send it in parts")
    return bytes(body)
