"""`rankcast replay`"""

import time
from datetime import datetime

import click

from files.spool import chunks, size_of
from rankcast.cli.remote import pass_client, printable
from rankcast.cli.result_file import CheckedFile, Steps, counted, pass_file
from rankcast.cli.uncounted import Uncounted
from rankcast.cli.upload import Upload
from rankcast.client import Client

POSITIVE = click.FloatRange(0, min_open=True)


@click.command()
@pass_client
@pass_file
@click.option("--speed", type=POSITIVE, default=1, help="Divides every pause.")
@click.option("--max-gap", type=POSITIVE, default=2, help="The longest pause between matches at speed 1, in seconds.")
@click.option("--now", is_flag=True, help="Report each match as happening now, so that it lands in today's periods.")
def replay(client: Client, file: CheckedFile, steps: Steps, speed: float, max_gap: float, now: bool) -> None:
    """Report a file match by match, to rehearse a broadcast.

    The results count like any others, so rehearse on a board or a data folder of its own.
    """
    uncounted = Uncounted(steps.tell)
    upload = Upload(client, file.spool, file.target, uncounted)
    whole = file.spool.count()
    due = time.monotonic()
    previous = None
    with steps.step("Replaying", whole.results) as progress:
        for number, match_id in enumerate(file.spool.match_ids(), 1):
            parts = file.spool.parts_of(match_id)
            occurred_at = parts[0].match().occurred_at
            if number > 1:
                due = max(due + _gap(previous, occurred_at, max_gap) / speed, time.monotonic())
                time.sleep(max(0, due - time.monotonic()))
            previous = occurred_at
            if now:
                parts = [part.at(None) for part in parts]
            for chunk in chunks(parts):
                upload.send(chunk)
            size = size_of(parts)
            progress(size)
            print(printable(f"{number}/{whole.matches} {match_id}: {counted(size, 'result')}"), flush=True)
    if uncounted.total:
        click.echo(f"Not counted: {uncounted}.")


def _gap(previous: datetime | None, following: datetime | None, longest: float) -> float:
    """The real gap where it is known and short. A season's weeks, and files without times, get the longest."""
    if previous and following and following > previous:
        return min((following - previous).total_seconds(), longest)
    return longest
