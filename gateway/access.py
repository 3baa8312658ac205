"""Keys and viewer tokens: who a caller is, and how much of a board they may see."""

import base64
import hashlib
import math
import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

import jwt
import msgspec
from jwt.types import Options

from boards.definitions.board import Board
from boards.errors import ConfigError, Refusal
from boards.records import NamedKey
from boards.text import quoted

Role = Literal["public", "metrics", "report", "operator", "admin"]
# The audience waits out a delay and a freeze, a `live` token only a freeze, and an operator neither.
Visibility = Literal["audience", "live", "admin"]

INCLUDED_ROLES: dict[Role, tuple[Role, ...]] = {
    "public": (),
    "metrics": ("metrics",),
    "report": ("report",),
    "operator": ("report", "operator"),
    "admin": ("metrics", "report", "operator", "admin"),
}
KEYS_FOR: dict[Role, str] = {
    "metrics": "the metrics key or the admin key",
    "report": "the report key",
    "operator": "an operator key or the admin key",
    "admin": "the admin key",
}
EVERY_BOARD = "*"
MIN_SECRET_BYTES = 32
MAX_CREDENTIAL_BYTES = 8192
CLOCK_SKEW_S = 60  # how far the clock of whoever signs a token may be ahead
# Expiry is checked where a token is needed. The other claims are for whoever else reads the token.
UNCHECKED_CLAIMS: Options = {"verify_exp": False, "verify_aud": False, "verify_sub": False, "verify_jti": False}


class Caller(msgspec.Struct, frozen=True):
    """What one key or token allows."""

    role: Role = "public"
    boards: frozenset[str] = frozenset()  # each covers its team boards
    live: bool = False
    expires_at: float = math.inf
    name: str | None = None  # of a key, which the audit trail gives as `by`
    revision: int = 0  # at which a named key was added

    @property
    def has_every_board(self) -> bool:
        return EVERY_BOARD in self.boards

    def require(self, role: Role) -> None:
        """Refuses unless this caller may use a route that needs `role`."""
        if role == "public":
            return
        self._require_unexpired()
        if role in INCLUDED_ROLES[self.role]:
            return
        code = "unauthorized" if self is ANYONE or role == "metrics" else "forbidden"
        raise Refusal(code, f"this needs {KEYS_FOR[role]}, sent as `Authorization: Bearer KEY`")

    def require_board(self, name: str) -> None:
        """Refuses a key that is for other boards. For a team board, give the name of the board that feeds it."""
        if not self.has_every_board and name not in self.boards:
            raise Refusal("forbidden", f"{self._limits()}, not for {quoted(name)}")

    def require_every_board(self) -> None:
        """Refuses a key that is for some boards, from what would reach them all."""
        if not self.has_every_board:
            raise Refusal("forbidden", f"{self._limits()}, and this needs a key for every board")

    def covers(self, board: Board) -> bool:
        return not self.boards.isdisjoint((EVERY_BOARD, board.name, board.teams_of))

    def operates(self, board: Board) -> bool:
        """Whether this caller runs the board, and so sees through its delay and its freezes."""
        return self.role in ("operator", "admin") and self.covers(board)

    def may_read(self, board: Board) -> bool:
        return not board.private or (self.role != "report" and self.covers(board))

    def may_know_rules(self, board: Board) -> bool:
        """A game server needs the rules of a private board too, but not what has happened on it."""
        return not board.private or self.covers(board)

    def visibility(self, board: Board) -> Visibility:
        """How much of a board this caller sees.

        A token that has expired is refused exactly where it would have shown more than anyone may see. So it never
        blanks a public table, and never lets a delayed table pass for the live one.
        """
        if self is ANYONE and not board.private:
            return "audience"
        if self.operates(board):
            self._require_unexpired()
            return "admin"
        skips_delay = self.live and board.delay > 0 and self.covers(board)
        if skips_delay or board.private:
            self._require_unexpired()
        if not self.may_read(board):
            code = "unauthorized" if self is ANYONE else "forbidden"
            raise Refusal(code, f"board {board.name} is private; send a viewer token that names it")
        return "live" if skips_delay else "audience"

    def _require_unexpired(self) -> None:
        if self.expires_at <= time.time():
            cause = "the key has been revoked" if self.name else "the token has expired"
            raise Refusal("unauthorized", f"{cause}; get a new one")

    def _limits(self) -> str:
        return f"key {quoted(self.name or '')} is only for {', '.join(sorted(self.boards))}"


ANYONE = Caller()


class UnknownKey(Refusal):
    """A credential is no token, and no key that this gateway has heard of yet."""

    def __init__(self) -> None:
        super().__init__("unauthorized", "the key or token is not valid here")


class Keys:
    """Tells who sent a key or a token.

    Each argument may hold several values, comma-separated, so that one can be rotated without a gap. Named keys come
    from the catalog, through `learn`.
    """

    def __init__(self, report: str, admin: str, token_secret: str, metrics: str = "") -> None:
        # Looked up by digest, so that the time taken says nothing about a key.
        self._callers: dict[bytes, Caller] = {}
        self._named: dict[str, NamedKey] = {}  # the latest record of each name
        self._revoked: set[bytes] = set()
        everywhere = frozenset([EVERY_BOARD])
        self._add(report, Caller("report", everywhere, name="report key"))
        self._add(admin, Caller("admin", everywhere, name="admin key"))
        self._add(metrics, Caller("metrics", name="metrics key"))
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
        """The holder of a key or a token."""
        digest = _digest(credential)
        caller = self._callers.get(digest)
        if caller:
            return caller
        if digest in self._revoked:
            raise Refusal("unauthorized", "the key has been revoked; get a new one")
        if credential.count(".") != 2:
            raise UnknownKey
        return self.from_token(credential)

    def from_token(self, token: str) -> Caller:
        """The holder of a token, even one that has expired. It takes no key: a URL is no place for one."""
        return self._verified(token[:MAX_CREDENTIAL_BYTES])

    def learn(self, records: Iterable[NamedKey]) -> None:
        """Takes in named keys and their revocations, in any order and any number of times."""
        for record in records:
            known = self._named.get(record.name)
            if known and known.revision >= record.revision:
                if record.digest and record.digest != known.digest:
                    self._revoked.add(record.digest)
                continue
            self._named[record.name] = record
            if known and known.digest:
                self._revoked.add(known.digest)
                if self._callers.get(known.digest) == _caller_of(known):
                    del self._callers[known.digest]
            if record.digest:
                self._callers.setdefault(record.digest, _caller_of(record))

    def named(self) -> list[NamedKey]:
        """The named keys that work, by name."""
        return [key for _, key in sorted(self._named.items()) if key.digest]

    def latest(self, name: str) -> NamedKey | None:
        """The last key of this name, or its revocation."""
        return self._named.get(name)

    def is_reserved(self, name: str) -> bool:
        return name in ("report key", "admin key", "metrics key")

    def has_known(self, digest: bytes) -> bool:
        return digest in self._callers or digest in self._revoked

    def is_revoked(self, caller: Caller) -> bool:
        """Whether a caller's named key has been revoked since they were identified."""
        return caller.revision > 0 and self._named[caller.name or ""].revision != caller.revision

    def _add(self, keys: str, caller: Caller) -> None:
        for key in _listed(keys):
            holder = self._callers.setdefault(_digest(key), caller)
            if holder is not caller:
                raise ConfigError(
                    f"RANKCAST_{holder.role.upper()}_KEY and RANKCAST_{caller.role.upper()}_KEY must differ"
                )

    def _verify(self, token: str) -> Caller:
        for secret in self._secrets:
            try:
                payload = jwt.decode(token, secret, ["HS256"], UNCHECKED_CLAIMS, leeway=CLOCK_SKEW_S)
                claims = msgspec.convert(payload, _Claims)
            except jwt.ImmatureSignatureError:
                problem = "the token's `iat` or `nbf` is over a minute ahead; check the clock of whoever signed it"
                raise Refusal("unauthorized", problem) from None
            except msgspec.ValidationError as error:
                raise Refusal("unauthorized", f"the token's claims are wrong: {error}") from None
            except jwt.InvalidTokenError:
                continue
            return Caller("public", claims.boards, claims.live, claims.exp)
        raise Refusal("unauthorized", "the key or token is not valid here")


class _Claims(msgspec.Struct):
    exp: Annotated[float, msgspec.Meta(ge=0)]  # which rules out NaN, a time that never comes
    boards: frozenset[str]
    live: bool = False


def sign_token(secret: str, boards: Sequence[str], live: bool, expires_at: float) -> str:
    """Makes a viewer token with the first of the comma-separated secrets."""
    claims: dict[str, Any] = {"exp": math.ceil(expires_at), "boards": list(boards)}
    if live:
        claims["live"] = True
    return jwt.encode(claims, _secrets(secret)[0], "HS256")


def signing_key(secret: str, algorithm: str = "HS256") -> jwt.PyJWK:
    """A secret in the form that PyJWT takes, which binds it to one algorithm."""
    return jwt.PyJWK({"kty": "oct", "k": base64.urlsafe_b64encode(secret.encode()).decode()}, algorithm)


def _caller_of(key: NamedKey) -> Caller:
    role: Role = "report" if key.role == "reporter" else key.role
    return Caller(role, frozenset(key.boards), name=key.name, revision=key.revision)


def _listed(values: str) -> list[str]:
    return [value for value in map(str.strip, values.split(",")) if value]


def _secrets(values: str) -> list[jwt.PyJWK]:
    secrets = _listed(values)
    if not secrets or any(len(secret.encode()) < MIN_SECRET_BYTES for secret in secrets):
        raise ConfigError(f"RANKCAST_TOKEN_SECRET must be at least {MIN_SECRET_BYTES} characters")
    return [signing_key(secret) for secret in secrets]


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
