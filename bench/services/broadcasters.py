"""Peers that only broadcast what is posted to them: Nchan, and a bare socket write."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import psutil

from bench.load.checks import TOP, Row, require
from bench.load.http import Pool, request
from bench.load.players import LEADER, Players, player_id
from bench.load.readers import TOP_PATH
from rankcast.runtime.process import Child
from tests.harness import Process, eventually, free_port
from tests.harness.ports import HOST, is_listening
from tests.harness.servers import short_folder

NCHAN_MODULE = Path("/usr/lib/nginx/modules/ngx_nchan_module.so")
NGINX_CONF = """\
load_module {module};
daemon off;
worker_processes 1;
pid nginx.pid;
events {{ worker_connections {connections}; }}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen {host}:{port} backlog=4096;
        nchan_channel_id top;
        nchan_message_buffer_length 1;
        location = /publish {{ nchan_publisher; }}
        location = /v1/ws {{ nchan_subscriber websocket; }}
    }}
}}
"""


class Broadcaster:
    def __init__(self, pid: int, port: int) -> None:
        self.pid = pid  # of the process that holds the connections
        self.port = port
        self.players = Players()

    async def publish(self, due: float) -> None:
        """An update like Rankcast's, in which the leader has one more point."""
        track = self.players.tracks[LEADER]
        track.due.append(due)
        score = track.opening + len(track.due)
        rows = [Row(n + 1, player_id(n), f"Player {player_id(n)[2:]}", score - n * 60_000) for n in range(TOP)]
        update = {"type": "update", "path": TOP_PATH, "leaderboard": "global:2026-10", "status": "live", "data": rows}
        pool = Pool(self.port)
        status, body = await pool.call(request("POST", "/publish", msgspec.json.encode(update)))
        pool.close()
        require(status in (201, 202), "publishing failed", body)


def has_nchan() -> bool:
    return bool(shutil.which("nginx")) and NCHAN_MODULE.exists()


@contextmanager
def broadcaster(name: str, connections: int) -> Iterator[Broadcaster]:
    """`name` is "nchan" or "bare"."""
    with short_folder() as folder:
        port = free_port()
        command = [sys.executable, "-P", str(Path(__file__).with_name("bare.py")), str(port)]
        if name == "nchan":
            conf = NGINX_CONF.format(module=NCHAN_MODULE, connections=2 * connections + 1000, host=HOST, port=port)
            (folder / "nginx.conf").write_text(conf)
            command = ["nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        process = Process(Child(name, command, log=folder / "log", ready=lambda _: is_listening(port)))
        try:
            pid = process.start().pid
            yield Broadcaster(eventually(psutil.Process(pid).children)[0].pid if name == "nchan" else pid, port)
        finally:
            process.kill()
