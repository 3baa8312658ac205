"""Keys and viewer tokens: who a caller is, and how much of a board they may see."""

import hashlib
import math
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import jwt
import msgspec

from boards.definitions.board import Board
from boards.errors import ConfigError, Refusal

Role = Literal["public", "report", "admin"]
# The audience waits out a delay and a freeze, a `live` token only a freeze, and the admin key neither.
Visibility = Literal["audience", "live", "admin"]

EVERY_BOARD = "*"
MIN_SECRET_BYTES = 32
MAX_CREDENTIAL_BYTES = 8192


class Caller(msgspec.Struct, frozen=True):
    role: Role = "public"
    boards: frozenset[str] = frozenset()
    live: bool = False
    exp: float = math.inf

    def require(self, role: Role) -> None:
        if role != "public" and self.role not in (role, "admin"):
            code = "unauthorized" if self is ANYONE else "forbidden"
            raise Refusal(code, f"this needs the {role} key, sent as `Authorization: Bearer KEY`")

    def may_read(self, board: Board) -> bool:
        return not board.private or self._names(board)

    def visibility(self, board: Board) -> Visibility:
        if self.role == "admin":
            return "admin"
        if not self.may_read(board):
            code = "unauthorized" if self is ANYONE else "forbidden"
            raise Refusal(code, f"board {board.name} is private; send a viewer token that names it")
        return "live" if self.live and board.delay and self._names(board) else "audience"

    def _names(self, board: Board) -> bool:
        return not self.boards.isdisjoint((EVERY_BOARD, board.name, board.teams_of))


ANYONE = Caller()


class _Claims(msgspec.Struct):
    exp: float
    boards: frozenset[str]
    live: bool = False


def sign_token(secret: str, boards: Sequence[str], live: bool, expires_at: float) -> str:
    claims = {"exp": math.ceil(expires_at), "boards": list(boards)} | ({"live": True} if live else {})
    return jwt.encode(claims, _secrets(secret)[0], "HS256")


class Keys:
    """Each argument may hold several values, comma-separated, so that one can be rotated without a gap."""

    def __init__(self, report: str, admin: str, token_secret: str) -> None:
        reporter, operator = Caller("report"), Caller("admin", frozenset([EVERY_BOARD]))
        if set(_listed(report)) & set(_listed(admin)):
            raise ConfigError("RANKCAST_REPORT_KEY and RANKCAST_ADMIN_KEY must differ")
        # Looked up by digest, so that the time taken says nothing about a key.
        self._callers = {_digest(key): reporter for key in _listed(report)}
        self._callers |= {_digest(key): operator for key in _listed(admin)}
        self._secrets = _secrets(token_secret) if token_secret else []
        self._verified = lru_cache(maxsize=4096)(self._verify)

    def from_header(self, authorization: str | None) -> Caller:
        if authorization is None:
            return ANYONE
        scheme, _, credential = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal("unauthorized", "write the header as `Authorization: Bearer KEY`")
        return self.identify(credential.strip())

    def identify(self, credential: str) -> Caller:
        return self._callers.get(_digest(credential)) or self.from_token(credential)

    def from_token(self, token: str) -> Caller:
        """Takes no key: a URL is no place for one."""
        caller = self._verified(token[:MAX_CREDENTIAL_BYTES])
        if caller.exp <= time.time():
            raise expired()
        return caller

    def _verify(self, token: str) -> Caller:
        for secret in self._secrets:
            try:
                claims = msgspec.convert(jwt.decode(token, secret, ["HS256"]), _Claims)
            except jwt.ExpiredSignatureError:
                raise expired() from None
            except msgspec.ValidationError as error:
                raise Refusal("unauthorized", f"the token's claims are wrong: {error}") from None
            except jwt.InvalidTokenError:
                continue
            return Caller("public", claims.boards, claims.live, claims.exp)
        raise Refusal("unauthorized", "the key or token is not valid here")


def expired() -> Refusal:
    return Refusal("unauthorized", "the token has expired; get a new one")


def _listed(values: str) -> list[str]:
    return [value for value in map(str.strip, values.split(",")) if value]


def _secrets(values: str) -> list[str]:
    secrets = _listed(values)
    if not secrets or any(len(secret.encode()) < MIN_SECRET_BYTES for secret in secrets):
        raise ConfigError(f"RANKCAST_TOKEN_SECRET must be at least {MIN_SECRET_BYTES} characters")
    return secrets


def _digest(key: str) -> bytes:
    return hashlib.blake2s(key.encode(errors="replace")).digest()
