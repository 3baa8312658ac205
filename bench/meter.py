"""The CPU time and memory of processes, on Linux."""

import time
from collections.abc import Mapping
from contextlib import suppress

import psutil

MIB = 1 << 20
LEDGER = ("ledger", "postgres")

Costs = dict[str, float]  # by process


def cpu_seconds(pid: int) -> float:
    """Of a process, its threads and its descendants, living or not."""
    total, parent = 0.0, psutil.Process(pid)
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess, OSError):
            times = process.cpu_times()
            # What clock_getcpuclockid(3) gives: it counts nanoseconds, where /proc counts ticks of 10 ms.
            total += time.clock_gettime(~process.pid << 3 | 2) + times.children_user + times.children_system
    return total


def resident_bytes(pid: int) -> int:
    return psutil.Process(pid).memory_info().rss


class Meter:
    """Counts from when it is made."""

    def __init__(self, pids: Mapping[str, int]) -> None:
        self._pids = pids
        self._before = {name: cpu_seconds(pid) for name, pid in pids.items()}
        self._started = time.monotonic()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def cores(self) -> Costs:
        seconds = self.seconds
        return {name: used / seconds for name, used in self._used().items()}

    def microseconds_each(self, count: int, background: Costs | None = None) -> Costs:
        """`background` is the `cores` of another load that ran meanwhile, measured alone.

        That load comes cheaper on a machine that is awake, so an idle process counts as 0 rather than as less.
        """
        seconds, cores = self.seconds, background or {}
        net = {name: max(used - cores.get(name, 0) * seconds, 0) for name, used in self._used().items()}
        return {name: used / count * 1e6 for name, used in net.items()}

    def _used(self) -> Costs:
        return {name: cpu_seconds(pid) - self._before[name] for name, pid in self._pids.items()}


def serving(costs: Costs) -> Costs:
    return {name: cost for name, cost in costs.items() if name not in LEDGER}


def ledger(costs: Costs) -> Costs:
    return {name: cost for name, cost in costs.items() if name in LEDGER}
