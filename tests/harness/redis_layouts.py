"""Redis as one server, under Sentinel, or as a cluster. Each layout starts its processes and returns its URL."""

import redis

from rankcast.runtime.embedded import server_environment
from rankcast.runtime.process import Child
from rankcast.runtime.redis_server import RANKINGS, SOCKET, answers, redis_program, redis_server
from tests.harness.ports import HOST, free_port
from tests.harness.process import Process, start_together
from tests.harness.waiting import eventually

SENTINEL_NAME = "rankcast"
SLOTS = 16_384
PRIMARIES = 3
DOWN_AFTER_MS = 1500


class RedisProcess(Process):
    def __init__(self, child, url, port=None):
        super().__init__(child)
        self.url = url
        self.port = port

    def call(self, *command):
        """Run one command on this server alone, and return the reply as it came."""
        with redis.Redis.from_url(self.url, decode_responses=True, protocol=2, socket_timeout=20) as client:
            client.response_callbacks.clear()
            return client.execute_command(*command)

    def info(self, section="default"):
        with redis.Redis.from_url(self.url) as client:
            return client.info(section)


def on_socket(folder, tuning):
    """The embedded server, as `serve` runs it."""
    child = redis_server(folder.name, folder, tuning, folder / SOCKET, server_environment())
    return RedisProcess(child, f"unix://{folder / SOCKET}")


def on_port(folder, settings, *flags, program=None):
    port = free_port()
    url = f"redis://{HOST}:{port}"
    folder.mkdir()
    (folder / "redis.conf").write_text(f"bind {HOST}\nport {port}\n{settings}\n")
    command = [program or redis_program(), folder / "redis.conf", *flags]
    child = Child(folder.name, command, cwd=folder, log=folder.with_suffix(".log"), ready=lambda pid: answers(url))
    return RedisProcess(child, url, port)


def single(folder, processes):
    processes["redis"] = on_socket(folder / "redis", RANKINGS)
    return processes["redis"].start().url


def sentinel(folder, processes):
    primary = processes["redis"] = _replicable(folder / "redis")
    primary.start()
    replica = processes["replica"] = _replicable(folder / "replica", f"replicaof {HOST} {primary.port}")
    _await_link(replica.start())  # first, because Sentinel looks for new replicas only every ten seconds
    watcher = processes["sentinel"] = on_port(
        folder / "sentinel",
        f"sentinel monitor {SENTINEL_NAME} {HOST} {primary.port} 1\n"
        f"sentinel down-after-milliseconds {SENTINEL_NAME} {DOWN_AFTER_MS}\n"
        f"sentinel failover-timeout {SENTINEL_NAME} 3000",
        "--sentinel",
    )
    watcher.start()
    eventually(lambda: any("ok" in known for known in watcher.call("SENTINEL", "REPLICAS", SENTINEL_NAME)))
    return f"redis+sentinel://{HOST}:{watcher.port}/{SENTINEL_NAME}"


def cluster(folder, processes, replicas=False):
    nodes, bus_ports = {}, {}
    for name in [f"{role}-{n}" for role in ("redis", "replica")[: 1 + replicas] for n in range(PRIMARIES)]:
        bus_ports[name] = free_port()
        nodes[name] = processes[name] = _replicable(
            folder / name,
            f"cluster-enabled yes\ncluster-port {bus_ports[name]}\ncluster-node-timeout {DOWN_AFTER_MS}\n"
            "cluster-replica-validity-factor 0",
        )
    start_together(nodes.values())
    for n in range(PRIMARIES):
        primary = nodes[f"redis-{n}"]
        primary.call("CLUSTER", "ADDSLOTSRANGE", SLOTS * n // PRIMARIES, SLOTS * (n + 1) // PRIMARIES - 1)
        primary.call("CLUSTER", "SET-CONFIG-EPOCH", n + 1)
    for node in nodes.values():
        for name, other in nodes.items():
            if other is not node:
                node.call("CLUSTER", "MEET", HOST, other.port, bus_ports[name])
    for n in range(PRIMARIES * replicas):
        follow = ("CLUSTER", "REPLICATE", nodes[f"redis-{n}"].call("CLUSTER", "MYID"))
        eventually(lambda n=n, follow=follow: nodes[f"replica-{n}"].call(*follow), ignore=[redis.ResponseError])
    for n in range(PRIMARIES * replicas):
        _await_link(nodes[f"replica-{n}"])

    def all_agree():
        for node in nodes.values():
            assert "cluster_state:ok" in node.call("CLUSTER", "INFO")
            assert node.call("CLUSTER", "NODES").count("slave") == PRIMARIES * replicas

    eventually(all_agree)
    return f"redis+cluster://{HOST}:{nodes['redis-0'].port}"


LAYOUTS = {
    "single": single,
    "sentinel": sentinel,
    "cluster": cluster,
    "cluster+replicas": lambda folder, processes: cluster(folder, processes, replicas=True),
}


def _replicable(folder, settings=""):
    return on_port(folder, f"{RANKINGS.settings}repl-diskless-sync-delay 0\nrepl-ping-replica-period 1\n{settings}")


def _await_link(replica):
    eventually(lambda: replica.info("replication").get("master_link_status") == "up")
