"""Where and how a gateway listens."""

import socket
from dataclasses import asdict, dataclass
from pathlib import Path

from boards.errors import ConfigError

BACKLOG = 4096
TCP_OPTIONS = {
    # The kernel would queue megabytes of old snapshots for a slow reader. With this it takes only what it can send.
    "TCP_NOTSENT_LOWAT": 16 * 1024,
    # A peer that has vanished, or has read nothing, for this many milliseconds is dropped.
    "TCP_USER_TIMEOUT": 120_000,
}


class CannotListen(Exception):
    """The command ends with this message and status 1."""


@dataclass(frozen=True)
class Listen:
    """Each field is a flag of `gateway` and `serve`."""

    host: str
    port: int
    workers: int = 1
    tls_cert: Path | None = None
    tls_key: Path | None = None
    client_ca: Path | None = None
    report_port: int | None = None

    def __post_init__(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ConfigError("--tls-cert and --tls-key go together")
        if bool(self.client_ca) != bool(self.report_port) or (self.client_ca and not self.tls_cert):
            raise ConfigError("--client-ca and --report-port go together, and need --tls-cert")

    def flags(self) -> list[str]:
        return [f"--{name.replace('_', '-')}={value}" for name, value in asdict(self).items() if value is not None]

    def url(self, port: int | None = None) -> str:
        """As seen from this machine."""
        host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"{'https' if self.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{port or self.port}"

    def require_free(self) -> None:
        """Processes that share a port would not notice a stranger on it, and `serve` would take it for its own."""
        for port in filter(None, (self.port, self.report_port)):
            self._open(port, shared=False).close()

    def bind(self, port: int) -> socket.socket:
        """Several workers share the port, and the kernel spreads the connections among them."""
        listener = self._open(port, shared=self.workers > 1)
        for name, value in TCP_OPTIONS.items():
            if hasattr(socket, name):
                listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        return listener

    def _open(self, port: int, shared: bool) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, port), family=family, backlog=BACKLOG, reuse_port=shared)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (while")[0]
            raise CannotListen(
                f"Cannot listen on {self.host} port {port}: {cause}. Choose another --host or --port."
            ) from None
