"""Every role and every embedded server, under one supervisor."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx

from rankcast.runtime.embedded import claim, embedded_servers
from rankcast.runtime.local import make_keys, write_addresses
from rankcast.runtime.logs import start_logging
from rankcast.runtime.process import Child, StartError, rankcast_command
from rankcast.runtime.settings import read_settings
from rankcast.runtime.supervisor import Supervisor, exit_on_signals

ROLE_GRACE_S = 15  # beyond the time that a gateway takes to drain


@dataclass(frozen=True)
class Listening:
    """The gateway's flags."""

    host: str
    port: int
    workers: int = 1
    tls_cert: Path | None = None
    tls_key: Path | None = None
    client_ca: Path | None = None
    report_port: int | None = None

    def flags(self) -> list[str]:
        return [f"--{name.replace('_', '-')}={value}" for name, value in asdict(self).items() if value is not None]

    def url(self, port: int | None = None) -> str:
        """As seen from this machine."""
        host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"{'https' if self.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{port or self.port}"


@contextmanager
def running_service(config: Path | None, folder: Path, listening: Listening) -> Iterator[Supervisor]:
    """Entered once the gateway is ready. The caller goes on with the supervisor's `run`, until a signal ends it."""
    settings = read_settings(os.environ)
    start_logging("serve", settings.log_format)
    logging.getLogger("httpx").setLevel(logging.WARNING)  # it would log every request
    exit_on_signals()
    with claim(folder) as supervisor:
        for port in filter(None, (listening.port, listening.report_port)):
            _require_free(listening.host, port)
        keys = make_keys(folder)
        with embedded_servers(folder, supervisor) as urls:
            write_addresses(folder, urls | {"RANKCAST_URL": listening.url()})
            env = dict(os.environ) | keys | urls | {"RANKCAST_DATA_DIR": str(folder)}
            roles = {"gateway": listening.flags(), "worker ledger": [], "worker apply": []}
            if settings.kafka:
                roles["worker intake"] = []
            common = [f"--config={config}"] if config else []
            supervisor.start(
                [
                    Child(
                        f"rankcast {role}",
                        rankcast_command(*role.split(), *common, *flags),
                        env=env,
                        grace_s=settings.drain_seconds + ROLE_GRACE_S,
                    )
                    for role, flags in roles.items()
                ]
            )
            # The certificate need not name this address, and the probe sends nothing secret.
            with httpx.Client(base_url=listening.url(), verify=False, trust_env=False, timeout=2) as probe:
                supervisor.wait_until(lambda: _is_ready(probe))
            yield supervisor


def _require_free(host: str, port: int) -> None:
    """Or else another service on the port would be taken for this one."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise StartError(f"Cannot listen on {host} port {port}: {cause}. Choose another --host or --port.") from None


def _is_ready(probe: httpx.Client) -> bool:
    try:
        return probe.get("/readyz").is_success
    except httpx.TransportError:
        return False
