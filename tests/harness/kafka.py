"""A real Apache Kafka broker, from Maven Central."""

import os
import shutil
import subprocess
from pathlib import Path

from aiokafka.admin import AIOKafkaAdminClient
from filelock import FileLock

from rankcast.runtime.process import Child
from rankcast.runtime.programs import INSTALLED, cache_folder, find_program, install
from tests.harness.ports import HOST, free_port
from tests.harness.process import Process
from tests.harness.waiting import run_async

VERSION = "4.1.2"
POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>rankcast</groupId><artifactId>test-broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
    </dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
"""
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx768m")
CLUSTER_ID = "cmFua2Nhc3QtdGVzdGluZw"


class Broker(Process):
    """One KRaft node on loopback. `address` is plain text; `listeners` adds more, as {name: (protocol, port)}."""

    def __init__(self, folder: Path, listeners=None, settings=None, jvm=QUICK_START):
        port, controller = free_port(), free_port()
        self.address = f"{HOST}:{port}"
        self.data = folder / "data"
        listeners = {"PLAIN": ("PLAINTEXT", port), "CONTROLLER": ("PLAINTEXT", controller)} | (listeners or {})
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{HOST}:{controller}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAIN",
            "listeners": ",".join(f"{name}://{HOST}:{port}" for name, (_, port) in listeners.items()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, (kind, _) in listeners.items()),
            "log.dirs": self.data,
            "log.cleaner.dedupe.buffer.size": 2 << 20,
            "log.index.size.max.bytes": 1 << 20,
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            # After SIGKILL, the next run cannot register until the last one's session has lapsed.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
        } | (settings or {})
        folder.mkdir()
        properties = folder / "server.properties"
        properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        java = [
            java_program(),
            *jvm,
            *("-cp", f"{_libraries()}/*"),
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
        ]
        _run([*java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", properties])
        self._earlier_starts = 0
        super().__init__(
            Child(
                "Kafka",
                [*java, "kafka.Kafka", properties],
                log=folder.with_suffix(".log"),
                ready=lambda pid: self._starts() > self._earlier_starts,
            )
        )

    def start(self, wait=True):
        if not self.running:
            self._earlier_starts = self._starts()
        return super().start(wait)

    def administer(self, job):
        """Run `await job(admin_client)`, and return its result."""

        async def run():
            admin = AIOKafkaAdminClient(bootstrap_servers=self.address)
            try:
                await admin.start()
                return await job(admin)
            finally:
                await admin.close()

        return run_async(run())

    def _starts(self):
        return self.output.count("Kafka Server started")


def java_program():
    return find_program("java", range(17, 100), "openjdk 21.*")


def _libraries():
    folder = cache_folder() / f"kafka-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / INSTALLED).exists():
            (folder / "pom.xml").write_text(POM)
            maven = shutil.which("mvn") or install("maven 3.*") / "bin" / "mvn"
            env = {"JAVA_HOME": str(java_program().parent.parent)} | dict(os.environ)
            _run([maven, "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=libs"], cwd=folder, env=env)
            (folder / INSTALLED).touch()
    return folder / "libs"


def _run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
