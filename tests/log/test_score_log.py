"""One set of tests for both adapters of the score log."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from boards.errors import Unavailable
from pubsub.log import Delivery, Gap
from tests.harness import Stack, eventually_async, free_port
from tests.log.logs import read, score_log, unsealed

PARTITIONS = {0, 1, 2}


@pytest.fixture(scope="module", params=["stream", "kafka"])
def stack(request):
    with Stack(log=request.param, roles=False, env={"RANKCAST_PARTITIONS": len(PARTITIONS)}) as running:
        yield running


@pytest.fixture
async def open_log(stack):
    async def opened(**variables):
        return await logs.enter_async_context(score_log(stack.env | variables))

    async with AsyncExitStack() as logs:
        yield opened


@pytest.fixture
async def log(open_log):
    return await open_log()


async def test_those_who_open_a_new_log_at_once_agree_on_it_and_it_is_empty(open_log):
    logs = [await open_log() for _ in range(3)]
    (info,) = set(await asyncio.gather(*(log.info() for log in logs)))
    assert await logs[0].starts() == await logs[0].ends() == dict.fromkeys(PARTITIONS, info.origin)
    assert await (await open_log(RANKCAST_PARTITIONS="7")).info() == info


async def test_messages_come_back_whole_in_order_and_at_consecutive_offsets(log):
    start, large = await log.ends(), bytes(range(256)) * 2048
    after = await log.append([(0, b"first"), (2, large), (0, b"\0\xff\r\n")])
    assert after == {0: start[0] + 2, 2: start[2] + 1}
    assert await log.ends() == start | after
    async with log.reader(None) as reader:
        assert await reader.assigned() == PARTITIONS
        expected = [
            Delivery(0, start[0], b"first"),
            Delivery(0, start[0] + 1, b"\0\xff\r\n"),
            Delivery(2, start[2], large),
        ]
        assert unsealed(await read(reader, start, 3)) == expected
        assert await reader.read(start | after, 0.1) == []
        assert unsealed(await read(reader, {0: start[0] + 1}, 1)) == expected[1:2]  # a reader may go back


async def test_writers_at_once_lose_nothing_and_each_keeps_its_order(open_log):
    async def write(log, name):
        for number in range(30):
            await log.append([(1, bytes([name, number]))])

    logs = [await open_log() for _ in range(3)]
    start = await logs[0].ends()
    await asyncio.gather(*(write(log, name) for name, log in enumerate(logs)))
    async with logs[0].reader(None) as reader:
        deliveries = await read(reader, start, 90)
    for name in range(3):
        assert [each.data[1] for each in deliveries if each.data[0] == name] == list(range(30))


async def test_a_waiting_reader_is_woken_by_an_append(log):
    start = await log.ends()
    async with log.reader(None) as reader:
        assert await reader.read(start, 0.1) == []
        waiting = asyncio.create_task(reader.read(start, 4))
        await log.append([(1, b"news")])
        assert unsealed(await asyncio.wait_for(waiting, 3)) == [Delivery(1, start[1], b"news")]


async def test_a_position_that_was_trimmed_or_is_from_an_older_log_is_a_gap_and_never_skipped(log):
    end = (await log.append([(0, b"old"), (0, b"kept")]))[0]
    await log.trim({0: end - 1})
    assert ((await log.starts())[0], (await log.ends())[0]) == (end - 1, end)
    async with log.reader(None) as reader:
        for position in (end - 2, (await log.info()).origin - 5):
            with pytest.raises(Gap):
                await read(reader, {0: position}, 1)
        assert unsealed(await read(reader, {0: end - 1}, 1)) == [Delivery(0, end - 1, b"kept")]


async def test_offsets_go_on_after_everything_is_trimmed(log):
    ends = await log.ends()
    await log.trim(ends)
    assert await log.starts() == await log.ends() == ends
    assert await log.append([(2, b"next")]) == {2: ends[2] + 1}


async def test_a_group_gives_each_partition_to_one_reader_and_hands_on_those_of_one_that_leaves(log):
    async def share_all(*readers):
        shares = [await reader.assigned() for reader in readers]
        return sorted(partition for share in shares for partition in share) == sorted(PARTITIONS)

    async with log.reader("apply") as staying, log.reader("ledger") as unrelated:
        async with log.reader("apply") as leaving:
            await eventually_async(lambda: share_all(leaving, staying))
        await eventually_async(lambda: share_all(staying))
        await eventually_async(lambda: share_all(unrelated))
        start = await log.ends()
        await log.append([(partition, b"m") for partition in PARTITIONS])
        assert {each.partition for each in await read(staying, start, 3)} == PARTITIONS


async def test_a_log_that_cannot_be_reached_is_unavailable(stack, open_log):
    nowhere = {"RANKCAST_STREAM_URL": f"unix://{stack.folder}/none"}
    log = await open_log(**({"RANKCAST_KAFKA": f"127.0.0.1:{free_port()}"} if stack.log == "kafka" else nowhere))
    for call in (log.info, log.ends, lambda: log.append([(0, b"m")])):
        with pytest.raises(Unavailable):
            await call()


async def test_the_catalog_gives_each_reader_every_acknowledged_entry_once_and_in_order(log, open_log):
    many = [b"%300d" % number for number in range(12_000)]
    async with (await open_log()).catalog_reader() as early, log.catalog_reader() as late:
        assert await early.read() == []
        for entries in ([b"first"], many, [b"same", b"same"], [b"same"], []):
            await log.publish(entries)
            assert await early.read() == entries
            assert await early.read() == []
        await log.trim(await log.ends())
        assert await late.read() == [b"first", *many, b"same", b"same", b"same"]
