"""What every scenario's command has in common."""

import resource
from collections.abc import Callable, Coroutine
from functools import wraps
from pathlib import Path
from typing import Any

import click

from bench.load.checks import CheckFailed, run_checked, until
from bench.report import Report, progress

MAX_PAUSE_S = 4 * 3600

wait_option = click.option(
    "--wait-for",
    type=click.Path(path_type=Path),
    help="With every player loaded, wait for this file to appear: load on a busy machine, measure on a quiet one.",
)
baseline_option = click.option(
    "--baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    default="../shared/baseline/plain.py",
    help="The usual build, to compare with. It is left out if the file is absent.",
)


def log_option(default: str) -> Callable[[Any], Any]:
    return click.option("--log", type=click.Choice(["stream", "kafka"]), default=default, help="The score log.")


def size(flag: str, default: float, text: str, least: float = 1) -> Callable[[Any], Any]:
    kind = click.IntRange(int(least)) if isinstance(default, int) else click.FloatRange(0, min_open=True)
    return click.option(flag, type=kind, default=default, help=text)


def has_baseline(report: Report, path: Path) -> bool:
    if not path.exists():
        report.note(f"The baseline is left out: there is no {path}. Name it with --baseline.")
    return path.exists()


async def pause(wait_for: Path | None) -> None:
    if wait_for:
        progress(f"waiting for {wait_for}")
        await until(wait_for.exists, str(wait_for), MAX_PAUSE_S)


def scenario(measure: Callable[..., Coroutine[Any, Any, None]]) -> click.Command:
    """Makes a command of an async function that takes a Report and its options."""

    @click.command(context_settings={"show_default": True})
    @click.option(
        "--json", "json_file", type=click.Path(dir_okay=False, path_type=Path), help="Write the figures here."
    )
    @wraps(measure)
    def command(json_file: Path | None, **options: Any) -> None:
        _, files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))  # the services inherit it
        report = Report(options)
        try:
            run_checked(measure(report, **options))
        except CheckFailed as failure:
            raise click.ClickException("\n".join([str(failure), *getattr(failure, "__notes__", ())])) from None
        if json_file:
            report.write(json_file)
        progress("done")

    return command
