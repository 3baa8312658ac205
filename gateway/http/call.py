"""One authorised request, as a handler sees it."""

from dataclasses import dataclass
from typing import TypeVar

from starlette.requests import Request

from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard, find_board
from boards.definitions.periods import now_ms
from boards.errors import Refusal
from boards.reports.admit import reporting_board
from boards.reports.bodies import parse
from boards.text import checked_text
from gateway.access import Caller
from gateway.core import Gateway
from gateway.views.paths import MAX_LIMIT, MAX_OFFSET, decoded, whole_number
from storage.ledger.audit import Paging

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
    def reporting_board(self) -> Board:
        return reporting_board(self.gateway.boards, self.board.name)

    @property
    def viewer(self) -> Caller:
        """The caller, or the holder of a token in the query."""
        token = self.gateway.paths.token(self.target)
        return self.gateway.keys.from_token(token) if token else self.caller

    @property
    def waits(self) -> bool:
        return self.flag("wait")

    async def leaderboard(self) -> Leaderboard:
        selector = self.gateway.paths.selector(self.request.path_params["leaderboard"])
        leaderboard, rankings = selector.at(now_ms()), self.gateway.live.mirror.rankings
        if selector.guessed and not (rankings and await rankings.with_results([leaderboard])):
            find_board(self.gateway.boards, leaderboard.period)  # raises: a mistyped board is no season
        return leaderboard

    def flag(self, name: str) -> bool:
        value = self.request.query_params.get(name, "false").lower()
        if value not in ("true", "false", "1", "0"):
            raise Refusal("invalid_request", f"{name} must be true or false")
        return value in ("true", "1")

    def query_text(self, name: str) -> str | None:
        value = self.request.query_params.get(name)
        return checked_text(value, name) if value else None

    def id(self, name: str) -> str:
        return checked_text(decoded(self.request.path_params[name]), name)

    def paging(self, limit: int = 100) -> Paging:
        query = self.request.query_params
        return Paging(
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
