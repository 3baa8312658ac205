"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PORT = click.IntRange(1, 65535)
LOCAL_CONFIG = Path("rankcast.toml")

host_option = click.option("--host", default="127.0.0.1", help="The address to listen on.")
port_option = click.option("--port", type=PORT, default=8000, help="The port to listen on.")
config_option = click.option(
    "--config",
    type=FILE,
    envvar="RANKCAST_CONFIG",
    default=lambda: LOCAL_CONFIG if LOCAL_CONFIG.exists() else None,
    show_default="./rankcast.toml, if it exists",
    help="The boards' rules.",
)
data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="RANKCAST_DATA_DIR",
    show_default=".rankcast beside the configuration",
    help="Where `serve` keeps its keys and embedded servers.",
)


def with_options(command: F, *options: Callable[[F], F]) -> F:
    return functools.reduce(lambda decorated, option: option(decorated), reversed(options), command)


def listen_options(command: F) -> F:
    """Adds the fields of a Listen."""
    return with_options(
        command,
        host_option,
        port_option,
        click.option("--workers", type=click.IntRange(1, 256), default=1, help="Gateway processes on that port."),
        click.option("--tls-cert", type=FILE, help="Serve TLS with this certificate chain."),
        click.option("--tls-key", type=FILE, help="The certificate's private key."),
        click.option("--client-ca", type=FILE, help="Take reports only over mutual TLS, from clients of this CA."),
        click.option("--report-port", type=PORT, help="The port for reports over mutual TLS."),
    )
