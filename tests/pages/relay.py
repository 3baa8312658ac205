"""A network between a client and the gateway that can go wrong in the ways that real ones do."""

import contextlib
import socket
import threading

from tests.harness.ports import HOST


class Relay:
    """down: connections are dropped. blocks_websockets: upgrades are refused, as by some company proxies."""

    def __init__(self, port):
        self.down = self.blocks_websockets = False
        self.upgrades = self.not_modified = self.dropped = 0
        self._port = port
        self._open = set()
        self._silent = set()
        self._listener = socket.create_server((HOST, 0))
        self.url = f"http://{HOST}:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.go_down()
        _end(self._listener)

    def go_down(self):
        self.down = True
        for each in list(self._open):
            _end(each)

    def go_silent(self):
        """The connections that are open now lose everything from here on, and are never closed."""
        self._silent |= set(self._open)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client, contextlib.suppress(OSError), socket.create_connection((HOST, self._port)) as server:
            self._open |= {client, server}
            if self.down:
                self.dropped += 1
            else:
                threading.Thread(target=self._copy, args=[server, client], daemon=True).start()
                self._copy(client, server)

    def _copy(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if data.startswith(b"GET /v1/ws ") and self.blocks_websockets:
                    source.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
                    break
                self.upgrades += data.startswith(b"HTTP/1.1 101")
                self.not_modified += data.startswith(b"HTTP/1.1 304")
                if source not in self._silent:
                    target.sendall(data)
        _end(source)
        _end(target)


def _end(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
