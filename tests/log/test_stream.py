"""What is particular to the score log in Redis."""

import pytest

from boards.errors import ConfigError, Unavailable
from pubsub.log import Gap
from rankcast.runtime.redis_server import SCORE_LOG
from tests.harness.redis_layouts import on_socket
from tests.harness.servers import short_folder
from tests.log.logs import read, score_log


@pytest.fixture
def server():
    with short_folder() as folder:
        server = on_socket(folder / "stream", SCORE_LOG)
        server.files = folder / "stream" / "appendonlydir"
        try:
            yield server.start()
        finally:
            server.kill()


@pytest.fixture
async def log(server):
    async with score_log({"RANKCAST_STREAM_URL": server.url}) as opened:
        yield opened


async def test_a_redis_that_may_evict_the_log_is_refused(server, log):
    server.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    for call in (log.check, log.info):
        with pytest.raises(ConfigError, match="noeviction"):
            await call()
    server.call("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
    await log.check()


async def test_what_was_trimmed_leaves_the_files_at_a_compaction_and_the_rest_outlives_a_restart(server, log):
    def stored():
        return b"".join(path.read_bytes() for path in server.files.iterdir())

    server.call("CONFIG", "SET", "rdbcompression", "no")  # which would only hide the name from this test
    await log.info()
    end = (await log.append([(0, b"Ada Lovelace"), (0, b"kept")]))[0]
    await log.trim({0: end - 1})
    assert b"Ada Lovelace" in stored()
    await log.compact()
    assert b"Ada Lovelace" not in stored()
    server.restart()
    async with score_log({"RANKCAST_STREAM_URL": server.url}) as again, again.reader(None) as reader:
        assert (await again.starts(), await again.ends()) == ({0: end - 1}, {0: end})
        assert [delivery.data for delivery in await read(reader, {0: end - 1}, 1)] == [b"kept"]


async def test_the_catalog_takes_entries_when_the_log_is_full(server, log):
    await log.info()
    server.call("CONFIG", "SET", "maxmemory", 1)
    with pytest.raises(Unavailable, match="full"):
        await log.append([(0, b"result")])
    await log.publish([b"board"])
    async with log.catalog_reader() as catalog:
        assert await catalog.read() == [b"board"]


async def test_a_log_that_goes_back_and_grows_between_two_reads_of_a_busy_reader_is_a_gap(server, log):
    start = await log.ends()
    await log.append([(0, b"kept")])
    older = server.call("HGETALL", "rc1log")
    server.call("COPY", "rc1log:0", "older")
    async with log.reader(None) as reader:
        await log.append([(0, b"lost")])
        last = (await read(reader, start, 2))[-1]
        server.call("RENAME", "older", "rc1log:0")
        server.call("HSET", "rc1log", *older)
        await log.append([(0, b"new"), (0, b"newer")])
        with pytest.raises(Gap):
            await reader.read({0: last.offset + 1}, 0.1, {0: last.seal})


async def test_messages_that_the_first_release_wrote_are_read_and_sealed(server, log):
    start = await log.ends()
    server.call("XADD", "rc1log:0", "0-*", "m", "old")
    async with log.reader(None) as reader:
        (old,) = await read(reader, start, 1)
        await log.append([(0, b"new")])
        (new,) = await read(reader, {0: old.offset + 1}, 1, {0: old.seal})
    assert (old.data, new.data) == (b"old", b"new")
    assert await log.gaps({0: old.offset + 1}, {0: new.seal}) == {0}
