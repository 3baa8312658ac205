"""A clock that is wrong for a while does nothing that cannot be taken back."""

import time

from tests.model.api import await_ranked, await_status, change, match, read, report, view
from tests.push.screens import SHIFTED_CLOCK
from workers.maintenance.clock import BELIEVE_AFTER_S, SteadyClock

DAY_MS = 86_400_000


def test_a_worker_whose_clock_leaps_ahead_does_not_close_the_current_month(start_stack):
    stack = start_stack('[boards.league]\nwindows = ["monthly"]', env={"RANKCAST_CLOSE_AFTER_SECONDS": 0})
    report(stack, match("league", "now", {"ada": 1}))
    await_ranked(stack)
    current = read(stack.http, view("league"))["leaderboard"]
    (folder := stack.folder / "clock").mkdir()
    (folder / "sitecustomize.py").write_text(SHIFTED_CLOCK)
    (folder / "shift").write_text("0")
    stack["ledger"].stop()
    stack.add("ledger", env={"PYTHONPATH": str(folder)}).start()
    await_ranked(stack)

    (folder / "next").write_text(str(40 * 86_400))
    (folder / "next").replace(folder / "shift")
    time.sleep(1)
    change(stack, "POST", "/v1/scores", match("league", "old", {"ada": 1}, season="2025-01"))
    await_status(stack, "league:2025-01", "final")  # so maintenance has looked for what is due
    assert [each["target"] for each in read(stack.admin, "/v1/changes") if each["action"] == "close"] == [
        "league:2025-01"
    ]
    assert read(stack.http, view(current))["status"] == "live"


def test_a_leap_is_believed_once_it_has_lasted():
    wall, elapsed = [10 * DAY_MS], [0.0]
    clock = SteadyClock(None, lambda: wall[0], lambda: elapsed[0])
    wall[0] += 7 * DAY_MS
    assert clock.now_ms() == 10 * DAY_MS
    elapsed[0] = BELIEVE_AFTER_S - 1
    assert clock.now_ms() == 10 * DAY_MS + 1000 * (BELIEVE_AFTER_S - 1)
    elapsed[0] = BELIEVE_AFTER_S
    assert clock.now_ms() == 17 * DAY_MS


def test_a_worker_that_starts_with_a_clock_far_past_the_ledgers_last_time_doubts_it():
    assert SteadyClock(10 * DAY_MS, lambda: 17 * DAY_MS, lambda: 0.0).now_ms() < 11 * DAY_MS
