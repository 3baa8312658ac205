"""`rankcast verify` and `rankcast rebuild`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import click
import uvloop
from rich.console import Console
from rich.progress import Progress as Bars
from rich.progress import TaskID

from rankcast.cli.options import config_option, data_dir_option
from rankcast.runtime import embedded
from rankcast.runtime.config_file import read_config
from rankcast.runtime.connections import open_stores
from rankcast.runtime.local import data_folder
from rankcast.runtime.roles import collect_garbage_rarely
from rankcast.runtime.settings import read_settings
from storage.ledger.queries import Connection
from storage.rankings.generations import Lost
from workers.ledger.opening import apply_file, open_ledger, share_catalog
from workers.maintenance import rebuild as rebuilding
from workers.maintenance.closing import rank_all_closed
from workers.stores import Progress, Stores
from workers.verify import stores as verifying

MAX_LISTED = 50

Task = Callable[[Stores, Connection, Progress], Awaitable[bool]]


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild what differs.")
@config_option
@data_dir_option
def verify(repair: bool, config: Path | None, data_dir: Path | None) -> None:
    """Compare Redis, the ledger's totals and its final tables with what its results add up to."""

    async def task(stores: Stores, connection: Connection, progress: Progress) -> bool:
        count, wrong = 0, set()
        await apply_file(stores, None if stores.catalog.revision else read_config(config))
        try:
            async for difference in verifying.verify(stores, connection, progress):
                count += 1
                wrong.add(difference.store)
                if count <= MAX_LISTED:
                    click.echo(difference)
        except Lost as lost:
            if not repair:
                raise
            click.echo(lost)
            count = 1
        if not count:
            click.echo("Redis and the ledger agree.")
        elif repair:
            await _repair(stores, connection, progress, wrong)
            click.echo(f"Differences repaired: {count:,}.")
        else:
            click.echo(f"Differences: {count:,}. `rankcast verify --repair` puts them right.")
        return repair or not count

    _run(task, config, data_dir, workers=["ledger", "apply"])


async def _repair(stores: Stores, connection: Connection, progress: Progress, wrong: set[str]) -> None:
    """Each store is made from the one before.

    Redis is rebuilt, since no refold removes an entry that nothing points to.
    """
    async with rebuilding.turn_at_maintenance(connection):
        if "ledger" in wrong:
            await rebuilding.refold_ledger(stores, connection, progress)
        if wrong & {"ledger", "finals"}:
            await rank_all_closed(stores, connection)
        await rebuilding.rebuild_lanes(stores, connection, progress)


@click.command()
@click.option("--accept-loss", is_flag=True, help="Go on without the records that a lost score log took with it.")
@click.option("--set-aside", is_flag=True, help="Apply the file's rules even if some results then do not count.")
@config_option
@data_dir_option
def rebuild(accept_loss: bool, set_aside: bool, config: Path | None, data_dir: Path | None) -> None:
    """Apply the file's rules, if there is a file, and rebuild Redis from the ledger. Serving goes on."""
    file = read_config(config)

    async def task(stores: Stores, connection: Connection, progress: Progress) -> bool:
        if accept_loss:
            await _accept_loss(stores, connection)
        for change in await apply_file(stores, file, rebuild=True, set_aside=set_aside):
            if change.is_news:
                click.echo(f"Board {change.new.name}: {change.action}.")
        async with rebuilding.turn_at_maintenance(connection):
            await rebuilding.rebuild_lanes(stores, connection, progress)
        click.echo("Rebuilt.")
        return True

    _run(task, config, data_dir)


async def _accept_loss(stores: Stores, connection: Connection) -> None:
    hidden_s = await rebuilding.seconds_still_hidden(stores, connection)
    if hidden_s:
        click.echo(f"Waiting {hidden_s:.0f} s, until a delayed board may show the ledger's last results.")
        await asyncio.sleep(hidden_s)
    gaps = await rebuilding.accept_loss(stores, connection)
    if gaps:
        click.echo(f"Skipped a gap in partitions {', '.join(map(str, gaps))}. Report recent matches again.")


def _run(task: Task, config: Path | None, data_dir: Path | None, workers: Sequence[str] = ()) -> None:
    """Runs a task on the stores, with a bar for each of its steps. A stopped data folder is started for the while."""
    bars, steps = Bars(console=Console(stderr=True)), dict[str, TaskID]()

    def progress(step: str, more: int, size: int | None) -> None:
        if step not in steps:
            finish()
            steps[step] = bars.add_task(step, total=size or None)
        bars.advance(steps[step], more)

    def finish() -> None:
        for bar in bars.tasks:
            bars.update(bar.id, total=bar.completed)

    async def main(environment: dict[str, str]) -> bool:
        async with open_stores(read_settings(environment)) as stores:
            await open_ledger(stores)
            await share_catalog(stores)
            async with stores.postgres.connection() as connection:
                succeeded = await task(stores, connection, progress)
        finish()
        return succeeded

    collect_garbage_rarely()
    with embedded.stores(data_folder(config, data_dir), workers, config) as environment, bars:
        if not uvloop.run(main(environment)):
            raise SystemExit(1)
