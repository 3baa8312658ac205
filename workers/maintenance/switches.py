"""Making the ledger's switches in a lane, once the lane has come as far as each one needs."""

import logging
from itertools import takewhile

from boards.definitions.board import StoredBoards
from boards.definitions.leaderboards import board_key_of, find_leaderboard, ranking_of
from pubsub.log import Positions, reached
from storage.ledger.jobs import Jobs, StoredSwitch
from storage.ledger.periods import Periods
from storage.ledger.queries import Connection
from storage.rankings.facts import final_fact, ranking_fact
from storage.rankings.generations import Generation, Lane
from storage.rankings.retiring import Switchover, switch_over, tables_of
from storage.rankings.state import ShardState, settled_of

SWITCHES_AT_A_TIME = 2000

logger = logging.getLogger(__name__)


def due_by(switches: list[StoredSwitch], positions: Positions) -> list[StoredSwitch]:
    """The first few switches: those that a lane at these positions may make."""
    return list(takewhile(lambda stored: reached(positions, stored.positions), switches))


async def make_switches(
    connection: Connection, boards: StoredBoards, lane: Lane, generation: Generation, states: list[ShardState]
) -> None:
    waiting = await Jobs(connection).switches_after(states[0].switched, SWITCHES_AT_A_TIME)
    switches = due_by(waiting, settled_of(states))
    if not switches:
        return
    switchover = await switchover_of(connection, boards, lane, switches)
    for stored in switches:
        kind, board, ranking = stored.switch
        if kind == "deleted":
            switchover.retired += await tables_of(generation, board)
        elif kind == "ranking" and ranking_fact(board, ranking).items() <= switchover.facts.items():
            switchover.retired += [table for table in await tables_of(generation, board) if ranking_of(table) < ranking]
    await switch_over(generation, states, switchover)
    if switchover.listed:
        logger.info("%d final tables are served in the %s lane, and leave Redis", len(switchover.listed), lane.name)


async def switchover_of(
    connection: Connection, boards: StoredBoards, lane: Lane, switches: list[StoredSwitch]
) -> Switchover:
    """What some switches, in order, mean for a lane."""
    switchover = Switchover(switches[-1].id if switches else 0)
    reopening = {job.subject for job in await Jobs(connection).unfinished()}
    finals = {}
    for stored in switches:
        kind, subject, number = stored.switch
        board = boards.get(board_key_of(subject))
        if kind == "deleted":
            switchover.facts |= ranking_fact(subject, None)
            switchover.deleted_boards.append(subject)
        elif kind == "ranking":
            if board and lane.holds(board) and board.ranking == number:
                switchover.facts |= ranking_fact(subject, number)
        elif kind == "final":
            leaderboard = find_leaderboard(boards, subject)
            if leaderboard and lane.holds(leaderboard.board):
                switchover.facts |= final_fact(subject, number)
                finals[subject] = leaderboard
                if stored.is_last and leaderboard.family not in reopening:
                    switchover.retired.append(leaderboard.table)
        else:
            switchover.facts |= final_fact(subject, None)
            leaderboard = find_leaderboard(boards, subject)
            if leaderboard and kind == "cleared":
                finals.pop(subject, None)
                switchover.unlisted.append(leaderboard.table)
    for period in await Periods(connection).named(finals) if finals else ():
        switchover.listed[period.leaderboard] = finals[period.leaderboard].began_at(period.began_at)
    return switchover
