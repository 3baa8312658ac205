"""Writing past the transport, on real sockets. test_limits.py has a reader who falls behind."""

import asyncio
import socket
import struct
from contextlib import closing

import uvloop

from gateway.push.fanout import fan_out
from gateway.push.messages import HEARTBEAT
from tests.harness.ports import HOST


class Watcher(asyncio.Protocol):
    """Like a WebSocket that has not yet been told of the end of its connection."""

    def connection_made(self, transport):
        self.idle, self.descriptor, self.pushed = transport, transport.get_extra_info("socket").fileno(), []

    def push(self, path, message):
        self.pushed.append(message)


def test_a_frame_never_goes_to_the_client_who_got_the_descriptor_of_one_that_was_reset():
    async def main():
        with socket.create_server((HOST, 0)) as listener, socket.create_connection(listener.getsockname()) as first:
            _, watcher = await asyncio.get_running_loop().connect_accepted_socket(Watcher, listener.accept()[0])
            fan_out([watcher], "", HEARTBEAT, 0)
            assert first.recv(100) == HEARTBEAT.frame()

            with socket.create_connection(listener.getsockname()) as second:
                first.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                first.close()
                while not watcher.idle.is_closing():
                    await asyncio.sleep(0.001)
                await asyncio.sleep(0)
                with closing(listener.accept()[0]) as accepted:
                    watcher.descriptor = accepted.fileno()
                    fan_out([watcher], "", HEARTBEAT, 0)
                assert second.recv(100) == b""
            assert watcher.pushed == [HEARTBEAT]

    uvloop.run(main())
