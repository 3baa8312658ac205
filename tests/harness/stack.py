"""A whole installation, each part a process of its own."""

import os
import secrets
import subprocess
from contextlib import ExitStack
from typing import ClassVar

import httpx

from rankcast.runtime.process import Child, rankcast_command
from rankcast.runtime.redis_server import SCORE_LOG
from tests.harness.ports import HOST, free_port, is_listening
from tests.harness.process import START_TIMEOUT_S, Process, start_together
from tests.harness.redis_layouts import LAYOUTS, on_socket
from tests.harness.servers import query, shared_kafka, shared_postgres, short_folder
from tests.harness.waiting import eventually


def clean_environment():
    """Without the developer's own Rankcast settings. Compiled files are kept, because each test starts Pythons."""
    return {
        name: value
        for name, value in os.environ.items()
        if name == "RANKCAST_CACHE_DIR" or not name.startswith(("RANKCAST_", "PYTHONDONTWRITEBYTECODE"))
    }


class Stack:
    """Its own Redis processes, database and topics, and the roles on top. Use it in a `with`.

    config: the text of rankcast.toml; None for the default board.
    log: "stream" or "kafka".
    redis: "single", "sentinel", "cluster" or "cluster+replicas".
    roles: False for the stores alone.
    env: more variables, for every role and command.

    `stack[name]` is a Process: gateway-N, apply-N, ledger-N, intake-N, postgres, stream or kafka, and for Redis:
    redis; redis, replica and sentinel; or redis-N and replica-N. "gateway" is short for "gateway-0", and so on.
    """

    running: ClassVar[list["Stack"]] = []

    def __init__(
        self,
        config=None,
        *,
        log="stream",
        redis="single",
        gateways=1,
        appliers=1,
        ledgers=1,
        roles=True,
        env=None,
        gateway_args=(),
    ):
        self.log = log
        self.name = f"test_{secrets.token_hex(6)}"
        self.report_key, self.admin_key, self.token_secret = (secrets.token_hex(24) for _ in range(3))
        self.processes = {}
        self.ports = []
        self._config_text, self._layout, self._extra_env = config, LAYOUTS[redis], env or {}
        self._gateway_args = gateway_args
        counts = {"ledger": ledgers, "apply": appliers, "intake": int(log == "kafka"), "gateway": gateways}
        self._counts = counts if roles else {}
        self._cleanup = ExitStack()

    def __enter__(self):
        try:
            self._start()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def __exit__(self, kind, error, traceback):
        if isinstance(error, Exception):
            error.add_note(self.logs())
        self._cleanup.close()

    def __getitem__(self, name):
        return self.processes.get(name) or self.processes[f"{name}-0"]

    @property
    def urls(self):
        return [f"http://{HOST}:{port}" for port in self.ports]

    @property
    def url(self):
        return self.urls[0]

    @property
    def ws_url(self):
        return f"ws://{HOST}:{self.ports[0]}"

    @property
    def pids(self):
        return {name: process.pid for name, process in self.processes.items() if process.running}

    def cli(self, *arguments, env=None, timeout=120, **options):
        """Run `rankcast ARGUMENTS` with this stack's stores, URL and admin key. Returns the CompletedProcess."""
        options = {"capture_output": True, "text": True, "cwd": self.folder} | options
        return subprocess.run(rankcast_command(*arguments), env=self.env | (env or {}), timeout=timeout, **options)

    def sql(self, statement, *arguments):
        return query(self.env["RANKCAST_POSTGRES_URL"], statement, *arguments)

    def add(self, role, *arguments, env=None):
        """Define one more gateway, or apply, ledger or intake worker. It runs once its `start()` is called."""
        name = f"{role}-{sum(name.startswith(f'{role}-') for name in self.processes)}"
        command, details = ["worker", role], {}
        if role == "gateway":
            self.ports.append(port := free_port())
            command, details = ["gateway", "--port", port], {"ready": lambda pid: is_listening(port)}
        self.processes[name] = Process(
            Child(
                name,
                rankcast_command(*command, *arguments),
                env=self.env | (env or {}),
                cwd=self.folder,
                log=self.folder / f"{name}.log",
                **details,
            )
        )
        return self.processes[name]

    def require_running(self):
        for process in self.processes.values():
            process.require_running()

    def wait_ready(self, timeout=START_TIMEOUT_S):
        """Until every gateway's /readyz says 200. Raises at once if a process has exited."""

        def ready():
            self.require_running()
            for url in self.urls:
                answer = self.http.get(f"{url}/readyz")
                assert answer.status_code == 200, answer.text

        eventually(ready, timeout, ignore=[httpx.TransportError])

    def logs(self, lines=40):
        tails = {name: process.child.last_words(lines) for name, process in self.processes.items() if process.popen}
        return "\n".join(f"--- {name}\n{tail}" for name, tail in tails.items() if tail)

    def _start(self):
        self.folder = self._cleanup.enter_context(short_folder())
        self._cleanup.callback(self._tear_down)
        self.env = clean_environment() | {
            "RANKCAST_REPORT_KEY": self.report_key,
            "RANKCAST_ADMIN_KEY": self.admin_key,
            "RANKCAST_TOKEN_SECRET": self.token_secret,
            "RANKCAST_KEY": self.admin_key,
            "RANKCAST_DATA_DIR": str(self.folder / "data"),
        }
        self.config = None
        if self._config_text is not None:
            self.config = self.folder / "rankcast.toml"
            self.config.write_text(self._config_text)
            self.env["RANKCAST_CONFIG"] = str(self.config)
        self._start_stores()
        self.env |= {name: str(value) for name, value in self._extra_env.items()}
        for role, count in self._counts.items():
            for _ in range(count):
                self.add(role, *(self._gateway_args if role == "gateway" else ()))
        if self.ports:
            self.env["RANKCAST_URL"] = self.url
        self.http = self._client(None)
        self.reporter = self._client(self.report_key)
        self.admin = self._client(self.admin_key)
        Stack.running.append(self)
        self._cleanup.callback(Stack.running.remove, self)
        start_together(self.processes.values())
        if self._counts.get("ledger") and self._counts.get("apply") and "--tls-cert" not in self._gateway_args:
            self.wait_ready()

    def _start_stores(self):
        if self.log == "kafka":
            log = self.processes["kafka"] = shared_kafka()
            self.env |= {"RANKCAST_KAFKA": log.address, "RANKCAST_KAFKA_PREFIX": self.name}
        else:
            log = self.processes["stream"] = on_socket(self.folder / "stream", SCORE_LOG)
            self.env["RANKCAST_STREAM_URL"] = log.url
        log.start(wait=False)
        postgres = self.processes["postgres"] = shared_postgres().start()
        query(postgres.url(), f"CREATE DATABASE {self.name}")
        self.env["RANKCAST_POSTGRES_URL"] = postgres.url(self.name)
        self.env["RANKCAST_REDIS_URL"] = self._layout(self.folder, self.processes)
        log.start()

    def _client(self, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        base_url = self.url if self.ports else ""
        # Plain HTTP: verify=False only saves loading the certificate authorities.
        client = httpx.Client(base_url=base_url, headers=headers, timeout=30, trust_env=False, verify=False)
        return self._cleanup.enter_context(client)

    def _tear_down(self):
        shared = {name: self.processes[name] for name in ("postgres", "kafka") if name in self.processes}
        for name, process in reversed(self.processes.items()):
            if name in shared:
                process.resume()
            else:
                process.kill()
        start_together(shared.values())
        if "postgres" in shared:
            query(shared["postgres"].url(), f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")
        if "kafka" in shared:
            shared["kafka"].administer(self._delete_topics)

    async def _delete_topics(self, admin):
        """Or else each restart of the broker would recover the partitions of every stack so far."""
        if topics := [topic for topic in await admin.list_topics() if topic.startswith(self.name)]:
            await admin.delete_topics(topics)
