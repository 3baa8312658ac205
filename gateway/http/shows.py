"""Running a show and a season: freezing and revealing; closing, reopening and removing a period."""

from boards.changes.drafts import closing
from boards.definitions.leaderboards import Leaderboard
from boards.errors import Refusal, Unavailable
from boards.records import Clearing, Freeze, Record, Reveal
from boards.reports.bodies import MAX_REVEALED, RevealCount
from boards.scoring.order import byte_order
from boards.scoring.standings import is_ranked
from gateway.core import WAIT_S, Gateway
from gateway.http.operations import Operation
from gateway.views.paths import Selector, decoded
from storage import plans
from storage.ledger.outbox import Draft, Premise
from storage.ledger.totals import Totals
from storage.pages import Ranking
from storage.rankings.reading import Rankings

PLAYERS_PER_READ = 1000


async def freeze(operation: Operation) -> Draft:
    return await _set_frozen(operation, "freeze")


async def unfreeze(operation: Operation) -> Draft:
    return await _set_frozen(operation, "unfreeze")


async def _set_frozen(operation: Operation, action: str) -> Draft:
    leaderboard = await operation.call.leaderboard()
    source = operation.call.gateway.catalog.stored[leaderboard.board.source]
    marker = Freeze(operation.revision, (source.key,), action == "freeze")
    return operation.draft([marker], operation.audit(action, source, leaderboard.name))


async def close(operation: Operation) -> Draft:
    return await _set_closed(operation, "close")


async def reopen(operation: Operation) -> Draft:
    return await _set_closed(operation, "reopen")


async def _set_closed(operation: Operation, action: str) -> Draft:
    leaderboard = await operation.call.leaderboard()
    await _require_unfrozen(operation.call.gateway, leaderboard)
    marker = closing(leaderboard, action == "close", operation.revision)
    return operation.draft([marker], operation.audit(action, leaderboard.board, leaderboard.name))


async def delete_leaderboard(operation: Operation) -> Draft:
    """Its results go on counting in the board's other windows, and its team boards lose the period too."""
    call, revision = operation.call, operation.revision
    leaderboard = await call.leaderboard()
    if decoded(call.request.path_params["leaderboard"]) != leaderboard.name:
        raise Refusal("invalid_request", f"name the leaderboard to delete in full, such as {leaderboard.name}")
    await _require_unfrozen(call.gateway, leaderboard)
    records: list[Record] = [closing(leaderboard, False, revision), Clearing(revision, leaderboard.family)]
    return operation.draft(records, operation.audit("delete leaderboard", leaderboard.board, leaderboard.name))


async def _require_unfrozen(gateway: Gateway, leaderboard: Leaderboard) -> None:
    async with gateway.ledger() as ledger:
        if leaderboard.board.source in (await ledger.show_of(leaderboard.board)).frozen:
            raise Refusal("conflict", f"board {leaderboard.board.name} is frozen; unfreeze it first")


async def reveal(operation: Operation) -> Draft:
    call, body = operation.call, operation.call.json(RevealCount)
    if (body.count is None) == (body.step is None):
        raise Refusal("invalid_field", 'give either "count", the total to have revealed, or "step", how many more')
    gateway, leaderboard = call.gateway, await call.leaderboard()
    board = leaderboard.board
    async with gateway.ledger() as ledger:
        show = await ledger.show_of(board)
    if board.source not in show.frozen or leaderboard.key in gateway.live.mirror.facts.finals:
        raise Refusal("conflict", f"{leaderboard.name} is not frozen; freeze it first")
    revealed = show.revealed.get(leaderboard.key, frozenset())
    count = min(body.count or len(revealed) + (body.step or 0), MAX_REVEALED)
    rankings = await _settled_rankings(gateway, leaderboard)
    if board.is_tournament:
        hidden = [player for player in await _entrants_from_last(gateway, leaderboard) if player not in revealed]
    else:
        hidden = [player for player in await _lowest(rankings, leaderboard, count) if player not in revealed]
        if len(revealed) + len(hidden) < count:
            hidden += [player for player in await _newcomers(gateway, rankings, leaderboard) if player not in revealed]
    players = (*sorted(revealed), *hidden[: max(count - len(revealed), 0)])
    marker, subject = Reveal(operation.revision, leaderboard.key, players, board.source), f"reveal {leaderboard.key}"
    premise = Premise(subject, show.last_revision(subject))
    return operation.draft([marker], operation.audit("reveal", board, leaderboard.name), premise)


async def _settled_rankings(gateway: Gateway, leaderboard: Leaderboard) -> Rankings:
    caught_up = await gateway.live.reach(await gateway.log.ends(), WAIT_S, settled=True)
    await gateway.live.refresh()  # a rebuild may just have switched generations
    mirror = gateway.live.mirror
    if (
        not caught_up
        or mirror.rankings is None
        or mirror.facts.served_ranking(leaderboard.board) != leaderboard.board.ranking
    ):
        raise Unavailable("the rankings are behind the score log; see that `rankcast worker apply` is running")
    return mirror.rankings


async def _entrants_from_last(gateway: Gateway, leaderboard: Leaderboard) -> list[str]:
    """A tournament's frozen table from the last up, and then those who first appeared behind the freeze."""
    selector, players = Selector(leaderboard.board, 0, leaderboard), list[str]()
    for visibility in ("live", "admin"):
        snapshot = await gateway.reader.tournament(selector, visibility)
        players += reversed(snapshot.field.table().players if snapshot else [])
    return list(dict.fromkeys(players))


async def _lowest(rankings: Rankings, leaderboard: Leaderboard, count: int) -> list[str]:
    """The bottom of the audience's table, from the last up. Those not yet revealed still stand as they were frozen."""
    ranking = Ranking(leaderboard)
    (whole,) = await rankings.read([plans.top(rankings, ranking, 0, 0)])
    offset = max((whole.players if whole else 0) - count, 0)
    (bottom,) = await rankings.read([plans.top(rankings, ranking, offset, count)])
    return [player.decode() for player in reversed(bottom.columns.ids if bottom else ())]


async def _newcomers(gateway: Gateway, rankings: Rankings, leaderboard: Leaderboard) -> list[str]:
    """The players who first appeared behind the freeze, from the last up. They follow the frozen table's."""
    async with gateway.ledger() as ledger:
        live = await Totals(ledger.connection).read({leaderboard: await ledger.withheld()}, ())
    key_of, standings = byte_order(leaderboard).key, live.standings[leaderboard]
    players = [player for player, standing in standings.items() if is_ranked(standing)]
    shown: set[str] = set()
    for start in range(0, len(players), PLAYERS_PER_READ):
        share = players[start : start + PLAYERS_PER_READ]
        (page,) = await rankings.read([plans.friends(rankings, Ranking(leaderboard), share)])
        shown.update(map(bytes.decode, page.columns.ids if page else ()))
    return sorted(set(players) - shown, key=lambda player: (key_of(standings[player]), player), reverse=True)
