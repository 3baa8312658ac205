"""A player's history on one board: where they stand in each period."""

import msgspec

from boards.definitions.board import Board
from boards.definitions.leaderboards import Leaderboard, calendar_of, find_leaderboard
from boards.definitions.periods import Window, now_ms
from boards.scoring.refold import meant_for
from gateway.access import Visibility
from gateway.views.bodies import Number, Status
from gateway.views.pages import SeenView, require_pages
from gateway.views.paths import Selector, View
from gateway.views.reader import Reader
from storage.ledger.audit import AuditTrail, Paging
from storage.ledger.periods import KeyRange, Periods

MAX_RESULTS = 2000  # for a player who has more, trying every period of the board is less work than reading them
PERIODS_PER_READ = 100


class PeriodStanding(msgspec.Struct):
    period: str
    window: Window
    rank: int
    score: Number
    players: int
    status: Status


async def possible_periods(ledger: AuditTrail, board: Board, player_id: str) -> list[Leaderboard]:
    """The leaderboards on which a player may stand, newest first. Only reading them tells what a caller may see."""
    boards, periods, now = {board.key: board}, Periods(ledger.connection), now_ms()
    leaderboards = set(calendar_of(board).current(now))  # the ledger may be behind
    results = await ledger.player_results(board.key, player_id, Paging(MAX_RESULTS, 0))
    if len(results) < MAX_RESULTS:
        for result in results:
            leaderboards.update(meant_for(boards, result))
        stored = await periods.named([leaderboard.key for leaderboard in leaderboards])
    else:
        stored = await periods.within(KeyRange.of_board(board.key))
        leaderboards.update(filter(None, (find_leaderboard(boards, period.leaderboard) for period in stored)))
    first_result_at = {period.leaderboard: period.began_at for period in stored}

    def age(leaderboard: Leaderboard) -> tuple[int, str]:
        return leaderboard.began_at(first_result_at.get(leaderboard.key, now)), leaderboard.period

    return sorted(leaderboards, key=age, reverse=True)


async def standings_on(
    reader: Reader, leaderboards: list[Leaderboard], player_id: str, visibility: Visibility, paging: Paging
) -> list[PeriodStanding]:
    """A page of the player's standings on these leaderboards, leaving out those where the caller sees none."""
    standings: list[PeriodStanding] = []
    start = 0
    while start < len(leaderboards) and len(standings) < paging.stretch.stop:
        stop = start + min(paging.stretch.stop - len(standings) + 1, PERIODS_PER_READ)
        views = []
        for leaderboard in leaderboards[start:stop]:
            view = View("row", Selector(leaderboard.board, fixed=leaderboard), players=(player_id,))
            views.append(SeenView(view, visibility))
        for found in await require_pages(reader, views):
            if found.page:
                (row,) = found.rows
                period, window = found.leaderboard.period, found.leaderboard.window
                standings.append(
                    PeriodStanding(period, window, row.rank, row.score, found.page.players, found.target.status)
                )
        start = stop
    return standings[paging.stretch]
