"""Reports and profiles, from game servers."""

from collections import defaultdict

import msgspec
from msgspec import UNSET, UnsetType

from boards.definitions.leaderboards import Leaderboard, calendar_of
from boards.definitions.periods import now_ms
from boards.errors import Unavailable
from boards.records import Result
from boards.reports.admit import admit, admit_profile
from boards.reports.bodies import ProfileUpdate, parse_report
from gateway.core import WAIT_S
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.views.bodies import Row
from gateway.views.paths import Selector, View

ROWS_PER_READ = 200


class Accepted(msgspec.Struct):
    accepted: int
    standings: list[Row] | UnsetType = UNSET


async def report(call: Call) -> Response:
    gateway = call.gateway
    if gateway.overload.shedding:
        raise Unavailable("reports are arriving faster than they can be ranked; send this one again")
    waits, matches = call.waits, parse_report(call.body)
    records = admit(gateway.boards, matches, now_ms(), gateway.live.mirror.closed)
    positions = await gateway.append(records)
    answer = Accepted(sum(len(match.results) for match in matches))
    gateway.metrics.counts["results_accepted"] += answer.accepted
    if not waits or not await gateway.live.reach(positions, WAIT_S):
        return json_response(answer, 202)
    if "return=minimal" not in call.request.headers.get("prefer", ""):
        try:
            answer.standings = await _standings(call, records)
        except Unavailable:
            return json_response(answer, 202)
    return json_response(answer)


async def put_profile(call: Call) -> Response:
    waits = call.waits
    positions = await call.gateway.append([admit_profile(call.id("player_id"), call.json(ProfileUpdate))])
    return json_response(Accepted(1), 200 if waits and await call.gateway.live.reach(positions, WAIT_S) else 202)


async def _standings(call: Call, records: list[Result]) -> list[Row]:
    """Each reported player's row in the season of their result, unless a delay or a freeze hides it."""
    gateway, is_admin = call.gateway, call.caller.role == "admin"
    wanted: dict[Leaderboard, dict[str, None]] = defaultdict(dict)
    for result in records:
        board = gateway.boards[result.board]
        if not result.scorer and (is_admin or not (board.delay or board.name in gateway.live.mirror.freezes)):
            wanted[calendar_of(board).at(result.occurred_at, result.seasons)[0]][result.player_id] = None
    rows = []
    for leaderboard, players in wanted.items():
        selector = Selector(leaderboard.board, 0, leaderboard)
        views = [View("row", selector, "", 0, (player,)) for player in players]
        for start in range(0, len(views), ROWS_PER_READ):
            share = views[start : start + ROWS_PER_READ]
            _, readings = await gateway.reader.read(selector, "admin" if is_admin else "live", share)
            rows += [msgspec.Raw(reading.body) for reading in readings if reading.body]
    return rows  # type: ignore[return-value]  # already encoded
