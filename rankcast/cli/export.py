"""`rankcast export`"""

import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Unpack

import click
import msgspec

from files.spreadsheet import Sheet
from rankcast.cli.remote import pass_client, split_options
from rankcast.client import Client, Row, views
from rankcast.client.calls import encode


@click.command()
@pass_client
@click.argument("leaderboard")
@click.option("--format", "format_", type=click.Choice(["csv", "json"]), default="csv", help="What to write.")
@split_options
def export(client: Client, leaderboard: str, format_: str, **split: Unpack[views.Split]) -> None:
    """Write a whole leaderboard, or one split, to standard output."""
    # Its full name keeps every page in one period, even across a rollover.
    name = client.leaderboard(leaderboard).leaderboard
    pages = _pages(client, name, split)
    if format_ == "csv":
        board = next(board for board in client.boards() if board.board == name.partition(":")[0])
        pieces = _csv(Sheet(board.tie_breakers), pages)
    else:
        pieces = _json(pages)
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()


def _pages(client: Client, leaderboard: str, split: views.Split) -> Iterator[list[Row]]:
    warned = False
    for page in client.pages(leaderboard, **split):
        if page.status in ("updating", "frozen") and not warned:
            click.echo(f"The leaderboard is {page.status}, so the latest results may be missing.", err=True)
            warned = True
        yield page.rows


def _csv(sheet: Sheet, pages: Iterator[list[Row]]) -> Iterator[bytes]:
    # The header waits for the first page, so that a refusal leaves nothing that looks like an empty table.
    header = sheet.header()
    for rows in pages:
        plain: list[dict[str, Any]] = msgspec.to_builtins(rows, builtin_types=[Decimal])
        yield (header + sheet.lines(plain)).encode()
        header = ""


def _json(pages: Iterator[list[Row]]) -> Iterator[bytes]:
    """One array, with a row on each line."""
    before = b"[\n"
    for rows in filter(None, pages):
        yield before + b",\n".join(map(encode, rows))
        before = b",\n"
    yield b"[]\n" if before == b"[\n" else b"\n]\n"
