"""A data folder that the released `rankcast serve` fills, and today's then opens."""

import json
import secrets
import shutil
from contextlib import contextmanager

import httpx
from aiokafka import AIOKafkaProducer

from tests.harness import eventually, run_async
from tests.harness.servers import shared_kafka
from tests.harness.serving import Serving
from tests.upgrade.history import CONFIG, Round, audit_paths, view_paths

DERIVED_STORES = ("postgres", "redis")


class Installation:
    def __init__(self, home, log):
        self.home, self.data = home, home / ".rankcast"
        self.kafka = shared_kafka().start() if log == "kafka" else None
        self.prefix = f"upgrade_{secrets.token_hex(6)}"
        self.env = {"RANKCAST_KAFKA": self.kafka.address, "RANKCAST_KAFKA_PREFIX": self.prefix} if self.kafka else {}
        (home / "rankcast.toml").write_text(CONFIG)

    def fill(self, released):
        """Leaves the first round in every store and the second in the log alone, and notes what both add up to."""
        with self.serving(released):
            self.admin_key = (self.data / "admin.key").read_text().strip()
            self.token = self.serve.beside("token", "--board", "club").stdout.strip()
            self._play("read")
        for store in DERIVED_STORES:
            shutil.copytree(self.data / store, self.home / store)

        with self.serving(released):
            self._play("unread")
            eventually(lambda: len(self.audience.get("/v1/leaderboards/soon/top").json()) == 2)
            self.released_views = eventually(self.settled_views, 60, interval=0.2)
            self.released_audit = self.audit()
        for store in DERIVED_STORES:
            shutil.rmtree(self.data / store)
            (self.home / store).rename(self.data / store)

    @contextmanager
    def serving(self, code=None):
        """Runs today's code, or that which the variables `code` select."""
        with Serving(self.home, "serve", env=self.env | (code or {})) as self.serve:
            key = (self.data / "admin.key").read_text().strip()
            with self.client(key) as self.admin, self.client(None) as self.audience:
                yield self

    def serve_without_file(self):
        """Run today's `serve` on the data folder from a folder that has no rankcast.toml, until it ends."""
        (self.home / "elsewhere").mkdir()
        other = Serving(self.home / "elsewhere", "serve", env=self.env)
        return other.beside("serve", "--data-dir", self.data, "--port", other.port)

    def client(self, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.serve.url, headers=headers, timeout=30, trust_env=False, verify=False)

    def views(self):
        """By reader and path."""
        answers = {}
        for path in view_paths():
            answers[f"audience {path}"] = _outcome(self.audience.get(path))
            answers[f"admin {path}"] = _outcome(self.admin.get(path))
        return answers

    def audit(self):
        answers = {path: _outcome(self.admin.get(path)) for path in audit_paths()}
        # In the released code, the order of two lists and the time of setting aside depend on a worker's batches.
        set_aside = answers["/v1/rejected"]["body"]
        for line in set_aside:
            del line["at"]
        set_aside.sort(key=lambda line: (line["board"] or "", line["match_id"] or line["record"]))
        answers["/v1/boards/cup/matches?limit=100"]["body"].sort(key=lambda match: match["match_id"])
        return answers

    @contextmanager
    def ledger_worker_paused(self):
        (worker,) = (child for child in self.serve.family(recursive=False) if "ledger" in child.cmdline())
        worker.suspend()
        try:
            yield
        finally:
            worker.resume()

    def produce(self, record):
        """Write to the public topic."""

        async def send():
            async with AIOKafkaProducer(bootstrap_servers=self.kafka.address, acks="all") as producer:
                await producer.send_and_wait(f"{self.prefix}.scores", json.dumps(record).encode())

        run_async(send())

    def remove_topics(self):
        async def delete(admin):
            await admin.delete_topics([topic for topic in await admin.list_topics() if topic.startswith(self.prefix)])

        if self.kafka:
            self.kafka.administer(delete)

    def _play(self, name):
        Round(self.admin, name).play()
        if self.kafka:
            self.produce({"match_id": f"no_results_{name}"})
            eventually(lambda: f"no_results_{name}" in self.admin.get("/v1/rejected").text, 60, interval=0.2)
        eventually(lambda: self.admin.get(f"/v1/leaderboards/cup:autumn_{name}").json()["status"] == "final")
        verdict = self.serve.beside("verify")  # waits for both workers
        assert verdict.returncode == 0, verdict.stdout + verdict.stderr

    def settled_views(self):
        views = self.views()
        assert "updating" not in [view["status"] for view in views.values()]
        assert views == self.views()
        return views


def _outcome(answer):
    body = answer.json()
    if answer.is_error:
        body = body["error"]["code"]
    return {"code": answer.status_code, "status": answer.headers.get("Rankcast-Status"), "body": body}
