"""A player's standings, worked out again from their whole history. Every correction comes down to this."""

import math
from collections import defaultdict
from collections.abc import Mapping

from boards.changes.rulings import Rulings
from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import Leaderboard, calendar_of, find_leaderboard
from boards.records import Adjustment, Entry, Erasure, Placement, ProfileChange, Result, Verdict
from boards.scoring.standings import CannotCount, adjust, as_revealed
from boards.scoring.tally import SetAside, Tally, Wanted

History = list[tuple[int, Entry]]  # one player's entries with their seq, in log order, repeats left out
Verdicts = dict[tuple[str, str, bytes | None, int | None], Verdict]  # one player's latest, by `_subject_of`


def refold(boards: StoredBoards, rulings: Rulings, history: History, into: Tally) -> None:
    """Adds a player's standings and profile to a tally that does not hold them yet, whatever is frozen."""
    _fold(boards, rulings, _since_erasure(history), into, {})


def refold_as_shown(boards: StoredBoards, rulings: Rulings, player_id: str, history: History, into: Tally) -> None:
    """As `refold`, for the audience: a freeze hides what came after it, but for the players that were revealed."""
    history = _since_erasure(history)
    if not rulings.frozen:
        _fold(boards, rulings, history, into, {})
        return
    shown = [(seq, entry) for seq, entry in history if not _is_behind_freeze(boards, rulings, seq, entry)]
    _fold(boards, rulings, shown, into, rulings.frozen)
    revealed = {key for key, players in rulings.revealed.items() if player_id in players}
    if revealed:
        live = Tally()
        _fold(boards, rulings, history, live, {})
        for leaderboard in {*into.standings, *live.standings}:
            if leaderboard.key in revealed:
                frozen = into.standings[leaderboard].pop(player_id, None)
                for standing in live.standings[leaderboard].values():
                    into.standings[leaderboard][player_id] = as_revealed(standing, frozen)


def reachable_standings(boards: StoredBoards, histories: Mapping[str, History]) -> Wanted:
    """Every standing that these histories have or could have had."""
    wanted: Wanted = defaultdict(list)
    for player_id, history in histories.items():
        reached: set[Leaderboard] = set()
        for _, entry in history:
            reached.update(meant_for(boards, entry))
        for leaderboard in reached:
            wanted[leaderboard].append(player_id)
    return wanted


def meant_for(boards: StoredBoards, entry: Entry) -> tuple[Leaderboard, ...]:
    """The leaderboards that an entry's time and seasons name, whether or not it counts there."""
    if isinstance(entry, Result | Adjustment) and entry.board in boards:
        return calendar_of(boards[entry.board]).at(entry.occurred_at, entry.seasons)
    if isinstance(entry, Placement):
        leaderboard = find_leaderboard(boards, f"{entry.board}:{entry.period}")
        return (leaderboard,) if leaderboard and leaderboard.league else ()
    return ()


def latest_verdicts(history: History) -> Verdicts:
    verdicts = sorted((entry for _, entry in history if type(entry) is Verdict), key=lambda verdict: verdict.revision)
    return {_subject_of(verdict): verdict for verdict in verdicts}


def verdict_on(result: Result, verdicts: Verdicts) -> Verdict | None:
    """What an operator entered needs no verdict, unless it is a held result that their correction left as it was."""
    if result.revision and not result.held:
        return None
    return verdicts.get(_subject_of(result))


def is_allowed(result: Result, verdicts: Verdicts) -> bool:
    """Whether a result has passed its review, or needed none."""
    verdict = verdict_on(result, verdicts) if verdicts else None
    return verdict.counts if verdict else not result.held


def _subject_of(entry: Result | Verdict) -> tuple[str, str, bytes | None, int | None]:
    """Tells one player's results apart."""
    return entry.board, entry.match_id, entry.scorer, entry.provisional


def _since_erasure(history: History) -> History:
    for index in reversed(range(len(history))):
        if type(history[index][1]) is Erasure:
            return history[index + 1 :]
    return history


def _is_behind_freeze(boards: StoredBoards, rulings: Rulings, seq: int, entry: Entry) -> bool:
    if not isinstance(entry, Result | Adjustment | Verdict) or (isinstance(entry, Verdict) and entry.strikes_repeat):
        return False
    board = boards.get(entry.board)
    return seq > rulings.frozen.get(board.source if board else entry.board, math.inf)


def _fold(boards: StoredBoards, rulings: Rulings, history: History, into: Tally, frozen: Mapping[str, int]) -> None:
    """On a board in `frozen`, voids from that seq on are left out of account."""
    verdicts, adjustments = latest_verdicts(history), _latest_adjustments(history)
    for seq, entry in history:
        if isinstance(entry, Result):
            board, allowed = boards.get(entry.board), is_allowed(entry, verdicts)
            if entry.profile and (allowed or entry.held):  # what else is not allowed is the work of a repeat
                into.update_profile(entry, rulings.scope_of(board, entry, seq))
            if board and allowed:
                reach = rulings.reach(board, entry, seq, frozen.get(board.source, math.inf))
                into.count(entry, reach.leaderboards)
        elif isinstance(entry, ProfileChange):
            into.update_profile(entry, None)
        elif isinstance(entry, Placement):
            kept = [found for found in meant_for(boards, entry) if not rulings.is_cleared(found, seq)]
            into.place(entry, kept, seq > frozen.get(entry.board, math.inf))
        elif isinstance(entry, Adjustment) and adjustments[entry.board, entry.adjustment_id] is entry:
            _adjust(boards, rulings, seq, entry, into)


def _latest_adjustments(history: History) -> dict[tuple[str, str], Adjustment]:
    adjustments = [entry for _, entry in history if isinstance(entry, Adjustment)]
    adjustments.sort(key=lambda adjustment: adjustment.revision)
    return {(adjustment.board, adjustment.adjustment_id): adjustment for adjustment in adjustments}


def _adjust(boards: StoredBoards, rulings: Rulings, seq: int, adjustment: Adjustment, into: Tally) -> None:
    player_id = adjustment.player_id
    if adjustment.undone or player_id in rulings.banned:
        return
    for leaderboard in meant_for(boards, adjustment):
        if not rulings.is_cleared(leaderboard, seq):
            standings = into.standings[leaderboard]
            try:
                standings[player_id] = adjust(leaderboard, standings.get(player_id), adjustment)
            except CannotCount as reason:
                into.set_aside.append(SetAside(adjustment, leaderboard, str(reason)))
