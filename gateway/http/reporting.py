"""Reports and profiles, from game servers."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import UNSET, UnsetType

from boards.definitions.board import Board, StoredBoards
from boards.definitions.leaderboards import Leaderboard, calendar_of, find_board, is_between_periods
from boards.definitions.periods import now_ms
from boards.errors import Unavailable
from boards.records import RECEIPT_INDEX_BITS, Record, Result
from boards.reports.admit import admit, admit_profile
from boards.reports.bodies import ProfileUpdate, parse_report
from gateway.core import WAIT_S, Gateway
from gateway.http.call import Call
from gateway.http.provisional import superseded_reasons
from gateway.http.responses import Response, json_response
from gateway.http.scope import require_matches
from gateway.http.tournament_limits import require_tournament_room
from gateway.views.bodies import Row
from gateway.views.changes import RECEIPTS, next_tick
from gateway.views.paths import Selector, View
from storage.rankings.reading import Rankings
from storage.rankings.room import is_full, require_room

ROWS_PER_READ = 200
REQUEST_BITS = 42

Reason = Literal["repeat", "held", "voided", "replaced", "closed", "overflow"]


class NotCounted(msgspec.Struct):
    """A result that adds nothing to a leaderboard that it was meant for."""

    match_id: str
    player_id: str
    reason: Reason


class Accepted(msgspec.Struct):
    accepted: int
    standings: list[Row] | UnsetType = UNSET
    not_counted: list[NotCounted] | UnsetType = UNSET


async def report(call: Call) -> Response:
    gateway = call.gateway
    if gateway.overload.shedding:
        raise Unavailable("reports are arriving faster than they can be ranked; send this one again")
    waits, matches, boards = call.waits, parse_report(call.body), gateway.catalog.stored
    require_matches(call, matches)
    results = admit(gateway.boards, matches, now_ms(), gateway.live.mirror.closed)
    has_tournament = any(find_board(gateway.boards, name).is_tournament for name in {match.board for match in matches})
    rankings, limit = gateway.live.mirror.rankings, gateway.settings.max_leaderboards
    if rankings and is_full(rankings, limit):
        await require_room(rankings, boards, results, limit)
    if has_tournament:
        await require_tournament_room(gateway, results)
    answer = Accepted(sum(len(match.results) for match in matches))
    if waits:
        is_ranked = await _log_and_wait(call, boards, results, answer)
    else:
        await gateway.append(results)
        is_ranked = False
    gateway.metrics.counts["results_accepted"] += answer.accepted
    if not is_ranked:
        answer.not_counted = _foreseen(boards, results, gateway.live.mirror.closed) or UNSET
    return json_response(answer, 200 if is_ranked else 202)


async def put_profile(call: Call) -> Response:
    change = admit_profile(call.id("player_id"), call.json(ProfileUpdate))
    if not call.waits:
        await call.gateway.append([change])
        return json_response(Accepted(1), 202)
    return json_response(Accepted(1), 200 if await _append_until_ranked(call.gateway, [change], False) else 202)


async def _append_until_ranked(gateway: Gateway, records: Sequence[Record], settled: bool) -> Rankings | None:
    """Logs records, and returns the rankings that have applied them, if that is known in time."""
    mirror = gateway.live.mirror
    applied_before = dict(mirror.positions)
    positions = await gateway.append(records)
    # In a log that has gone back, new records lie before what the lane has already read.
    if any(position <= applied_before.get(partition, 0) for partition, position in positions.items()):
        return None
    if not await gateway.live.reach(positions, WAIT_S, settled):
        return None
    # A lane that has taken the records from the ledger does not know why one did not count.
    loaded = mirror.rankings.generation.layout.loaded if mirror.rankings else positions
    if any(position <= loaded[partition] for partition, position in positions.items()):
        return None
    return mirror.rankings


async def _log_and_wait(call: Call, boards: StoredBoards, results: list[Result], answer: Accepted) -> bool:
    """Logs results, and fills in the answer once they are ranked. False if that is not known in time."""
    gateway, request = call.gateway, 1 + secrets.randbits(REQUEST_BITS)
    for index, result in enumerate(results):
        result.receipt = request << RECEIPT_INDEX_BITS | index
    named = [boards[key] for key in {result.board for result in results} if key in boards]
    # An operator sees through a freeze in the ledger, so then that must have the results too.
    in_ledger = any(board.source in gateway.live.mirror.facts.frozen and call.caller.operates(board) for board in named)
    sent_at = next_tick()
    rankings = await _append_until_ranked(gateway, results, settled=in_ledger)
    if rankings is None or any(gateway.live.mirror.facts.served_ranking(board) != board.ranking for board in named):
        return False
    try:
        may_have_reasons = gateway.live.changes.last_change([RECEIPTS]) > sent_at
        reasons = await rankings.reasons(request) if may_have_reasons else {}
        if any(board.is_tournament for board in named):
            reasons = await superseded_reasons(gateway, results) | reasons
        if "return=minimal" not in call.request.headers.get("prefer", ""):
            answer.standings = await _standings(call, boards, results)
    except Unavailable:
        return False
    answer.not_counted = _reported(results, reasons) or UNSET
    return True


def _reported(results: list[Result], reasons: dict[int, str]) -> list[NotCounted]:
    """What the apply workers found. A team's result follows its player's, and adds only an overflow of its own."""
    listed: dict[int, NotCounted] = {}
    for index, reason in sorted(reasons.items()):
        if results[index].scorer and reason != "overflow":
            continue
        own = next(earlier for earlier in range(index, -1, -1) if not results[earlier].scorer)
        listed.setdefault(own, NotCounted(results[own].match_id, results[own].player_id, reason))  # type: ignore[arg-type]
    return list(listed.values())


def _foreseen(boards: StoredBoards, results: list[Result], closed: set[str]) -> list[NotCounted]:
    """What the gateway can tell by itself. It runs for every result, so each match's periods are looked up once."""
    listed = []
    time, seasons, board, is_closed = None, None, None, False
    for result in results:
        if result.occurred_at != time or result.seasons is not seasons or result.board is not board:
            time, seasons, board = result.occurred_at, result.seasons, result.board
            is_closed = board in boards and _meets_closed_period(boards[board], result, closed)
        if (is_closed or result.held) and not result.scorer:
            listed.append(NotCounted(result.match_id, result.player_id, "closed" if is_closed else "held"))
    return listed


def _meets_closed_period(board: Board, result: Result, closed: set[str]) -> bool:
    if not closed and not board.schedule:
        return False
    meant = calendar_of(board).at(result.occurred_at, result.seasons)
    return is_between_periods(board, meant) or any(leaderboard.family in closed for leaderboard in meant)


async def _standings(call: Call, boards: StoredBoards, results: list[Result]) -> list[Row]:
    """Each reported player's row in the season of their result, unless a delay or a freeze hides it."""
    gateway, frozen = call.gateway, call.gateway.live.mirror.facts.frozen
    wanted: dict[Leaderboard, dict[str, None]] = defaultdict(dict)
    for result in results:
        board = boards[result.board]
        if not result.scorer and (call.caller.operates(board) or not (board.delay or board.source in frozen)):
            for leaderboard in calendar_of(board).at(result.occurred_at, result.seasons)[:1]:
                wanted[leaderboard][result.player_id] = None
    rows = []
    for leaderboard, players in wanted.items():
        selector = Selector(leaderboard.board, 0, leaderboard)
        visibility: Literal["admin", "live"] = "admin" if call.caller.operates(leaderboard.board) else "live"
        views = [View("row", selector, "", 0, (player,)) for player in players]
        for start in range(0, len(views), ROWS_PER_READ):
            _, readings = await gateway.reader.read(selector, visibility, views[start : start + ROWS_PER_READ])
            rows += [msgspec.Raw(reading.body) for reading in readings if reading.body]
    return rows  # type: ignore[return-value]  # already encoded
