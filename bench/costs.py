"""What one result, read, update or connection costs a service. Each load is warmed up before it is measured."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from aiokafka import AIOKafkaProducer

from bench.load.audience import Audience
from bench.load.latency import Latencies
from bench.load.players import LEADER, MATCH_SIZE, Players
from bench.load.schedule import meanwhile, on_schedule
from bench.meter import Costs, Meter, ledger, resident_bytes, serving
from bench.services.broadcasters import Broadcaster
from bench.services.rankcast import Rankcast
from bench.services.service import Service

BACKGROUND_RATE = 500  # results a second that keep the board changing under reads and watchers
QUIET_S = 0.613  # between reports: over two push intervals, and out of step with them
PUSH_INTERVAL_S = 0.25
LINGER_MS = 5  # as Kafka's own producer has it
WARM_UP = 0.25  # of the time measured

Figures = dict[str, Costs]  # by measure


@dataclass(frozen=True)
class Load:
    seconds: float
    result_rate: int = 20_000
    batch: int = 100
    match_rate: int = 1000
    rank_rate: int = 2000
    top_rate: int = 8000
    tick_ms: int = 10
    spectators: int = 5000
    watchers: int = 1000


async def results(service: Service, load: Load) -> Figures:
    game = service.game
    if "kafka" in service.processes:  # the JVM compiles only what has been called often, so it needs many requests
        await game.play(load.result_rate / 5, 2 * load.seconds)
    ranking, recording = await _per_result(service, load, partial(game.play, load.result_rate, batch=load.batch))
    return {"result": ranking, "ledger": recording}


async def single_matches(service: Service, load: Load) -> Figures:
    return {"match": (await _per_result(service, load, partial(service.game.play, load.match_rate * MATCH_SIZE)))[0]}


async def public_topic(service: Rankcast, load: Load) -> Figures:
    async with AIOKafkaProducer(bootstrap_servers=service.stack["kafka"].address, linger_ms=LINGER_MS) as producer:
        play = partial(_produce, producer, f"{service.stack.name}.scores", service.players, load.match_rate)
        return {"topic": (await _per_result(service, load, play))[0]}


async def _produce(producer: AIOKafkaProducer, topic: str, players: Players, rate: float, seconds: float) -> None:
    sends = []

    def send(_: float) -> None:
        match = players.play(players.pick(MATCH_SIZE))[1:-1]
        sends.append(asyncio.create_task(producer.send_and_wait(topic, match)))

    await on_schedule(rate, seconds, send)
    await asyncio.gather(*sends)


async def _per_result(service: Service, load: Load, play: Callable[[float], Awaitable[None]]) -> tuple[Costs, Costs]:
    """Of ranking and of the ledger. `play` takes the seconds."""
    await play(load.seconds * WARM_UP)
    await service.game.settle()
    await service.recorded()
    meter, before = service.meter(), service.players.results
    await play(load.seconds)
    await service.game.settle()
    count = service.players.results - before
    ranking = serving(meter.microseconds_each(count))
    await service.recorded()
    recording = ledger(meter.microseconds_each(count))
    await service.game.audit()
    return ranking, recording


async def reads(service: Service, load: Load, view: str) -> Figures:
    rate, tick_s = load.top_rate if view == "top" else load.rank_rate, load.tick_ms / 1000
    async with meanwhile(_background(service, load)):
        background = await alone(service, load)
        await service.readers.read(view, rate, load.seconds * WARM_UP, tick_s)
        meter = service.meter()
        count = await service.readers.read(view, rate, load.seconds, tick_s)
        cost = serving(meter.microseconds_each(count, background))
    await service.game.settle()
    return {f"get-{view}": cost}


async def top_updates(service: Service, load: Load) -> Figures:
    service.restart_gateway()  # memory that it had freed would hide some of the connections'
    with service.audience() as audience:
        async with meanwhile(service.game.mark(20 * load.seconds + 300)):
            background = await alone(service, load)
            memory = await _memory(audience, service.processes["gateway"].pid, load.spectators)
            cost = await _per_update(service, audience, load, background, spectators=True)
        await audience.caught_up()
    return {"push-top": cost, "memory": memory}


async def rank_updates(service: Service, load: Load) -> Figures:
    with service.audience() as audience:
        async with meanwhile(_background(service, load)):
            background = await alone(service, load)
        await service.game.settle()
        await audience.join(watchers=load.watchers)
        async with meanwhile(_background(service, load)):
            cost = await _per_update(service, audience, load, background, spectators=False)
        await service.game.settle()
        await audience.caught_up()
    return {"push-rank": cost}


async def quiet_latency(service: Service, load: Load) -> Figures:
    with service.audience() as audience:
        await audience.join(spectators=1)
        await service.game.mark(2 * QUIET_S, 1 / QUIET_S)
        start = time.monotonic()
        await service.game.mark(1.5 * load.seconds, 1 / QUIET_S)
        await audience.caught_up()
    median = Latencies.of([service.players.tracks[LEADER]], start).ms(50)
    return {"latency": {"all": median} if median else {}}


async def broadcasts(peer: Broadcaster, load: Load) -> Figures:
    async def publish(seconds: float) -> None:
        for _ in range(max(round(seconds / PUSH_INTERVAL_S), 1)):
            await asyncio.gather(peer.publish(time.monotonic()), asyncio.sleep(PUSH_INTERVAL_S))
        await audience.caught_up()

    with Audience(peer.port, peer.players, subscribes=False) as audience:
        await publish(0)
        memory = await _memory(audience, peer.pid, load.spectators)
        await publish(load.seconds * WARM_UP)
        meter, before = Meter({"gateway": peer.pid}), audience.updates(spectators=True)
        await publish(load.seconds)
        return {"push-top": meter.microseconds_each(audience.updates(spectators=True) - before), "memory": memory}


async def _background(service: Service, load: Load) -> None:
    await service.game.live(BACKGROUND_RATE, 20 * load.seconds + 300, batch=10)


async def alone(service: Service, load: Load) -> Costs:
    """The cores that the background load takes."""
    await asyncio.sleep(load.seconds * WARM_UP)
    meter = service.meter()
    await asyncio.sleep(load.seconds * 0.6)
    return meter.cores()


async def _per_update(service: Service, audience: Audience, load: Load, background: Costs, spectators: bool) -> Costs:
    await asyncio.sleep(load.seconds * WARM_UP)
    await _between_rounds(audience, spectators)
    meter, before = service.meter(), audience.updates(spectators)
    await asyncio.sleep(load.seconds)
    await _between_rounds(audience, spectators)
    return serving(meter.microseconds_each(audience.updates(spectators) - before, background))


async def _between_rounds(audience: Audience, spectators: bool) -> None:
    """Returns just after a burst of updates, so that no round is paid for and not counted."""
    first = last = audience.updates(spectators)
    for _ in range(100):
        await asyncio.sleep(0.02)
        last, previous = audience.updates(spectators), last
        if first < previous == last:
            return


async def _memory(audience: Audience, pid: int, spectators: int) -> Costs:
    """KiB for each connection, leaving out what the first few set up. The kernel's share is not counted."""
    first = spectators // 10
    await audience.join(spectators=first)
    before = resident_bytes(pid)
    await audience.join(spectators=spectators - first)
    return {"gateway": (resident_bytes(pid) - before) / (spectators - first) / 1024}
