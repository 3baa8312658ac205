"""The floor for a broadcast, one write(2) for each connection: `python bare.py PORT`.

A GET joins as a WebSocket, and the body of a POST goes to all who have joined.
"""

import os
import socket
import sys
from collections import deque
from itertools import repeat

from websockets.frames import Frame, Opcode


def serve(port: int) -> None:
    listener = socket.create_server(("127.0.0.1", port), backlog=4096)
    screens: list[int] = []
    frame = b""
    while True:
        connection, _ = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        request = connection.recv(65_536)  # on loopback, a small request arrives whole
        if request.startswith(b"GET"):
            connection.sendall(b"HTTP/1.1 101 Switching Protocols\r\n\r\n" + frame)
            screens.append(connection.detach())
        elif request:
            frame = Frame(Opcode.TEXT, request.partition(b"\r\n\r\n")[2]).serialize(mask=False)
            deque(map(os.write, screens, repeat(frame)), maxlen=0)
            connection.sendall(b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")
        connection.close()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
