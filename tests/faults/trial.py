"""An installation with screens on air, on which one fault after another is tried."""

import re
from contextlib import ExitStack, closing, contextmanager
from itertools import zip_longest

import httpx

from tests.events.receiver import SECRET, Receiver
from tests.faults import league
from tests.faults.load import Load
from tests.faults.model import CONFIG, Model, rows_of
from tests.faults.screen import Screen
from tests.harness import Stack, eventually

RECOVERY_S = 60
TOP = "/v1/leaderboards/arena/top?limit=100"


class Trial:
    def __init__(self, stack, model, load, screens):
        self.stack, self.model, self.load, self.screens = stack, model, load, screens
        self.spoilt_by = None

    def run(self, fault):
        """`fault(trial)` breaks something under load, checks what must hold meanwhile, and mends it."""
        assert not self.spoilt_by, f"{self.spoilt_by} failed earlier, on the same installation"
        self.spoilt_by = fault.__name__
        with self.load.running():
            self.reports_are_taken()
            fault(self)
            self.reports_are_taken()
        self.everything_agrees()
        self.spoilt_by = None

    def reports_are_taken(self, kind="report", count=10):
        target = self.load.taken[kind] + count
        eventually(lambda: self.load.taken[kind] >= target, RECOVERY_S)

    def reports_are_retried(self):
        before = self.load.retried["report"]
        eventually(lambda: self.load.retried["report"] > before, RECOVERY_S)

    def results_are_ranked(self):
        """A match that touches every partition is ranked, and the screens move."""
        before = [screen.updates.get(TOP) for screen in self.screens]
        match = self.model.new_match("arena", everyone=True)
        eventually(lambda: self.stack.reporter.post("/v1/scores?wait=true", json=match).status_code == 200, RECOVERY_S)

        def moved():
            for screen, old in zip(self.screens, before, strict=True):
                new = screen.updates.get(TOP)
                assert new and new["status"] == "live"
                assert not old or new["data"] != old["data"]

        eventually(moved, RECOVERY_S)

    def screens_say_updating(self):
        """A GET says so too, or is refused, and neither shows a part of the table as if it were the whole."""
        eventually(lambda: all(screen.updates[TOP]["status"] == "updating" for screen in self.screens), RECOVERY_S)
        for path, rows in self.model.views().items():
            answer = self.stack.http.get(path)
            assert answer.status_code in (200, 503), answer.text
            if answer.status_code == 200 and "/top" in path:
                assert len(answer.json()) == len(rows)
        answer = self.stack.http.get(TOP)
        assert answer.status_code == 503 or answer.headers["Rankcast-Status"] == "updating"

    def everything_agrees(self):
        """The model, Redis through each gateway, the last update on each subscription, and the ledger."""
        views = self.model.views()

        def screens_and_reads_match():
            self.stack.require_running()
            for url, screen in zip(self.stack.urls, self.screens, strict=True):
                for path, rows in views.items():
                    answer = self.stack.http.get(url + path)
                    assert answer.status_code == 200, f"{path}: {answer.text}"
                    wrong = [pair for pair in zip_longest(rows_of(answer.json()), rows) if pair[0] != pair[1]]
                    assert not wrong, f"{path} has {wrong[0][0]} where the model has {wrong[0][1]}"
                    assert screen.updates.get(path, {}).get("data") == answer.json(), f"the screen's {path} is behind"
                assert screen.statuses() == {"live"}, screen.statuses()
                for path, rows in self.model.events().items():
                    answer = self.stack.http.get(url + path)
                    assert answer.status_code == (200 if rows else 404), f"{path}: {answer.text}"
                    assert not rows or rows_of(answer.json()) == rows, f"{path} has {answer.text}, not {rows}"

        try:
            eventually(screens_and_reads_match, RECOVERY_S, interval=0.1, ignore=[httpx.TransportError])
        except AssertionError as error:  # tell a result that is lost from one that is still waiting
            metrics = self.stack.admin.get("/metrics").text
            error.add_note("\n".join(re.findall(r"^rankcast_(?:worker_lag|intake|store_up).*", metrics, re.MULTILINE)))
            raise
        self.load.league.check(RECOVERY_S)
        verdict = self.stack.cli("verify")
        assert verdict.returncode == 0, verdict.stdout + verdict.stderr
        eventually(screens_and_reads_match, RECOVERY_S)  # verify waited for the ledger, which may have had more to say
        self.stack.wait_ready()
        for screen in self.screens:
            assert not screen.glitches, screen.glitches[0]


@contextmanager
def trial_on(log, redis="single", seed=1, matches_per_second=40):
    # The log is trimmed as soon as it may be, so that recovery cannot lean on records that are normally gone.
    env = {"RANKCAST_LOG_KEEP_SECONDS": 1, "RANKCAST_DRAIN_SECONDS": 0, "RANKCAST_WEBHOOK_SECRET": SECRET}
    with ExitStack() as parts:
        receiver = parts.enter_context(Receiver())
        config = CONFIG + league.CONFIG.replace("RECEIVER", receiver.url)
        stack = parts.enter_context(Stack(config, log=log, redis=redis, gateways=2, appliers=2, env=env))
        model = Model(seed)
        ladder = league.League(stack, receiver, seed)
        load = parts.enter_context(closing(Load(stack, model, ladder, matches_per_second)))
        opening = [model.new_match("arena", everyone=True), model.new_match("laps", everyone=True), model.new_match()]
        load.report(opening)
        screens = [parts.enter_context(closing(Screen(url, list(model.views())))) for url in stack.urls]
        trial = Trial(stack, model, load, screens)
        trial.everything_agrees()
        yield trial
