"""Listening: the sockets, TLS, and a shutdown that lets clients go gently."""

import asyncio
import contextlib
import logging
import resource
import socket
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import uvicorn

from boards.errors import ConfigError
from gateway.core import WAIT_S, Gateway
from gateway.http.app import App
from gateway.http.connection import KEEP_ALIVE_S, Connection
from gateway.push.websocket import WebSocket

BACKLOG = 4096
SPARE_FILES = 200  # for the stores, and to be able to say no
TCP_OPTIONS = {
    # The kernel would queue megabytes of old snapshots for a slow reader. With this it takes only what it can send.
    "TCP_NOTSENT_LOWAT": 16 * 1024,
    # A peer that has vanished, or has read nothing, for this many milliseconds is dropped.
    "TCP_USER_TIMEOUT": 120_000,
}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listen:
    host: str
    port: int
    tls_cert: Path | None = None
    tls_key: Path | None = None
    client_ca: Path | None = None
    report_port: int | None = None
    shared: bool = False  # with other processes, among which the kernel spreads the connections

    def __post_init__(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ConfigError("--tls-cert and --tls-key go together")
        if bool(self.client_ca) != bool(self.report_port) or (self.client_ca and not self.tls_cert):
            raise ConfigError("--client-ca and --report-port go together, and need --tls-cert")

    def bind(self, port: int) -> socket.socket:
        try:
            family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
            listener = socket.create_server((self.host, port), family=family, backlog=BACKLOG, reuse_port=self.shared)
        except OSError as error:
            raise ConfigError(
                f"cannot listen on {self.host}:{port} ({error.strerror}); choose another with --port"
            ) from None
        for name, value in TCP_OPTIONS.items():
            if hasattr(socket, name):
                listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        return listener


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # signals are the caller's

    async def on_tick(self, counter: int) -> bool:
        stopping = await super().on_tick(counter)
        if counter % 10 == 0:  # each second
            Connection.date_line = b"".join(b"%b: %b\r\n" % header for header in self.server_state.default_headers)
            for connection in list(self.server_state.connections):
                cast(Connection, connection).tend()
        return stopping


async def serve(gateway: Gateway, listen: Listen, max_connections: int | None, drain_s: float) -> None:
    """Serves until it is cancelled, then drains."""
    Connection.max_connections = max_connections or _raise_file_limit() - SPARE_FILES
    servers = {listen.port: _server(App(gateway, takes_reports=not listen.report_port), listen, None)}
    if listen.report_port:
        servers[listen.report_port] = _server(App(gateway), listen, listen.client_ca)
    await gateway.start()
    serving = [asyncio.create_task(server.serve([listen.bind(port)])) for port, server in servers.items()]
    background = asyncio.create_task(gateway.run())
    logger.info("listening on %s://%s:%d", "https" if listen.tls_cert else "http", listen.host, listen.port)
    try:
        done, _ = await asyncio.wait([background, *serving], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        gateway.draining = True
        for server in servers.values():
            for listener in getattr(server, "servers", ()):
                listener.close()
        await gateway.hub.drain(drain_s)
        for server in servers.values():
            server.should_exit = True
        await asyncio.wait(serving)
        background.cancel()
        await asyncio.wait([background])


def _server(app: App, listen: Listen, client_ca: Path | None) -> _Server:
    config = uvicorn.Config(
        app,
        http=Connection,
        ws=WebSocket,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # a URL may hold a token
        proxy_headers=False,
        server_header=False,
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=int(WAIT_S) + 1,
        ssl_certfile=listen.tls_cert,
        ssl_keyfile=listen.tls_key,
        ssl_ca_certs=client_ca and str(client_ca),
        ssl_cert_reqs=ssl.CERT_REQUIRED if client_ca else ssl.CERT_NONE,
    )
    try:
        config.load()
    except ssl.SSLError as error:
        raise ConfigError(
            f"--tls-cert, --tls-key and --client-ca take PEM files, and the key must fit: {error}"
        ) from None
    return _Server(config)


def _raise_file_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, 65_536, 10_240):  # macOS has no hard limit, and refuses to say what it allows
        with contextlib.suppress(ValueError, OSError):
            if wanted > soft:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return wanted
    return soft
