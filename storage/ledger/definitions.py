"""Drafting changes to boards against what the ledger holds: who has results, and what new rules would do to them."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from boards.changes.redefining import BoardChange, Redefining, differing_keys
from boards.definitions.board import Board
from boards.definitions.catalog import Catalog, definition_of
from boards.definitions.parsing import Keys, decode_keys, encode_keys
from boards.errors import Refusal
from boards.records import Adjustment, Audit, Freeze, Record, Redefinition, Result
from boards.scoring.refold import History, meant_for, refold
from boards.scoring.tally import Tally
from storage.ledger.outbox import Draft, Premise
from storage.ledger.postgres import SNAPSHOT, transaction
from storage.ledger.queries import SQL, Connection
from storage.ledger.reading import Ledger, RulingsFollower

ACTIONS = {
    "made": "make board",
    "changed": "change board",
    "hidden": "hide board",
    "shown": "show board",
    "deleted": "delete board",
}


class Terms(NamedTuple):
    """What a change to boards may do, and what it is to be audited with."""

    audit: Audit  # with the revision, the time, the reason and who makes it
    max_boards: int
    shards: int  # that the rankings are on
    rebuild: bool = False  # it may rank boards again that have results
    set_aside: bool = False  # even where results would then not count
    is_ledger_behind: bool = False  # so that a board may have results that the ledger lacks


class NeedsConsent(Refusal):
    """A change would do something that must be asked for by name."""

    def __init__(self, problem: str, option: str) -> None:
        super().__init__("conflict", f"{problem}; send this again with ?{option}=true to go ahead")
        self.problem = problem
        self.option = option


class AppliedFile(NamedTuple):
    """`rankcast.toml` as it was when it was applied."""

    revision: int
    place: str  # its host and path
    boards: Mapping[str, Keys]


class BoardsDraft(NamedTuple):
    draft: Draft
    changes: list[BoardChange]


class Definitions(Ledger):
    async def last_applied_file(self) -> AppliedFile | None:
        for revision, place, boards in await self._rows("last_applied_file"):
            return AppliedFile(revision, place, decode_keys(boards))
        return None

    async def was_applied(self, boards: Mapping[str, Keys]) -> bool:
        return bool(await self._value("was_applied", encode_keys(boards).decode()))

    async def undefined_boards(self) -> dict[str, Keys]:
        """The ranking rules of the boards that had results before definitions were stored."""
        return {name: msgspec.json.decode(rules) for name, rules in await self._rows("undefined_boards")}

    async def draft_file(self, catalog: Catalog, boards: Mapping[str, Keys], place: str, terms: Terms) -> BoardsDraft:
        """What has changed in a file since one was last applied."""
        last, revision, text = await self.last_applied_file(), terms.audit.revision, encode_keys(boards).decode()
        if last and list(last.boards.items()) == list(decode_keys(text).items()):
            return BoardsDraft(Draft(last.revision, []), [])
        redefining = Redefining(catalog, revision)
        redefining.apply_file(decode_keys(text), last.boards if last else {})
        draft, changes = await self.draft(catalog, redefining, terms)

        async def keep(connection: Connection) -> None:
            await connection.execute(SQL["add_applied_file"], revision, place, text)

        premises = [*draft.premises, Premise("file", last.revision if last else 0)]
        return BoardsDraft(Draft(revision, draft.records, premises, keep), changes)

    async def draft(self, catalog: Catalog, redefining: Redefining, terms: Terms) -> BoardsDraft:
        """The records that make these changes, once they are within the terms."""
        revision, changes = terms.audit.revision, redefining.changes(terms.max_boards)
        with_results = await self.boards_with_results([change.new.key for change in changes])
        undefined = await self.undefined_boards() if any(change.old is None for change in changes) else {}
        records: list[Record] = []
        premises = []
        for line, change in enumerate(changes):
            require_shardable(change.new, terms.shards)
            board = await self._checked(catalog, change, change.new.key in with_results, undefined, terms)
            records.append(definition_of(board))
            if board.status == "deleted" and not board.teams_of:
                records.append(Freeze(revision, (board.key,), False))
            if board.ranking == revision or board.status == "deleted" or _joins_a_stored_board(catalog, change):
                records.append(Redefinition(revision, board.key))
            if change.is_news and catalog.revision:  # the boards that an installation starts with are no change
                records.append(replace(terms.audit, action=ACTIONS[change.action], board=board.key, line=line))
            known = catalog.latest(board.name)
            premises.append(Premise(f"board {board.name}", known.revision if known else 0))
        return BoardsDraft(Draft(revision if changes else catalog.revision, records, premises), changes)

    async def _checked(
        self, catalog: Catalog, change: BoardChange, has_results: bool, undefined: dict[str, Keys], terms: Terms
    ) -> Board:
        """The board as it is to be stored, once it is known whether it has results to rank."""
        old, new = change
        if not has_results:
            if terms.is_ledger_behind:
                return new
            return replace(new, first_ranking=new.ranking, delay_changed=old.delay_changed if old else 0)
        rules = change.changed_rules
        if old is None:  # it adopts the results that an earlier Rankcast kept under its name
            earlier_rules = undefined.get(new.key)
            rules = differing_keys(earlier_rules, new.ranking_rules) if earlier_rules else []
            if rules or not earlier_rules or catalog.revision:
                new = replace(new, ranking=terms.audit.revision)
        if old and "teams_of" in rules:
            raise Refusal("conflict", f"boards.{new.name}.teams_of: it has results; delete the board, and make it anew")
        if rules and not terms.rebuild:
            problem = f"boards.{new.name}: its results were ranked under other rules ({', '.join(rules)})"
            raise NeedsConsent(problem, "rebuild")
        lost = await self._count_set_aside(old, new) if rules and not terms.set_aside else 0
        if lost:
            results = "1 result" if lost == 1 else f"{lost:,} results"
            raise NeedsConsent(f"boards.{new.name}: the new rules would set {results} aside", "set_aside")
        return new

    async def _count_set_aside(self, old: Board | None, new: Board) -> int:
        """How many results and adjustments fit the old rules and not the new. It folds the board's whole history."""
        count, follower = 0, RulingsFollower()
        async with transaction(self.connection, SNAPSHOT):
            await follower.move_to(self, await self.positions())
            async for players in self.players_of_board(new.key):
                for player_id, history in (await self.histories(players)).items():
                    misfits = _misfits(new, follower, player_id, history)
                    count += len(misfits - _misfits(old, follower, player_id, history) if old and misfits else misfits)
        return count


def require_shardable(board: Board, shards: int) -> None:
    if shards > 1 and board.ties == "dense" and not board.is_tournament and board.status != "deleted":
        problem = f"dense ranks cannot be added up over {shards} shards"
        raise Refusal(
            "invalid_field", f'boards.{board.name}.ties: {problem}; use ties = "shared", or RANKCAST_SHARDS=1'
        )


def _joins_a_stored_board(catalog: Catalog, change: BoardChange) -> bool:
    """A team board that comes later needs final tables for the periods that are closed already."""
    return change.old is None and change.new.source != change.new.key and change.new.source in catalog.stored


def _misfits(board: Board, follower: RulingsFollower, player_id: str, history: History) -> set[int]:
    """The identities of a player's records that a board's rules set aside, or leave without a period."""
    boards, tally = {board.key: board}, Tally()
    refold(boards, follower.of(player_id), history, tally)
    misfits = {id(set_aside.record) for set_aside in tally.set_aside}
    for _, entry in history:
        is_own = isinstance(entry, Result | Adjustment) and entry.board == board.key
        if is_own and len(meant_for(boards, entry)) < len(board.windows):
            misfits.add(id(entry))
    return misfits
