"""deploy/compose.yaml, as far as it can be checked without a Docker engine."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from rankcast.runtime.config_file import load_boards
from rankcast.runtime.process import STORE_GRACE_S, rankcast_command
from rankcast.runtime.programs import install
from rankcast.runtime.service import ROLE_GRACE_S
from rankcast.runtime.settings import PREFIX, Settings, read_settings

DEPLOY = Path(__file__).parent.parent.parent / "deploy"
SECRETS = ("RANKCAST_REPORT_KEY", "RANKCAST_ADMIN_KEY", "RANKCAST_TOKEN_SECRET", "POSTGRES_PASSWORD")


def resolve(secrets):
    compose = install("docker-compose") / "bin" / "docker-compose"
    command = [compose, "--env-file", os.devnull, "-f", DEPLOY / "compose.yaml", "config", "--format", "json"]
    return subprocess.run(command, env=dict.fromkeys(secrets, "0123456789abcdef" * 4), capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = resolve(SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    refused = resolve(set(SECRETS) - {missing})
    assert refused.returncode != 0
    assert missing in refused.stderr


@pytest.mark.parametrize("role", ["gateway", "apply", "ledger", "intake"])
def test_each_role_has_a_real_command_and_real_settings(services, role):
    service = services[role]
    assert subprocess.run(rankcast_command(*service["command"], "--help"), capture_output=True).returncode == 0
    known = {PREFIX + name.upper() for name in (*Settings.__struct_fields__, "config")}
    assert set(service["environment"]) <= known
    assert read_settings(service["environment"]).kafka in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    (mount,) = service["volumes"]
    assert mount["target"] == service["environment"]["RANKCAST_CONFIG"]
    assert load_boards(Path(mount["source"]))
    assert Path(service["build"]["context"], service["build"]["dockerfile"]).is_file()


def test_only_the_gateway_is_published_and_only_on_loopback(services):
    published = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert published == [("gateway", "127.0.0.1")]


def seconds(duration):
    """Of a duration such as 2m0s."""
    units = {"m": 60, "s": 1}
    return sum(int(number) * units[unit] for number, unit in re.findall(r"(\d+)([ms])", duration))


def test_each_container_has_as_long_to_stop_as_serve_would_give_it(services):
    for name, service in services.items():
        needed_s = Settings().drain_seconds + ROLE_GRACE_S if "build" in service else STORE_GRACE_S
        assert seconds(service["stop_grace_period"]) >= needed_s, name


def test_the_metrics_key_reaches_the_gateway():
    done = resolve([*SECRETS, "RANKCAST_METRICS_KEY"])
    assert json.loads(done.stdout)["services"]["gateway"]["environment"]["RANKCAST_METRICS_KEY"]
