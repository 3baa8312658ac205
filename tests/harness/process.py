"""A process that a test can kill, pause and start again. Nothing restarts it behind the test's back."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from rankcast.runtime.process import Child, spawn, stop_all
from tests.harness.waiting import eventually

START_TIMEOUT_S = 90

# A child ends with the thread that started it, so all are started by one that lasts as long as the tests.
_starter = ThreadPoolExecutor(1)


class Process:
    def __init__(self, child: Child):
        self.child = child
        self.popen = None

    @property
    def pid(self):
        return self.popen.pid

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    @property
    def output(self):
        """Everything that it has written, in all its runs."""
        return self.child.log.read_text(errors="replace") if self.child.log.exists() else ""

    def start(self, wait=True):
        """Does nothing to one that is running."""
        if not self.running:
            self.popen = _starter.submit(spawn, self.child).result()
        if wait:
            eventually(self._ready, START_TIMEOUT_S)
        return self

    def require_running(self):
        if not self.running:
            raise RuntimeError(f"{self.child.name} exited with {self.popen.returncode}:\n{self.child.last_words(40)}")

    def stop(self):
        """Ask it to stop, and return its exit status."""
        if self.running:
            stop_all([(psutil.Process(self.pid), self.child.stop_signal)], self.child.grace_s)
        return self.popen and self.popen.wait()

    def kill(self):
        """SIGKILL, to its descendants too."""
        if self.running:
            self.pause()  # so that it makes no more of them
            stop_all([(psutil.Process(self.pid), signal.SIGKILL)], grace_s=0)
            self.popen.wait()

    def restart(self):
        self.kill()
        self.start()

    def pause(self):
        self._signal_family(signal.SIGSTOP)

    def resume(self):
        self._signal_family(signal.SIGCONT)

    def _signal_family(self, number):
        if self.running:
            self.popen.send_signal(number)
            for descendant in psutil.Process(self.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    descendant.send_signal(number)

    def _ready(self):
        self.require_running()
        return self.child.ready(self.pid)


def start_together(processes):
    for wait in (False, True):
        for process in processes:
            process.start(wait)
