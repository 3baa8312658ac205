"""What the commands that talk to a server share: finding it and its key, and telling the user what it said."""

import functools
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from rankcast.cli.options import FILE, F, config_option, data_dir_option, with_options
from rankcast.client import Client, RankcastError, Refused, Unreachable
from rankcast.runtime.local import data_folder, is_copy, local_environment, read_addresses

DEFAULT_URL = "http://127.0.0.1:8000"
FIRST_CONTACT_S = 1.5  # A wrong address should fail at once. Later outages are waited out for --retry-for.
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
WRONG_INPUT = {"invalid_request", "invalid_field", "unknown_board", "unknown_period"}
# Control characters, line separators, and the marks that turn the rest of a line round.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class WrongInput(click.ClickException):
    """Wrong usage or a bad file, rather than a failure."""

    exit_code = 2


def printable(text: object) -> str:
    """Text from a file or a server, made safe for a terminal."""
    return UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", str(text))


def split_options(command: F) -> F:
    """Adds country, group and team_id."""
    return with_options(
        command,
        click.option("--country", help="Rank within this country."),
        click.option("--group", help="Rank within this group."),
        click.option("--team-id", help="Rank within this team."),
    )


def pass_client(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that reach a server, passes `client`, and gives its errors their exit status."""

    @functools.wraps(command)
    def connected(**options: Any) -> None:
        url, key = _find_server(*map(options.pop, ("url", "key", "config", "data_dir")))
        tls = {name: options.pop(name) for name in ("ca", "cert", "cert_key")}
        try:
            client = Client(url, key, retry_for=FIRST_CONTACT_S, **tls)
        except ValueError as error:
            raise WrongInput(str(error)) from None
        except OSError as error:
            raise WrongInput(f"Cannot load --ca, --cert or --cert-key: {error}") from None
        with client:
            _make_contact(client)
            client.retry_for = options.pop("retry_for")
            try:
                command(client=client, **options)
            except RankcastError as error:
                raise _failure(error) from None

    return with_options(
        connected,
        click.option(
            "--url", envvar="RANKCAST_URL", show_default=f"the local serve's, or {DEFAULT_URL}", help="The server."
        ),
        click.option(
            "--key",
            envvar="RANKCAST_KEY",
            show_default="the local serve's admin key",
            help='A key or viewer token, or "" for none. Prefer RANKCAST_KEY, which ps does not show.',
        ),
        click.option("--ca", type=FILE, help="Trust this certificate authority."),
        click.option("--cert", type=FILE, help="A client certificate, for mutual TLS."),
        click.option("--cert-key", type=FILE, help="The client certificate's private key."),
        click.option("--retry-for", type=click.FloatRange(0), default=60, help="Seconds to wait out an outage."),
        config_option,
        data_dir_option,
    )


def _find_server(
    url: str | None, key: str | None, config: Path | None, data_dir: Path | None
) -> tuple[str, str | None]:
    """Return the server's URL and the key for it. What is not given is taken from the local data folder."""
    folder = data_folder(config, data_dir)
    if not url and is_copy(folder):
        # The original's server takes the copy's key too, and would be changed in its place.
        fix = "Run `rankcast serve` on it, or give --url."
        raise WrongInput(f"{printable(folder)} is a copy that has not been served yet. {fix}")
    local_url = read_addresses(folder).get("RANKCAST_URL", DEFAULT_URL)
    url = url or local_url
    # The stored key is for the server that stored it, and is never sent to another.
    if key is None and _address(url) == _address(local_url):
        key = local_environment(folder).get("RANKCAST_ADMIN_KEY", "").split(",")[0]
    return url, key


def _address(url: str) -> object:
    """What two URLs of one server have in common."""
    try:
        parts = urlsplit(url)
        return parts.scheme, "localhost" if parts.hostname in LOOPBACK else parts.hostname, parts.port
    except ValueError:
        return url


def _make_contact(client: Client) -> None:
    """Fail at once if nothing answers at the address. Any answer will do."""
    with suppress(RankcastError):
        try:
            client.get("/healthz")
        except Unreachable as error:
            raise click.ClickException(f"{printable(error)}. Is `rankcast serve` running? Check --url.") from None


def _failure(error: RankcastError) -> click.ClickException:
    code = error.code if isinstance(error, Refused) else None
    hint = " (pass a key with RANKCAST_KEY or --key)" if code in ("unauthorized", "forbidden") else ""
    return (WrongInput if code in WRONG_INPUT else click.ClickException)(printable(error) + hint)
