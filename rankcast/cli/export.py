"""`rankcast export`"""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from typing import Unpack

import click
import httpx
import msgspec

from boards.definitions.board import Board
from boards.definitions.parsing import boards_from_descriptions
from files.spreadsheet import Sheet, decode_rows
from rankcast.cli.remote import pass_client, split_options
from rankcast.client import Client, views
from rankcast.client.calls import Call, next_path, path_of, successful

PAGE_ROWS = 1000


@click.command()
@pass_client
@click.argument("leaderboard")
@click.option("--format", "format_", type=click.Choice(["csv", "json"]), default="csv", help="What to write.")
@click.option("--matches", type=click.IntRange(1), metavar="N", help="Add a tournament's last N matches.")
@click.option("--revision", type=click.IntRange(1), help="Write this earlier table of a closed period.")
@split_options
def export(client: Client, leaderboard: str, format_: str, **table: Unpack[views.Table]) -> None:
    """Write a whole leaderboard, or one split, to standard output."""
    # Its full name keeps every page in one period, even across a rollover.
    name = client.leaderboard(leaderboard).leaderboard
    description = client.get(path_of("/v1/boards/{}", name.partition(":")[0]))
    (board,) = boards_from_descriptions([description]).values()
    pages = _pages(client, views.top(name, PAGE_ROWS, **table).path)
    sys.stdout.buffer.writelines(_as_csv(board, pages) if format_ == "csv" else _as_json(pages))
    sys.stdout.buffer.flush()


def _pages(client: Client, first_path: str) -> Iterator[bytes]:
    """The body of each page, as the server wrote it."""
    warned = False
    path: str | None = first_path
    while path:
        response: httpx.Response = client.send(Call("GET", path, successful))
        status = response.headers.get("Rankcast-Status")
        if status in ("updating", "frozen") and not warned:
            click.echo(f"The leaderboard is {status}, so the latest results may be missing.", err=True)
            warned = True
        yield response.content
        path = next_path(path, response)


def _as_csv(board: Board, pages: Iterator[bytes]) -> Iterator[bytes]:
    """The header depends on every row, so the pages wait in a temporary file, one on each line."""
    with tempfile.TemporaryFile() as kept:
        for page in pages:
            kept.write(msgspec.json.format(page, indent=-1) + b"\n")
        kept.seek(0)
        sheet = Sheet(board, itertools.chain.from_iterable(map(decode_rows, kept)))
        yield sheet.header()
        kept.seek(0)
        for page in kept:
            yield sheet.lines(decode_rows(page))


def _as_json(pages: Iterator[bytes]) -> Iterator[bytes]:
    """One array, with a row on each line."""
    started = False
    for page in pages:
        for row in msgspec.json.decode(page, type=list[msgspec.Raw]):
            yield b",\n" if started else b"[\n"
            yield bytes(row)
            started = True
    yield b"\n]\n" if started else b"[]\n"
