"""Real servers for tests and benchmarks. `Stack` is the way in."""

from tests.harness.ports import free_port
from tests.harness.process import Process
from tests.harness.stack import Stack
from tests.harness.waiting import eventually, eventually_async, run_async

__all__ = ["Process", "Stack", "eventually", "eventually_async", "free_port", "run_async"]
