"""Waiting for a condition rather than for a duration."""

import asyncio
import inspect
import time
from concurrent.futures import ThreadPoolExecutor


def eventually(check, timeout=20, interval=0.02, ignore=()):
    """Call `check` until it holds, and return its value.

    It holds once it returns something true. A function that only asserts, and so returns None, holds once it passes;
    a lambda that returns None does not. Exceptions in `ignore` count as "not yet".
    """
    deadline = time.monotonic() + timeout
    while True:
        try:
            return _verdict(check, check())
        except (AssertionError, *ignore) as error:
            _give_up_after(deadline, timeout, error)
        time.sleep(interval)


async def eventually_async(check, timeout=20, interval=0.02, ignore=()):
    """`eventually` inside an event loop. `check` may return an awaitable."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            value = check()
            return _verdict(check, await value if inspect.isawaitable(value) else value)
        except (AssertionError, *ignore) as error:
            _give_up_after(deadline, timeout, error)
        await asyncio.sleep(interval)


def run_async(coroutine):
    """`asyncio.run` that also works while this thread has a loop, as it has under Playwright."""
    with ThreadPoolExecutor() as thread:
        return thread.submit(asyncio.run, coroutine).result()


def _verdict(check, value):
    only_asserts = value is None and getattr(check, "__name__", "<lambda>") != "<lambda>"
    if not (value or only_asserts):
        raise AssertionError(f"the condition is still {value!r}")
    return value


def _give_up_after(deadline, timeout, error):
    if time.monotonic() > deadline:
        error.add_note(f"(waited {timeout} s)")
        raise error
