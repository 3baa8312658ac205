"""`rankcast boards apply` and `rankcast boards show`"""

import sys
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

import click
import tomlkit

from rankcast.cli.remote import WrongInput, pass_client, printable
from rankcast.client import Client, Refused
from rankcast.runtime.config_file import load_boards


@click.group()
def boards() -> None:
    """Change or list the boards of a running service."""


@boards.command()
@pass_client
@click.option("--rebuild", is_flag=True, help="Rank a board again where its ranking rules change.")
@click.option("--set-aside", is_flag=True, help="Go on even if the new rules set results aside.")
@click.option("--reason", help="Why, for the audit trail.")
def apply(client: Client, rebuild: bool, set_aside: bool, reason: str | None) -> None:
    """Send rankcast.toml to the service, and print what changed.

    Only what changed in the file since it was last applied takes effect. A board that has left it is hidden.
    """
    definitions = _read_definitions(click.get_current_context().params["config"])
    try:
        applied = client.apply_boards(definitions, rebuild=rebuild, set_aside=set_aside, reason=reason or "")
    except Refused as error:
        if error.code == "conflict":
            raise click.ClickException(printable(_in_options(error.message))) from None
        raise
    for change in applied.changes:
        keys = f": {', '.join(change.keys)}" if change.keys else ""
        click.echo(printable(f"{change.action} {change.board}{keys}"))
    if not applied.changes:
        click.echo("Nothing changed.")


@boards.command()
@pass_client
def show(client: Client) -> None:
    """Print the stored boards as TOML, the default board first."""
    tables = tomlkit.table(is_super_table=True)
    for board in client.boards():
        table = tomlkit.table()
        for key, value in board.definition.items():
            if value is not None:
                table[key] = _as_toml(value)
        tables[board.board] = table
    sys.stdout.buffer.write(tomlkit.dumps({"boards": tables}).encode())  # TOML is UTF-8, whatever the locale.
    sys.stdout.buffer.flush()


def _read_definitions(path: Path | None) -> dict[str, Any]:
    if path is None:
        raise WrongInput("There is no rankcast.toml here. Name the file with --config.")
    load_boards(path)  # This names the file and the key in any error.
    definitions: dict[str, Any] = tomllib.loads(path.read_text("utf-8-sig"), parse_float=Decimal)["boards"]
    return definitions


def _in_options(message: str) -> str:
    """Name this command's options where the server names its parameters."""
    return message.replace("?rebuild=true", "--rebuild").replace("?set_aside=true", "--set-aside")


def _as_toml(value: object) -> object:
    """A value that keeps every digit, and stays on its key's line."""
    if isinstance(value, Decimal):
        return tomlkit.value(f"{value:f}")
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_as_toml, value))
        return array
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _as_toml(item) for key, item in value.items() if item is not None})
        return table
    return value
