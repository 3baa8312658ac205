"""Serving: uvicorn, TLS, and a shutdown that lets clients go gently."""

import asyncio
import contextlib
import logging
import os
import resource
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import uvicorn

from boards.errors import ConfigError
from gateway.core import WAIT_S, Gateway
from gateway.http.app import App
from gateway.http.connection import KEEP_ALIVE_S, Connection
from gateway.listen import BACKLOG, Listen
from gateway.push.websocket import WebSocket

SPARE_FILES = 200  # for the stores, and to be able to say no

logger = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    """uvicorn's server, which leaves signals to the caller."""

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    def stop_listening(self) -> None:
        if self.started:
            for listener in self.servers:
                listener.close()


async def serve(gateway: Gateway, listen: Listen, max_connections: int | None, drain_s: float) -> None:
    """Serves until it is cancelled, then drains."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or the process that reads an upload would import from the working directory
    Connection.max_connections = max_connections or _raise_file_limit() - SPARE_FILES
    servers = {listen.port: _server(App(gateway, takes_reports=not listen.report_port), listen, None)}
    if listen.report_port:
        servers[listen.report_port] = _server(App(gateway), listen, listen.client_ca)
    await gateway.start()
    ticking = asyncio.create_task(_tick_connections())
    serving = [asyncio.create_task(server.serve([listen.bind(port)])) for port, server in servers.items()]
    background = asyncio.create_task(gateway.run())
    logger.info("listening on %s://%s:%d", "https" if listen.tls_cert else "http", listen.host, listen.port)
    try:
        done, _ = await asyncio.wait([background, ticking, *serving], return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        gateway.draining = True
        for server in servers.values():
            server.stop_listening()
        await gateway.hub.drain(drain_s)
        for server in servers.values():
            server.should_exit = True
        await asyncio.wait(serving)
        background.cancel()
        ticking.cancel()
        await asyncio.wait([background, ticking])


async def _tick_connections() -> NoReturn:
    while True:
        Connection.tick()
        await asyncio.sleep(1)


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
    """Asks the system for as many open files as it allows, and returns that number."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, 65_536, 10_240):  # macOS has no hard limit, and refuses to say what it allows
        with contextlib.suppress(ValueError, OSError):
            if wanted > soft:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return wanted
    return soft
