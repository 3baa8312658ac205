"""Ports that stay free until they are used, and while their server is down."""

import random
import socket
from collections import deque

HOST = "127.0.0.1"
PORTS = range(10_000, 30_000)  # below those that the kernel gives to outgoing connections
RESERVATIONS = 100

_reserved = deque()


def free_port():
    """Holding the UDP port of the same number tells the other test processes that it is taken."""
    while True:
        port = random.SystemRandom().choice(PORTS)
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind((HOST, port))
            socket.create_server((HOST, port)).close()
        except OSError:
            reservation.close()
            continue
        _reserved.append(reservation)
        if len(_reserved) > RESERVATIONS:
            _reserved.popleft().close()
        return port


def release_ports():
    while _reserved:
        _reserved.pop().close()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
