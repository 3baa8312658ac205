"""Named keys: adding, listing and revoking them. A key itself never comes here, only its hash."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from boards.definitions.periods import to_rfc3339
from boards.errors import Refusal
from boards.records import NamedKey
from boards.reports.admit import reporting_board
from boards.reports.bodies import Reasoned
from boards.text import quoted
from gateway.access import EVERY_BOARD, Role
from gateway.http.call import Call
from gateway.http.operations import Operation
from gateway.http.responses import Response, json_response
from storage.ledger.outbox import Draft, Premise

MAX_BOARDS = 1000  # of one key

KeyRole = Literal["reporter", "operator", "admin"]
ROLE_NAMES: dict[Role, KeyRole] = {"report": "reporter", "operator": "operator", "admin": "admin"}


class NewKey(Reasoned, kw_only=True):
    role: KeyRole
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$", max_length=64, description="Of the key, in hexadecimal.")]
    boards: Annotated[list[str], Meta(min_length=1, max_length=MAX_BOARDS)] | None = None


class KeyDescription(msgspec.Struct):
    name: str
    role: KeyRole
    boards: list[str]


class ListedKey(KeyDescription):
    created_at: str


async def describe_own(call: Call) -> Response:
    caller = call.caller
    return json_response(KeyDescription(caller.name or "", ROLE_NAMES[caller.role], sorted(caller.boards)))


async def list_keys(call: Call) -> Response:
    await call.gateway.catch_up()
    listed = []
    for key in call.gateway.keys.named():
        listed.append(ListedKey(key.name, key.role, list(key.boards), to_rfc3339(key.revision // 1000)))
    return json_response(listed)


async def add(operation: Operation) -> Draft:
    call, keys = operation.call, operation.call.gateway.keys
    name, body = call.id("name"), call.json(NewKey)
    await call.gateway.catch_up()
    digest, last = bytes.fromhex(body.sha256), keys.latest(name)
    if (last and last.digest) or keys.is_reserved(name):
        raise Refusal("conflict", f"there is a key called {quoted(name)}; revoke it first, or choose another name")
    if keys.has_known(digest):
        raise Refusal("conflict", "sha256 is that of a key which is or was in use; make a new one")
    key = NamedKey(operation.revision, name, body.role, _boards_of(call, body), digest)
    return _draft(operation, "add key", key, last)


async def revoke(operation: Operation) -> Draft:
    call, name = operation.call, operation.call.id("name")
    await call.gateway.catch_up()
    last = call.gateway.keys.latest(name)
    if last is None or last.digest is None:
        raise Refusal("not_found", f"there is no key called {quoted(name)}; `rankcast key list` lists them")
    return _draft(operation, "revoke key", NamedKey(operation.revision, name, last.role, last.boards, None), last)


def _boards_of(call: Call, body: NewKey) -> tuple[str, ...]:
    """A team board goes with the board that feeds it, so only that one can be named."""
    if body.boards is None or EVERY_BOARD in body.boards:
        return (EVERY_BOARD,)
    return tuple(sorted({reporting_board(call.gateway.boards, name).name for name in body.boards}))


def _draft(operation: Operation, action: str, key: NamedKey, last: NamedKey | None) -> Draft:
    premise = Premise(f"key {key.name}", last.revision if last else 0)
    return operation.draft([key], operation.audit(action, None, key.name), premise)
