"""Runs `pg_dump` and `pg_restore`, of the same major version as the server."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast
from urllib.parse import unquote, urlsplit

import click

from rankcast.runtime.programs import find_program

PORTABLE = ("--no-owner", "--no-privileges")  # the database that takes the dump may have other users


def dump_ledger(url: str, major: int, snapshot: str, output: IO[bytes]) -> None:
    """Write the database as an exported snapshot shows it."""
    with _running("pg_dump", major, url, "--format=custom", f"--snapshot={snapshot}") as tool:
        shutil.copyfileobj(cast(IO[bytes], tool.stdout), output)


def load_ledger(url: str, major: int, dump: IO[bytes]) -> None:
    """Load all of a dump, or none of it."""
    with (
        _running("pg_restore", major, url, "--single-transaction", *PORTABLE) as tool,
        suppress(BrokenPipeError),  # it has given up, and its exit status says so
        cast(IO[bytes], tool.stdin) as pipe,
    ):
        shutil.copyfileobj(dump, pipe)


def without_password(url: str) -> tuple[str, str]:
    """A URL less its password, and that password. It may stand before the host or among the parameters."""
    address, _, query = url.partition("?")
    password = urlsplit(address).password or ""
    address = address.replace(f":{password}@", "@", 1)
    kept = []
    for parameter in query.split("&"):
        if parameter.startswith("password="):
            password = parameter.removeprefix("password=")
        else:
            kept.append(parameter)
    return f"{address}?{'&'.join(kept)}".removesuffix("?"), unquote(password)


@contextmanager
def _running(name: str, major: int, url: str, *options: str) -> Iterator[subprocess.Popen[bytes]]:
    program = find_program(name, [major], f"postgresql {major}.*")
    url, password = without_password(url)  # `ps` shows the command line to every user
    env = os.environ | ({"PGPASSWORD": password} if password else {})
    command = [str(program), "--no-password", f"--dbname={url}", *options]
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors) as tool:
            try:
                yield tool
            except BaseException:
                tool.kill()
                raise
        if tool.returncode != 0:
            errors.seek(0)
            raise click.ClickException(f"{name} failed: {errors.read().strip()}")
