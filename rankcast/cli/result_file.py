"""What `import` and `replay` share: the options that describe a file, checking it, and showing progress."""

import functools
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from files.check import Check
from files.layout import Layout, parse_columns
from files.problems import BadFile, Problem
from files.reach import Reach
from files.spool import Spool
from files.tables import Source
from files.text import checked_encoding
from rankcast.cli.options import FILE, with_options
from rankcast.cli.remote import WrongInput, printable
from rankcast.cli.target import Target, find_target
from rankcast.client import Client


@dataclass(frozen=True)
class CheckedFile:
    """A file in which nothing is wrong, ready to be sent."""

    path: Path
    target: Target
    spool: Spool
    reach: Reach


class Steps:
    """A progress bar for each step, on standard error if that is a terminal, with messages above them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), "results", TimeElapsedColumn())
        self.bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)

    @contextmanager
    def step(self, name: str, total: int | None) -> Iterator[Callable[[int], None]]:
        """Show a bar for as long as the block runs, and give the function that advances it."""
        with self.bars:
            task = self.bars.add_task(name, total=total)
            yield functools.partial(self.bars.advance, task)
            self.bars.remove_task(task)

    def tell(self, message: Problem | str) -> None:
        separator = ", " if isinstance(message, Problem) and message.line else ": "
        self.bars.console.print(printable(f"{self._path}{separator}{message}"))

    def tell_all(self, messages: Iterable[Problem | str]) -> int:
        """Print each message, and return how many there were."""
        count = 0
        for message in messages:
            self.tell(message)
            count += 1
        return count


def pass_file(command: Callable[..., None]) -> Callable[..., None]:
    """Add the argument FILE and its options. Passes `file` and `steps`, once the whole file has been found good."""

    @functools.wraps(command)
    def checked(client: Client, file: Path, board: str | None, **options: Any) -> None:
        if not file.is_file():
            raise WrongInput(f"{printable(file)} is not a regular file; save the results to one first.")
        steps = Steps(file)
        with closing(Spool()) as spool:
            try:
                source, layout = _take_source(file, options), _take_layout(options)
                checked_file = _check(find_target(client, board, layout.season), source, layout, spool, steps)
            except BadFile as error:
                steps.tell_all(error.problems)
                raise WrongInput("Nothing was reported.") from None
            command(client=client, file=checked_file, steps=steps, **options)

    return with_options(
        checked,
        click.argument("file", type=FILE),
        click.option("--board", show_default="the server's first", help="The board to report to."),
        click.option("--season", help="The season, for rows that name none."),
        click.option(
            "--column", multiple=True, metavar="FIELD=HEADING", help="Name a column, as in player_id=Team. Repeatable."
        ),
        click.option("--match", metavar="ID", help="The match, for a file without match ids."),
        click.option("--matches", metavar="FIRST:LAST", help="The columns of a wide sheet, each of which is a match."),
        click.option("--match-prefix", default="", help="Goes before every match id."),
        click.option("--at", metavar="TIME", help="The occurred_at of rows that have none."),
        click.option("--sheet", help="The sheet to read, if several hold results."),
        click.option("--encoding", default="utf-8", help="The encoding of a text file."),
        click.option("--decimal-mark", type=click.Choice([".", ","]), help="Settles 1.234 and 1,234."),
        click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="Settles 01/02/2026."),
    )


def _take_source(path: Path, options: dict[str, Any]) -> Source:
    """Take the options that say how the file is written out of `options`."""
    encoding = checked_encoding(options.pop("encoding"))
    return Source(path, encoding, options.pop("sheet"), options.pop("decimal_mark"), options.pop("date_order"))


def _take_layout(options: dict[str, Any]) -> Layout:
    """Take the options that say what the file's columns mean out of `options`."""
    return Layout(
        columns=parse_columns(options.pop("column")),
        match=options.pop("match"),
        matches=options.pop("matches"),
        match_prefix=options.pop("match_prefix"),
        season=options.pop("season"),
        at=options.pop("at"),
    )


def _check(target: Target, source: Source, layout: Layout, spool: Spool, steps: Steps) -> CheckedFile:
    try:
        check = Check(source, target.board, layout)
        with steps.step("Checking", None) as progress:
            notes = check.run(spool, progress)
    except (OSError, sqlite3.OperationalError) as error:
        raise click.ClickException(printable(f"Cannot check {source.path}: {error}")) from None
    for leaderboard in check.reach.leaderboards():
        if leaderboard in target.closed:
            notes.append(f"{leaderboard} is closed, so new results do not count there until it is reopened")
    steps.tell_all(notes)
    return CheckedFile(source.path, target, spool, check.reach)


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "2 matches"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}es" if noun.endswith("ch") else f"{number:,} {noun}s"
