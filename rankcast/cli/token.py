"""`rankcast token`."""

import re
import time
from pathlib import Path

import click

from boards.errors import ConfigError
from gateway.access import EVERY_BOARD, sign_token
from rankcast.cli.options import config_option, data_dir_option
from rankcast.runtime.local import data_folder, local_environment
from rankcast.runtime.settings import read_settings

UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


@click.command()
@click.option("--board", "boards", multiple=True, show_default="every board", help="A board it may read; repeatable.")
@click.option("--live", is_flag=True, help="Skip the boards' delay. No token sees through a freeze.")
@click.option("--expires", default="1h", help="How long it lasts: 90s, 15m, 1h, 7d.")
@config_option
@data_dir_option
def token(boards: tuple[str, ...], live: bool, expires: str, config: Path | None, data_dir: Path | None) -> None:
    """Print a viewer token."""
    duration = re.fullmatch(r"([1-9]\d{0,8})([smhd])", expires)
    if not duration:
        raise click.BadParameter("write it like 90s, 15m, 1h or 7d", param_hint="--expires")
    secret = read_settings(local_environment(data_folder(config, data_dir))).token_secret
    if not secret:
        raise ConfigError("RANKCAST_TOKEN_SECRET is not set, and no `rankcast serve` has stored one here")
    click.echo(sign_token(secret, boards or [EVERY_BOARD], live, time.time() + int(duration[1]) * UNITS_S[duration[2]]))
