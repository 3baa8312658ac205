"""Every role and every embedded server, under one supervisor."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from gateway.listen import Listen
from rankcast.runtime.embedded import claim, embedded_servers
from rankcast.runtime.local import make_keys, write_addresses
from rankcast.runtime.logs import start_logging
from rankcast.runtime.process import Child, rankcast_command
from rankcast.runtime.roles import prepare_stores
from rankcast.runtime.settings import read_settings
from rankcast.runtime.supervisor import Supervisor, exit_on_signals

ROLE_GRACE_S = 15  # beyond the time that a gateway takes to drain


@contextmanager
def running_service(config: Path | None, folder: Path, listen: Listen) -> Iterator[Supervisor]:
    """Entered once the gateway is ready. The caller goes on with the supervisor's `run`, until a signal ends it."""
    settings = read_settings(os.environ)
    start_logging("serve", settings.log_format)
    logging.getLogger("httpx").setLevel(logging.WARNING)  # it would log every request
    exit_on_signals()
    with claim(folder) as supervisor:
        listen.require_free()
        keys = make_keys(folder)
        with embedded_servers(folder, supervisor) as urls:
            write_addresses(folder, urls | {"RANKCAST_URL": listen.url()})
            env = dict(os.environ) | keys | urls | {"RANKCAST_DATA_DIR": str(folder)}
            prepare_stores(env, config)
            roles = {"gateway": listen.flags(), "worker ledger": [], "worker apply": []}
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
            with gateway_client(listen) as probe:
                supervisor.wait_until(lambda: _is_ready(probe))
            yield supervisor


def gateway_client(listen: Listen) -> httpx.Client:
    """A client of the gateway that this process started, whose certificate need not name the local address."""
    return httpx.Client(base_url=listen.url(), verify=False, trust_env=False, timeout=2)


def _is_ready(probe: httpx.Client) -> bool:
    try:
        return probe.get("/readyz").is_success
    except httpx.TransportError:
        return False
