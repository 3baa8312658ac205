"""The usual build, on the same kind of Redis and the same Kafka broker as Rankcast."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from aiokafka.admin import NewTopic

from bench.load.players import Players
from bench.services.service import Service
from rankcast.runtime.process import Child
from rankcast.runtime.redis_server import RANKINGS
from tests.harness import Process, free_port
from tests.harness.ports import is_listening
from tests.harness.redis_layouts import on_socket
from tests.harness.servers import shared_kafka, short_folder

TOPIC = "baseline.scores"
PARTITIONS = 12  # as many as Rankcast's log has


class Baseline(Service):
    atomic = False


@contextmanager
def baseline(players: Players, log: str, script: Path) -> Iterator[Baseline]:
    with ExitStack() as cleanup:
        folder, port = cleanup.enter_context(short_folder()), free_port()
        redis = on_socket(folder / "redis", RANKINGS)
        env = {name: value for name, value in os.environ.items() if not name.startswith("BASELINE_")}
        env["BASELINE_REDIS_URL"] = redis.url
        shared: dict[str, Process] = {}
        if log == "kafka":
            broker = shared["kafka"] = shared_kafka().start()
            broker.administer(lambda admin: admin.create_topics([NewTopic(TOPIC, PARTITIONS, 1)]))
            cleanup.callback(broker.administer, lambda admin: admin.delete_topics([TOPIC]))
            env["BASELINE_KAFKA"] = broker.address
        python = [sys.executable, "-B", str(script.resolve())]
        worker = Child("worker", [*python, "worker"], env, log=folder / "worker.log")
        gateway = Child(
            "gateway",
            [*python, "gateway", str(port)],
            env,
            log=folder / "gateway.log",
            ready=lambda _: is_listening(port),
        )
        own = {"redis": redis, "apply": Process(worker), "gateway": Process(gateway)}
        for process in own.values():
            cleanup.callback(process.kill)
            process.start()
        service = Baseline(own | shared, port, "", players)
        with closing(service.game.pool):
            yield service
