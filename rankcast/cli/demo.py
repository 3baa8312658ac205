"""`rankcast demo`."""

import os
import shlex
import tempfile
from pathlib import Path
from random import Random

import click

from gateway.listen import Listen
from rankcast.cli.options import host_option, port_option
from rankcast.client import Client
from rankcast.runtime.demo import boards_file
from rankcast.runtime.demo.arena import Arena
from rankcast.runtime.demo.final import Final
from rankcast.runtime.demo.league import League
from rankcast.runtime.demo.players import make_players
from rankcast.runtime.demo.show import playing
from rankcast.runtime.embedded import POSTGRES, REDIS, STREAM
from rankcast.runtime.local import KEY_FILES, local_environment
from rankcast.runtime.service import running_service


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
        config.write_text(boards_file(), "utf-8")
        with running_service(config, folder, listen) as supervisor:
            client, random = Client(listen.url(), local_environment(folder)["RANKCAST_ADMIN_KEY"]), Random()
            players = make_players(random)
            with playing([competition(client, players, random) for competition in (Arena, Final, League)]):
                click.echo(_introduction(listen.url(), folder))
                supervisor.run()


def _introduction(url: str, folder: Path) -> str:
    return (
        f"The demo is live at {url}/\n\n"
        f"  Overlay   {url}/overlay?leaderboard=arena&limit=10\n"
        f"  A final   {url}/overlay?leaderboard=final&limit=12&columns=matches,kills&arrows=match\n"
        f"  A league  {url}/?leaderboard=league&player=p_1\n"
        f"  Console   {url}/console\n"
        f"  Its key   cat {shlex.quote(str(folder / KEY_FILES['RANKCAST_ADMIN_KEY']))}\n"
        f"  Terminal  rankcast watch arena --url {url}\n\n"
        "Ctrl-C stops it and deletes its data."
    )
