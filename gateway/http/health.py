"""Whether the gateway works, and how well."""

import asyncio
from contextlib import suppress

import msgspec
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from boards.errors import Unavailable
from gateway.core import Gateway
from gateway.http.call import Call
from gateway.http.responses import NO_STORE, Response, json_response
from storage.ledger.events import Webhooks
from storage.ledger.reading import Ledger
from storage.rankings.presence import present

LOOKUP_TIMEOUT_S = 1.0


class Health(msgspec.Struct):
    status: str = "ok"


class Lag(msgspec.Struct):
    """How many seconds the oldest record has waited for each kind of worker, or null if that cannot be told."""

    apply: float | None
    ledger: float | None


class Overview(msgspec.Struct):
    """The audience of all gateways together, and the workers' lag."""

    gateways: int
    connections: int
    subscriptions: int
    lag: Lag


async def healthz(call: Call) -> Response:
    return json_response(Health())


async def readyz(call: Call) -> Response:
    """Whether it can take reports and serve reads. PostgreSQL has no part in this: boards stay live without it."""
    gateway = call.gateway
    if gateway.draining:
        raise Unavailable("the gateway is shutting down")
    problem = gateway.problem
    if problem:
        raise Unavailable(problem.message)
    return json_response(Health())


async def status(call: Call) -> Response:
    gateway = call.gateway
    gateways = {}
    with suppress(Unavailable):
        gateways = await present(gateway.redis)
    gateways[gateway.name] = gateway.presence
    connections = sum(presence.connections for presence in gateways.values())
    subscriptions = sum(presence.subscriptions for presence in gateways.values())
    return json_response(Overview(len(gateways), connections, subscriptions, await _lag(gateway)))


async def metrics(call: Call) -> Response:
    gateway, measures = call.gateway, call.gateway.metrics
    lag = await _lag(gateway)
    for worker, seconds in msgspec.structs.asdict(lag).items():
        measures.lag.labels(worker).set(float("nan") if seconds is None else seconds)
    up = {"log": not gateway.log_watch.problem, "redis": not gateway.live.problem, "postgres": lag.ledger is not None}
    for store, is_up in up.items():
        measures.store_up.labels(store).set(is_up)
    with suppress(Unavailable, TimeoutError):
        async with asyncio.timeout(LOOKUP_TIMEOUT_S):
            measures.intake_backlog.set(await gateway.log.intake_backlog())
    if up["postgres"]:
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(LOOKUP_TIMEOUT_S), gateway.postgres.connection() as connection:
                measures.note_webhooks(await Webhooks(connection).states())
    gateway.measure()
    return Response(200, [(b"content-type", CONTENT_TYPE_PLAIN_0_0_4.encode()), NO_STORE], measures.render())


async def _lag(gateway: Gateway) -> Lag:
    trackers = gateway.trackers.values()
    lag = Lag(None, None)
    if all(tracker.mirror.rankings for tracker in trackers):
        lag.apply = round(max(tracker.lag_s() for tracker in trackers), 3)
    with suppress(Unavailable, TimeoutError):
        async with asyncio.timeout(LOOKUP_TIMEOUT_S), gateway.postgres.connection() as connection:
            ledger = Ledger(connection)
            lag.ledger = round(gateway.log_watch.lag_s(await ledger.positions()), 3)
            gateway.metrics.rejected.set(await ledger.estimate_rows("rejected"))
    return lag
