"""Many screens on one gateway: at an ordinary load, all reconnecting at once, and overloaded."""

import asyncio
import time

from bench.command import log_option, scenario, size
from bench.load.audience import Audience
from bench.load.checks import until
from bench.load.players import Players
from bench.load.schedule import meanwhile, on_schedule
from bench.phases import Phases
from bench.report import Report
from bench.services.rankcast import Rankcast, rankcast

FLOOD_BATCH = 1000  # results in a request
MAX_UNACCEPTED = 400  # requests; past the gateway's limit of waiting results, and the generator's bound


@scenario
@log_option("stream")
@size("--players", 1_000_000, "Players on the board.", least=2000)
@size("--spectators", 10_000, "Spectators beside the watched players.")
@size("--watchers", 2000, "Watched players.")
@size("--stadium", 15_000, "Spectators in the later phases.")
@size("--rate", 5000, "Results a second, in matches of ten.")
@size("--flood", 200_000, "Results a second offered during the overload.")
@size("--seconds", 20.0, "How long each phase lasts.")
async def crowd(
    report: Report,
    log: str,
    players: int,
    spectators: int,
    watchers: int,
    stadium: int,
    rate: int,
    flood: int,
    seconds: float,
) -> None:
    """Report to screen with a crowd on one gateway; a mass reconnection; overload and recovery."""
    with rankcast(Players(watchers), log) as service:
        await service.load(players)
        game, phases = service.game, Phases(service)
        with service.audience() as audience:
            await audience.join(spectators, watchers)
            await game.live(rate, seconds / 10)
            await phases.run(f"{spectators:,} spectators, {watchers:,} watched", audience, game.live(rate, seconds))
            await audience.caught_up()
        with service.audience() as audience:
            await audience.join(stadium)
            await phases.run(f"{stadium:,} spectators", audience, game.live(rate, seconds))
            async with meanwhile(game.live(rate, 3600)):
                await phases.run("reconnecting at once", audience, audience.reconnect())
                await phases.run("after reconnecting", audience, asyncio.sleep(seconds / 4))
                await phases.run("overload", audience, _flood(service, flood, seconds / 2))
                await phases.run("catching up", audience, _recovery(service, audience))
                await phases.run("recovered", audience, asyncio.sleep(seconds / 2))
            await audience.caught_up()
        report.table(f"One gateway, {players:,} players, {rate:,} results a second", phases.lines())
        await service.require_nothing_lost()
        report.note(f"Nothing was lost. {audience.retries:,} of the last crowd's handshakes had to be tried again.")
        report.note(
            "Goals: p99 under 2,000 ms in the first phase, and under 10 s of reconnecting, until each has a table."
        )


async def _flood(service: Rankcast, rate: int, seconds: float) -> None:
    game, players = service.game, service.players

    def offer(_: float) -> None:
        if game.unaccepted < MAX_UNACCEPTED:
            game.report(players.play(players.pick(FLOOD_BATCH)))

    await on_schedule(rate / FLOOD_BATCH, seconds, offer)


async def _recovery(service: Rankcast, audience: Audience) -> None:
    """Until a screen shows all that was due a second ago, and few reports are waiting."""
    screen = audience.screens[0]

    def recovered() -> bool:
        unseen = screen.track.due[screen.shown :]
        return service.game.unaccepted < MAX_UNACCEPTED / 10 and (not unseen or unseen[0] > time.monotonic() - 1)

    await asyncio.sleep(1)
    await until(recovered, "recovery from the overload", 600)
