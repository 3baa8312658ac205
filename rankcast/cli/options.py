"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
LOCAL_CONFIG = Path("rankcast.toml")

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


def listen_options(command: F) -> F:
    """Adds host, port, workers, tls_cert, tls_key, client_ca and report_port."""
    port = click.IntRange(1, 65535)
    for option in reversed(
        [
            click.option("--host", default="127.0.0.1", help="The address to listen on."),
            click.option("--port", type=port, default=8000, help="The port to listen on."),
            click.option("--workers", type=click.IntRange(1, 256), default=1, help="Gateway processes on that port."),
            click.option("--tls-cert", type=FILE, help="Serve TLS with this certificate chain."),
            click.option("--tls-key", type=FILE, help="The certificate's private key."),
            click.option("--client-ca", type=FILE, help="Take reports only over mutual TLS, from clients of this CA."),
            click.option("--report-port", type=port, help="The port for reports over mutual TLS."),
        ]
    ):
        command = option(command)
    return command
