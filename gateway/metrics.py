"""Prometheus metrics. No label comes from a caller, and none names a board, so they give no result away."""

import os
from collections import Counter as Counts
from collections.abc import Sequence
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

from gateway.statuses import ERRORS
from storage.ledger.events import WebhookState

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # set for the processes of `gateway --workers`, which answer as one
COUNTS = {
    "results_accepted": "Results made durable in the score log through HTTP.",
    "reads": "Views read through HTTP.",
    "updates_sent": "Updates written to connections.",
    "updates_skipped": "Updates that a slow reader skipped for a newer one.",
}
SUMMED = {
    "connections": "Open WebSocket and SSE connections.",
    "subscriptions": "Subscriptions on those connections.",
    "views": "Distinct views being pushed.",
}


class Metrics:
    """The measures of one gateway. With `--workers`, each process has its number, and any of them answers for all."""

    def __init__(self, worker: int = 0) -> None:
        self._registry = registry = CollectorRegistry()
        if SHARED_FOLDER in os.environ:
            _succeed(Path(os.environ[SHARED_FOLDER]), worker)
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
            registry = CollectorRegistry()
        else:
            ProcessCollector(registry=registry)

        # Hot paths add to these plain numbers, and `flush` passes them on.
        self.counts: Counts[str] = Counts()
        self._counters = {name: Counter(f"rankcast_{name}", text, registry=registry) for name, text in COUNTS.items()}
        self.gauges = {
            name: Gauge(f"rankcast_{name}", text, registry=registry, multiprocess_mode="livesum")
            for name, text in SUMMED.items()
        }
        refusals = Counter("rankcast_refusals", "Errors given to callers.", ["code"], registry=registry)
        self._counters |= {code: refusals.labels(code) for code in ERRORS}

        def latest(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(f"rankcast_{name}", text, labels, registry=registry, multiprocess_mode="mostrecent")

        self.lag = latest("worker_lag_seconds", "How long the oldest record has waited for a worker.", "worker")
        self.intake_backlog = latest("intake_backlog_records", "Records of the public topic not yet admitted.")
        self.store_up = latest("store_up", "Whether a store can be used.", "store")
        self.rejected = latest("rejected_records", "Records that the ledger lists as set aside, roughly.")
        self.webhook_backlog = latest("webhook_backlog_events", "Events that a webhook has not taken.", "webhook")
        self.webhook_failures = latest("webhook_failures", "Attempts in a row that a webhook has failed.", "webhook")
        self._webhooks: set[str] = set()
        self.report_to_push = Histogram(
            "rankcast_report_to_push_seconds",
            "From a report's receipt, or the end of its delay, until the updates that it caused were written.",
            buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15),
            registry=registry,
        )

    def note_webhooks(self, states: Sequence[WebhookState]) -> None:
        """One that has left the file reads 0, since the processes of `--workers` cannot remove a series."""
        for name in self._webhooks - {state.name for state in states}:
            self.webhook_backlog.labels(name).set(0)
            self.webhook_failures.labels(name).set(0)
        for state in states:
            self._webhooks.add(state.name)
            self.webhook_backlog.labels(state.name).set(state.backlog)
            self.webhook_failures.labels(state.name).set(state.failures)

    def flush(self) -> None:
        for name, count in self.counts.items():
            self._counters[name].inc(count)
        self.counts.clear()

    def render(self) -> bytes:
        self.flush()
        return generate_latest(self._registry)


def _succeed(folder: Path, worker: int) -> None:
    """Takes over from the process that last had this number, whose connections must no longer be counted."""
    pid_file = folder / f"worker-{worker}.pid"
    if pid_file.exists():
        mark_process_dead(pid_file.read_text())  # type: ignore[no-untyped-call]
    pid_file.write_text(str(os.getpid()))
