"""A dry run of a report: how it differs from what counts."""

import msgspec
from msgspec import UNSET, UnsetType

from boards.changes.drafts import difference
from boards.definitions.periods import now_ms
from boards.reports.admit import admit
from boards.reports.bodies import parse_report
from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.http.trail_bodies import Entry, entry_of


class Difference(msgspec.Struct):
    match_id: str
    player_id: str
    message: str
    counted: Entry | UnsetType = UNSET


class Comparison(msgspec.Struct):
    differences: list[Difference]
    unseen: list[str]
    counted: dict[str, int]


async def compare(call: Call) -> Response:
    reported = [each for each in admit(call.gateway.boards, parse_report(call.body), now_ms()) if not each.scorer]
    matches = dict.fromkeys((each.board, each.match_id) for each in reported)
    async with call.gateway.ledger() as ledger:
        voids = await ledger.voids(matches)
        for result in reported:
            result.revision = voids.revision_of(result.board, result.match_id)
        firsts = await ledger.first_results(reported)
        counted = {match_id: 0 for _, match_id in matches}
        for board in {board for board, _ in matches}:
            sizes = await ledger.match_sizes(board, [match_id for name, match_id in matches if name == board])
            counted |= {key[0]: size for key, (size, _) in sizes.items() if key[1] == voids.revision_of(board, key[0])}
    differences, unseen = [], {}
    for index, result in enumerate(reported):
        if index in firsts:
            if (first := firsts[index]) and (message := difference(first, result)):
                shown = entry_of(first, "counted") if call.caller.role == "admin" else UNSET
                differences.append(Difference(result.match_id, result.player_id, message, shown))
        elif result.revision:
            message = "an operator has voided the match, or replaced it without this player"
            differences.append(Difference(result.match_id, result.player_id, message))
        else:
            unseen[result.match_id] = True
    return json_response(Comparison(differences, list(unseen), counted))
