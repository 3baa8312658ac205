"""Reading a PostgreSQL URL as libpq would. asyncpg takes any parameter that it does not know for a server setting."""

import ssl
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode

from boards.errors import ConfigError

CONNECT_TIMEOUT_S = 3.0
NOT_A_URL = "RANKCAST_POSTGRES_URL is not a URL such as postgresql://USER@HOST/DATABASE"

# These tune libpq's own sockets, or have one value that can work here.
IGNORED = {
    "client_encoding",
    "fallback_application_name",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "load_balance_hosts",
    "max_protocol_version",
    "sslcompression",
    "sslsni",
    "tcp_user_timeout",
}
# These ask for something that asyncpg cannot do, unless they have one of the values given.
UNSUPPORTED = {
    "gssencmode": ("disable", "prefer"),
    "sslcertmode": ("allow",),
    "hostaddr": (),
    "require_auth": (),
    "requirepeer": (),
    "sslcrldir": (),
}


class Target(NamedTuple):
    """What to give asyncpg to connect."""

    dsn: str
    options: dict[str, Any]
    certificate_advice: str  # for when the server's certificate is not trusted


def parse_url(url: str) -> Target:
    """Take out of a URL the parameters that asyncpg does not know, and do what they ask."""
    base, _, query = url.partition("?")
    parameters = {name: value for name, value in parse_qsl(query) if name not in IGNORED}
    for name, harmless in UNSUPPORTED.items():
        value = parameters.pop(name, None)
        if value is not None and value not in harmless:
            raise ConfigError(f"RANKCAST_POSTGRES_URL: {name}={value} is not supported; leave it out")

    options: dict[str, Any] = {"timeout": _connect_timeout(parameters.pop("connect_timeout", "0"))}
    advice = "check sslrootcert in RANKCAST_POSTGRES_URL"
    if parameters.pop("channel_binding", None) == "require":
        # Channel binding keeps out a machine in the middle. asyncpg has none, and a verified certificate does the same.
        parameters["sslmode"] = "verify-full"
        parameters.setdefault("sslrootcert", "system")
        advice = "channel_binding=require is met by verifying it, so name its authority with sslrootcert=FILE"
    if parameters.get("sslrootcert") == "system":
        del parameters["sslrootcert"]
        options["ssl"] = _system_context(parameters)
    dsn = f"{base}?{urlencode(parameters, quote_via=quote)}" if parameters else base
    return Target(dsn, options, advice)


def _connect_timeout(text: str) -> float:
    try:
        seconds = int(text)
    except ValueError:
        raise ConfigError(f"RANKCAST_POSTGRES_URL: connect_timeout is whole seconds, not {text!r}") from None
    return seconds if seconds > 0 else CONNECT_TIMEOUT_S


def _system_context(parameters: dict[str, str]) -> ssl.SSLContext:
    """TLS that trusts this machine's authorities, and checks the host's name."""
    context = ssl.create_default_context()
    if "sslcert" in parameters:
        try:
            context.load_cert_chain(parameters["sslcert"], parameters.get("sslkey"), parameters.get("sslpassword"))
        except OSError as error:
            raise ConfigError(f"RANKCAST_POSTGRES_URL: sslcert and sslkey cannot be loaded: {error}") from None
    return context
