"""Replacing a match's results, and restoring a voided match."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from boards.changes.drafts import review
from boards.changes.repeats import has_same_points
from boards.definitions.board import Board
from boards.errors import Refusal
from boards.records import Profile, ProfileChange, Record, Result, Void, digest
from boards.reports.admit import checked_seasons, checked_time, for_teams
from boards.reports.bodies import Replacement
from boards.scoring.profiles import FIELDS, NO_CHANGE
from boards.scoring.refold import History, is_allowed, latest_verdicts, verdict_on
from boards.scoring.standings import rescored
from boards.text import TEAM


@dataclass
class PastMatch:
    """What the ledger has of a match."""

    results: list[Result]  # of every revision, oldest first, the teams' included
    histories: Mapping[str, History]  # of its players and teams, and of those whom the correction names

    @cached_property
    def last(self) -> list[Result]:
        """The results that it last had, even if it is voided now."""
        return [result for result in self.results if result.revision == self.results[-1].revision]

    @cached_property
    def by_scorer(self) -> dict[bytes, Result]:
        """The players' results among those, by digest."""
        return {digest(result.player_id): result for result in self.last if not result.scorer}

    def counterpart(self, result: Result) -> Result | None:
        """The player's earlier result that a corrected one, or its team's, takes the place of."""
        return self.by_scorer.get(result.scorer or digest(result.player_id))


def replacement(
    board: Board, match_id: str, admitted: list[Result], body: Replacement, past: PastMatch, now_ms: int, revision: int
) -> list[Record]:
    """The records that make `admitted` a match's only results.

    Each keeps its own time and periods unless the body gives others, and a newcomer takes those of the first. A held
    result whose points stay as they were keeps its review.
    """
    first = next(iter(past.by_scorer.values()), None) or next(iter(past.last), None)
    results = []
    for result in admitted:
        earlier = past.counterpart(result)
        model = earlier or first or result
        held = False
        if earlier and earlier.held and earlier.provisional is None:
            held = has_same_points(rescored(board, earlier), result)
        profile = result.profile and _without_outdated_fields(result, result.profile, past)
        results.append(
            replace(result, occurred_at=model.occurred_at, seasons=model.seasons, held=held, profile=profile)
        )
    return _as_revision(board, match_id, results, body, past, now_ms, revision)


def restoration(
    board: Board, match_id: str, body: Replacement, past: PastMatch, now_ms: int, revision: int
) -> list[Record]:
    """The records that bring back a match's last results, with their reviews but not the profiles of their day."""
    results = []
    for result in past.by_scorer.values():
        results += [result, *for_teams(board, result)]
    # A team keeps what a player scored for it who has since been erased.
    for result in past.last:
        is_left_over = result.scorer and not past.counterpart(result) and result.board in board.team_boards
        if is_left_over and is_allowed(result, latest_verdicts(past.histories[result.player_id])):
            results.append(replace(result, held=False))
    if not results:
        raise Refusal("not_found", "results: this match has none to restore; give them in the body")
    results = [replace(result, profile=None, scope=None) for result in results]
    return _as_revision(board, match_id, results, body, past, now_ms, revision)


def _as_revision(
    board: Board, match_id: str, results: list[Result], body: Replacement, past: PastMatch, now_ms: int, revision: int
) -> list[Record]:
    stamps: dict[str, object] = {"received_at": now_ms, "revision": revision}
    if body.occurred_at is not None:
        stamps["occurred_at"] = checked_time(body.occurred_at, now_ms)
    if body.season is not None:
        stamps["seasons"] = checked_seasons(board, body.season, ())
    records: list[Record] = [Void(revision, (board.key,), match_id, replaced=True)]
    for result in results:
        records.append(replace(result, **stamps))
        if result.held and not result.scorer:
            verdict = verdict_on(result, latest_verdicts(past.histories[result.player_id]))
            if verdict:  # said again, since the result may count for another team now
                records += review(board, result, verdict.counts, revision)
    return records


def _without_outdated_fields(result: Result, profile: Profile, past: PastMatch) -> Profile | None:
    """Leaves out each field that has changed since the match was reported, so that no later rename is undone."""
    if not past.results:
        return profile
    own = [earlier for earlier in past.results if earlier.player_id == result.player_id]
    reported_at = (own or past.results)[0].received_at
    changed = _fields_changed_since(past.histories[result.player_id], reported_at, result.match_id)
    kept = replace(profile, **dict.fromkeys(changed))
    return None if kept == NO_CHANGE else kept


def _fields_changed_since(history: History, reported_at: int, match_id: str) -> set[str]:
    """The fields of a profile to which something other than this match has given a new value after that time."""
    earlier = [seq for seq, entry in history if isinstance(entry, Result) and entry.received_at <= reported_at]
    since = max(earlier, default=0)
    values: dict[str, str] = {}
    changed = set()
    for seq, entry in history:
        if isinstance(entry, Result | ProfileChange) and entry.profile:
            is_news = seq > since and not (isinstance(entry, Result) and entry.match_id == match_id)
            for field in FIELDS:
                value = getattr(entry.profile, field)
                if value is not None and value != values.get(field):
                    values[field] = value
                    if is_news:
                        changed.add(field)
    return changed


def corrections_between(old: list[Result], new: list[Result]) -> list[tuple[str, Result | None, Result | None]]:
    """Each player whose points differ between two revisions of a match, with their result in both."""
    was, now = ({result.player_id.removeprefix(TEAM): result for result in results} for results in (old, new))
    return [
        (player_id, was.get(player_id), now.get(player_id))
        for player_id in was | now
        if player_id not in was or player_id not in now or not has_same_points(was[player_id], now[player_id])
    ]
