"""`rankcast gateway` and `rankcast worker`: one role, for production."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from gateway.listen import Listen
from rankcast.cli.options import config_option, data_dir_option, listen_options
from rankcast.runtime.config_file import read_config
from rankcast.runtime.connections import Timeouts, kafka_cluster
from rankcast.runtime.local import data_folder, local_environment
from rankcast.runtime.roles import run_role
from rankcast.runtime.settings import Settings, read_settings
from workers.stores import Stores

WORKER_NUMBER = "RANKCAST_GATEWAY_WORKER"  # set by `--workers` for each of its processes
GATEWAY_TIMEOUTS = Timeouts(1.5, 5)  # a silent Redis shows as `updating` within two seconds
APPLY_TIMEOUTS = Timeouts(3, 60)


@click.command()
@config_option
@data_dir_option
@listen_options
def gateway(config: Path | None, data_dir: Path | None, **flags: Any) -> None:
    """Take reports, and serve and push views."""
    from gateway.access import Keys
    from gateway.core import Gateway, GatewaySettings
    from gateway.metrics import Metrics
    from gateway.server import serve

    settings, number = _settings(config, data_dir), os.environ.get(WORKER_NUMBER)
    keys = Keys(settings.report_key, settings.admin_key, settings.token_secret, settings.metrics_key)
    listen = Listen(**flags)
    if listen.workers > 1 and not number:
        listen.require_free()
        _supervise_gateways(listen.workers, settings)

    async def role(stores: Stores) -> None:
        metrics = Metrics(int(number or 0))
        own = GatewaySettings(settings.push_interval_seconds, settings.max_boards, settings.max_leaderboards)
        core = Gateway(stores.follower, stores.log, stores.redis, stores.postgres, keys, metrics, own)
        await serve(core, listen, settings.max_connections, settings.drain_seconds)

    run_role("gateway", settings, role, GATEWAY_TIMEOUTS)


@click.group()
def worker() -> None:
    """Run one worker. Run as many of each kind as the load needs."""


@worker.command()
@config_option
@data_dir_option
def apply(config: Path | None, data_dir: Path | None) -> None:
    """Apply the score log to the rankings in Redis."""
    from workers.apply.worker import run_apply_worker

    run_role("apply", _settings(config, data_dir), run_apply_worker, APPLY_TIMEOUTS)


@worker.command()
@config_option
@data_dir_option
def ledger(config: Path | None, data_dir: Path | None) -> None:
    """Store the file's boards, and record the score log in PostgreSQL; rebuild, close and trim as needed."""
    from workers.ledger.worker import LedgerWorker

    file = read_config(config)
    run_role("ledger", _settings(config, data_dir), lambda stores: LedgerWorker(stores, file).run())


@worker.command()
@config_option
@data_dir_option
def intake(config: Path | None, data_dir: Path | None) -> None:
    """Admit reports from the public Kafka topic."""
    from workers.intake import IntakeWorker

    settings = _settings(config, data_dir)
    cluster = kafka_cluster(settings)
    run_role("intake", settings, lambda stores: IntakeWorker(stores, cluster).run())


def _settings(config: Path | None, data_dir: Path | None) -> Settings:
    return read_settings(local_environment(data_folder(config, data_dir)))


def _supervise_gateways(workers: int, settings: Settings) -> None:
    from gateway.metrics import SHARED_FOLDER
    from rankcast.runtime.process import Child, rankcast_command
    from rankcast.runtime.supervisor import supervise

    with tempfile.TemporaryDirectory(prefix="rankcast-metrics-") as folder:
        command, environment = rankcast_command(*sys.argv[1:]), {**os.environ, SHARED_FOLDER: folder}
        supervise(
            [
                Child(
                    f"gateway {number}",
                    command,
                    env=environment | {WORKER_NUMBER: str(number)},
                    grace_s=settings.drain_seconds + 10,
                )
                for number in range(1, workers + 1)
            ]
        )
