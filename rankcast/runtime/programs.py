"""Finds a server's program on PATH, or installs it from conda-forge into a cache folder."""

import asyncio
import logging
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
from filelock import FileLock

from rankcast.runtime.process import Account, StartError, run_as

log = logging.getLogger(__name__)

INSTALLED = ".installed"  # written last, so that an interrupted installation is not used


def cache_folder() -> Path:
    """Root's is outside its home, because PostgreSQL runs as another user, who must reach the programs."""
    usual = platformdirs.site_cache_dir if os.geteuid() == 0 else platformdirs.user_cache_dir
    return Path(os.environ.get("RANKCAST_CACHE_DIR") or usual("rankcast")).absolute()


def find_program(
    name: str,
    majors: Container[int],
    package: str,
    account: Account | None = None,
    suits: Callable[[Path], bool] = lambda program: True,
) -> Path:
    """A program `name` of one of these major versions, which `account` can run. `package` is its conda spec."""
    for program in _at_hand(name):
        if major_version(program, account) in majors and suits(program):
            return program
    try:
        program = install(package) / "bin" / name
    except Exception as error:  # rattler's exceptions share no narrower base
        raise StartError(
            f"No suitable {name} is on PATH, and installing '{package}' from conda-forge into {cache_folder()} "
            f"failed: {error}\nInstall it yourself, or give the URL of a server that is already running."
        ) from None
    if major_version(program, account) not in majors:
        who = f"The user with id {account.uid}" if account else "This user"
        raise StartError(f"{who} cannot run {program}. Set RANKCAST_CACHE_DIR to a folder that it can reach.")
    return program


def _at_hand(name: str) -> Iterator[Path]:
    """The one on PATH, then those that were installed before."""
    on_path = shutil.which(name)
    if on_path:
        # A link is followed to reach the programs beside its target, unless that is a wrapper that goes by its name.
        target = Path(on_path).resolve()
        yield target if target.name == name else Path(on_path).absolute()
    for marker in sorted(cache_folder().glob(f"*/{INSTALLED}")):
        yield (marker.parent / "bin").resolve() / name


def major_version(program: Path, account: Account | None) -> int:
    """0 if the program does not run."""
    try:
        answer = subprocess.run([program, "--version"], capture_output=True, text=True, cwd="/", **run_as(account))
    except OSError:
        return 0
    number = re.search(r"\b\d+\b", answer.stdout)
    return int(number[0]) if number and answer.returncode == 0 else 0


def install(package: str) -> Path:
    prefix = cache_folder() / "-".join(re.findall(r"\w+", package.replace(">=", "from ")))
    umask = os.umask(0o022)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            if not (prefix / INSTALLED).exists():
                log.info("Installing %s from conda-forge into %s. This happens once.", package, prefix)
                with ThreadPoolExecutor() as thread:  # the caller may have an event loop of its own
                    thread.submit(asyncio.run, _download(package, prefix)).result()
                os.sync()  # or a power cut could leave the mark on empty files
                (prefix / INSTALLED).touch()
    finally:
        os.umask(umask)
    return prefix


async def _download(package: str, prefix: Path) -> None:
    import rattler  # slow to import, and needed once

    downloads = cache_folder() / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [package],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
