"""Making, changing and deleting boards while serving."""

from collections.abc import Awaitable, Callable
from typing import Any, get_type_hints

import msgspec
from msgspec import UNSET, UnsetType

from boards.changes.redefining import BoardChange, Redefining
from boards.definitions.board import Rules
from boards.definitions.parsing import Keys, decode_keys, parse_boards
from boards.errors import ConfigError, Refusal
from boards.reports.bodies import Reasoned, parse
from gateway.http.call import Call
from gateway.http.operations import Changed, Operation, perform
from gateway.http.responses import Response, json_response
from gateway.views.bodies import Number
from gateway.views.paths import decoded
from storage.ledger.definitions import BoardsDraft, Definitions, Terms
from storage.ledger.outbox import Draft

_AMOUNTS = dict.fromkeys(("min_points", "max_points", "max_total", "review_above"), Number)
# Only to describe the body: it is checked as `rankcast.toml` is.
BoardKeys: Any = msgspec.defstruct(
    "BoardKeys",
    [(key, _AMOUNTS.get(key, hint | UnsetType), UNSET) for key, hint in get_type_hints(Rules).items() if key[0] != "_"],
    bases=(Reasoned,),
    kw_only=True,
)

BoardsDrafter = Callable[[Definitions, Terms], Awaitable[BoardsDraft]]


class AppliedChange(msgspec.Struct):
    board: str
    action: str
    keys: list[str]


class Applied(msgspec.Struct):
    changes: list[AppliedChange]


async def put_board(call: Call) -> Response:
    name, (keys, reason) = decoded(call.request.path_params["board"]), _keys_of(call)
    given = {key: value for key, value in keys.items() if value is not None}
    return await _change_board(call, reason, lambda redefining: redefining.define(name, given))


async def patch_board(call: Call) -> Response:
    """A key that is null goes back to its default."""
    keys, reason = _keys_of(call)
    if keys.keys() != {"season"}:
        call.caller.require("admin")

    def patch(redefining: Redefining) -> None:
        board = call.board
        patched = decode_keys(board.given) | keys
        redefining.define(board.name, {key: value for key, value in patched.items() if value is not None})

    return await _change_board(call, reason, patch)


async def delete_board(call: Call) -> Response:
    def delete(redefining: Redefining) -> None:
        """A board that has left the file can be deleted too."""
        redefining.delete(redefining.current(decoded(call.request.path_params["board"])) or call.board)

    return await _change_board(call, call.json(Reasoned).reason, delete)


async def apply_file(call: Call) -> Response:
    """Takes the `boards` table of a file, and does what a start with that file would."""
    boards = _object_of(call)

    async def draft(definitions: Definitions, terms: Terms) -> BoardsDraft:
        parse_boards(boards)
        return await definitions.draft_file(call.gateway.catalog, boards, "", terms)

    _, is_late, changes = await _redefine(call, None, draft)
    told = [change for change in changes if change.is_news]
    applied = Applied([AppliedChange(change.new.name, change.action, change.changed_keys) for change in told])
    return json_response(applied, 202 if is_late else 200)


async def _change_board(call: Call, reason: str | None, edit: Callable[[Redefining], None]) -> Response:
    async def draft(definitions: Definitions, terms: Terms) -> BoardsDraft:
        redefining = Redefining(call.gateway.catalog, terms.audit.revision)
        edit(redefining)
        return await definitions.draft(call.gateway.catalog, redefining, terms)

    revision, is_late, changes = await _redefine(call, reason, draft)
    is_made = any(change.old is None for change in changes)
    return json_response(Changed(revision), 202 if is_late else 201 if is_made else 200)


async def _redefine(call: Call, reason: str | None, drafter: BoardsDrafter) -> tuple[int, bool, list[BoardChange]]:
    gateway, rebuild, set_aside = call.gateway, call.flag("rebuild"), call.flag("set_aside")
    changes: list[BoardChange] = []

    async def draft_with(definitions: Definitions, operation: Operation) -> Draft:
        rankings = gateway.live.mirror.rankings
        shards = rankings.shard_count if rankings else 1
        terms = Terms(operation.audit("", None, None), gateway.settings.max_boards, shards, rebuild, set_aside)
        try:
            draft, changes[:] = await drafter(definitions, terms)
        except ConfigError as error:
            raise Refusal("invalid_field", str(error)) from None
        return draft

    async def draft(operation: Operation) -> Draft:
        """Only a change that depends on whether a board has results waits for the ledger."""
        await gateway.catch_up()
        async with gateway.postgres.connection() as connection:
            first = await draft_with(Definitions(connection), operation)
        if not any(change.depends_on_results for change in changes):
            return first
        async with gateway.ledger() as ledger:
            return await draft_with(Definitions(ledger.connection), operation)

    revision, is_late = await perform(call, draft, reason)
    return revision, is_late, changes


def _object_of(call: Call) -> Keys:
    parse(call.body or b"{}", dict[str, msgspec.Raw])  # refuses what is not a JSON object
    try:
        return decode_keys(call.body.decode("utf-8-sig") or "{}")
    except (msgspec.DecodeError, ArithmeticError, RecursionError, ValueError):
        raise Refusal(
            "invalid_field", "a value of the definition is out of range; give plain numbers and text"
        ) from None


def _keys_of(call: Call) -> tuple[Keys, str | None]:
    """The keys in a body, and the reason that may stand among them."""
    keys = _object_of(call)
    reason = keys.pop("reason", None)
    if not isinstance(reason, str | None):
        raise Refusal("invalid_field", "reason must be text")
    return keys, reason
