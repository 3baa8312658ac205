"""`rankcast serve` or `rankcast demo`, started as a user starts it."""

import subprocess

import psutil

from rankcast.runtime.process import Child, rankcast_command
from tests.harness.ports import HOST, free_port
from tests.harness.process import Process
from tests.harness.stack import clean_environment


class Serving(Process):
    """`Serving(cwd, "serve", ...)` on a free port. In a `with`, it is ready once it has printed its address."""

    def __init__(self, cwd, *arguments, env=None, program=None, account=None):
        self.cwd, self.port = cwd, free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.env = clean_environment() | {"RANKCAST_DRAIN_SECONDS": "0"} | (env or {})
        self._program = [program] if program else rankcast_command()
        super().__init__(
            Child(
                f"rankcast {arguments[0]}",
                [*self._program, *arguments, f"--port={self.port}"],
                env=self.env,
                cwd=cwd,
                log=cwd / f"{self.port}.log",
                account=account,
                ready=lambda pid: f":{self.port}/console" in self.output,
            )
        )

    def __enter__(self):
        try:
            return self.start()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise

    def __exit__(self, kind, error, traceback):
        if isinstance(error, Exception):
            error.add_note(self.output)
        self.stop()

    def start(self, wait=True):
        if not self.running:
            self.child.log.unlink(missing_ok=True)
        return super().start(wait)

    def family(self, recursive=True):
        return psutil.Process(self.pid).children(recursive=recursive)

    def beside(self, *arguments):
        """Run another command in the same folder and environment."""
        command = [*self._program, *map(str, arguments)]
        return subprocess.run(command, env=self.env, cwd=self.cwd, capture_output=True, text=True, timeout=120)
