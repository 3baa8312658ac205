"""What `import` and `replay` share: the options that describe a file, checking it, and showing progress."""

import codecs
import functools
import io
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from boards.definitions.board import Board
from boards.definitions.parsing import boards_from_descriptions
from boards.errors import Refusal
from boards.reports.admit import checked_seasons, reporting_board
from files.check import Check
from files.problems import BadFile, Problem
from files.spool import Spool
from files.tables import Source
from rankcast.cli.options import FILE, with_options
from rankcast.cli.remote import WrongInput, printable
from rankcast.client import Client


@dataclass(frozen=True)
class CheckedFile:
    path: Path
    board: Board
    spool: Spool
    leaderboards: set[str]


class Steps:
    """A progress bar for each step, on standard error if that is a terminal, with messages above them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), "results", TimeElapsedColumn())
        self.bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)

    @contextmanager
    def step(self, name: str, total: int | None) -> Iterator[Callable[[int], None]]:
        with self.bars:
            task = self.bars.add_task(name, total=total)
            yield functools.partial(self.bars.advance, task)
            self.bars.remove_task(task)

    def tell(self, message: Problem | str) -> None:
        separator = ", " if isinstance(message, Problem) and message.line else ": "
        self.bars.console.print(printable(f"{self._path}{separator}{message}"))


def _encoding(_context: click.Context, _parameter: click.Parameter, name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise click.BadParameter(f"{name!r} is unknown; try cp1252, utf-16 or shift_jis") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def pass_file(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the argument FILE and its options. Passes `file` and `steps`, once the whole file has been found good."""

    @functools.wraps(command)
    def checked(client: Client, file: Path, board: str | None, season: str | None, **options: Any) -> None:
        if not file.is_file():
            raise WrongInput(f"{printable(file)} is not a regular file; save the results to one first.")
        source = Source(file, *map(options.pop, ("encoding", "sheet", "decimal_mark", "date_order")))
        steps = Steps(file)
        with closing(Spool()) as spool:
            command(client=client, file=_check(client, source, board, season, spool, steps), steps=steps, **options)

    return with_options(
        checked,
        click.argument("file", type=FILE),
        click.option("--board", show_default="the server's first", help="The board to report to."),
        click.option("--season", help="The season, for rows that name none."),
        click.option("--sheet", help="The sheet to read, if several hold results."),
        click.option("--encoding", default="utf-8", callback=_encoding, help="The encoding of a text file."),
        click.option("--decimal-mark", type=click.Choice([".", ","]), help="Settles 1.234 and 1,234."),
        click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="Settles 01/02/2026."),
    )


def _check(
    client: Client, source: Source, name: str | None, season: str | None, spool: Spool, steps: Steps
) -> CheckedFile:
    descriptions = {each["board"]: each for each in client.get("/v1/boards")}
    if not descriptions or (name is not None and name not in descriptions):
        known = ", ".join(descriptions) or "none"
        raise WrongInput(printable(f"No board {name or 'at all'} is open to this key. The server lists: {known}."))
    try:
        board = reporting_board(boards_from_descriptions(descriptions.values()), name)
        checked_seasons(board, season, closed=())
    except Refusal as error:
        raise WrongInput(printable(error.message)) from None
    check = Check(source, board, season)
    try:
        with steps.step("Checking", None) as progress:
            notes = check.run(spool, progress)
    except BadFile as error:
        for problem in error.problems:
            steps.tell(problem)
        raise WrongInput("Nothing was reported.") from None
    except (OSError, sqlite3.OperationalError) as error:
        raise click.ClickException(printable(f"Cannot check {source.path}: {error}")) from None
    periods = descriptions[board.name]["periods"]
    closed = check.leaderboards & {f"{board.name}:{each['period']}" for each in periods if each["status"] == "final"}
    notes += [f"{each} is closed, so new results do not count there until it is reopened" for each in sorted(closed)]
    for note in notes:
        steps.tell(note)
    return CheckedFile(source.path, board, spool, check.leaderboards)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("ch") else "s")
