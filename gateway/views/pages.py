"""Reading views of different leaderboards together, in one call to each store."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from boards.definitions.leaderboards import Leaderboard
from boards.errors import Refusal, Unavailable
from gateway.access import Visibility
from gateway.views.bodies import Row, rows_of
from gateway.views.paths import Selector, View
from gateway.views.reader import Reader, Target, plan_of
from gateway.views.tournaments import Snapshot
from storage.pages import Page
from storage.rankings.shard import Stale
from storage.sources import Source


class SeenView(NamedTuple):
    """A view, and how much of it its caller may see."""

    view: View
    visibility: Visibility


class Found(NamedTuple):
    """What a view shows."""

    target: Target
    leaderboard: Leaderboard  # under the rules that ranked it
    page: Page | None  # None for a player without a standing
    rows: list[Row]


class _Opened(NamedTuple):
    target: Target
    source: Source
    leaderboard: Leaderboard
    tournament: Snapshot | None  # whose views are slices of its whole table


async def read_pages(reader: Reader, views: Collection[SeenView]) -> dict[SeenView, Found | Refusal]:
    """A leaderboard that cannot be read is the outcome of its own views alone."""
    outcomes = await _read(reader, views)
    stale = [seen for seen, outcome in outcomes.items() if isinstance(outcome, Stale)]
    if stale:
        for tracker in {reader.locate(view.selector, visibility).tracker for view, visibility in stale}:
            await tracker.refresh()
        outcomes |= await _read(reader, stale)
    return outcomes


async def require_pages(reader: Reader, views: list[SeenView]) -> list[Found]:
    """As `read_pages` for the views of one caller: in their order, or else the first refusal."""
    outcomes = await read_pages(reader, views)
    pages = []
    for seen in views:
        outcome = outcomes[seen]
        if isinstance(outcome, Refusal):
            raise outcome
        pages.append(outcome)
    return pages


async def _read(reader: Reader, views: Collection[SeenView]) -> dict[SeenView, Found | Refusal]:
    outcomes: dict[SeenView, Found | Refusal] = {}
    opened: dict[tuple[Selector, Visibility], _Opened | Refusal] = {}
    by_source: defaultdict[Source, dict[SeenView, _Opened]] = defaultdict(dict)
    for seen in views:
        key = seen.view.selector, seen.visibility
        table = opened.get(key)
        if table is None:
            table = opened[key] = await _open(reader, *key)
        if isinstance(table, Refusal):
            outcomes[seen] = table
        elif table.tournament:
            outcomes[seen] = await _slice(table, table.tournament, seen.view)
        else:
            by_source[table.source][seen] = table
    for source, tables in by_source.items():
        plans = [plan_of(source, table.leaderboard, seen.view, None) for seen, table in tables.items()]
        try:
            pages = await source.read(plans)
        except Refusal as refusal:
            outcomes |= dict.fromkeys(tables, refusal)
            continue
        for (seen, table), page in zip(tables.items(), pages, strict=True):
            rows = rows_of(table.leaderboard.board, page) if page else []
            outcomes[seen] = Found(table.target, table.leaderboard, page, rows)
    return outcomes


async def _slice(table: _Opened, tournament: Snapshot, view: View) -> Found | Refusal:
    try:
        page, rows = await tournament.slice(view) or (None, [])
    except Refusal as refusal:
        return refusal
    return Found(table.target, table.leaderboard, page, rows)


async def _open(reader: Reader, selector: Selector, visibility: Visibility) -> _Opened | Refusal:
    try:
        target = reader.locate(selector, visibility)
    except KeyError:  # the lane of its delay has gone during an earlier read
        return Unavailable(f"board {selector.board.name} has just changed; ask again")
    try:
        source, leaderboard = await reader.open(selector, target)
        tournament = await reader.tournament(selector, visibility) if leaderboard.board.is_tournament else None
        return _Opened(target, source, leaderboard, tournament)
    except Refusal as refusal:
        return refusal
