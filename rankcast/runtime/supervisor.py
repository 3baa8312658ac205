"""Keeps child processes running, and leaves none behind."""

import json
import logging
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, Self

import psutil

from boards.errors import ConfigError
from rankcast.runtime.durable import write_private
from rankcast.runtime.process import POLL_INTERVAL_S, Child, StartError, spawn, stop_all

log = logging.getLogger(__name__)

WATCH_INTERVAL_S = 0.1
FIRST_DELAY_S = 0.1
LONGEST_DELAY_S = 5
STEADY_AFTER_S = 10  # a child that ran this long is restarted at once again
START_ATTEMPTS = 6  # about three seconds: enough for a killed predecessor to let go of a port or a lock
WRONG_CONFIGURATION = 2


class _Slot:
    """A child, and the process that is filling its place."""

    def __init__(self, child: Child) -> None:
        self.child = child
        self.runs = 0
        self.failures = 0
        self.start()

    def start(self) -> None:
        self.popen = spawn(self.child)
        self.process = psutil.Process(self.popen.pid)
        self.started_at = time.monotonic()
        self.restart_at: float | None = None
        self.runs += 1


class Supervisor:
    """A context that stops its children when it ends, the last group started first.

    With a `record` file it first ends whatever a supervisor that was killed outright left running.
    """

    def __init__(self, record: Path | None = None) -> None:
        self._record = record
        self._groups: list[list[_Slot]] = []

    def __enter__(self) -> Self:
        if self._record and self._record.exists():
            for pid, created_at, stop_signal, grace_s in reversed(json.loads(self._record.read_text())):
                with suppress(psutil.NoSuchProcess):
                    if (process := psutil.Process(pid)).create_time() == created_at:  # ids are used again
                        stop_all([(process, stop_signal)], grace_s)
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def stop(self) -> None:
        while self._groups:
            group = self._groups.pop()
            grace_s = max((slot.child.grace_s for slot in group), default=0)
            stop_all(((slot.process, slot.child.stop_signal) for slot in group), grace_s)
            for slot in group:
                slot.popen.wait()
        if self._record:
            self._record.unlink(missing_ok=True)

    def start(self, children: Sequence[Child]) -> None:
        """Start a group of children together, and return once each is ready."""
        group: list[_Slot] = []
        self._groups.append(group)
        for child in children:
            group.append(_Slot(child))
            self._write_record()
        self.wait_until(lambda: all(slot.child.ready(slot.popen.pid) for slot in group))

    def wait_until(self, condition: Callable[[], bool]) -> None:
        """Supervise while starting up, when a child that keeps failing is an error."""
        while not condition():
            self._revive()
            for slot in self._slots():
                if slot.failures >= START_ATTEMPTS:
                    raise StartError(f"{slot.child.name} does not start. {slot.child.last_words()}".strip())
            time.sleep(POLL_INTERVAL_S)

    def run(self) -> NoReturn:
        """Supervise until an exception ends it; see `exit_on_signals`."""
        while True:
            self._revive()
            time.sleep(WATCH_INTERVAL_S)

    def _slots(self) -> list[_Slot]:
        return [slot for group in self._groups for slot in group]

    def _revive(self) -> None:
        now = time.monotonic()
        for slot in self._slots():
            if slot.restart_at is None and (status := slot.popen.poll()) is not None:
                # Only a first run is fatal: a file spoilt later must not take the other roles off the air.
                if status == WRONG_CONFIGURATION and slot.runs == 1:
                    raise ConfigError(f"{slot.child.name} refused its configuration.")
                slot.failures = 1 if now - slot.started_at > STEADY_AFTER_S else slot.failures + 1
                delay_s = min(FIRST_DELAY_S * 2 ** min(slot.failures - 1, 16), LONGEST_DELAY_S)
                slot.restart_at = now + delay_s
                how = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
                where = f" Its log is {slot.child.log}." if slot.child.log else ""
                log.warning("%s %s; starting it again in %.1f s.%s", slot.child.name, how, delay_s, where)
            elif slot.restart_at is not None and now >= slot.restart_at:
                slot.start()
                self._write_record()

    def _write_record(self) -> None:
        if self._record:
            rows = [
                (slot.popen.pid, slot.process.create_time(), slot.child.stop_signal, slot.child.grace_s)
                for slot in self._slots()
            ]
            with suppress(OSError):  # a full disk is no reason to stop supervising
                write_private(self._record, json.dumps(rows))


def exit_on_signals() -> None:
    """Make the first Ctrl-C, SIGTERM or hang-up unwind the main thread with status 0. Later ones do nothing."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)

    def leave(*_: object) -> None:
        for number in numbers:
            signal.signal(number, lambda *_: None)
        raise SystemExit(0)

    for number in numbers:
        signal.signal(number, leave)


def supervise(children: Sequence[Child]) -> NoReturn:
    """Keep the children running until a signal, then exit 0. Raises ConfigError if one refuses its configuration."""
    exit_on_signals()
    with Supervisor() as supervisor:
        supervisor.start(children)
        supervisor.run()
