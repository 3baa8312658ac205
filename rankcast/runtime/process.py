"""One child process: how it is described, started and stopped."""

import ctypes
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import psutil

POLL_INTERVAL_S = 0.02
STORE_GRACE_S = 120  # a store writes a snapshot or a checkpoint as it stops
PR_SET_PDEATHSIG = 1


class StartError(click.ClickException):
    """Something that Rankcast runs could not be started. The command ends with this message and status 1."""


class Account(NamedTuple):
    uid: int
    gid: int


@dataclass(frozen=True)
class Child:
    name: str
    command: Sequence[str | Path]
    env: Mapping[str, str] | None = None
    cwd: Path | None = None
    log: Path | None = None  # without one, it writes where its parent does
    account: Account | None = None
    pass_fds: Sequence[int] = ()
    stop_signal: signal.Signals = signal.SIGTERM
    grace_s: float = 30  # from the stop signal to SIGKILL
    ready: Callable[[int], bool] = lambda pid: True

    def last_words(self, lines: int = 5) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-lines:]) if self.log else ""


def rankcast_command(*arguments: str | Path) -> list[str]:
    """-P keeps the working directory off the import path, where a folder named `storage` would hide Rankcast's."""
    return [sys.executable, "-P", "-m", "rankcast", *map(str, arguments)]


def run_as(account: Account | None) -> dict[str, Any]:
    """The arguments that make `subprocess` switch to an account."""
    return {"user": account.uid, "group": account.gid, "extra_groups": []} if account else {}


def spawn(child: Child) -> subprocess.Popen[bytes]:
    """Start it in a session of its own, so that Ctrl-C reaches only the parent, which stops things in order.

    On Linux the child gets its stop signal when the calling thread ends, even if that was by SIGKILL.
    """
    follow_parent = None
    if sys.platform == "linux":
        follow_parent = partial(ctypes.CDLL(None).prctl, PR_SET_PDEATHSIG, int(child.stop_signal))
    with ExitStack() as files:
        output = files.enter_context(child.log.open("ab")) if child.log else None
        return subprocess.Popen(
            child.command,
            env=child.env,
            cwd=child.cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=child.pass_fds,
            start_new_session=True,
            preexec_fn=follow_parent,
            **run_as(child.account),
        )


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stop_all(processes: Iterable[tuple[psutil.Process, int]], grace_s: float) -> None:
    """Send each process its signal and wait. What outlasts the grace is killed, and so are its descendants."""
    waiting = []
    for process, stop_signal in processes:
        with suppress(psutil.NoSuchProcess):
            waiting += [process, *process.children(recursive=True)]
            process.send_signal(stop_signal)
            process.resume()  # a paused process handles no signal
    deadline = time.monotonic() + grace_s
    while waiting := [process for process in waiting if is_alive(process)]:
        if time.monotonic() > deadline:
            for process in waiting:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        time.sleep(POLL_INTERVAL_S)
