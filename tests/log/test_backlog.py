"""When a delayed lane's messages come due, whatever the clocks say, and when batches are let gather."""

import asyncio
import time

import pytest

from boards.definitions.periods import now_ms
from boards.records import FORMAT, Message, encode
from pubsub.arrivals import Arrivals
from pubsub.pacing import Pacer
from rankcast.runtime.redis_server import SCORE_LOG
from tests.harness.redis_layouts import on_socket
from tests.harness.servers import short_folder
from tests.log.logs import score_log
from workers.backlog import Backlog

DELAY_S = 1.5
HOUR_MS = 3_600_000


@pytest.fixture(scope="module")
def server():
    with short_folder() as folder:
        server = on_socket(folder / "stream", SCORE_LOG)
        try:
            yield server.start()
        finally:
            server.kill()


@pytest.fixture
async def log(server):
    async with score_log({"RANKCAST_STREAM_URL": server.url}) as opened:
        yield opened


class Lane:
    """Reads with a delay, and notes when each message was let out."""

    def __init__(self, log, reader, positions):
        self.log = log
        self.backlog = Backlog(reader, 1 << 20, delay_s=DELAY_S)
        self.positions = positions
        self.sent, self.let_out = [], []

    async def send(self, clock_error_ms=0):
        self.sent.append(time.monotonic())
        await self.log.append([(0, encode(Message(FORMAT, now_ms() + clock_error_ms, [])))])

    async def step(self):
        for delivery in await self.backlog.next_batch(self.positions):
            self.positions[0] = delivery.offset + 1
            self.let_out.append(time.monotonic())

    async def waits(self):
        """How long each message was held."""
        async with asyncio.timeout(20):
            while len(self.let_out) < len(self.sent):
                await self.step()
        return [out - sent for sent, out in zip(self.sent, self.let_out, strict=True)]


@pytest.fixture
async def lane(log):
    async with log.reader(None) as reader:
        yield Lane(log, reader, await log.ends())


async def test_a_message_stamped_an_hour_ahead_is_held_for_the_delay_and_no_longer(lane):
    await lane.step()
    for clock_error_ms in (0, HOUR_MS, 0):
        await lane.send(clock_error_ms)
        await lane.step()
    assert min(await lane.waits()) > DELAY_S - 0.01


async def test_a_message_stamped_ahead_before_the_worker_started_is_let_out_too(lane):
    await lane.send(HOUR_MS)
    assert min(await lane.waits()) > DELAY_S - 0.01


async def test_a_message_stamped_an_hour_behind_is_held_from_when_the_log_was_last_seen_without_it(lane):
    before = time.monotonic()
    await lane.step()
    await lane.send(-HOUR_MS)
    await lane.waits()
    assert lane.let_out[0] >= before + DELAY_S


async def test_a_message_that_came_due_before_the_worker_started_is_not_held_again(lane):
    await lane.send(-HOUR_MS)
    await lane.step()
    assert len(lane.let_out) == 1


async def test_nothing_is_let_out_early_when_the_workers_own_clock_jumps_ahead(lane, monkeypatch):
    await lane.send()
    await lane.step()
    await lane.send()
    real_time, real_time_ns = time.time, time.time_ns
    monkeypatch.setattr(time, "time", lambda: real_time() + 3600)
    monkeypatch.setattr(time, "time_ns", lambda: real_time_ns() + 3600 * 10**9)
    assert min(await lane.waits()) > DELAY_S - 0.01


def test_a_message_stamped_ahead_that_is_read_late_counts_from_when_the_log_was_seen_to_hold_it(monkeypatch):
    arrivals = Arrivals()
    for second in range(1, 301):  # a message a second, with a delay of five minutes
        monkeypatch.setattr(time, "monotonic", lambda now=second: now)
        arrivals.note_ends({0: second}, asked_at=second)
        arrivals.forget_before(second - 300)
    assert arrivals.arrived_at(0, offset=9, sent_at=10**15) == 10


@pytest.mark.parametrize(
    ("quiet_s", "least", "most"), [(0.001, 0.9, 1), (0.019, 0, 0.04)], ids=["crowd", "few callers"]
)
def test_pauses_go_on_while_work_arrives_during_them_and_become_rare_when_none_does(monkeypatch, quiet_s, least, most):
    now = paused_s = 0.0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    pacer = Pacer(0.02)
    while now < 10:
        pacer.note_batch(now, busy=True)
        now += 0.001
        pause_s = pacer.pause_s()
        if pause_s:
            now += pause_s
            paused_s += pause_s
            pacer.note_pause(quiet_s)
    assert least < paused_s / now < most
