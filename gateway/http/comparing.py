"""A dry run of a report: how it differs from what counts."""

from collections import defaultdict

import msgspec
from msgspec import UNSET, UnsetType

from boards.changes.repeats import difference
from boards.definitions.board import Board
from boards.definitions.periods import now_ms
from boards.records import Result
from boards.reports.admit import admit
from boards.reports.bodies import parse_report
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.http.scope import require_matches
from gateway.http.trail_bodies import ListedResult, listed_result, periods_of
from storage.ledger.audit import AuditTrail
from storage.ledger.reading import identity_of


class Difference(msgspec.Struct):
    match_id: str
    player_id: str
    message: str
    counted: ListedResult | UnsetType = UNSET


class Comparison(msgspec.Struct):
    differences: list[Difference]
    unseen: list[str]  # the matches with a result that is new
    counted: dict[str, int]  # by match: how many results count
    periods: dict[str, list[str]]  # by match, for those that are known


async def compare(call: Call) -> Response:
    boards, by_board = call.gateway.catalog.stored, defaultdict(list)
    matches = parse_report(call.body)
    require_matches(call, matches)
    for result in admit(call.gateway.boards, matches, now_ms()):
        if not result.scorer:
            by_board[boards[result.board]].append(result)
    comparison = Comparison([], [], {}, {})
    async with call.gateway.ledger() as ledger:
        for board, results in by_board.items():
            await _compare_on(call, ledger, board, results, comparison)
    comparison.unseen = list(dict.fromkeys(comparison.unseen))
    return json_response(comparison)


async def _compare_on(call: Call, ledger: AuditTrail, board: Board, results: list[Result], into: Comparison) -> None:
    """What a delay or a freeze hides from the caller is told as unseen, so that no guess at it is confirmed."""
    is_operator = call.caller.operates(board)
    hidden_from = float("inf") if is_operator else await _hidden_from(ledger, board)
    match_ids = dict.fromkeys(result.match_id for result in results)
    voids = await ledger.voids(((board.key, match_id) for match_id in match_ids), before_revision=hidden_from * 1000)
    shown = set()
    for match_id, revisions in (await ledger.match_revisions(board.key, match_ids)).items():
        into.counted.setdefault(match_id, 0)
        if all(revision.last_received_at < hidden_from for revision in revisions):
            shown.add(match_id)
            for revision in revisions:
                if revision.sample:
                    into.periods[match_id] = periods_of(board, [revision.sample])
                if revision.revision == voids.revision_of(board.key, match_id):
                    into.counted[match_id] = revision.size
    for result in results:
        result.revision = voids.revision_of(board.key, result.match_id)
    firsts = await ledger.first_results(list(map(identity_of, results)))
    for index, result in enumerate(results):
        if result.match_id not in shown or (index not in firsts and not result.revision):
            into.unseen.append(result.match_id)
        elif index not in firsts:
            message = "an operator has voided the match, or replaced it without this player"
            into.differences.append(Difference(result.match_id, result.player_id, message))
        else:
            first = firsts[index]
            differs = first and difference(board, first, result)
            if first and differs:
                counted = listed_result(first, "counted", board) if is_operator else UNSET
                into.differences.append(Difference(result.match_id, result.player_id, differs, counted))


async def _hidden_from(ledger: AuditTrail, board: Board) -> float:
    """The time from which the audience has not seen what was received."""
    delayed_from = now_ms() - board.delay * 1000 if board.delay else float("inf")
    return min(delayed_from, await ledger.frozen_since(board, seen_by=delayed_from))
