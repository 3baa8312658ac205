"""`rankcast backup` and `rankcast restore`."""

import subprocess
from pathlib import Path

import click

from boards.errors import ConfigError
from rankcast.cli.options import FILE, config_option, data_dir_option
from rankcast.runtime import embedded
from rankcast.runtime.backups.archive import Backup
from rankcast.runtime.backups.restoring import restore_backup
from rankcast.runtime.backups.saving import save_backup
from rankcast.runtime.local import data_folder
from rankcast.runtime.process import rankcast_command

TIME = "%Y-%m-%d %H:%M:%S UTC"


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@config_option
@data_dir_option
def backup(file: Path, config: Path | None, data_dir: Path | None) -> None:
    """Write the ledger and the data folder's keys to FILE. Serving goes on."""
    folder = data_folder(config, data_dir)
    if file.exists() and not file.is_file():
        raise ConfigError(f"{file} is not an ordinary file. Name the file to write the backup to.")
    with embedded.stores(folder, workers=["ledger"], config=config) as environment:
        manifest = save_backup(file, folder, environment)
    click.echo(f"{file} holds everything up to {manifest.made_at:{TIME}}, in {file.stat().st_size:,} bytes.")


@click.command()
@click.argument("file", type=FILE)
@click.option("--accept-loss", is_flag=True, help="Go on even if the score log no longer reaches back to the backup.")
@config_option
@data_dir_option
def restore(file: Path, accept_loss: bool, config: Path | None, data_dir: Path | None) -> None:
    """Put the ledger in FILE in the place of one that is lost. Stop `serve` first."""
    folder, saved = data_folder(config, data_dir), Backup(file)
    restored = restore_backup(saved, folder, accept_loss)
    click.echo(f"Restored the ledger of {saved.manifest.made_at:{TIME}}.")
    if restored.old_ledger:
        click.echo(f"The ledger that was there is now {restored.old_ledger}. Delete it once all is well.")
    if restored.other_keys:
        click.echo(f"The folder keeps its own {', '.join(restored.other_keys)}; the backup has others.")
    if restored.log_continues:
        click.echo("The score log has everything since then. Start Rankcast, and the ledger catches up.")
        return

    options = [f"--data-dir={folder}", *([f"--config={config}"] if config else [])]
    if subprocess.run(rankcast_command("rebuild", "--accept-loss", *options)).returncode != 0:
        raise click.ClickException("The rankings were not rebuilt. Run `rankcast rebuild --accept-loss` to finish.")
    click.echo("Results since then may be missing. Start Rankcast, and report them again: each counts once.")
