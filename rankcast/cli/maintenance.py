"""`rankcast verify` and `rankcast rebuild`."""

from collections.abc import Awaitable, Callable
from pathlib import Path

import click
import uvloop
from rich.console import Console
from rich.progress import Progress as Bars
from rich.progress import TaskID

from boards.definitions.parsing import require_same_rules
from rankcast.cli.options import config_option, data_dir_option
from rankcast.runtime import embedded
from rankcast.runtime.config_file import load_boards
from rankcast.runtime.connections import open_stores
from rankcast.runtime.local import data_folder
from rankcast.runtime.roles import collect_garbage_rarely
from rankcast.runtime.settings import read_settings
from storage.ledger.queries import Connection
from storage.ledger.reading import Ledger
from storage.rankings.generations import Lost
from workers.ledger.worker import open_ledger
from workers.maintenance import rebuild as rebuilding
from workers.stores import Progress, Stores
from workers.verify import stores as verifying

MAX_LISTED = 50


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild what differs.")
@config_option
@data_dir_option
def verify(repair: bool, config: Path | None, data_dir: Path | None) -> None:
    """Compare Redis with the ledger, and the ledger's totals with its results."""

    async def job(stores: Stores, connection: Connection, progress: Progress) -> bool:
        require_same_rules(stores.boards, await Ledger(connection).rules())
        count, wrong = 0, set()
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
            await rebuilding.rebuild(stores, connection, progress, refold_all="ledger" in wrong)
            click.echo(f"Differences repaired: {count:,}.")
        else:
            click.echo(f"Differences: {count:,}. `rankcast verify --repair` puts them right.")
        return repair or not count

    _run(job, config, data_dir)


@click.command()
@click.option("--accept-loss", is_flag=True, help="Go on without the records that a lost score log took with it.")
@config_option
@data_dir_option
def rebuild(accept_loss: bool, config: Path | None, data_dir: Path | None) -> None:
    """Rebuild Redis from the ledger, under the present rules and number of shards. Serving goes on."""

    async def job(stores: Stores, connection: Connection, progress: Progress) -> bool:
        if accept_loss and (gaps := await rebuilding.accept_loss(stores, connection)):
            click.echo(f"Skipped a gap in partitions {', '.join(map(str, gaps))}. Report recent matches again.")
        await rebuilding.rebuild(stores, connection, progress)
        click.echo("Rebuilt.")
        return True

    _run(job, config, data_dir)


def _run(
    job: Callable[[Stores, Connection, Progress], Awaitable[bool]], config: Path | None, data_dir: Path | None
) -> None:
    boards, steps = load_boards(config), dict[str, TaskID]()
    bars = Bars(console=Console(stderr=True))

    def progress(step: str, more: int, size: int | None) -> None:
        if step not in steps:
            finish()
            steps[step] = bars.add_task(step, total=size or None)
        bars.advance(steps[step], more)

    def finish() -> None:
        for task in bars.tasks:
            bars.update(task.id, total=task.completed)

    async def main(environment: dict[str, str]) -> bool:
        async with open_stores(read_settings(environment), boards) as stores:
            await open_ledger(stores)
            async with stores.postgres.connection() as connection:
                succeeded = await job(stores, connection, progress)
        finish()
        return succeeded

    collect_garbage_rarely()
    with embedded.stores(data_folder(config, data_dir)) as environment, bars:
        if not uvloop.run(main(environment)):
            raise SystemExit(1)
