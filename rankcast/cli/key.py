"""`rankcast key`: named keys, one for each person or game server."""

import hashlib
import secrets
import uuid
from typing import Any

import click
from rich.console import Console
from rich.table import Table

from rankcast.cli.remote import pass_client, printable
from rankcast.client import Client
from rankcast.client.calls import Call, body_as, given, path_of

PREFIX = "rck_"  # lets a person, or a scanner for leaked secrets, tell what it is

reason_option = click.option("--reason", help="For the audit trail.")


@click.group()
def key() -> None:
    """Add, list and revoke named keys."""


@key.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["reporter", "operator", "admin"]), required=True, help="What it may do.")
@click.option("--board", "boards", multiple=True, show_default="every board", help="A board it is for; repeatable.")
@reason_option
@pass_client
def add(client: Client, name: str, role: str, boards: tuple[str, ...], reason: str | None) -> None:
    """Print a new key. Only its hash is sent and stored, so it cannot be shown again."""
    secret = PREFIX + secrets.token_hex(32)
    digest = hashlib.sha256(secret.encode()).hexdigest()
    _change(client, "PUT", name, given(role=role, boards=boards or None, sha256=digest, reason=reason))
    click.echo(secret)


@key.command(name="list")
@pass_client
def list_(client: Client) -> None:
    """List the named keys that work."""
    table = Table("name", "role", "boards", "created", box=None, pad_edge=False)
    for described in client.send(Call("GET", "/v1/keys", body_as(list[dict[str, Any]]))):
        boards = ",".join(described["boards"])
        table.add_row(printable(described["name"]), described["role"], printable(boards), described["created_at"])
    Console(width=10_000, markup=False, emoji=False, highlight=False).print(table)


@key.command()
@click.argument("name")
@reason_option
@pass_client
def revoke(client: Client, name: str, reason: str | None) -> None:
    """Revoke a key. Within a second no gateway takes it, and the subscriptions that needed it end."""
    _change(client, "DELETE", name, given(reason=reason))
    click.echo(f"Revoked {printable(name)}.")


def _change(client: Client, method: str, name: str, body: dict[str, object]) -> None:
    headers = {"Idempotency-Key": uuid.uuid4().hex}
    client.send(Call(method, path_of("/v1/keys/{}", name), body_as(dict[str, Any]), body, headers))
