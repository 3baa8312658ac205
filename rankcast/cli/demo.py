"""`rankcast demo`."""

import logging
import os
import shlex
import tempfile
import threading
from collections.abc import Iterator
from importlib.resources import files
from itertools import islice
from pathlib import Path
from random import Random

import click

from gateway.listen import Listen
from rankcast.cli.options import host_option, port_option
from rankcast.client import Client, Match, RankcastError
from rankcast.runtime.embedded import POSTGRES, REDIS, STREAM
from rankcast.runtime.local import KEY_FILES, local_environment
from rankcast.runtime.service import running_service
from rankcast.runtime.simulation import matches

log = logging.getLogger(__name__)

OPENING_MATCHES = 60  # so that the first look finds a full table, with gaps that one match can close
MATCH_INTERVAL_S = 0.5


@click.command()
@host_option
@port_option
def demo(host: str, port: int) -> None:
    """Serve a made-up competition, on data that is thrown away at the end."""
    # Made-up matches must never reach a real installation's stores.
    for variable in (REDIS, STREAM, POSTGRES, "RANKCAST_KAFKA", "RANKCAST_SHARDS", "RANKCAST_PARTITIONS", *KEY_FILES):
        os.environ.pop(variable, None)
    os.environ.setdefault("RANKCAST_DRAIN_SECONDS", "0")
    listen = Listen(host, port)
    with tempfile.TemporaryDirectory(prefix="rankcast-demo-") as temporary:
        folder = Path(temporary)
        config = folder / "rankcast.toml"
        config.write_bytes(files("rankcast.runtime").joinpath("demo.toml").read_bytes())
        with running_service(config, folder, listen) as supervisor:
            client = Client(listen.url(), local_environment(folder)["RANKCAST_REPORT_KEY"])
            season, over = matches(Random()), threading.Event()
            client.report(list(islice(season, OPENING_MATCHES)), wait=True)
            threading.Thread(target=_play, args=(client, season, over), daemon=True).start()
            try:
                click.echo(_introduction(listen.url(), folder))
                supervisor.run()
            finally:
                over.set()


def _play(client: Client, season: Iterator[Match], over: threading.Event) -> None:
    with client:
        while not over.wait(MATCH_INTERVAL_S):
            try:
                client.report([next(season)])
            except RankcastError as error:
                log.warning("A made-up match was not taken: %s", error)


def _introduction(url: str, folder: Path) -> str:
    return (
        f"The demo is live at {url}/\n\n"
        f"  Overlay   {url}/overlay?leaderboard=arena&limit=10\n"
        f"  Console   {url}/console\n"
        f"  Its key   cat {shlex.quote(str(folder / KEY_FILES['RANKCAST_ADMIN_KEY']))}\n"
        f"  Terminal  rankcast watch arena --url {url}\n\n"
        "Ctrl-C stops it and deletes its data."
    )
