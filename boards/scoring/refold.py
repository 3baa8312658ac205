"""A player's standings, worked out again from their whole history. Every correction comes down to this."""

import math
from collections.abc import Mapping

from boards.changes.rulings import Rulings
from boards.definitions.board import Boards
from boards.definitions.leaderboards import Leaderboard, calendar_of
from boards.records import Adjustment, Entry, Erasure, ProfileChange, Result, Verdict
from boards.scoring.standings import SetAside, adjust
from boards.scoring.tally import Tally, Wanted, wanted_by

History = list[tuple[int, Entry]]  # one player's entries with their seq, in log order, repeats left out


def refold(
    boards: Boards, rulings: Rulings, history: History, into: Tally, frozen: Mapping[str, int] | None = None
) -> None:
    """Adds the player to a tally that does not hold them yet. A board in `frozen` stops at the seq given."""
    frozen = frozen or {}
    erased = max((seq for seq, entry in history if isinstance(entry, Erasure)), default=-1)
    history = [
        (seq, entry) for seq, entry in history if erased < seq < frozen.get(getattr(entry, "board", ""), math.inf)
    ]
    verdicts, adjustments = latest_changes(history)
    for seq, entry in history:
        if isinstance(entry, Result):
            allowed = is_allowed(entry, verdicts)
            if entry.profile and (allowed or entry.held):  # what else is not allowed is the work of a repeat
                into.update_profile(entry.player_id, entry.profile)
            if allowed:
                into.count(entry, rulings.leaderboards(boards, entry, seq, frozen.get(entry.board, math.inf)))
        elif isinstance(entry, ProfileChange):
            into.update_profile(entry.player_id, entry.profile)
        elif isinstance(entry, Adjustment) and adjustments[entry.board, entry.adjustment_id] is entry:
            _adjust(boards, rulings, entry, into)


def refold_as_shown(boards: Boards, rulings: Rulings, player_id: str, history: History, into: Tally) -> None:
    """As `refold`, for the audience: a freeze hides what came after it, but for the players that were revealed."""
    refold(boards, rulings, history, into, rulings.frozen)
    revealed = {name for name, players in rulings.revealed.items() if player_id in players}
    if revealed:
        live = Tally()
        refold(boards, rulings, history, live)
        for leaderboard in [each for each in {*into.standings, *live.standings} if each.name in revealed]:
            into.standings[leaderboard].pop(player_id, None)
            into.standings[leaderboard].update(live.standings[leaderboard])


def reachable_standings(boards: Boards, histories: Mapping[str, History]) -> Wanted:
    """Every standing that these histories have or could have had."""
    return wanted_by(
        (player, tuple({each for _, entry in history for each in periods_of(boards, entry)}))
        for player, history in histories.items()
    )


def periods_of(boards: Boards, entry: Entry) -> tuple[Leaderboard, ...]:
    if isinstance(entry, Result | Adjustment) and entry.board in boards:
        return calendar_of(boards[entry.board]).at(entry.occurred_at, entry.seasons)
    return ()


Verdicts = dict[tuple[str, str, bytes | None], Verdict]


def latest_changes(history: History) -> tuple[Verdicts, dict[tuple[str, str], Adjustment]]:
    changes = sorted(
        (entry for _, entry in history if isinstance(entry, Verdict | Adjustment)), key=lambda c: c.revision
    )
    return (
        {(each.board, each.match_id, each.scorer): each for each in changes if isinstance(each, Verdict)},
        {(each.board, each.adjustment_id): each for each in changes if isinstance(each, Adjustment)},
    )


def is_allowed(result: Result, verdicts: Verdicts) -> bool:
    """A held result waits for its verdict. What an operator entered needs none."""
    verdict = verdicts.get((result.board, result.match_id, result.scorer))
    return verdict.counts if verdict and not result.revision else not result.held


def _adjust(boards: Boards, rulings: Rulings, adjustment: Adjustment, into: Tally) -> None:
    player_id = adjustment.player_id
    if adjustment.undone or player_id in rulings.banned:
        return
    for leaderboard in periods_of(boards, adjustment):
        standings = into.standings[leaderboard]
        try:
            standings[player_id] = adjust(leaderboard, standings.get(player_id), adjustment)
        except SetAside as reason:
            into.set_aside.append((_as_result(adjustment), leaderboard, str(reason)))


def _as_result(adjustment: Adjustment) -> Result:
    name, at = f"adjustment {adjustment.adjustment_id}", adjustment.occurred_at
    return Result(adjustment.board, name, adjustment.player_id, adjustment.points, adjustment.decimals, at, at)
