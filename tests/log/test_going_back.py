"""A log that is restored from an older folder, and then gives out offsets that were already read."""

import asyncio
import shutil
from contextlib import AsyncExitStack

import pytest

from boards.errors import Unavailable
from pubsub.log import Gap
from rankcast.runtime.redis_server import SCORE_LOG
from tests.harness import eventually_async
from tests.harness.kafka import Broker
from tests.harness.redis_layouts import on_socket
from tests.harness.servers import short_folder
from tests.log.logs import read, score_log

# Three messages are lost in each partition but the last. The number is how many are appended afterwards.
NEW_MESSAGES = {0: 0, 1: 2, 2: 3, 3: 5, 4: 1}
INTACT = 4


@pytest.fixture(params=["stream", "kafka"])
def server(request):
    """A server of its own, with `data`, its folder, and `env`, by which a log is opened on it."""
    with short_folder() as folder:
        if request.param == "kafka":
            server = Broker(folder / "kafka", settings={"auto.create.topics.enable": "true"})
            server.env = {"RANKCAST_KAFKA": server.address}
        else:
            server = on_socket(folder / "stream", SCORE_LOG)
            server.data, server.env = folder / "stream" / "appendonlydir", {"RANKCAST_STREAM_URL": server.url}
        server.env["RANKCAST_PARTITIONS"] = str(len(NEW_MESSAGES))
        try:
            yield server.start()
        finally:
            server.kill()


async def patiently(call, *arguments):
    async def attempt():
        return [await call(*arguments)]

    return (await eventually_async(attempt, 60, ignore=[Unavailable]))[0]


async def read_to_gap(reader, positions, seals):
    async def stopped():
        try:
            deliveries = await reader.read(positions, 0.1, seals)
        except Gap:
            return True
        if deliveries:
            pytest.fail(f"messages were passed over to give {deliveries}")
        return False

    await eventually_async(stopped, ignore=[Unavailable])


async def test_readers_stop_at_a_log_that_went_back_and_go_on_with_exactly_what_came_since(server):
    async with AsyncExitStack() as opened:
        gateway, worker, operator = [await opened.enter_async_context(score_log(server.env)) for _ in range(3)]
        origin = await gateway.ends()
        await gateway.append([(partition, b"kept") for partition in NEW_MESSAGES])
        await gateway.publish([b"kept"])
        backup = server.data.with_name("backup")
        await asyncio.to_thread(server.stop)
        shutil.copytree(server.data, backup)
        await asyncio.to_thread(server.start)

        await patiently(gateway.ends)
        await gateway.append([(partition, b"lost") for partition in range(INTACT)] * 3)
        await gateway.publish([b"lost"])
        catalog = await opened.enter_async_context(worker.catalog_reader())
        assert await catalog.read() == [b"kept", b"lost"]
        readers, positions, seals = {}, {}, {}
        for partition in NEW_MESSAGES:
            readers[partition] = await opened.enter_async_context(worker.reader(None))
            deliveries = await read(readers[partition], {partition: origin[partition]}, 1 if partition == INTACT else 4)
            positions[partition], seals[partition] = deliveries[-1].offset + 1, deliveries[-1].seal
        assert await operator.gaps(positions, seals) == set()

        await asyncio.to_thread(server.stop)
        shutil.rmtree(server.data)
        backup.rename(server.data)
        await asyncio.to_thread(server.start)
        for log in (gateway, worker, operator):
            await patiently(log.ends)
        await patiently(gateway.publish, [b"new"])  # Kafka refuses a producer that it no longer knows, once
        new = {partition: [b"new %d" % n for n in range(count)] for partition, count in NEW_MESSAGES.items()}
        await gateway.append([(partition, data) for partition in new for data in new[partition]])

        for partition in range(INTACT):
            await read_to_gap(readers[partition], {partition: positions[partition]}, seals)
        assert await operator.gaps(positions, seals) == set(range(INTACT))
        assert await eventually_async(catalog.read, ignore=[Unavailable]) == [b"kept", b"new"]
        await worker.trim({1: positions[1]})  # which is past the end, and must not take the new messages

        resumed = await operator.resume(positions, seals)
        assert resumed.keys() == set(range(INTACT))
        assert all(resumed[partition] > positions[partition] for partition in resumed)
        assert await operator.resume(positions, seals) == resumed
        after = await gateway.append([(partition, b"last") for partition in NEW_MESSAGES])
        for partition, start in (positions | resumed).items():
            seal = {INTACT: seals[INTACT]}
            deliveries = await read(readers[partition], {partition: start}, len(new[partition]) + 1, seal)
            assert [delivery.data for delivery in deliveries] == [*new[partition], b"last"]
            assert deliveries[-1].offset + 1 == after[partition]
        await worker.trim(positions | {INTACT: origin[INTACT]})  # by the old numbers, so it takes nothing
        assert await gateway.starts() == resumed | {INTACT: origin[INTACT]}
